"""Works out a project's lessons, and every file, entry and rule line that should exist for them."""

import os.path
from pathlib import Path

from msgspec import Struct

from selfevod.config import Settings
from selfevod.learnings import as_lessons, from_lessons, search
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import FOLDER_NAME, Folder
from selfevod.learnings.vocabulary import FILES, same_key
from selfevod.ledger.decisions import Decision
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import gates, names, sharing
from selfevod.lessons.wording import advice, summary
from selfevod.model.lesson import Lesson, State
from selfevod.model.signal import Kind
from selfevod.skillgen import recent, skills
from selfevod.skillgen.known import Known, Passage
from selfevod.skillgen.observe import Observed, mark_of, observe, surroundings
from selfevod.skillgen.project import Project
from selfevod.skillgen.rule_places import files_for
from selfevod.skillgen.skills import Skill
from selfevod.skillgen.written import Piece, Presence, Sort, Written

_RULE_LIMIT = 400  # characters; a longer line is not a rule


class Survey(Struct):
    project: Project
    language: str
    lessons: list[Lesson]
    written: Written
    seen: Observed
    known: Known
    evidence: Evidence
    notes: dict[str, Entry]  # by lesson id, the entry that someone else wrote
    new_names: list[names.NewName]
    skills: list[Skill] = []
    wanted: list[tuple[Piece, str]] = []  # each with its text
    skill_paths: dict[str, str] = {}  # by lesson id
    rule_files: dict[str, str] = {}

    def presence(self, piece: Piece) -> Presence | None:
        return self.seen.presence.get(piece.key)


def survey(
    project: Project,
    evidence: Evidence,
    written: Written,
    settings: Settings,
    decisions: list[Decision],
    imported: list[Lesson],
) -> Survey:
    with evidence.ledger.snapshot():
        evidence.refresh()
        lessons = gates.from_evidence(evidence, settings)
        keys = {lesson.key for lesson in lessons}
        seen = observe(project, written)
        entries = [*seen.others_entries, *_repositorys_own_entries(project)]
        # An entry under one of our keys is a copy of that lesson, as a teammate's commit is.
        notes = as_lessons.lessons_from(
            [e for e in entries if keys.isdisjoint(e.pattern_keys)], project.path
        )
        lessons += [lesson for lesson, _ in notes]
        lessons += sharing.not_known_here(imported, lessons, evidence, settings)
        new_names = names.assign(evidence.ledger, project.path, lessons)
        known = Known(project, {piece.path for piece in written.pieces if piece.sort is Sort.FILE})
        around = surroundings(written, seen)
        around.said_already = known.where_said
        gates.apply(lessons, evidence, settings, decisions, around)
        language = evidence.language if settings.language == "auto" else settings.language
        found = Survey(
            project, language, lessons, written, seen, known, evidence,
            {lesson.id: entry for lesson, entry in notes}, new_names,
        )  # fmt: skip
        _want_skills(found, settings)
        _want_rules(found, settings)
        _want_entries(found, settings)
        if project.is_workspace and (text := recent.summary(lessons, language)):
            found.wanted.append(
                (Piece(Sort.FILE, recent.PATH, recent.PATH, [], [mark_of(text.encode())]), text)
            )
    return found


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


def _repositorys_own_entries(project: Project) -> list[Entry]:
    """Without `init`, a repository's `.learnings` is read and never written."""
    folder = Path(project.path) / FOLDER_NAME
    is_elsewhere = folder.is_absolute() and folder.parent != project.root and folder.is_dir()
    return Folder(folder).entries() if is_elsewhere else []


def _want_skills(found: Survey, settings: Settings) -> None:
    users_own = [
        (piece, found.presence(piece) is Presence.EDITED)
        for piece in found.written.pieces
        if piece.name in found.written.skills
        and found.presence(piece) in (Presence.EDITED, Presence.REMOVED)
    ]
    found.skills = skills.choose(
        found.lessons, found.written.skills, users_own, settings, found.language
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
    lines = {lesson.id: f"- {advice(lesson, found.language)}" for lesson in earned}
    earned = [lesson for lesson in earned if len(lines[lesson.id]) <= _RULE_LIMIT]
    for lesson in sorted(earned[: settings.rules.max_lines], key=lambda lesson: lesson.first_seen):
        line = lines[lesson.id]
        for path in files_for(project, lesson, line):
            relative = path.relative_to(project.root).as_posix()
            found.wanted.append((Piece(Sort.RULE, relative, lesson.id, [lesson.id], [line]), line))
            found.rule_files.setdefault(lesson.id, relative)
    for lesson in found.lessons:
        lesson.is_rule = lesson.id in found.rule_files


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
            or lesson.why == gates.UNDONE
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
            if prefix == "HEAL" and not lesson.fix:
                found.wanted += _kept_as_it_is(found, name)
            elif prefix in prefixes or name not in others_ids:
                found.wanted.append(_entry(found, lesson, prefix, placed))


def _entry(
    found: Survey, lesson: Lesson, prefix: str, placed: from_lessons.Placement
) -> tuple[Piece, str]:
    def lay_out() -> tuple[Piece, str]:
        placed.where = where_seen(found.evidence, lesson)
        others = found.seen.others_entries
        placed.similar = tuple(search.similar_ids(others, summary(lesson, found.language)))
        draft = from_lessons.entry_for(lesson, prefix, placed)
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
        lesson.evidence[-1].row, lesson.occurrences, lesson.state, lesson.why, lesson.wording, lesson.words,
        lesson.fix, lesson.steps, placed.language, placed.skill_path, placed.rule_file, placed.is_stale,
        lesson.inside, len(found.seen.others_entries),
    )  # fmt: skip
    return found.evidence.remember((prefix, lesson.id), inputs, lay_out)


def _kept_as_it_is(found: Survey, name: str) -> list[tuple[Piece, str]]:
    entry = found.seen.entries.get(name)
    piece = next(piece for piece in found.written.pieces if piece.name == name)
    return [(piece, entry.raw.decode(errors="replace"))] if entry else []
