"""Reads what is new in one store. `scan`, `run`, `inspect` and `replay` all come through here."""

import contextlib
import copy
import os
import sqlite3
import time
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import zstandard
from msgspec import Struct

from selfevod import files
from selfevod.daemon import lines
from selfevod.daemon.digest import Digester, Reading
from selfevod.hosts import registry
from selfevod.hosts.base import Conversation, Database, State, Store
from selfevod.hosts.entries import decode
from selfevod.model.events import Event
from selfevod.model.record import Checkpoint, Cursor, TaskRecord
from selfevod.tasks import CONTEXT_TASKS, Assembler

BATCH_BYTES = 8 * 2**20  # read between two commits, which bounds memory and lost work
_ROWS_A_QUERY = 200  # a long read would keep the host from checkpointing its WAL
_BUSY_SECONDS = 1.0
_SETTLING_SECONDS = 2.0
_OPEN_TRANSCRIPTS = 16


class Batch(Struct):
    cursors: list[Cursor]
    records: list[TaskRecord]


class Transcript:
    """One conversation being read: its parser, its growing task, and where to resume.

    The cursor's checkpoint is a few tasks back, so that a restart rebuilds the context from the
    transcript and no conversation has to be stored.
    """

    def __init__(self, store: Store, cursor: Cursor, reading: Reading, state: State) -> None:
        start = cursor.checkpoint or Checkpoint(state=state)
        self.cursor = cursor
        self.position = start.position
        self._line = start.line
        self._parser = registry.named(store.host).parser(
            store, dict(start.state), reading.settings.owners
        )
        self._assembler = Assembler(start.stretch, start.last_time)
        self._digester = Digester(reading, store)
        self._checkpoints: deque[Checkpoint] = deque(maxlen=CONTEXT_TASKS + 1)
        self._records: list[TaskRecord] = []
        self._has_grown = False

    def feed(self, start: int, end: int, raw: bytes, row: int | None = None) -> None:
        cursor, before = self.cursor, self._line
        self._line = before + 1 if row is None else row
        is_new = end > cursor.position
        self.position = end
        events, damaged = None, False
        state = self._parser.state
        try:
            events = self._parser.parse(decode(raw)) if not raw.isspace() else ()
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            damaged = True
        if is_new:
            cursor.position = end
            cursor.lines += 1
            cursor.skipped += damaged
            cursor.unknown += events is None and not damaged
            cursor.understood += bool(events)
        for event in events or ():
            if self._assembler.starts_task(event):
                self._begin(event, Checkpoint(start, before, dict(state)))
            self._assembler.add(event, self._line)
            self._has_grown = self._has_grown or is_new

    def _begin(self, event: Event, here: Checkpoint) -> None:
        assembler = self._assembler
        self._digest()
        state = self._parser.state
        assembler.begin(event, self._line, str(state.get("session", "")), str(state.get("cwd", "")))
        here.stretch = assembler.stretch
        self._checkpoints.append(here)

    def _digest(self) -> None:
        task = self._assembler.task
        if task and self._has_grown and (record := self._digester.digest(task)):
            self._records.append(record)
        self._has_grown = False

    def batch(self, proof: str, stamp: str) -> Batch:
        """What has been read since the last batch, with the task that is still open."""
        self._digest()
        cursor = self.cursor
        if self._checkpoints:
            cursor.checkpoint = self._checkpoints[0]
        elif self.position:
            assembler = self._assembler
            cursor.checkpoint = Checkpoint(
                self.position,
                self._line,
                dict(self._parser.state),
                assembler.stretch,
                assembler.last_time,
            )
        cursor.proof, cursor.stamp, cursor.fault = proof, stamp, self._digester.fault
        cursor.last_event = max(cursor.last_event, self._assembler.last_time)
        records, self._records = self._records, []
        return Batch([copy.copy(cursor)], records)


class Reader:
    """Keeps the latest transcripts open in memory, so that only their new bytes are read."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._open: dict[tuple[str, str], Transcript] = {}

    def read(self, store: Store, saved: Iterable[Cursor]) -> Iterator[Batch]:
        cursors = {cursor.part: cursor for cursor in saved}
        whole = cursors.get("") or Cursor(store.path, "", store.host)
        try:
            if store.is_database:
                yield from self._database(store, whole, cursors)
            else:
                yield from self._file(store, whole)
        except (FileNotFoundError, NotADirectoryError):
            return
        except Exception as error:  # noqa: BLE001 - one bad store must not stop the rest
            self._open = {key: held for key, held in self._open.items() if key[0] != store.path}
            passing = isinstance(error, OSError | sqlite3.OperationalError | zstandard.ZstdError)
            detail = (
                str(error) if passing or isinstance(error, sqlite3.Error) else type(error).__name__
            )
            whole.fault = f"cannot be read: {detail}"
            # A lock or a permission can go away with no change to the file.
            whole.stamp = (
                "" if passing and not isinstance(error, zstandard.ZstdError) else stamp_of(store)
            )
            yield Batch([whole], [])

    def _transcript(self, store: Store, cursor: Cursor, state: State) -> Transcript:
        key = store.path, cursor.part
        held = self._open.pop(key, None)
        if held is None or held.cursor != cursor:
            held = Transcript(store, copy.copy(cursor), self.reading, state)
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
            due = cursor.position + BATCH_BYTES
            for start, end, raw in lines.from_position(file, transcript.position):
                transcript.feed(start, end, raw)
                if end >= due:
                    yield transcript.batch(lines.proof(file, end), "")
                    due = end + BATCH_BYTES
            yield transcript.batch(lines.proof(file, transcript.cursor.position), stamp)

    def _database(self, store: Store, whole: Cursor, cursors: dict[str, Cursor]) -> Iterator[Batch]:
        database = registry.named(store.host).database
        assert database is not None
        stamp = stamp_of(store)
        with contextlib.closing(open_foreign(store.path)) as connection:
            tables = tables_in(connection)
            whole.fault = ""
            if database.table in tables:
                for conversation in database.conversations(connection):
                    cursor = cursors.get(conversation.id) or Cursor(
                        store.path, conversation.id, store.host
                    )
                    yield from self._conversation(store, cursor, conversation, database, connection)
            elif any("transcript" in table or "message" in table for table in tables):
                whole.fault = f"it has no {database.table} table: this format is not known"
        # A commit is written a moment before readers can see it, so a fresh one is looked at again.
        whole.stamp = "" if _is_fresh(store.path + "-wal") else stamp
        yield Batch([whole], [])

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
        read = 0
        # If the host rewrites it meanwhile, the generation stored here is stale, so it is reread.
        while rows := database.rows(
            connection, conversation.id, transcript.position, _ROWS_A_QUERY
        ):
            for row, raw in rows:
                transcript.feed(row, row + 1, raw, row)
                read += len(raw)
            if read >= BATCH_BYTES:
                yield transcript.batch(conversation.generation, "")
                read = 0
        yield transcript.batch(conversation.generation, "")


def stamp_of(store: Store) -> str:
    """A commit to a database changes only its WAL."""
    if store.is_database:
        return files.stamp(store.path, store.path + "-wal")
    return files.stamp(store.path)


def open_foreign(path: str) -> sqlite3.Connection:
    """Read-only, and never `immutable`, which would miss the rows that are still in the WAL."""
    connection = sqlite3.connect(
        f"{Path(path).absolute().as_uri()}?mode=ro", uri=True, timeout=_BUSY_SECONDS
    )
    connection.text_factory = lambda raw: raw.decode(errors="replace")
    return connection


def tables_in(connection: sqlite3.Connection) -> set[str]:
    rows = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return {name for (name,) in rows}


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
