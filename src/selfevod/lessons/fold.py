"""Goes through a history once, and after a change only through what follows that change."""

import itertools
import operator
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key")
Value = TypeVar("Value")
_ABSENT = object()
_REVERSIBLE = (
    2000  # the latest steps. After a change before those, the history is gone through anew
)


class Fold(Generic[Item]):
    """A step makes its changes with `put`, `drop` and `push`, so that it can be taken back."""

    def __init__(self, *containers: list[Any] | dict[Any, Any]) -> None:
        """`containers` hold all that the steps make."""
        self._containers = containers
        self._items: Sequence[Item] = ()
        self._logs: deque[list[tuple[Any, Any, Any]]] = deque(maxlen=_REVERSIBLE)  # of each step
        self._touched: set[Any] = set()
        self._ever_touched: list[Any] = []  # by the steps that can no longer be taken back

    def follow(
        self, items: Sequence[Item], step: Callable[[Item], None], stale_from: int | None = None
    ) -> set[Any]:
        """Gives all that was touched by the steps that were taken, or taken back."""
        common = min(len(items), len(self._items), len(items) if stale_from is None else stale_from)
        if items is not self._items:
            common = min(common, first(map(operator.ne, items, self._items), common))
        for _ in range(min(len(self._items) - common, reversible := len(self._logs))):
            self._take_back(self._logs.pop())
        if len(self._items) - common > reversible:
            common = 0
            self._touched.update(self._ever_touched)
            for container in (*self._containers, self._ever_touched):
                container.clear()
        for item in items[common:]:
            if len(self._logs) == _REVERSIBLE:
                self._ever_touched += (key for kept, key, _ in self._logs[0] if kept is None)
            self._logs.append([])
            step(item)
        self._items = items
        touched, self._touched = self._touched, set()
        return touched

    def put(self, mapping: dict[Key, Value], key: Key, value: Value) -> None:
        self._logs[-1].append((mapping, key, mapping.get(key, _ABSENT)))
        mapping[key] = value

    def drop(self, mapping: dict[Key, Value], key: Key) -> None:
        if key in mapping:
            self._logs[-1].append((mapping, key, mapping.pop(key)))

    def push(self, values: list[Value], value: Value) -> None:
        self._logs[-1].append((values, -1, _ABSENT))
        values.append(value)

    def push_under(self, lists: dict[Key, list[Value]], key: Key, value: Value) -> None:
        if key in lists:
            self.push(lists[key], value)
        else:
            self.put(lists, key, [value])

    def touch(self, key: object) -> None:
        self._logs[-1].append((None, key, None))
        self._touched.add(key)

    def _take_back(self, log: list[tuple[Any, Any, Any]]) -> None:
        for container, key, old in reversed(log):
            if container is None:
                self._touched.add(key)
            elif old is _ABSENT:
                del container[key]
            else:
                container[key] = old


def first(answers: Iterable[object], default: int) -> int:
    """The place of the first true one."""
    return next(itertools.compress(itertools.count(), answers), default)
