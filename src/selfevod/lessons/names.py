"""Gives each lesson an id that it keeps for life."""

import hashlib
import itertools
import re

from msgspec.structs import replace

from selfevod.ledger.store import Name
from selfevod.lessons.lesson import Lesson
from selfevod.model.lesson import day_of

PREFIX = "LSN"
_ID = re.compile(rf"{PREFIX}-\d{{8}}-[0-9A-Z]{{3,8}}")
_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"


def assign(
    known: list[Name], project: str, lessons: list[Lesson]
) -> tuple[list[Lesson], list[Name]]:
    """The lessons with their ids, and the names that are not stored yet."""
    taken = {name.id for name in known}
    by_key = {name.key: name.id for name in known if name.project == project}
    by_anchor = {name.anchor: name.id for name in known if name.project == project}
    ids = [lesson.id or by_key.pop(lesson.key, "") for lesson in lessons]
    used, new = set(ids), []
    for at in sorted(range(len(ids)), key=lambda at: (lessons[at].first_seen, lessons[at].key)):
        if ids[at]:
            continue
        lesson = lessons[at]
        inherited = [by_anchor.get(sighting.id) for sighting in lesson.evidence]
        inherited += [by_anchor.get(s.task) for s in lesson.evidence] if lesson.steps else []
        inherited += (
            [by_key.get(key) for key in lesson.fix.keys]
            if lesson.fix and not lesson.fix.only_for
            else []
        )
        # A lesson that was written as an entry is known by that entry's number.
        own = f"{PREFIX}-{lesson.source.partition('-')[2]}"
        inherited += [own] if _ID.fullmatch(own) and own not in taken else []
        minted = (_mint(lesson, attempt) for attempt in itertools.count())
        ids[at] = next((id_ for id_ in inherited if id_ and id_ not in used), "") or next(
            id_ for id_ in minted if id_ not in taken
        )
        taken.add(ids[at])
        used.add(ids[at])
        new.append(
            Name(ids[at], project, lesson.key, lesson.evidence[0].id if lesson.evidence else "")
        )
    return [replace(lesson, id=id_) for lesson, id_ in zip(lessons, ids, strict=True)], new


def _mint(lesson: Lesson, attempt: int) -> str:
    """Made of the evidence, so a rebuilt ledger gives the same id and another machine does not."""
    seed = hashlib.blake2b(repr((lesson.key, lesson.first_seen, attempt)).encode()).digest()
    suffix = "".join(_DIGITS[byte % len(_DIGITS)] for byte in seed[: 3 + attempt // 50])
    return f"{PREFIX}-{day_of(lesson.first_seen).replace('-', '')}-{suffix}"
