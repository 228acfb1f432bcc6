"""Compares what is on disk with what was last written, to learn what the user has done."""

from collections import Counter

from rapidfuzz import fuzz

from selfevod import files
from selfevod.learnings.entry import Entry
from selfevod.lessons.gate import Surroundings
from selfevod.lessons.lesson import Reason
from selfevod.messages import msg
from selfevod.skillgen import rules_block
from selfevod.skillgen.own_entries import OwnEntries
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


class Observed:
    def __init__(self, project: Project) -> None:
        self.entries = OwnEntries(project.learnings)
        self.pieces: list[Piece] = []  # the files and rule lines
        self.faults: list[str] = []
        self.broken_files: set[str] = set()
        self._project = project
        self._presence: dict[Key, Presence] = {}

    def update(self, written: Written) -> None:
        self.entries.update(written.pieces)
        entry = Sort.ENTRY
        self.pieces = [piece for piece in written.pieces if piece.sort is not entry]
        self.faults, self.broken_files, self._presence = [], set(), {}
        blocks = _rule_lines(self._project, self)
        for piece in self.pieces:
            if piece.sort is Sort.FILE:
                presence = piece.presence_in(files.read(self._project.root / piece.path))
            else:
                presence = _rule_presence(piece, blocks.get(piece.path), self.pieces)
            self._presence[piece.key] = presence

    def presence(self, piece: Piece) -> Presence:
        if piece.sort is Sort.ENTRY:
            return self.entries.presence(piece.name)
        return self._presence.get(piece.key, Presence.UNWRITTEN)

    @property
    def others_entries(self) -> list[Entry]:
        return self.entries.others


def is_like(line: str, rule: str) -> bool:
    return fuzz.ratio(line, rule) >= _NEARLY_THE_SAME_RULE


def observe(project: Project, written: Written) -> Observed:
    seen = Observed(project)
    seen.update(written)
    return seen


def surroundings(written: Written, seen: Observed) -> Surroundings:
    around = Surroundings()
    nouns = {Sort.FILE: msg("skill"), Sort.ENTRY: msg("entry"), Sort.RULE: msg("rule line")}
    pieces = [*seen.pieces, *seen.entries.touched_by_hand()]
    for piece in sorted(pieces, key=lambda piece: list(nouns).index(piece.sort)):
        presence = seen.presence(piece)
        entry = seen.entries.entry(piece.name) if piece.sort is Sort.ENTRY else None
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
                    or not _is_also_healed(piece, seen)
                ):
                    around.set_by_hand.setdefault(lesson, reason(entry.status))
    return around


def _is_also_healed(piece: Piece, seen: Observed) -> bool:
    heal = "HEAL-" + piece.name.partition("-")[2]
    return piece.name.startswith("ERR") and heal in seen.entries.pieces.rows


def _rule_lines(project: Project, seen: Observed) -> dict[str, list[str]]:
    blocks = {}
    for path in Counter(piece.path for piece in seen.pieces if piece.sort is Sort.RULE):
        try:
            blocks[path] = rules_block.lines_in(Saved(files.read(project.root / path) or b"").view)
        except rules_block.BrokenMarkersError as error:
            seen.faults.append(msg("{path}: {error}.", path=project.root / path, error=error))
            seen.broken_files.add(path)
    return blocks


def _rule_presence(piece: Piece, lines: list[str] | None, pieces: list[Piece]) -> Presence:
    if lines is None:  # broken markers remove nothing
        return Presence.OURS
    if any(rules_block.is_one_of(line, piece.marks) for line in lines):
        return Presence.OURS
    rules = [p for p in pieces if p.sort is Sort.RULE and p.path == piece.path]
    absent = [r for r in rules if not any(rules_block.is_one_of(line, r.marks) for line in lines)]
    ours = [mark for rule in rules for mark in rule.marks]
    for line in (line for line in lines if not rules_block.is_one_of(line, ours)):
        # An edited line stands for one rule, however alike two of them are.
        likeness = {rule.key: fuzz.ratio(line, rule.marks[-1]) for rule in absent}
        if likeness[piece.key] >= max(_STILL_THE_SAME_RULE, *likeness.values()):
            return Presence.EDITED
    return piece.presence_in(None)
