"""Gives each lesson an id that it keeps for life."""

import hashlib
import itertools
import re
import sys
from collections.abc import Iterator

from msgspec.structs import replace

from selfevod.ledger import names as stored
from selfevod.ledger.store import Ledger, Name
from selfevod.lessons.derive import Derived
from selfevod.lessons.lesson import IMPORT, PREFIX, Lesson
from selfevod.lessons.table import Table
from selfevod.model.lesson import day_of

_ID = re.compile(rf"{PREFIX}-\d{{8}}-[0-9A-Z]{{3,8}}")
_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"


class Named:
    def __init__(
        self, ledger: Ledger, project: str, derived: Derived, others: Table[Lesson]
    ) -> None:
        self.lessons: Table[Lesson] = Table()  # by id
        self._ledger, self._project, self._derived = ledger, project, derived
        self._tables = derived.lessons, others
        derived.lessons.forget(Named)  # it takes the place of any earlier one
        self._ids: dict[str, str] = {}  # by each lesson's key in the table that it came from
        self._unstored: dict[str, Name] = {}

    def id_at(self, slot: str) -> str:
        return self._ids[slot]

    def store(self) -> None:
        self._ledger.put_names(list(self._unstored.values()))
        self._unstored = {}

    def update(self) -> None:
        """A name that is not stored yet is chosen again, as it may have been taken meanwhile."""
        tables = self._tables
        slots = {slot for table in tables for slot in table.changes(Named)} | self._unstored.keys()
        freed = {self._ids.pop(slot) for slot in slots if slot in self._ids}
        due = [(slot, t.rows[slot]) for t in tables for slot in slots if slot in t.rows]
        due.sort(key=lambda pair: (pair[1].first_seen, pair[1].key, pair[0]))
        given: dict[str, Lesson] = {}

        def is_free(id_: str) -> bool:
            return id_ not in given and (id_ in freed or id_ not in self.lessons.rows)

        def give(slot: str, lesson: Lesson, id_: str) -> None:
            self._ids[slot] = id_ = sys.intern(id_)
            given[id_] = replace(lesson, id=id_)
            self._derived.hold_instead(slot, given[id_])

        self._unstored = {}
        for slot, lesson in due:
            own = lesson.id if lesson.source == IMPORT else ""
            if id_ := own or next(filter(is_free, self._by_its_key(lesson)), ""):
                give(slot, lesson, id_)
        for slot, lesson in due:
            if slot not in self._ids:
                id_ = next(filter(is_free, self._inherited(lesson)), "")
                give(slot, lesson, id_ or next(filter(is_free, self._unused(lesson))))
                self._unstored[slot] = Name(
                    self._ids[slot], self._project, lesson.key, _anchor(lesson)
                )
        for id_ in (*(freed - given.keys()), *given):
            self.lessons.put(id_, given.get(id_))

    def _by_its_key(self, lesson: Lesson) -> list[str]:
        known = stored.with_key(self._ledger, self._project, lesson.key)
        return [name.id for name in sorted(known, key=lambda name: name.anchor != _anchor(lesson))]

    def _inherited(self, lesson: Lesson) -> list[str]:
        anchors = [sighting.id for sighting in lesson.evidence]
        anchors += [sighting.task for sighting in lesson.evidence] if lesson.steps else []
        by_anchor = stored.by_anchor(self._ledger, self._project, anchors)
        ids = [by_anchor[anchor] for anchor in anchors if anchor in by_anchor]
        for key in lesson.fix.keys if lesson.fix and not lesson.fix.only_for else ():
            if key != lesson.key:
                ids += [name.id for name in stored.with_key(self._ledger, self._project, key)[:1]]
        return ids

    def _unused(self, lesson: Lesson) -> Iterator[str]:
        # A lesson that was written as an entry is known by that entry's number.
        own = f"{PREFIX}-{lesson.source.partition('-')[2]}"
        minted = (_mint(lesson, attempt) for attempt in itertools.count())
        ids = itertools.chain([own] if _ID.fullmatch(own) else [], minted)
        return (id_ for id_ in ids if not stored.with_id(self._ledger, id_))


def _anchor(lesson: Lesson) -> str:
    return lesson.evidence[0].id if lesson.evidence else ""


def _mint(lesson: Lesson, attempt: int) -> str:
    """Made of the evidence, so a rebuilt ledger gives the same id and another machine does not."""
    seed = hashlib.blake2b(repr((lesson.key, lesson.first_seen, attempt)).encode()).digest()
    suffix = "".join(_DIGITS[byte % len(_DIGITS)] for byte in seed[: 3 + attempt // 50])
    return f"{PREFIX}-{day_of(lesson.first_seen).replace('-', '')}-{suffix}"
