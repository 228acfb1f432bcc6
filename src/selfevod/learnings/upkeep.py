"""Merges repeated entries, marks neglected ones stale, and archives closed ones."""

from collections import Counter, defaultdict
from enum import StrEnum

from msgspec import Struct

from selfevod import files
from selfevod.config import Upkeep
from selfevod.learnings import logbook, vocabulary
from selfevod.learnings.dates import Age, date_in
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import ARCHIVE, Folder
from selfevod.learnings.parser import parse_one
from selfevod.messages import msg
from selfevod.text.words import overlap, terms

_LOOKS_THE_SAME = 0.6
_COMPARED = 30  # earlier entries for each term


class Action(StrEnum):
    MERGE = "merge"
    STALE = "stale"
    ARCHIVE = "archive"
    SIMILAR = "similar"  # only ever a suggestion


class Chore(Struct):
    action: Action
    entry: Entry
    other: Entry | None = None

    @property
    def in_words(self) -> str:
        entry, other = self.entry, self.other.name if self.other else ""
        return {
            Action.MERGE: msg(
                "merge {entry} into {other}: the same Pattern-Key", entry=entry.name, other=other
            ),
            Action.STALE: msg(
                "mark {entry} stale: low priority and long pending", entry=entry.name
            ),
            Action.ARCHIVE: msg(
                "archive {entry}: {status} since {last_touched}",
                entry=entry.name,
                status=entry.status,
                last_touched=entry.last_touched,
            ),
            Action.SIMILAR: msg(
                "compare {entry} with {other}: similar summaries, not merged",
                entry=entry.name,
                other=other,
            ),
        }[self.action]


def reasons_to_tidy(entries: list[Entry], age: Age, limits: Upkeep) -> list[str]:
    pending = [entry for entry in entries if entry.status == "pending"]
    closed = [entry for entry in entries if entry.status in vocabulary.CLOSED]

    def crowded(group: list[Entry]) -> list[tuple[str, int]]:
        counts = Counter(entry.file for entry in group)
        return [(file, count) for file, count in counts.items() if count > limits.max_pending]

    reasons: list[str] = [
        *(
            msg("{file} has {count} pending entries", file=file, count=count)
            for file, count in crowded(pending)
        ),
        *(
            msg("{file} has {count} closed entries", file=file, count=count)
            for file, count in crowded(closed)
        ),
    ]
    if old := sum(age(e.last_touched) > limits.neglected_days for e in pending if e.last_touched):
        reasons.append(
            msg(
                "{old} pending entries are over {neglected_days} days old",
                old=old,
                neglected_days=limits.neglected_days,
            )
        )
    return reasons


def plan(entries: list[Entry], age: Age, limits: Upkeep) -> list[Chore]:
    movable = [entry for entry in entries if not (entry.is_one_line or entry.has_conflict)]
    chores = _merges(movable)
    merging = {entry.where for c in chores for entry in (c.entry, c.other) if entry}
    for entry in movable:
        if entry.where not in merging and (action := _due(entry, age, limits)):
            chores.append(Chore(action, entry))
    return chores


def suggestions(entries: list[Entry]) -> list[Chore]:
    """Opposite findings can read almost alike, so a likeness is never acted on."""
    by_term: defaultdict[tuple[str, str], list[tuple[Entry, set[str]]]] = defaultdict(list)
    chores = []
    for entry in (e for e in entries if e.status not in vocabulary.CLOSED):
        own, keys = terms(entry.summary), set(entry.problem_keys)
        earlier = (pair for term in sorted(own) for pair in by_term[entry.file, term][-_COMPARED:])
        for other, theirs in earlier:
            if overlap(own, theirs) >= _LOOKS_THE_SAME and keys.isdisjoint(other.problem_keys):
                chores.append(Chore(Action.SIMILAR, entry, other))
                break
        for term in own:
            by_term[entry.file, term].append((entry, own))
    return chores


def carry_out(folder: Folder, chores: list[Chore], today: str) -> None:
    """The archive is written first, so a kill leaves an entry in both places, never in neither."""
    for file in sorted({chore.entry.file for chore in chores}):
        changes: dict[str, tuple[Entry, bytes]] = {}  # by place
        leaving = []
        for chore in (chore for chore in chores if chore.entry.file == file):
            entry, kept = chore.entry, chore.other
            if chore.action is Action.STALE:
                fields = {"Status": "stale", "Stale-Since": today}
                changes[entry.where] = entry, logbook.with_fields(entry.raw, fields)
                continue
            if kept:
                _, so_far = changes.get(kept.where, (kept, kept.raw))
                changes[kept.where] = kept, _merged(parse_one(so_far, file), entry, today)
            changes[entry.where] = entry, b""
            leaving.append(entry)
        files.require_writable(folder.path / file)
        _archive(folder, leaving, today)
        folder.rewrite(file, list(changes.values()))


def _merges(entries: list[Entry]) -> list[Chore]:
    """An entry with several keys is about several things, and stays by itself."""
    first: dict[tuple[str, str], Entry] = {}
    chores = []
    for entry in entries:
        has_one_key = len(entry.pattern_keys) == len(entry.problem_keys) == 1
        if has_one_key and entry.status not in vocabulary.CLOSED:
            kept = first.setdefault((entry.file, entry.problem_keys[0]), entry)
            if kept is not entry:
                chores.append(Chore(Action.MERGE, entry, kept))
    return chores


def _due(entry: Entry, age: Age, limits: Upkeep) -> Action | None:
    if not entry.last_touched:
        return None
    days = age(entry.last_touched)
    if entry.status == "pending":
        return Action.STALE if entry.priority == "low" and days > limits.stale_days else None
    if entry.status == "stale" and "stale_since" not in entry.fields:
        days -= limits.stale_days  # it cannot have gone stale before its time
    is_over = entry.status in (*vocabulary.CLOSED, "stale")
    return Action.ARCHIVE if is_over and days > limits.archive_days else None


def _archive(folder: Folder, entries: list[Entry], today: str) -> None:
    by_month: defaultdict[str, list[bytes]] = defaultdict(list)
    for entry in entries:
        by_month[(entry.logged or today)[:7]].append(entry.raw.replace(b"\r\n", b"\n"))
    for month, texts in by_month.items():
        file = f"{ARCHIVE}/{month}.md"
        there = folder.data(file).replace(b"\r\n", b"\n")  # after a kill, some are there already
        if fresh := [text for text in texts if text not in there]:
            folder.append(file, fresh)


def _merged(kept: Entry, other: Entry, today: str) -> bytes:
    both = (kept, other)
    last_seen = max(filter(None, (entry.last_touched for entry in both)), default=today)
    first_days = (date_in(entry.value("first_seen")) or entry.logged for entry in both)
    raw = logbook.recurred(kept, last_seen, other.value("seen_in"), times=other.count)
    priorities = filter(None, (parse_one(raw).priority, other.priority))
    fields = {
        "First-Seen": min(filter(None, first_days), default=""),
        "See Also": logbook.joined(kept.value("see_also"), other.id or ""),
        "Priority": max(priorities, key=vocabulary.PRIORITIES.index, default=""),
    }
    return logbook.with_fields(raw, {label: value for label, value in fields.items() if value})
