"""The first few of many things that change, with no record of the rest."""

import heapq

from selfevod.lessons.table import Place

_SPARE = 5  # times as many are kept, so that the rest are seldom needed


class Leaders:
    def __init__(self, count: int) -> None:
        self._count = count
        self._ranks: dict[str, Place] = {}
        self._cut: Place | None = None  # all that rank before this are kept, and no others

    @property
    def has_too_few(self) -> bool:
        """So many have dropped back that some which were let go may be among the first."""
        return self._cut is not None and len(self._ranks) < self._count

    def put(self, key: str, rank: Place | None) -> None:
        """None removes it. No two may have the same rank."""
        self._ranks.pop(key, None)
        if rank is not None and (self._cut is None or rank < self._cut):
            self._ranks[key] = rank
        if len(self._ranks) > 2 * _SPARE * self._count:
            self._cut = cut = sorted(self._ranks.values())[_SPARE * self._count]
            self._ranks = {key: rank for key, rank in self._ranks.items() if rank < cut}

    def first(self) -> list[str]:
        return heapq.nsmallest(self._count, self._ranks, key=self._ranks.__getitem__)
