"""What the owner's orders in other projects mean for a project's own: more reach, or an end."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from selfevod.lessons.lesson import Lesson, Reason
from selfevod.lessons.sayings import Relation, Saying, relate
from selfevod.model.lesson import State, day_of
from selfevod.model.signal import Scope

_COMPARED = 50  # orders with one of its words that an order is compared with
_saying = functools.lru_cache(maxsize=4096)(Saying)


class Order(Struct, frozen=True, omit_defaults=True):
    """A preference, as other projects know it."""

    lesson: str
    project: str
    words: str
    time: float
    stands: bool
    stated_scope: Scope | None = None


def order_of(lesson: Lesson) -> Order | None:
    if not (lesson.is_preference and lesson.lasting) or lesson.source:
        return None
    stands = lesson.is_told or lesson.state is State.KNOWN
    words = lesson.wording or lesson.words
    return Order(lesson.id, lesson.project, words, lesson.last_seen, stands, lesson.stated_scope)


class Orders:
    def __init__(self, orders: Iterable[Order] = ()) -> None:
        self._by_term: defaultdict[str, list[Order]] = defaultdict(list)
        for order in orders:
            for term in _saying(order.words).terms:
                self._by_term[term].append(order)

    def bearing_on(self, order: Order) -> Iterator[tuple[Order, Relation]]:
        """Those in other projects that say the same, or the contrary."""
        topics = sorted(_saying(order.words).topics)
        nearby = (other for term in topics for other in self._by_term.get(term, ())[-_COMPARED:])
        for other in dict.fromkeys(o for o in nearby if o.project != order.project):
            older, newer = sorted((order, other), key=lambda o: o.time)
            relation = relate(_saying(older.words), _saying(newer.words))
            if relation is not Relation.UNRELATED:
                yield other, relation


def in_view_of(elsewhere: Orders, lesson: Lesson) -> Lesson:
    """An order that was given for this project by name is an exception, and stays as it is."""
    order = order_of(lesson)
    if order is None or order.stated_scope is Scope.PROJECT:
        return lesson
    for other, relation in elsewhere.bearing_on(order):
        if not other.stands or other.stated_scope is Scope.PROJECT:
            continue
        if relation is Relation.RESTATES:
            lesson = replace(lesson, is_said_elsewhere=True)
        elif other.stated_scope and other.time > order.time:
            return lesson.ruled(Reason.OVERRULED(day_of(other.time)))
    return lesson
