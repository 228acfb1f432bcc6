"""A mapping that tells each of its readers what has changed, so that none goes through it all."""

import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, TypeVar, cast

Value = TypeVar("Value")
Place = tuple[Any, ...]
_SORTED_ANEW = 10  # when more than one row in this many has changed


class _Last:
    """Sorts after anything."""

    def __gt__(self, other: object) -> bool:
        return True


class Table(Generic[Value]):
    def __init__(self) -> None:
        self.rows: dict[str, Value] = {}  # to be read only
        self._unread: dict[object, dict[str, Value | None]] = {}
        self._sorted: dict[object, list[Any]] = {}

    def put(self, key: str, value: Value | None) -> None:
        """None removes the row. An equal value is no change."""
        old = self.rows.get(key)
        if value == old:
            return
        if value is None:
            del self.rows[key]
        else:
            self.rows[key] = value
        for unread in self._unread.values():
            unread.setdefault(key, old)

    def substitute(self, key: str, value: Value) -> None:
        """As no change, for a value that none of its readers would tell from the present one."""
        if key in self.rows:
            self.rows[key] = value

    def become(self, rows: Mapping[str, Value]) -> None:
        for key in self.rows.keys() - rows.keys():
            self.put(key, None)
        for key, value in rows.items():
            self.put(key, value)

    def changes(self, reader: object) -> dict[str, Value | None]:
        """The keys that have changed since this reader last asked, each with its value then."""
        unread, self._unread[reader] = self._unread.get(reader), {}
        return dict.fromkeys(self.rows) if unread is None else unread

    def forget(self, reader: object) -> None:
        self._unread.pop(reader, None)

    def ranked(self, rank: Callable[[Value], Place | None], *start: object) -> Iterator[Value]:
        """The values that have a rank, or one that begins with `start`, in order.

        No two may have the same. `rank` must depend on the value alone, and be the same function
        each time, as the order is kept.
        """
        key = cast("Callable[[Value], Place]", rank)
        ranking = self._kept(rank, lambda _, value: [value] if rank(value) else [], key)
        return _starting_with(start, ranking, key)

    def filed(self, places: Callable[[Value], Iterable[Place]], *start: object) -> Iterator[Value]:
        """The same where a value may have many places, or share one. It takes more memory."""
        return (self.rows[place[-1]] for place in self.places(places, *start))

    def places(self, places: Callable[[Value], Iterable[Place]], *start: object) -> Iterator[Place]:
        """The places themselves, each with its row's key at the end."""
        filing = self._kept(places, lambda key, value: [(*at, key) for at in places(value)], None)
        return _starting_with(start, filing, None)

    def _kept(
        self,
        name: object,
        items_of: Callable[[str, Value], list[Any]],
        order: Callable[[Any], Place] | None,
    ) -> list[Any]:
        changed, items = self.changes(name), self._sorted.setdefault(name, [])
        if len(changed) * _SORTED_ANEW > len(self.rows):
            items[:] = [item for key, value in self.rows.items() for item in items_of(key, value)]
            items.sort(key=order)
            return items
        for key, old in changed.items():
            for item in items_of(key, old) if old is not None else ():
                del items[bisect.bisect_left(items, order(item) if order else item, key=order)]
        for key in filter(self.rows.__contains__, changed):
            for item in items_of(key, self.rows[key]):
                bisect.insort(items, item, key=order)
        return items


def _starting_with(
    start: Place, items: list[Any], order: Callable[[Any], Place] | None
) -> Iterator[Any]:
    if not start:
        return iter(items)
    low = bisect.bisect_left(items, start, key=order)
    high = bisect.bisect_left(items, (*start, _Last()), low, key=order)
    return map(items.__getitem__, range(low, high))


def differing(before: Mapping[str, Value], now: Mapping[str, Value]) -> set[str]:
    return {key for key in before.keys() | now.keys() if before.get(key) != now.get(key)}
