"""Works out every file, entry and rule line that should exist for a project's lessons."""

import os.path

from msgspec import Struct
from msgspec.structs import replace

from selfevod.config import Settings
from selfevod.learnings import from_lessons, search
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import FOLDER_NAME
from selfevod.learnings.vocabulary import FILES, same_key
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.store import Name
from selfevod.lessons.lesson import Lesson, Reason
from selfevod.lessons.said import Passage
from selfevod.lessons.wording import advice, summary, told
from selfevod.messages import msg
from selfevod.model.lesson import State
from selfevod.model.signal import Kind
from selfevod.skillgen import recent, skills
from selfevod.skillgen.known import Known
from selfevod.skillgen.observe import Observed, mark_of
from selfevod.skillgen.project import SKILLS, Project
from selfevod.skillgen.rule_places import files_for, not_the_teams, rule_line
from selfevod.skillgen.skills import Skill
from selfevod.skillgen.written import Piece, Presence, Sort, Written
from selfevod.text.personal import impersonal, is_personal


class Survey(Struct):
    project: Project
    language: str
    lessons: list[Lesson]
    written: Written
    seen: Observed
    known: Known
    evidence: Evidence
    notes: dict[str, Entry]  # by lesson id, the entry that someone else wrote
    new_names: list[Name]
    skills: list[Skill] = []
    wanted: list[tuple[Piece, str]] = []  # each with its text
    skill_paths: dict[str, str] = {}  # by lesson id
    rule_files: dict[str, str] = {}
    kept_out: dict[str, str] = {}  # why a file may not have the lesson, which the hook then tells

    def presence(self, piece: Piece) -> Presence | None:
        return self.seen.presence.get(piece.key)


def want(found: Survey, settings: Settings) -> None:
    """Fill in the skills, rule lines and entries that the survey's lessons call for."""
    _want_skills(found, settings)
    _want_rules(found, settings)
    _want_entries(found, settings)
    if found.project.is_workspace and (text := recent.summary(found.lessons, found.language)):
        text = impersonal(text)
        piece = Piece(Sort.FILE, recent.PATH, recent.PATH, [], [mark_of(text.encode())])
        found.wanted.append((piece, text))


def where_seen(evidence: Evidence, lesson: Lesson) -> str:
    """The latest evidence, by the transcript's name alone: its folder is nobody else's business."""
    sighting = lesson.evidence[-1]
    source = os.path.basename(evidence.ledger.source_of(sighting.task)[1])
    name = (
        source.partition(".jsonl")[0]
        if ".jsonl" in source and source != "events.jsonl"
        else sighting.session.partition("@")[0]
    )
    return f"{name}:{evidence.signal(sighting).line}" if sighting.row else name


def _want_skills(found: Survey, settings: Settings) -> None:
    users_own = [
        (piece, found.presence(piece) is Presence.EDITED)
        for piece in found.written.pieces
        if piece.name in found.written.skills
        and found.presence(piece) in (Presence.EDITED, Presence.REMOVED)
    ]
    project, due = found.project, [lesson for lesson in found.lessons if lesson.is_told]
    personal = {x.id for x in due if is_personal(told(x, found.language))}
    if personal and project.is_shared(project.root / SKILLS):
        found.kept_out |= dict.fromkeys(personal, msg("it is personal, and git tracks the skills"))
    found.kept_out |= {x.id: why for x in due if (why := not_the_teams(project, x))}
    found.skills = skills.choose(
        [x for x in found.lessons if x.id not in found.kept_out],
        found.written.skills,
        users_own,
        settings,
        found.language,
    )
    for skill in found.skills:
        ids = [lesson.id for lesson in skill.lessons]
        found.wanted.append(
            (
                Piece(Sort.FILE, skill.path, skill.group, ids, [mark_of(skill.text.encode())]),
                skill.text,
            )
        )
        found.skill_paths |= dict.fromkeys(ids, skill.path)
    for piece, is_there in users_own:
        found.skill_paths |= dict.fromkeys(piece.lessons if is_there else (), piece.path)


