"""Reads and writes the ledger's rows."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import msgspec

from selfevod.calls import fingerprint
from selfevod.ledger.database import DamagedError, transaction
from selfevod.model.record import Cursor, Exchange, TaskRecord
from selfevod.model.signal import Signal

Row = TypeVar("Row")


def _decoder(kind: type[Row]) -> Callable[[bytes], Row]:
    decode = msgspec.json.Decoder(kind).decode

    def decode_row(body: bytes) -> Row:
        try:
            return decode(body)
        except (ValueError, TypeError) as error:
            raise DamagedError(f"a stored {kind.__name__.lower()} is damaged") from error

    return decode_row


_encode = msgspec.json.Encoder().encode
_decode_signal = _decoder(Signal)
_decode_cursor = _decoder(Cursor)


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def close(self) -> None:
        self.connection.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    def snapshot(self) -> AbstractContextManager[None]:
        """While inside, every read sees the same ledger."""
        return transaction(self.connection, "DEFERRED")

    def note(self, name: str) -> str:
        rows = self.query("SELECT value FROM meta WHERE name = ?", name)
        return str(rows[0][0]) if rows else ""

    def set_note(self, name: str, value: str) -> None:
        if self.note(name) != value:
            self.query("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value)

    def commit(self, cursors: Iterable[Cursor], records: Iterable[TaskRecord]) -> None:
        """Move the cursors and store what they passed over, all or nothing."""
        with transaction(self.connection):
            changed = {record.project for record in records if self._store(record)}
            for project in changed:
                self.touch(project)
            self.connection.executemany(
                "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?)",
                [(cursor.path, cursor.part, cursor.stamp, _encode(cursor)) for cursor in cursors],
            )

    def _store(self, record: TaskRecord) -> bool:
        run, task, session = self.connection.execute, record.id, record.session
        known = run(
            "SELECT size, session, skipped, project FROM tasks WHERE id = ?", (task,)
        ).fetchone()
        if known:
            size, known_session, was_skipped, known_project = known
            # A shorter copy never wins, and between equal ones the order of reading must not.
            if record.size < size or (
                record.size == size and (session > known_session or was_skipped)
            ):
                return False
            if record.skipped and not was_skipped:
                return False
            self._forget_task(task)
            if known_project != record.project:
                self.touch(known_project)
        run(
            "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                task, record.project, record.host, session, record.source, record.line,
                record.time, record.origin, record.size, record.requested, record.skipped,
                record.language, record.outcome,
                json.dumps(record.skills) if record.skills else None,
                json.dumps(record.slow_steps) if record.slow_steps else None,
                _encode(record.exchange) if record.exchange else None,
            ),
        )  # fmt: skip
        many, owner = self.connection.executemany, (task, record.project, session)
        if record.calls:
            many("INSERT OR IGNORE INTO calls VALUES (?, ?, ?)", [(task, *c) for c in record.calls])
            many(
                "INSERT INTO uses VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                [
                    (*owner, use.form.program, "\t".join(use.form.marks), use.time, use.failure_key)
                    for use in record.uses
                ],
            )
        if record.signals:
            many(
                "INSERT INTO signals (task, project, session, id, kind, key, time, lasting, count,"
                " body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    (*owner, s.id, s.kind.value, s.key, s.time, s.lasting, s.count, _encode(s))
                    for s in record.signals
                ],
            )
        return True

    def _forget_task(self, task: str) -> None:
        for table in ("calls", "signals", "uses"):
            self.query(f"DELETE FROM {table} WHERE task = ?", task)

    def touch(self, project: str) -> None:
        """Mark a project's lessons as needing to be derived again."""
        self.query(
            "INSERT INTO projects (path, revision) VALUES (?, 1)"
            " ON CONFLICT DO UPDATE SET revision = revision + 1",
            project,
        )

    def revisions(self) -> dict[str, int]:
        return dict(self.query("SELECT path, revision FROM projects ORDER BY path"))

    def forget_project(self, project: str) -> None:
        """Drop its evidence. Its tasks stay as skipped, so that no copy teaches them again."""
        with transaction(self.connection):
            self.query(
                "DELETE FROM calls WHERE task IN (SELECT id FROM tasks WHERE project = ?)", project
            )
            for table in ("signals", "uses", "names", "reflections"):
                self.query(f"DELETE FROM {table} WHERE project = ?", project)
            self.query(
                "DELETE FROM verdicts WHERE subject IN (SELECT id FROM tasks WHERE project = ?)",
                project,
            )
            self.query(
                "UPDATE tasks SET skipped = 1, project = '', source = '', skills = NULL,"
                " slow_steps = NULL, exchange = NULL WHERE project = ?",
                project,
            )
            self.query("DELETE FROM projects WHERE path = ?", project)
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def stamps(self) -> dict[str, str]:
        return dict(self.query("SELECT path, stamp FROM cursors WHERE part = ''"))

    def stamp_of(self, path: str) -> str:
        rows = self.query("SELECT stamp FROM cursors WHERE path = ? AND part = ''", path)
        return str(rows[0][0]) if rows else ""

    def cursors(self, path: str | None = None) -> Iterator[Cursor]:
        where, values = ("WHERE path = ?", (path,)) if path else ("", ())
        rows = self.query(f"SELECT body FROM cursors {where}", *values)
        return (_decode_cursor(body) for (body,) in rows)

    def drop_cursors(self, paths: Iterable[str] | None = None) -> None:
        if paths is None:
            self.query("DELETE FROM cursors")
        elif gone := [(path,) for path in paths]:
            with transaction(self.connection):
                self.connection.executemany("DELETE FROM cursors WHERE path = ?", gone)

    def signal(self, row: int) -> Signal:
        return _decode_signal(self.query("SELECT body FROM signals WHERE row = ?", row)[0][0])

    def source_of(self, task: str) -> tuple[str, str]:
        """The host and transcript that a task was last read from."""
        rows = self.query("SELECT host, source FROM tasks WHERE id = ?", task)
        return (rows[0][0], rows[0][1]) if rows else ("", "")

    def exchanges_without_verdict(self, limit: int) -> list[tuple[str, str, Exchange]]:
        rows = self.query(
            "SELECT id, project, exchange FROM tasks WHERE exchange IS NOT NULL"
            " AND id NOT IN (SELECT subject FROM verdicts) ORDER BY time DESC, id LIMIT ?",
            limit,
        )
        return [(task, project, msgspec.json.decode(b, type=Exchange)) for task, project, b in rows]

    def totals(self) -> dict[str, int]:
        sessions, tasks = self.query(
            "SELECT count(DISTINCT session), total(requested) FROM tasks WHERE NOT skipped"
        )[0]
        calls, failures = self.query(
            "SELECT count(*), total(failed) FROM (SELECT max(failed) AS failed FROM calls GROUP BY id)"
        )[0]
        return {
            "sessions": sessions,
            "tasks": int(tasks),
            "calls": calls,
            "failures": int(failures),
        }

    def refresh_keys(self) -> None:
        """After the fingerprint has changed, key old failures as the hook now keys new ones."""
        if self.note("fingerprint") == str(fingerprint.VERSION):
            return
        with transaction(self.connection):
            rows = self.query(
                "SELECT row, task, project FROM signals WHERE kind IN ('failure', 'recovery')"
            )
            for row, task, project in rows:
                signal = self.signal(row)
                old, signal.key = signal.key, _current_key(signal)
                if signal.key != old:
                    # A new row number tells running processes that the signal has changed.
                    self.query(
                        "INSERT INTO signals SELECT NULL, task, id, project, session, kind, ?, time,"
                        " lasting, count, ? FROM signals WHERE row = ?",
                        signal.key, _encode(signal), row,
                    )  # fmt: skip
                    self.query("DELETE FROM signals WHERE row = ?", row)
                    self.query(
                        "UPDATE uses SET failure_key = ? WHERE task = ? AND failure_key = ?",
                        signal.key, task, old,
                    )  # fmt: skip
                    self.touch(project)
            self.set_note("fingerprint", str(fingerprint.VERSION))


def _current_key(signal: Signal) -> str:
    failure = signal.failure
    if failure is None:
        return signal.key
    args: dict[str, object] = {"command": failure.call}
    if failure.tool != "shell":
        try:
            args = json.loads(failure.call.partition(" ")[2])
        except ValueError:
            args = {}
    return fingerprint.fingerprint(failure.tool, args, failure.error).key
