"""Lays out the entries of those lessons for which anything has changed since they were written."""

import os.path
import sys

from msgspec.structs import replace

from selfevod.learnings import from_lessons, search
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import FOLDER_NAME
from selfevod.learnings.vocabulary import FILES, same_key
from selfevod.ledger.evidence import Evidence
from selfevod.lessons.already_known import Passage
from selfevod.lessons.lesson import Lesson, Reason
from selfevod.lessons.table import differing
from selfevod.lessons.wording import summary
from selfevod.model.lesson import State
from selfevod.model.signal import Kind
from selfevod.skillgen.rule_places import not_the_teams
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import Piece, Presence, Sort, mark_of
from selfevod.text.personal import impersonal

_PATHS = {prefix: f"{FOLDER_NAME}/{name}" for prefix, name in FILES.items()}


class _Others:
    """The entries that people and agents wrote."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.keys = {key for entry in entries for key in entry.pattern_keys}
        self.ids = {entry.id for entry in entries}
        self.passages = [Passage("\n".join([e.title, *e.sections.values()])) for e in entries]

    def say(self, lesson: Lesson) -> bool:
        return same_key(lesson.key) in self.keys or any(p.says(lesson) for p in self.passages)


class Entries:
    def __init__(self) -> None:
        self._others = _Others([])
        self._skill_paths: dict[str, str] = {}
        self._rule_files: dict[str, str] = {}
        self._unwritten: dict[str, list[Piece]] = {}  # by lesson, what it was last to have

    def due(self, found: Survey) -> tuple[list[Piece], list[tuple[Piece, str]]]:
        """Of the lessons whose entries may be out of date: what they have, and what they should."""
        own, rows = found.seen.entries, found.table.rows
        due = {*found.table.changes(self), *self._moved(found), *self._near_others_news(found)}
        for name in own.unusual.changes(self).keys() & own.pieces.rows.keys():
            due.add(own.pieces.rows[name].lessons[0])
        recorded = {
            piece.lessons[0]
            for name, old in own.pieces.changes(self).items()
            for piece in (old, own.pieces.rows.get(name))
            if piece
        }
        due |= recorded - self._unwritten.keys()
        due |= {id_ for id_, new in self._unwritten.items() if not _is_written(found, id_, new)}
        self._unwritten, had, wanted = {}, [], []
        for id_ in sorted(
            due, key=lambda id_: (rows[id_].order(), "") if id_ in rows else ((), id_)
        ):
            new = self._entries_of(found, rows[id_]) if id_ in rows else []
            if not _is_written(found, id_, pieces := [piece for piece, _ in new]):
                self._unwritten[id_] = pieces
                had += own.of_lesson(id_)
                wanted += new
        return had, wanted

    def _moved(self, found: Survey) -> set[str]:
        moved = differing(self._skill_paths, found.skill_paths)
        moved |= differing(self._rule_files, found.rule_files)
        self._skill_paths, self._rule_files = found.skill_paths, found.rule_files
        return moved

    def _near_others_news(self, found: Survey) -> list[str]:
        """Those that others' entries may keep from being logged, and those that link to one."""
        before, now = self._others.entries, found.seen.others_entries
        texts_before, texts = [e.raw for e in before], [e.raw for e in now]
        if texts == texts_before:
            return []
        self._others = _Others(now)
        changed = set(texts) ^ set(texts_before)
        if not before or [t for t in texts if t not in changed] != [
            t for t in texts_before if t not in changed
        ]:
            return list(found.table.rows)
        news = [entry for entry in (*before, *now) if entry.raw in changed]
        stems = {entry.id.partition("-")[2] for entry in news if entry.id}
        return [
            lesson.id
            for lesson in found.lessons
            if lesson.stem in stems
            or not found.seen.entries.of_lesson(lesson.id)
            or search.similar_ids(news, summary(lesson, found.language))
        ]

    def _entries_of(self, found: Survey, lesson: Lesson) -> list[tuple[Piece, str]]:
        """Less those that have become the user's, or have been archived."""
        if (
            lesson.kind is Kind.NOTE
            or lesson.source
            or lesson.state is State.REJECTED
            or lesson.ruling.reason is Reason.UNDONE
            or (not_the_teams(found.project, lesson) and not found.project.ignores_entries)
        ):
            return []
        own = found.seen.entries
        had = [piece.name.partition("-")[0] for piece in own.of_lesson(lesson.id)]
        if lesson.state is State.HELD or (lesson.fix and lesson.state is State.WAITING):
            return _kept_as_it_is(found, lesson) if "ERR" in had else []
        if not had and self._others.say(lesson):
            return []
        placed = from_lessons.Placement(
            found.language,
            "",
            os.path.dirname(found.skill_paths.get(lesson.id, "")),
            found.rule_files.get(lesson.id, ""),
            lesson.is_stale,
        )
        return [
            _entry(found, lesson, prefix, placed)
            for prefix in dict.fromkeys([*had, *from_lessons.prefixes(lesson, placed)])
            # A heal whose remedy no longer passes is withdrawn.
            if prefix != "HEAL" or lesson.kind is Kind.RECOVERY
            if prefix in had or f"{prefix}-{lesson.stem}" not in self._others.ids
            if own.presence(f"{prefix}-{lesson.stem}").is_ours_to_change
        ]


