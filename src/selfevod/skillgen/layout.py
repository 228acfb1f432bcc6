"""Works out the skills and rule lines that should exist for a project's lessons."""

import itertools

from selfevod.config import Settings
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.table import Place, Table
from selfevod.lessons.wording import advice, told
from selfevod.messages import msg
from selfevod.skillgen import recent, skills
from selfevod.skillgen.project import SKILLS
from selfevod.skillgen.rule_places import files_for, not_the_teams, rule_line
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import Piece, Presence, Sort, mark_of
from selfevod.text.personal import impersonal, is_personal


class Layout:
    """For one project, language and set of settings."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._candidates: Table[skills.Candidate] = Table()
        self._personal: set[str] = set()
        self._kept_out: dict[str, str] = {}
        self._settled: set[str] = set()  # in a skill that the user has edited or removed
        self._is_in_git = self._skills_are_shared = False

    def fill_in(self, found: Survey) -> None:
        lessons = found.table
        found.lessons = list(lessons.ranked(Lesson.order))
        self._want_skills(found, set(lessons.changes(self)))
        # One that this project's files may not have takes no room, and can be a rule at user level.
        found.rules = {id_ for id_ in found.kept_out if lessons.rows[id_].earns_a_rule}
        found.rules |= self._want_rules(found)
        if found.project.is_workspace and (text := recent.summary(found)):
            text = impersonal(text)
            piece = Piece(Sort.FILE, recent.PATH, recent.PATH, (), (mark_of(text.encode()),))
            found.wanted.append((piece, text))

    def _want_skills(self, found: Survey, changed: set[str]) -> None:
        users_own = [
            (piece, found.presence(piece) is Presence.EDITED)
            for piece in found.seen.pieces
            if piece.name in found.written.skills
            and found.presence(piece) in (Presence.EDITED, Presence.REMOVED)
        ]
        before, self._settled = self._settled, {x for piece, _ in users_own for x in piece.lessons}
        changed |= before ^ self._settled
        changed |= self._note_what_is_personal(found, changed)
        for id_ in changed:
            self._weigh(found, id_)
        found.kept_out = dict(self._kept_out)
        found.skills = skills.choose(
            self._candidates, found.written.skills, users_own, self._settings, found.language
        )
        for skill in found.skills:
            ids = tuple(lesson.id for lesson in skill.lessons)
            piece = Piece(Sort.FILE, skill.path, skill.group, ids, (mark_of(skill.text.encode()),))
            found.wanted.append((piece, skill.text))
            found.skill_paths |= dict.fromkeys(ids, skill.path)
        for piece, is_there in users_own:
            found.skill_paths |= dict.fromkeys(piece.lessons if is_there else (), piece.path)

    def _note_what_is_personal(self, found: Survey, changed: set[str]) -> set[str]:
        """Gives those for which git has begun, or ceased, to matter."""
        project, rows = found.project, found.table.rows
        was_in_git, self._is_in_git = self._is_in_git, project.is_in_git(project.root / SKILLS)
        self._personal -= changed
        if self._is_in_git:
            due = (rows[id_] for id_ in (changed if was_in_git else rows) if id_ in rows)
            self._personal |= {
                x.id for x in due if x.is_told and is_personal(told(x, found.language))
            }
        are_shared = bool(self._personal) and project.is_shared(project.root / SKILLS)
        were_shared, self._skills_are_shared = self._skills_are_shared, are_shared
        return self._personal if are_shared != were_shared else set()

    def _weigh(self, found: Survey, id_: str) -> None:
        lesson, candidate = found.table.rows.get(id_), None
        self._kept_out.pop(id_, None)
        if lesson and lesson.is_told:
            if why := not_the_teams(found.project, lesson):
                self._kept_out[id_] = why
            elif self._skills_are_shared and id_ in self._personal:
                self._kept_out[id_] = msg("it is personal, and git tracks the skills")
            elif id_ not in self._settled:
                candidate = skills.candidate(lesson, found.written.skills, found.language)
        self._candidates.put(id_, candidate)

    def _want_rules(self, found: Survey) -> set[str]:
        """Gives the ids of those that were given a place, whether or not a file may have them."""
        project = found.project
        had_rule = {id_ for p in found.seen.pieces if p.sort is Sort.RULE for id_ in p.lessons}
        earned = (
            (lesson, line)
            for lesson in found.table.ranked(_by_claim_to_a_rule)
            # An entry that its writer has promoted is in some file already.
            if lesson.id in had_rule
            or lesson.asked_for
            or lesson.id not in found.notes
            or found.notes[lesson.id].status != "promoted"
            if (line := rule_line(advice(lesson, found.language)))
        )
        chosen = list(itertools.islice(earned, self._settings.rules.max_lines))
        for lesson, line in sorted(chosen, key=lambda pair: pair[0].first_seen):
            for path, objection in files_for(project, lesson, line).items():
                if objection:
                    found.kept_out[lesson.id] = objection
                    continue
                relative = path.relative_to(project.root).as_posix()
                piece = Piece(Sort.RULE, relative, lesson.id, (lesson.id,), (line,))
                found.wanted.append((piece, line))
                found.rule_files.setdefault(lesson.id, relative)
        return {lesson.id for lesson, _ in chosen}


def _by_claim_to_a_rule(x: Lesson) -> Place | None:
    if not x.earns_a_rule:
        return None
    return not x.asked_for, not x.standing, -x.sessions, -x.last_seen, *x.order()
