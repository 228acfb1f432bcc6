"""Reads what is new in the transcripts into the ledger."""

import json
from collections.abc import Iterable

from selfevod.hosts.base import Store
from selfevod.ledger.store import Ledger
from selfevod.reading.backfill import Progress, read_stores
from selfevod.reading.reader import Job, Reader, stamp_of
from selfevod.reading.settings import Reading


class Intake:
    """For one ledger and one way of reading. It keeps its place in the transcripts that grow."""

    def __init__(self, ledger: Ledger, reading: Reading) -> None:
        self.given = ledger, reading
        self._ledger, self._reading, self._reader = ledger, reading, Reader(reading)

    def read(self, stores: Iterable[Store], progress: Progress | None) -> None:
        ledger, reading = self._ledger, self._reading
        reading.context()  # a bad cue file is named here, and not once for each transcript
        if ledger.note("reading") != reading.signature:
            ledger.drop_cursors()
            ledger.set_note("reading", reading.signature)
            self._reader = Reader(reading)
        jobs = self._jobs(stores)
        self._commit(jobs, progress)
        # A new database may have been read in shares, and a conversation can fall between them.
        new = [job.store for job in jobs if job.store.is_database and not job.cursors]
        self._commit(self._jobs(new))

    def _jobs(self, stores: Iterable[Store]) -> list[Job]:
        changed = (s for s in stores if self._ledger.stamp_of(s.path) != stamp_of(s))
        return [Job(store, list(self._ledger.cursors(store.path))) for store in changed]

    def _commit(self, jobs: list[Job], progress: Progress | None = None) -> None:
        ledger = self._ledger
        for parcel in read_stores(self._reader, jobs, progress):
            if parcel.worktrees:  # a transcript can be read again after its worktree has gone
                ledger.set_note("worktrees", json.dumps(known_worktrees(ledger) | parcel.worktrees))
            ledger.commit(parcel.rows)


def known_worktrees(ledger: Ledger) -> dict[str, str]:
    return dict(json.loads(ledger.note("worktrees") or "{}"))
