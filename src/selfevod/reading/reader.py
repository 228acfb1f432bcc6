"""Reads what is new in one store. `scan`, `run`, `inspect` and `replay` all come through here."""

import contextlib
import copy
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator

import zstandard
from msgspec import Struct

from selfevod import files
from selfevod.calls.shell import COMMAND_LIMIT
from selfevod.hosts import registry
from selfevod.hosts.base import Conversation, Database, State, Store
from selfevod.hosts.databases import is_closed, open_foreign, tables_in
from selfevod.messages import Trouble, as_message, msg
from selfevod.model.record import Cursor, Limit
from selfevod.reading import lines
from selfevod.reading.parcel import Parcel
from selfevod.reading.projects import Projects
from selfevod.reading.settings import Reading
from selfevod.reading.transcript import Batch, Copies, Transcript

BATCH_BYTES = 8 * 2**20  # read for one batch, which bounds memory and lost work
_UNREADABLE = "cannot be read: "
_LOCKED = "database is locked"  # as SQLite has it
_ROWS_A_QUERY = 200  # a long read would keep the host from checkpointing its WAL
_SETTLING_SECONDS = 2.0
_OPEN_TRANSCRIPTS = 16


class Job(Struct):
    store: Store
    cursors: list[Cursor]
    share: tuple[int, int] | None = None  # of a database: the i-th conversation of every n


