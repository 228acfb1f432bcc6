"""Compares what is on disk with what was last written, to learn what the user has done."""

from collections import Counter

from msgspec import Struct
from rapidfuzz import fuzz

from selfevod import files
from selfevod.learnings.entry import Entry
from selfevod.lessons.gate import Surroundings
from selfevod.lessons.lesson import Reason
from selfevod.messages import msg
from selfevod.skillgen import rules_block
from selfevod.skillgen.project import Project
from selfevod.skillgen.written import Piece, Presence, Sort, Written
from selfevod.text.encodings import Saved

_STILL_THE_SAME_RULE = 60  # of 100: a line this much like ours is ours, edited
_NEARLY_THE_SAME_RULE = 92  # with no record to go by; rules of one kind share most of their words
_REASON_FOR_STATUS = {
    "wont_fix": Reason.SET_ASIDE,
    "abandoned": Reason.CLOSED,
    "stale": Reason.CLOSED,
    "resolved": Reason.CLOSED,
}

Key = tuple[Sort, str, str]


class Observed(Struct):
    presence: dict[Key, Presence] = {}
    entries: dict[str, Entry] = {}  # our own, by id
    others_entries: list[Entry] = []
    faults: list[str] = []
    broken_files: set[str] = set()


def mark_of(text: bytes) -> str:
    """An editor or git may change line endings, and that is no edit."""
    return files.digest(text.replace(b"\r\n", b"\n").removeprefix(b"\xef\xbb\xbf").strip())


def is_like(line: str, rule: str) -> bool:
    return fuzz.ratio(line, rule) >= _NEARLY_THE_SAME_RULE


def observe(project: Project, written: Written) -> Observed:
    seen = Observed()
    own_ids = {piece.name for piece in written.pieces if piece.sort is Sort.ENTRY}
    folder = project.learnings
    for entry in folder.entries():
        if entry.id in own_ids and entry.id not in seen.entries:
            seen.entries[entry.id] = entry
        else:
            seen.others_entries.append(entry)
    archived = (
        {e.id for e in folder.entries(archived=True)} if own_ids - seen.entries.keys() else set()
    )
    blocks = _rule_lines(project, written, seen)
    for piece in written.pieces:
        if piece.sort is Sort.FILE:
            text = files.read(project.root / piece.path)
            seen.presence[piece.key] = _presence(piece, None if text is None else mark_of(text))
        elif piece.sort is Sort.RULE:
            seen.presence[piece.key] = _rule_presence(piece, blocks.get(piece.path), written)
        elif entry_ := seen.entries.get(piece.name):
            seen.presence[piece.key] = _presence(piece, mark_of(entry_.raw))
        else:
            seen.presence[piece.key] = (
                Presence.ARCHIVED if piece.name in archived else _presence(piece, None)
            )
    return seen


def surroundings(written: Written, seen: Observed) -> Surroundings:
    around = Surroundings()
    nouns = {Sort.FILE: msg("skill"), Sort.ENTRY: msg("entry"), Sort.RULE: msg("rule line")}
    for piece in written.pieces:
        presence = seen.presence[piece.key]
        entry = seen.entries.get(piece.name) if piece.sort is Sort.ENTRY else None
        for lesson in piece.lessons:
            if piece.name in written.skills:
                around.skill_names[lesson] = written.skills[piece.name].name
            if presence is Presence.REMOVED:
                around.set_by_hand[lesson] = Reason.REMOVED(nouns[piece.sort])
            elif entry and presence is Presence.EDITED and entry.status != piece.status:
                if entry.status == "promoted":
                    around.promoted_by_hand.add(lesson)
                # A fix or a preference whose entry is closed as resolved is no less true.
                elif (reason := _REASON_FOR_STATUS.get(entry.status or "")) and (
                    entry.status != "resolved"
                    or piece.name.startswith("FEAT")
                    or not _is_also_healed(piece, written)
                ):
                    around.set_by_hand.setdefault(lesson, reason(entry.status))
    return around


def _is_also_healed(piece: Piece, written: Written) -> bool:
    heal = "HEAL-" + piece.name.partition("-")[2]
    return piece.name.startswith("ERR") and any(other.name == heal for other in written.pieces)


def _presence(piece: Piece, mark: str | None) -> Presence:
    if mark is None:
        return Presence.REMOVED if piece.settled else Presence.UNWRITTEN
    return Presence.OURS if mark in piece.marks else Presence.EDITED


def _rule_lines(project: Project, written: Written, seen: Observed) -> dict[str, list[str]]:
    blocks = {}
    for path in Counter(piece.path for piece in written.pieces if piece.sort is Sort.RULE):
        try:
            blocks[path] = rules_block.lines_in(Saved(files.read(project.root / path) or b"").view)
        except rules_block.BrokenMarkersError as error:
            seen.faults.append(msg("{path}: {error}.", path=project.root / path, error=error))
            seen.broken_files.add(path)
    return blocks


def _rule_presence(piece: Piece, lines: list[str] | None, written: Written) -> Presence:
    if lines is None:  # broken markers remove nothing
        return Presence.OURS
    if any(rules_block.is_one_of(line, piece.marks) for line in lines):
        return Presence.OURS
    rules = [p for p in written.pieces if p.sort is Sort.RULE and p.path == piece.path]
    absent = [r for r in rules if not any(rules_block.is_one_of(line, r.marks) for line in lines)]
    ours = [mark for rule in rules for mark in rule.marks]
    for line in (line for line in lines if not rules_block.is_one_of(line, ours)):
        # An edited line stands for one rule, however alike two of them are.
        likeness = {rule.key: fuzz.ratio(line, rule.marks[-1]) for rule in absent}
        if likeness[piece.key] >= max(_STILL_THE_SAME_RULE, *likeness.values()):
            return Presence.EDITED
    return _presence(piece, None)