def _is_written(found: Survey, lesson: str, wanted: list[Piece]) -> bool:
    own = found.seen.entries
    ours = [piece for piece in own.of_lesson(lesson) if own.presence(piece.name).is_ours_to_change]
    marks = {piece.name: piece.marks for piece in ours if piece.settled}
    return len(ours) == len(wanted) and marks == {piece.name: piece.marks for piece in wanted}


def _entry(
    found: Survey, lesson: Lesson, prefix: str, placed: from_lessons.Placement
) -> tuple[Piece, str]:
    placed.where = _where_seen(found.evidence, lesson)
    if others := found.seen.others_entries:
        placed.similar = tuple(search.similar_ids(others, summary(lesson, found.language)))
    draft = from_lessons.entry_for(_without_details(lesson), prefix, placed)
    text, status = draft.text(), draft.header["Status"]
    name, marks = sys.intern(draft.id), (mark_of(text.encode()),)
    return Piece(Sort.ENTRY, _PATHS[prefix], name, (lesson.id,), marks, status=status), text


def _where_seen(evidence: Evidence, lesson: Lesson) -> str:
    """The latest evidence, by the transcript's name alone: its folder is nobody else's business."""
    sighting = lesson.evidence[-1]
    source = os.path.basename(evidence.ledger.source_of(sighting.task)[1])
    name = (
        source.partition(".jsonl")[0]
        if ".jsonl" in source and source != "events.jsonl"
        else sighting.session.partition("@")[0]
    )
    return f"{name}:{evidence.signal(sighting).line}" if sighting.row else name


def _without_details(lesson: Lesson) -> Lesson:
    """Entries are often committed, and no agent needs one to know where the invoices go."""
    if lesson.is_preference:
        lesson = replace(lesson, claim=replace(lesson.claim, words=impersonal(lesson.words)))
    return replace(lesson, wording=impersonal(lesson.wording)) if lesson.wording else lesson


def _kept_as_it_is(found: Survey, lesson: Lesson) -> list[tuple[Piece, str]]:
    """Unless a better diagnosis has since made the lesson one about another failure."""
    own, name = found.seen.entries, f"ERR-{lesson.stem}"
    entry = own.entry(name) if own.presence(name) is Presence.OURS else None
    keys = map(same_key, (lesson.key, *(lesson.fix.keys if lesson.fix else ())))
    if entry is None or set(entry.pattern_keys).isdisjoint(keys):
        return []
    return [(own.pieces.rows[name], entry.raw.decode(errors="replace"))]
