"""What has been read, packed for the ledger."""

from typing import Self

from msgspec import Struct, field

from selfevod.ledger.rows import Rows
from selfevod.reading.transcript import Batch


class Parcel(Struct):
    rows: Rows = field(default_factory=Rows)
    size: int = 0  # bytes read
    worktrees: dict[str, str] = {}

    @classmethod
    def of(cls, batch: Batch) -> Self:
        return cls(Rows.of(batch.cursors, batch.records), batch.size, batch.worktrees)

    def extend(self, other: "Parcel") -> None:
        self.rows.cursors += other.rows.cursors
        self.rows.tasks += other.rows.tasks
        self.size += other.size
        self.worktrees |= other.worktrees