class Reader:
    """Keeps the latest transcripts open in memory, so that only their new bytes are read."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._open: dict[tuple[str, str], Transcript] = {}
        self._copies: Copies | None = None
        self._projects: Projects | None = None

    @contextlib.contextmanager
    def in_one_pass(self) -> Iterator[None]:
        """While inside, what several stores have alike, a task or a folder, is worked on once."""
        self._copies, self._projects = Copies(), self._fresh_projects()
        try:
            yield
        finally:
            self._copies.forget()
            self._copies = self._projects = None

    def _fresh_projects(self) -> Projects:
        return Projects(self.reading.workspaces, self.reading.worktrees)

    def read_all(self, jobs: Iterable[Job]) -> Iterator[Parcel]:
        """Small stores share a parcel."""
        merged = Parcel()
        for job in jobs:
            for batch in self.read(job.store, job.cursors, job.share):
                merged.extend(Parcel.of(batch))
                if merged.size >= BATCH_BYTES:
                    yield merged
                    merged = Parcel()
        yield merged

    def read(
        self, store: Store, saved: Iterable[Cursor], share: tuple[int, int] | None = None
    ) -> Iterator[Batch]:
        cursors = {cursor.part: cursor for cursor in saved}
        whole = cursors.get("") or Cursor(store.path, "", store.host)
        if not os.path.isfile(store.path):  # opening a named pipe would wait for ever
            return
        try:
            if store.is_database:
                yield from self._database(store, whole, cursors, share)
            else:
                yield from self._file(store, whole)
        except Exception as error:  # noqa: BLE001 - one bad store must not stop the rest
            self._forget(store)
            if os.path.exists(store.path):
                yield Batch([_with_fault(whole, store, error)])

    def _forget(self, store: Store) -> None:
        self._open = {key: held for key, held in self._open.items() if key[0] != store.path}
        if self._copies:
            self._copies.forget()

    def _transcript(self, store: Store, cursor: Cursor, state: State) -> Transcript:
        key = store.path, cursor.part
        held = self._open.pop(key, None)
        if held is None or held.cursor != cursor or held.ends_mid_line:
            projects = self._projects or self._fresh_projects()
            held = Transcript(store, copy.copy(cursor), self.reading, state, projects)
        held.copies = self._copies
        self._open[key] = held
        while len(self._open) > _OPEN_TRANSCRIPTS:
            del self._open[next(iter(self._open))]
        return held

    def _file(self, store: Store, cursor: Cursor) -> Iterator[Batch]:
        stamp = stamp_of(store)
        with lines.opened(store.path) as file:
            if lines.is_compressed(store.path):
                if cursor.stamp and cursor.stamp != stamp:
                    cursor = _reset(cursor, "the archive was replaced")
            elif cursor.position > os.fstat(file.fileno()).st_size:
                cursor = _reset(cursor, "the file became shorter")
            elif cursor.position and lines.proof(file, cursor.position) != cursor.proof:
                cursor = _reset(cursor, "the file was rewritten")
            transcript = self._transcript(store, cursor, {})
            for start, end, raw in lines.from_position(file, transcript.position):
                transcript.feed(start, end, raw)
                transcript.ends_mid_line = not raw.endswith(b"\n")
                if transcript.unbatched >= BATCH_BYTES:
                    yield transcript.batch(lines.proof(file, transcript.cursor.position), "")
            yield transcript.batch(lines.proof(file, transcript.cursor.position), stamp)

    def _database(
        self, store: Store, whole: Cursor, cursors: dict[str, Cursor], share: tuple[int, int] | None
    ) -> Iterator[Batch]:
        """A closed one is read with no lock, so a batch counts only if the file has not changed."""
        before = files.stamp(store.path)
        if is_closed(store.path):
            with contextlib.suppress(sqlite3.Error):  # if it is no torn read, it comes again below
                for batch in self._tables(store, whole, cursors, share, unlocked=True):
                    if files.stamp(store.path) != before:
                        break
                    yield batch
                else:
                    return
            self._forget(store)
        yield from self._tables(store, whole, cursors, share, unlocked=False)

    def _tables(
        self,
        store: Store,
        whole: Cursor,
        cursors: dict[str, Cursor],
        share: tuple[int, int] | None,
        unlocked: bool,
    ) -> Iterator[Batch]:
        database = registry.named(store.host).database
        assert database is not None
        stamp, (first, step) = stamp_of(store), share or (0, 1)
        with contextlib.closing(open_foreign(store.path, unlocked)) as connection:
            tables = tables_in(connection)
            whole.fault = ""
            if database.table in tables:
                for found in database.conversations(connection)[first::step]:
                    cursor = cursors.get(found.id) or Cursor(store.path, found.id, store.host)
                    yield from self._conversation(store, cursor, found, database, connection)
            elif any("transcript" in table or "message" in table for table in tables):
                whole.fault = f"it has no {database.table} table: this format is not known"
        # A commit is written a moment before readers can see it, so a fresh one is looked at again.
        whole.stamp = "" if share or _is_fresh(store.path + "-wal") else stamp
        yield Batch([whole])

    def _conversation(
        self,
        store: Store,
        cursor: Cursor,
        conversation: Conversation,
        database: Database,
        connection: sqlite3.Connection,
    ) -> Iterator[Batch]:
        if cursor.position and cursor.proof != conversation.generation:
            cursor = _reset(cursor, "the host rewrote the session")
        elif cursor.position > conversation.last_row + 1:
            cursor = _reset(cursor, "the session became shorter")
        if cursor.position > conversation.last_row:
            return
        transcript = self._transcript(store, cursor, conversation.state)
        # If the host rewrites it meanwhile, the generation stored here is stale, so it is reread.
        for rows in database.pages(connection, conversation, transcript.position, _ROWS_A_QUERY):
            for row, raw in rows:
                transcript.feed(row, row + 1, raw, row)
            if transcript.unbatched >= BATCH_BYTES:
                yield transcript.batch(conversation.generation, "")
        yield transcript.batch(conversation.generation, "")


def stamp_of(store: Store) -> str:
    """A commit to a database changes only its WAL."""
    if store.is_database:
        return files.stamp(store.path, store.path + "-wal")
    return files.stamp(store.path)


def _is_fresh(path: str) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return False
    return status.st_size > 0 and abs(time.time() - status.st_mtime) < _SETTLING_SECONDS


def _reset(cursor: Cursor, reason: str) -> Cursor:
    return Cursor(
        cursor.path, cursor.part, cursor.host, resets=cursor.resets + 1, reset_reason=reason
    )


def fault_of(cursor: Cursor) -> str:
    """The ledger has it as plain text, as `_with_fault` wrote it."""
    if not cursor.fault.startswith(_UNREADABLE):
        return cursor.fault
    cause = cursor.fault.removeprefix(_UNREADABLE)
    trouble = Trouble.LOCKED if cause == _LOCKED else Trouble.UNREADABLE
    return msg("cannot be read: {cause}", cause=as_message(cause)).about(trouble)


def refusal_of(cursor: Cursor) -> str:
    if cursor.past_limit is None:
        return ""
    line, limit = cursor.past_limit
    excess = {
        Limit.SIZE: msg("is longer than {count} MiB", count=lines.LINE_LIMIT // 2**20),
        Limit.NESTING: msg("is nested about 1,000 levels deep, or more"),
        Limit.COMMANDS: msg("ends a call of more than {count} commands", count=COMMAND_LIMIT),
    }
    return msg(
        "{path}: line {line} {excess}, so nothing was learned from it",
        path=cursor.path,
        line=line,
        excess=excess[limit],
    )


def _with_fault(cursor: Cursor, store: Store, error: Exception) -> Cursor:
    # Any other error's text could quote the transcript.
    is_explained = isinstance(error, OSError | sqlite3.Error | zstandard.ZstdError)
    cursor.fault = f"{_UNREADABLE}{error if is_explained else type(error).__name__}"
    # A lock or a permission can go away with no change to the file.
    may_pass = isinstance(error, OSError | sqlite3.OperationalError)
    cursor.stamp = "" if may_pass else stamp_of(store)
    return cursor