def _want_rules(found: Survey, settings: Settings) -> None:
    project = found.project
    had_rule = {
        id_ for piece in found.written.pieces if piece.sort is Sort.RULE for id_ in piece.lessons
    }
    earned = [
        lesson
        for lesson in found.lessons
        # An entry that its writer has promoted is in some file already.
        if lesson.is_rule
        and (
            lesson.id in had_rule
            or lesson.asked_for
            or lesson.id not in found.notes
            or found.notes[lesson.id].status != "promoted"
        )
    ]
    earned.sort(
        key=lambda lesson: (
            not lesson.asked_for,
            not lesson.standing,
            -lesson.sessions,
            -lesson.last_seen,
        )
    )
    lines = {x.id: rule_line(advice(x, found.language)) for x in earned}
    earned = [lesson for lesson in earned if lines[lesson.id]]
    for lesson in sorted(earned[: settings.rules.max_lines], key=lambda lesson: lesson.first_seen):
        line = lines[lesson.id]
        for path, objection in files_for(project, lesson, line).items():
            if objection:
                found.kept_out[lesson.id] = objection
                continue
            relative = path.relative_to(project.root).as_posix()
            found.wanted.append((Piece(Sort.RULE, relative, lesson.id, [lesson.id], [line]), line))
            found.rule_files.setdefault(lesson.id, relative)
    for at, lesson in enumerate(found.lessons):
        has_no_room = lesson.id not in found.rule_files and lesson.id not in found.kept_out
        if lesson.is_rule and has_no_room:
            found.lessons[at] = replace(lesson, is_rule=False)


def _want_entries(found: Survey, settings: Settings) -> None:
    evidence = found.evidence
    had: dict[str, list[str]] = {}
    for piece in found.written.pieces:
        if piece.sort is Sort.ENTRY:
            had.setdefault(piece.lessons[0], []).append(piece.name.partition("-")[0])
    others = found.seen.others_entries
    others_keys = {key for entry in others for key in entry.pattern_keys}
    others_ids = {entry.id for entry in others}
    passages = [
        (entry.file, Passage("\n".join([entry.title, *entry.sections.values()])))
        for entry in others
    ]
    for lesson in found.lessons:
        if (
            lesson.kind is Kind.NOTE
            or lesson.source
            or lesson.state is State.REJECTED
            or lesson.ruling.reason is Reason.UNDONE
            or (not_the_teams(found.project, lesson) and not found.project.ignores_entries)
        ):
            continue
        placed = from_lessons.Placement(
            found.language,
            "",
            os.path.dirname(found.skill_paths.get(lesson.id, "")),
            found.rule_files.get(lesson.id, ""),
            evidence.active_days_between(lesson.last_seen) > settings.upkeep.stale_days,
        )
        prefixes = had.get(lesson.id, [])
        if lesson.state is State.HELD or (lesson.fix and lesson.state is State.WAITING):
            found.wanted += _kept_as_it_is(found, f"ERR-{lesson.stem}") if "ERR" in prefixes else []
            continue
        if not prefixes and (
            same_key(lesson.key) in others_keys or any(p.says(lesson) for _, p in passages)
        ):
            continue
        for prefix in dict.fromkeys([*prefixes, *from_lessons.prefixes(lesson, placed)]):
            name = f"{prefix}-{lesson.stem}"
            if prefix == "HEAL" and lesson.kind is not Kind.RECOVERY:
                continue  # its remedy no longer passes, so the entry is withdrawn
            if prefix in prefixes or name not in others_ids:
                found.wanted.append(_entry(found, lesson, prefix, placed))


def _entry(
    found: Survey, lesson: Lesson, prefix: str, placed: from_lessons.Placement
) -> tuple[Piece, str]:
    def lay_out() -> tuple[Piece, str]:
        placed.where = where_seen(found.evidence, lesson)
        others = found.seen.others_entries
        placed.similar = tuple(search.similar_ids(others, summary(lesson, found.language)))
        draft = from_lessons.entry_for(_without_details(lesson), prefix, placed)
        text, path = draft.text(), f"{FOLDER_NAME}/{FILES[prefix]}"
        return Piece(
            Sort.ENTRY,
            path,
            draft.id,
            [lesson.id],
            [mark_of(text.encode())],
            status=draft.header["Status"],
        ), text

    inputs = (
        lesson.evidence[-1].row, lesson.occurrences, lesson.ruling, lesson.wording,
        lesson.claim, placed.language, placed.skill_path, placed.rule_file, placed.is_stale,
        lesson.inside, len(found.seen.others_entries),
    )  # fmt: skip
    return found.evidence.remember((prefix, lesson.id), inputs, lay_out)


def _without_details(lesson: Lesson) -> Lesson:
    """Entries are often committed, and no agent needs one to know where the invoices go."""
    claim = replace(lesson.claim, words=impersonal(lesson.words)) if lesson.is_preference else None
    return replace(lesson, claim=claim or lesson.claim, wording=impersonal(lesson.wording))


def _kept_as_it_is(found: Survey, name: str) -> list[tuple[Piece, str]]:
    entry = found.seen.entries.get(name)
    piece = next(piece for piece in found.written.pieces if piece.name == name)
    return [(piece, entry.raw.decode(errors="replace"))] if entry else []
