"""One project's evidence, kept in step with the ledger by reading only what has changed."""

import bisect
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from selfevod.ledger.store import Ledger, decode_call
from selfevod.model.episode import Use
from selfevod.model.lesson import DAY, Sighting
from selfevod.model.signal import Kind, Signal

Result = TypeVar("Result")
_SIGHTING = "row, id, time, lasting, count, kind, key, task, session"


class Evidence:
    def __init__(self, ledger: Ledger, project: str) -> None:
        self.ledger, self.project = ledger, project
        self.by_kind: defaultdict[str, dict[str, list[Sighting]]] = defaultdict(dict)
        self._rows: dict[int, Sighting] = {}
        self._copies: defaultdict[tuple[str, str], list[Sighting]] = defaultdict(list)
        self._remembered: dict[object, tuple[object, Any]] = {}
        self._program_marks: dict[str, tuple[int, int]] = {}
        self._active_days: list[int] = []
        self.language = "en"
        self.skill_uses: Counter[str] = Counter()
        self.slow_steps: Counter[str] = Counter()

    def refresh(self) -> None:
        self._refresh_sightings()
        query, project = self.ledger.query, self.project
        days = query(
            f"SELECT CAST(time / {DAY} AS INTEGER), total(language = 'zh'), total(language = 'en')"
            " FROM tasks WHERE project = ? AND origin = 'owner' AND NOT skipped GROUP BY 1 ORDER BY 1",
            project,
        )
        self._active_days = [day for day, _, _ in days]
        chinese, english = (sum(row[column] for row in days) for column in (1, 2))
        self.language = "zh" if chinese and chinese >= english else "en"
        self.skill_uses, self.slow_steps = Counter(), Counter()
        for skills, slow in query(
            "SELECT skills, slow_steps FROM tasks INDEXED BY tasks_with_notes WHERE project = ?"
            " AND (skills IS NOT NULL OR slow_steps IS NOT NULL)",
            project,
        ):
            self.skill_uses.update(json.loads(skills or "[]"))
            self.slow_steps.update(json.loads(slow or "[]"))
        self._program_marks = {}

    def _refresh_sightings(self) -> None:
        newest = max(self._rows, default=0)
        changed = [*self._drop_deleted(newest), *self._add_after(newest)]
        for kind, key in {(sighting.kind, sighting.key) for sighting in changed}:
            once: dict[str, Sighting] = {}
            for sighting in sorted(self._copies[kind, key], key=lambda s: (s.time, s.id, s.task)):
                once.setdefault(sighting.id, sighting)
            self.by_kind[kind][key] = list(once.values())
            if not once:
                del self.by_kind[kind][key], self._copies[kind, key]

    def _drop_deleted(self, newest: int) -> list[Sighting]:
        query, own = self.ledger.query, "FROM signals WHERE project = ? AND row <= ?"
        if query(f"SELECT count(*) {own}", self.project, newest)[0][0] == len(self._rows):
            return []
        alive = {row for (row,) in query(f"SELECT row {own}", self.project, newest)}
        deleted = [self._rows.pop(row) for row in self._rows.keys() - alive]
        for sighting in deleted:
            self._copies[sighting.kind, sighting.key].remove(sighting)
            self._remembered.pop(sighting.row, None)
        return deleted

    def _add_after(self, newest: int) -> list[Sighting]:
        rows = self.ledger.connection.execute(
            f"SELECT {_SIGHTING} FROM signals WHERE project = ? AND row > ?", (self.project, newest)
        )
        shared: dict[str, str] = {}  # one string for each kind, key and session, not one a row
        added = []
        for row, id_, time, lasting, count, *texts in rows:
            kind, key, task, session = map(shared.setdefault, texts, texts)
            sighting = Sighting(row, id_, kind, key, time, task, session, bool(lasting), count)
            self._rows[row] = sighting
            self._copies[kind, key].append(sighting)
            added.append(sighting)
        return added

    def of(self, *kinds: Kind) -> list[Sighting]:
        """Every sighting of these kinds, oldest first."""
        found = (s for kind in kinds for group in self.by_kind[kind].values() for s in group)
        return sorted(found, key=lambda sighting: (sighting.time, sighting.id))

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

    def uses_mark(self, program: str) -> tuple[int, int]:
        """A value that changes whenever the program's uses do."""
        if program not in self._program_marks:
            self._program_marks[program] = self.ledger.query(
                "SELECT count(*), max(row) FROM uses WHERE project = ? AND program = ?",
                self.project,
                program,
            )[0]
        return self._program_marks[program]

    def uses(self, program: str) -> list[Use]:
        """The program's calls, oldest first."""

        def read() -> list[Use]:
            rows = self.ledger.query(
                "SELECT time, body, failure_key, subject, task, session FROM uses"
                " WHERE project = ? AND program = ? ORDER BY time",
                self.project,
                program,
            )
            return [Use(time, decode_call(body), *rest) for time, body, *rest in rows]

        return self.remember(("uses", program), self.uses_mark(program), read)

    def failures_elsewhere(self, keys: Iterable[str]) -> list[tuple[float, str]]:
        """The time and session of each failure with one of these pattern keys in other projects."""
        return self.ledger.query(
            "SELECT min(time), session FROM signals WHERE kind = 'failure' AND project != ?1"
            " AND key IN (SELECT value FROM json_each(?2))"
            " AND id NOT IN (SELECT id FROM signals WHERE project = ?1 AND kind = 'failure'"
            " AND key IN (SELECT value FROM json_each(?2))) GROUP BY session ORDER BY 1",
            self.project,
            json.dumps(sorted(keys)),
        )

    def active_days_between(self, start: float, end: float = float("inf")) -> int:
        """Days after `start` on which the owner wrote in this project."""
        days = self._active_days
        return bisect.bisect_right(days, end / DAY) - bisect.bisect_right(days, start // DAY)


def mark_of(*groups: list[Sighting]) -> tuple[int, ...]:
    """Row numbers are never reused, so these say exactly which signals a result came from."""
    return tuple(hash(tuple([sighting.row for sighting in group])) for group in groups)
