"""Picks entries by status, priority, area, kind, age and text."""

from msgspec import Struct

from selfevod.learnings import vocabulary
from selfevod.learnings.logbook import KINDS
from selfevod.learnings.parser import Entry
from selfevod.learnings.upkeep import calendar_age


class Filters(Struct):
    status: str | None = None
    priority: str | None = None
    area: str | None = None
    kind: str | None = None
    days: int | None = None
    older_than: int | None = None
    text: str | None = None


def matching(entries: list[Entry], filters: Filters, today: str) -> list[Entry]:
    age = calendar_age(today)

    def fits(entry: Entry) -> bool:
        days = age(entry.logged) if entry.logged else None
        return (
            filters.status in (None, entry.status)
            and filters.priority in (None, entry.priority)
            and (filters.area or "").lower() in entry.value("area").lower()
            and (not filters.kind or _is_of_kind(entry, filters.kind))
            and (filters.days is None or (days is not None and days <= filters.days))
            and (filters.older_than is None or (days is not None and days > filters.older_than))
            and (
                not filters.text
                or filters.text.lower()
                in f"{entry.id} {entry.title} {entry.sections.values()}".lower()
            )
        )

    return list(filter(fits, entries))


def in_brief(entry: Entry) -> dict[str, object]:
    return {
        "id": entry.id,
        "file": entry.file,
        "status": entry.status,
        "priority": entry.priority,
        "logged": entry.logged,
        "line": entry.line,
        "summary": entry.summary,
    }


def _is_of_kind(entry: Entry, kind: str) -> bool:
    """A kind of `add`, or an id's prefix such as ERR."""
    prefix = KINDS.get(kind, kind.upper())
    named = (
        prefix != "LRN" or kind not in KINDS or kind in f"{entry.title} {entry.value('category')}"
    )
    return entry.file == vocabulary.FILES.get(prefix) and named
