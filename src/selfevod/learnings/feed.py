"""Logs the candidates of the simplify-and-harden feed, each once for each task."""

from collections.abc import Iterable

from msgspec import Struct

from selfevod.learnings import logbook, vocabulary
from selfevod.learnings.entry import Entry
from selfevod.learnings.folder import Folder
from selfevod.model.lesson import day_of
from selfevod.model.signal import Candidate

SOURCE = "simplify-and-harden"


class Counts(Struct):
    new: int = 0
    counted: int = 0
    seen_before: int = 0
    left: int = 0  # their key is on someone else's entry


def ingest(
    folder: Folder, candidates: Iterable[tuple[Candidate, float]], others_too: bool
) -> Counts:
    """`others_too` allows counting on an entry that a person or an agent wrote."""
    counts = Counts()
    for candidate, time in candidates:
        note = _note(candidate, time)
        entry = logbook.saying_the_same(folder.entries_of(vocabulary.FILES["LRN"]), note)
        if entry and any(task == _task_name(candidate) for task, _ in tasks_seen(entry)):
            counts.seen_before += 1
        elif entry and not (others_too or was_ingested(entry)):
            counts.left += 1
        else:
            _, is_new = logbook.add(folder, note, time)
            counts.new += is_new
            counts.counted += not is_new
    return counts


def was_ingested(entry: Entry) -> bool:
    return entry.value("source") == SOURCE and bool(tasks_seen(entry))


def tasks_seen(entry: Entry) -> list[tuple[str, str]]:
    """Each task and day in `Seen-In`. The templates have no field for what promotion needs."""
    items = (item.strip().rpartition(" (") for item in entry.value("seen_in").split(","))
    return [(task, day.rstrip(")")) for task, _, day in items if task]


def _task_name(candidate: Candidate) -> str:
    """Spelled so that it reads back from `Seen-In` as it was written."""
    return "".join(c if c.isalnum() or c in "./-" else "-" for c in candidate.task)


def _note(candidate: Candidate, time: float) -> logbook.NewEntry:
    return logbook.NewEntry(
        "best_practice",
        candidate.rule or candidate.pattern_key,
        action=candidate.rule,
        priority=vocabulary.priority_of(candidate.severity) or "",
        files=candidate.file,
        pattern_key=candidate.pattern_key,
        source=SOURCE,
        seen_in=f"{_task_name(candidate)} ({day_of(time)})",
    )
