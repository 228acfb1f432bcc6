"""One project's evidence, kept in step with the ledger by reading only what has changed."""

import bisect
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from msgspec import Struct

from selfevod.ledger.store import Ledger, decode_call
from selfevod.model.episode import Use
from selfevod.model.lesson import DAY, Sighting
from selfevod.model.signal import Kind, Signal

Result = TypeVar("Result")
_SIGHTING = "row, id, time, lasting, count, kind, key, task, session"
_USE = "use"  # the kind of a removal from `uses`, whose key is the program
_PROGRAMS_KEPT, _PROGRAMS_KEPT_AT_FIRST = 256, 8  # whose uses stay in memory
_OWNERS = "FROM tasks WHERE project = ?1 AND origin = 'owner' AND NOT skipped"
# One step in the index for each day, however many tasks it has.
_ACTIVE_DAYS = f"""
    WITH RECURSIVE days (day) AS (
        SELECT CAST(min(time) / {DAY} AS INTEGER) {_OWNERS}
        UNION ALL
        SELECT (SELECT CAST(min(time) / {DAY} AS INTEGER) {_OWNERS} AND time >= (day + 1) * {DAY})
        FROM days WHERE day IS NOT NULL
    ) SELECT day FROM days WHERE day IS NOT NULL
"""


class News(Struct):
    """The failures and the uses that have changed."""

    failures: set[str] = set()  # pattern keys, met here or in another project
    programs: set[str] = set()


