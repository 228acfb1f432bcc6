"""Picks entries by status, priority, area, kind, age and text, or by likeness."""

import functools

from msgspec import Struct

from selfevod.errors import UserError
from selfevod.learnings import markup
from selfevod.learnings.dates import calendar_age
from selfevod.learnings.entry import Entry
from selfevod.learnings.vocabulary import FILES, KINDS
from selfevod.messages import msg
from selfevod.text.words import overlap, terms

_SIMILAR = 0.4  # share of terms; real rewordings score about this
_LINKS = 3


class Filters(Struct):
    status: str | None = None
    priority: str | None = None
    area: str | None = None
    kind: str | None = None
    days: int | None = None
    older_than: int | None = None
    text: str | None = None


def matching(entries: list[Entry], filters: Filters, today: str) -> list[Entry]:
    if filters.kind and filters.kind not in KINDS and filters.kind.upper() not in FILES:
        raise UserError(
            msg("The kind should be one of: {kinds}.", kinds=", ".join([*KINDS, *FILES]))
        )
    return [
        entry
        for entry in entries
        if filters.status in (None, entry.status)
        and filters.priority in (None, entry.priority)
        and (filters.area or "").lower() in entry.value("area").lower()
        and (not filters.kind or _is_of_kind(entry, filters.kind))
        and _is_of_age(entry, filters, today)
        and (not filters.text or _holds(entry, filters.text))
    ]


# Each of a project's lessons is compared with the same entries.
_terms = functools.lru_cache(maxsize=8192)(terms)


def similar_ids(entries: list[Entry], summary: str) -> list[str]:
    """The latest entries that a new one should link to."""
    wanted = terms(summary)
    alike = [e.id for e in entries if e.id and overlap(_terms(e.summary), wanted) >= _SIMILAR]
    return list(dict.fromkeys(alike))[-_LINKS:]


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
    if entry.file != FILES[KINDS.get(kind, kind.upper())]:
        return False
    return KINDS.get(kind) != "LRN" or kind in f"{entry.title} {entry.value('category')}"


def _is_of_age(entry: Entry, filters: Filters, today: str) -> bool:
    if filters.days is None and filters.older_than is None:
        return True
    if not entry.logged:
        return False
    days = calendar_age(today)(entry.logged)
    return (filters.days is None or days <= filters.days) and (
        filters.older_than is None or days > filters.older_than
    )


def _holds(entry: Entry, words: str) -> bool:
    text = " ".join(line.text for line in markup.scan(entry.raw).lines).lower()
    return all(word in text for word in words.lower().split())
