"""What the owner's orders in other projects mean for a project's own: more reach, or an end."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from selfevod.lessons.lesson import Lesson, Reason
from selfevod.lessons.sayings import ANY_JOB, Relation, Saying, relate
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
    def __init__(self, by_project: Mapping[str, list[Order]] | None = None) -> None:
        self._by_project = {path: orders for path, orders in (by_project or {}).items() if orders}
        self._by_term: dict[str, dict[str, list[Order]]] = {}  # by project, once it is needed

    def updated(self, by_project: Mapping[str, list[Order]]) -> "Orders":
        """Keeps what was worked out for the projects whose orders are as they were."""
        new = Orders(by_project)
        same = (path for path in self._by_term if self._by_project[path] == by_project.get(path))
        new._by_term = {path: self._by_term[path] for path in same}
        return new

    def beyond(self, project: str) -> dict[str, list[Order]]:
        return {path: orders for path, orders in self._by_project.items() if path != project}

    def _with_term(self, project: str, term: str) -> list[Order]:
        if project not in self._by_term:
            by_term = self._by_term[project] = defaultdict(list)
            for order in self._by_project[project]:
                for its_term in _saying(order.words).terms:
                    by_term[its_term].append(order)
        return self._by_term[project].get(term, [])[-_COMPARED:]

    def bearing_on(self, order: Order) -> Iterator[tuple[Order, Relation]]:
        """Those in other projects that say the same, or the contrary."""
        projects, nearby = self.beyond(order.project), []
        for term in sorted(_saying(order.words).topics) if projects else ():
            nearby += [o for path in projects for o in self._with_term(path, term)][-_COMPARED:]
        for other in dict.fromkeys(nearby):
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
            # "Deploy to staging unasked" does not say "deploy unasked" again.
            is_as_wide = _saying(other.words).terms <= _saying(order.words).terms | ANY_JOB
            lesson = replace(lesson, is_said_elsewhere=lesson.is_said_elsewhere or is_as_wide)
        elif other.stated_scope and other.time > order.time:
            return lesson.ruled(Reason.OVERRULED(day_of(other.time)))
    return lesson