class Evidence:
    def __init__(self, ledger: Ledger, project: str) -> None:
        self.ledger, self.project = ledger, project
        self.active_days: list[int] = []
        self.language = "en"
        self.skill_uses: Counter[str] = Counter()
        self.slow_steps: Counter[str] = Counter()
        self.programs_read: set[str] = set()  # for whoever has to know what a result came from
        self.start_over()

    def start_over(self) -> None:
        """Forget all that was read, and all that was worked out from it."""
        self.by_kind: defaultdict[str, dict[str, tuple[Sighting, ...]]] = defaultdict(dict)
        self._copies: dict[tuple[str, str], list[Sighting]] = {}  # of what is counted already
        self._in_order: dict[tuple[str, ...], list[Sighting]] = {}
        self._remembered: dict[object, tuple[object, Any]] = {}
        self._uses: dict[str, dict[int, Use]] = {}
        self._last_rows: dict[str, int] = {}  # by table
        self._news = News()
        # Most of a history is needed only once, so little is kept until there has been news.
        self.has_had_news = False

    def refresh(self) -> None:
        query = self.ledger.query
        now = {"signals": 0, "uses": 0, "removals": 0}
        now |= dict(query("SELECT name, seq FROM sqlite_sequence"))
        if self._last_rows:
            removals = query(
                "SELECT project, kind, key, former_row FROM removals WHERE row > ?",
                self._last_rows["removals"],
            )
            if len(removals) == now["removals"] - self._last_rows["removals"]:
                self._catch_up(removals)
            else:  # the oldest are no longer on record
                self.start_over()
        if not self._last_rows:
            self._regroup(self._sightings_after(0), {})
        self._last_rows = now
        self._count_tasks()

    def take_news(self) -> News:
        news, self._news = self._news, News()
        return news

    def _catch_up(self, removals: list[tuple[str, str, str, int]]) -> None:
        query, last = self.ledger.query, self._last_rows
        programs = {
            program
            for project, program in query(
                "SELECT project, program FROM uses WHERE row > ?", last["uses"]
            )
            if project == self.project
        }
        failures = query(
            "SELECT key FROM signals NOT INDEXED WHERE row > ? AND kind = 'failure'",
            last["signals"],
        )
        self._news.failures.update(key for (key,) in failures)
        removed = {}
        for project, kind, key, row in removals:
            if kind == Kind.FAILURE:
                self._news.failures.add(key)
            if project == self.project and kind == _USE:
                programs.add(key)
            elif project == self.project:
                removed[row] = kind, key
                self._remembered.pop(row, None)
        self._news.programs |= programs
        self.has_had_news |= bool(programs or self._news.failures)
        for program in programs:
            self._uses.pop(program, None)
        self._regroup(self._sightings_after(last["signals"]), removed)

    def _sightings_after(self, newest: int) -> Iterable[Sighting]:
        rows = self.ledger.connection.execute(
            f"SELECT {_SIGHTING} FROM signals WHERE project = ? AND row > ?", (self.project, newest)
        )
        for row, id_, time, lasting, count, *texts in rows:
            kind, key, task, session = map(sys.intern, texts)
            yield Sighting(row, id_, kind, key, time, task, session, bool(lasting), count)

    def _regroup(self, added: Iterable[Sighting], removed: dict[int, tuple[str, str]]) -> None:
        changed: dict[tuple[str, str], list[Sighting]] = {place: [] for place in removed.values()}
        for sighting in added:
            changed.setdefault((sighting.kind, sighting.key), []).append(sighting)
        self._in_order = {
            kinds: list(found) if any(kind in kinds for kind, _ in changed) else found
            for kinds, found in self._in_order.items()
        }
        for (kind, key), new in changed.items():
            before = self.by_kind[kind].pop(key, ())
            every = [*before, *self._copies.pop((kind, key), ()), *new]
            once: dict[str, Sighting] = {}
            for sighting in sorted(every, key=lambda s: (s.time, s.id, s.task, s.row)):
                is_there = sighting.row not in removed
                if is_there and once.setdefault(sighting.id, sighting) is not sighting:
                    self._copies.setdefault((kind, key), []).append(sighting)
            if once:
                self.by_kind[kind][key] = tuple(once.values())
            for kinds, found in self._in_order.items():
                if kind in kinds:
                    _exchange(found, before, list(once.values()))

    def _count_tasks(self) -> None:
        query, project = self.ledger.query, self.project
        self.active_days = [day for (day,) in query(_ACTIVE_DAYS, project)]

        def written_in(language: str) -> int:
            return int(
                query(f"SELECT count(*) {_OWNERS} AND language = '{language}'", project)[0][0]
            )

        chinese = written_in("zh")
        self.language = "zh" if chinese and chinese >= written_in("en") else "en"
        self.skill_uses, self.slow_steps = Counter(), Counter()
        for skills, slow in query(
            "SELECT skills, slow_steps FROM tasks INDEXED BY tasks_with_notes WHERE project = ?"
            " AND (skills IS NOT NULL OR slow_steps IS NOT NULL)",
            project,
        ):
            self.skill_uses.update(json.loads(skills or "[]"))
            self.slow_steps.update(json.loads(slow or "[]"))

    def of(self, *kinds: Kind) -> list[Sighting]:
        """Every sighting of these kinds, oldest first. It is the same list until one changes."""
        if kinds not in self._in_order:
            found = (s for kind in kinds for group in self.by_kind[kind].values() for s in group)
            self._in_order[kinds] = sorted(found, key=_order)
        return self._in_order[kinds]

    def signal(self, sighting: Sighting) -> Signal:
        return self.ledger.signal(sighting.row)

    def remember(
        self, name: object, inputs: object, compute: Callable[..., Result], *arguments: object
    ) -> Result:
        """`compute(*arguments)`, done again only when `inputs` differ from the last time."""
        last = self._remembered.get(name)
        if last is None or last[0] != inputs:
            last = self._remembered[name] = inputs, compute(*arguments)
        result: Result = last[1]
        return result

    def uses(self, program: str) -> dict[int, Use]:
        """The program's calls by their rows, in the order of storing. No row is used twice."""
        self.programs_read.add(program)
        if (found := self._uses.pop(program, None)) is None:
            rows = self.ledger.query(
                "SELECT row, time, body, failure_key, subject, task, session FROM uses"
                " WHERE project = ? AND program = ? ORDER BY row",
                self.project,
                program,
            )
            found = {
                row: Use(time, decode_call(body), *map(sys.intern, rest))
                for row, time, body, *rest in rows
            }
        self._uses[program] = found  # the latest to be read comes last
        if len(self._uses) > (_PROGRAMS_KEPT if self.has_had_news else _PROGRAMS_KEPT_AT_FIRST):
            del self._uses[next(iter(self._uses))]
        return found

    def failures_elsewhere(self, keys: Iterable[str]) -> list[tuple[float, str]]:
        """The time and session of each failure with one of these pattern keys in other projects."""
        failures = (
            "FROM signals INDEXED BY failures_by_key WHERE kind = 'failure'"
            " AND key IN (SELECT value FROM json_each(?2))"
        )
        return self.ledger.query(
            f"SELECT min(time), session {failures} AND project != ?1"
            f" AND id NOT IN (SELECT id {failures} AND project = ?1) GROUP BY session ORDER BY 1",
            self.project,
            json.dumps(sorted(keys)),
        )

    def active_days_between(self, start: float, end: float = float("inf")) -> int:
        """Days after `start` on which the owner wrote in this project."""
        days = self.active_days
        return bisect.bisect_right(days, end / DAY) - bisect.bisect_right(days, start // DAY)


def _order(sighting: Sighting) -> tuple[float, str, str, str]:
    return sighting.time, sighting.id, sighting.kind, sighting.key


def _exchange(in_order: list[Sighting], before: Sequence[Sighting], after: list[Sighting]) -> None:
    rows_before, rows_after = {s.row for s in before}, {s.row for s in after}
    for sighting in before:
        if sighting.row not in rows_after:
            del in_order[bisect.bisect_left(in_order, _order(sighting), key=_order)]
    for sighting in after:
        if sighting.row not in rows_before:
            bisect.insort(in_order, sighting, key=_order)
