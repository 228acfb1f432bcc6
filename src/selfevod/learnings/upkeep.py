"""Merges repeated entries, marks neglected ones stale, and archives closed ones."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date

from msgspec import Struct

from selfevod.config import Upkeep
from selfevod.learnings import editing, vocabulary
from selfevod.learnings.folder import Folder, entries_in
from selfevod.learnings.logbook import recurred
from selfevod.learnings.parser import Entry
from selfevod.text.words import overlap, terms

SIMILAR = "similar"
_UNCLASSIFIED = ("runtime.error", "runtime.failure")  # these keys name no one problem
_LOOKS_THE_SAME = 0.6
_COMPARED = 30  # earlier entries for each term

Age = Callable[[str], int]  # days since a date


class Chore(Struct):
    action: str  # merge, stale, archive, or similar, which is only a suggestion
    entry: Entry
    other: Entry | None = None

    def __str__(self) -> str:
        name, other = (e.id or e.where if e else "" for e in (self.entry, self.other))
        return {
            "merge": f"merge {name} into {other}: the same Pattern-Key",
            "stale": f"mark {name} stale: low priority and long pending",
            "archive": f"archive {name}: {self.entry.status} since {self.entry.last_touched}",
            SIMILAR: f"compare {name} with {other}: similar summaries, not merged",
        }[self.action]


def calendar_age(today: str) -> Age:
    return lambda day: (date.fromisoformat(today) - date.fromisoformat(day)).days


def reasons_to_tidy(entries: list[Entry], age: Age, limits: Upkeep) -> list[str]:
    pending = [entry for entry in entries if entry.status == "pending"]
    reasons = [
        f"{file} has {count} pending entries"
        for file in vocabulary.FILES.values()
        if (count := sum(entry.file == file for entry in pending)) > limits.max_pending
    ]
    if old := sum(age(e.last_touched) > limits.neglected_days for e in pending if e.last_touched):
        reasons.append(f"{old} pending entries are over {limits.neglected_days} days old")
    return reasons


def plan(entries: list[Entry], age: Age, limits: Upkeep) -> list[Chore]:
    chores = []
    first: dict[tuple[str, str], Entry] = {}
    whole = [entry for entry in entries if not entry.is_one_line]
    for entry in whole:
        key = entry.pattern_keys[0] if len(entry.pattern_keys) == 1 else ""
        if key and key not in _UNCLASSIFIED and entry.status not in vocabulary.CLOSED:
            kept = first.setdefault((entry.file, key), entry)
            chores += [Chore("merge", entry, kept)] if kept is not entry else []
    merging = {id(entry) for chore in chores for entry in (chore.entry, chore.other)}
    for entry in whole:
        if id(entry) in merging or not entry.last_touched:
            continue
        days, status = age(entry.last_touched), entry.status
        # Where nobody noted when it went stale, it cannot have been before its time.
        stale_for = days if "stale_since" in entry.fields else days - limits.stale_days
        if (status in vocabulary.CLOSED and days > limits.archive_days) or (
            status == "stale" and stale_for > limits.archive_days
        ):
            chores.append(Chore("archive", entry))
        elif status == "pending" and entry.priority == "low" and days > limits.stale_days:
            chores.append(Chore("stale", entry))
    return chores


def suggestions(entries: list[Entry]) -> list[Chore]:
    """Opposite findings can read almost alike, so a likeness is never acted on."""
    by_term: defaultdict[tuple[str, str], list[tuple[Entry, set[str]]]] = defaultdict(list)
    chores = []
    for entry in (e for e in entries if e.status not in vocabulary.CLOSED):
        own = terms(entry.summary)
        earlier = (pair for term in sorted(own) for pair in by_term[entry.file, term][-_COMPARED:])
        alike = (other for other, theirs in earlier if overlap(own, theirs) >= _LOOKS_THE_SAME)
        other = next((o for o in alike if not set(o.pattern_keys) & set(entry.pattern_keys)), None)
        chores += [Chore(SIMILAR, entry, other)] if other else []
        for term in own:
            by_term[entry.file, term].append((entry, own))
    return chores


def carry_out(folder: Folder, chores: list[Chore], today: str) -> None:
    """The archive is written first, so a kill leaves an entry in both places, never in neither."""
    for file in sorted({chore.entry.file for chore in chores}):
        data = folder.data(file)
        current = {(entry.start, entry.end, entry.id) for entry in entries_in(data, file)}
        changed: dict[int, tuple[bytes, bytes]] = {}
        leaving: defaultdict[str, list[bytes]] = defaultdict(list)
        for chore in chores:
            entry, kept = chore.entry, chore.other
            if (
                entry.file != file
                or chore.action == SIMILAR
                or (entry.start, entry.end, entry.id) not in current
            ):
                continue
            text = data[entry.start : entry.end]
            if chore.action == "stale":
                stale = editing.with_field(text, "Status", "stale")
                changed[entry.start] = text, editing.with_field(stale, "Stale-Since", today)
                continue
            if kept:
                old, new = changed.get(kept.start) or (data[kept.start : kept.end],) * 2
                changed[kept.start] = old, _merged(new, entry, today)
            changed[entry.start] = text, b""
            leaving[f"archive/{(entry.logged or today)[:7]}.md"].append(text)
        for archive, texts in leaving.items():
            there = folder.data(archive).replace(b"\r\n", b"\n")
            if fresh := [t for t in texts if t.replace(b"\r\n", b"\n").strip() not in there]:
                folder.append(archive, fresh)
        folder.rewrite(file, list(changed.values()))


def _merged(text: bytes, other: Entry, today: str) -> bytes:
    (kept, *_) = entries_in(text, other.file)
    last_seen = max(filter(None, (kept.last_touched, other.last_touched)), default=today)
    text = recurred(text, kept, last_seen, other.value("seen_in"), times=other.count)
    links = ", ".join(filter(None, [kept.value("see_also"), other.id]))
    return editing.with_field(text, "See Also", links) if links else text
