"""What has been read, as the rows that will hold it.

The reading processes make these, so that the one that commits has nothing to decode or encode.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple, Self

import msgspec
from msgspec import Struct

from selfevod.model.record import Cursor, TaskRecord
from selfevod.model.task import Origin

Row = tuple[object, ...]
_encode = msgspec.json.Encoder().encode


class Copy(NamedTuple):
    """What decides between two copies of a task."""

    size: int
    session: str
    skipped: bool
    project: str
    source: str
    origin: str

    def replaces(self, known: "Copy") -> bool:
        """The longer copy is kept as a rule, and the order of reading must not matter."""
        if self.skipped and not known.skipped:
            return False
        is_a_twin = self.session == known.session and self.source != known.source
        # A file that its host has set aside may have lost the mark of a group chat or a schedule.
        if is_a_twin and (self.origin == Origin.OWNER) != (known.origin == Origin.OWNER):
            return known.origin == Origin.OWNER and not known.skipped
        if self.size != known.size:
            return self.size > known.size
        return self.session <= known.session and not known.skipped


class TaskRows(Struct, gc=False):
    id: str
    copy: Copy
    task: Row
    calls: list[Row]
    uses: list[Row]
    signals: list[Row]


class Rows(Struct):
    """Cursors, and the tasks that they have passed over."""

    cursors: list[Row] = []
    tasks: list[TaskRows] = []

    @classmethod
    def of(cls, cursors: Iterable[Cursor], records: Iterable[TaskRecord]) -> Self:
        return cls(
            [(cursor.path, cursor.part, cursor.stamp, _encode(cursor)) for cursor in cursors],
            list(map(_rows_of, records)),
        )


def _rows_of(record: TaskRecord) -> TaskRows:
    owner = record.id, record.project, record.session
    task = (
        record.id, record.project, record.host, record.session, record.source, record.line,
        record.time, record.origin, record.size, record.requested, record.skipped,
        record.language, record.outcome,
        json.dumps(record.skills) if record.skills else None,
        json.dumps(record.slow_steps) if record.slow_steps else None,
        _encode(record.exchange) if record.exchange else None,
    )  # fmt: skip
    return TaskRows(
        record.id,
        Copy(
            record.size,
            record.session,
            record.skipped,
            record.project,
            record.source,
            record.origin,
        ),
        task,
        [(record.id, *call) for call in record.calls],
        [
            (*owner, use.call.program, _encode(use.call), use.time, use.failure_key, use.subject)
            for use in record.uses
        ],
        [
            (*owner, s.id, s.kind.value, s.key, s.time, s.lasting, s.count, _encode(s))
            for s in record.signals
        ],
    )
