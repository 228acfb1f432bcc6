"""Gives each lesson an id that it keeps for life."""

import hashlib
import itertools

from selfevod.ledger.database import transaction
from selfevod.ledger.store import Ledger
from selfevod.model.lesson import Lesson, day_of

PREFIX = "LSN"
_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

NewName = tuple[str, str, str, str]


def assign(ledger: Ledger, project: str, lessons: list[Lesson]) -> list[NewName]:
    """Set every lesson's id, and return those that are not stored yet."""
    rows = ledger.query("SELECT id, project, key, anchor FROM names")
    taken = {row[0] for row in rows}
    by_key = {key: id_ for id_, owner, key, _ in rows if owner == project}
    by_anchor = {anchor: id_ for id_, owner, _, anchor in rows if owner == project and anchor}
    for lesson in lessons:
        lesson.id = lesson.id or by_key.pop(lesson.key, "")
    used = {lesson.id for lesson in lessons}
    new = []
    for lesson in sorted((l for l in lessons if not l.id), key=lambda l: (l.first_seen, l.key)):  # noqa: E741
        inherited = (by_anchor.get(sighting.id) for sighting in lesson.evidence)
        minted = (_mint(lesson, attempt) for attempt in itertools.count())
        lesson.id = next((i for i in inherited if i and i not in used), "") or next(
            id_ for id_ in minted if id_ not in taken
        )
        taken.add(lesson.id)
        used.add(lesson.id)
        new.append(
            (lesson.id, project, lesson.key, lesson.evidence[0].id if lesson.evidence else "")
        )
    return new


def keep(ledger: Ledger, new: list[NewName]) -> None:
    if new:
        with transaction(ledger.connection):
            ledger.connection.executemany("INSERT OR REPLACE INTO names VALUES (?, ?, ?, ?)", new)


def _mint(lesson: Lesson, attempt: int) -> str:
    """Made of the evidence, so a rebuilt ledger gives the same id and another machine does not."""
    seed = hashlib.blake2b(repr((lesson.key, lesson.first_seen, attempt)).encode()).digest()
    suffix = "".join(_DIGITS[byte % len(_DIGITS)] for byte in seed[: 3 + attempt // 50])
    return f"{PREFIX}-{day_of(lesson.first_seen).replace('-', '')}-{suffix}"
