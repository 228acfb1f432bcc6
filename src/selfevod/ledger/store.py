"""Reads and writes the ledger's rows."""

import functools
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeVar

import msgspec

from selfevod.ledger import v1
from selfevod.ledger.database import DamagedError, transaction
from selfevod.ledger.rows import Copy, Rows, TaskRows
from selfevod.messages import msg
from selfevod.model.episode import Invocation
from selfevod.model.record import Cursor
from selfevod.model.signal import Signal

Row = TypeVar("Row")
# Their rows go where their project goes. So do those of `tasks`, which are never deleted.
TABLES_BY_PROJECT = ("signals", "uses", "names", "reflections", "kept", "verdicts")


def _decoder(kind: type[Row]) -> Callable[[bytes], Row]:
    decode = msgspec.json.Decoder(kind).decode

    def decode_row(body: bytes) -> Row:
        try:
            return decode(body)
        except (ValueError, TypeError) as error:
            raise DamagedError(
                msg("a stored {name} is damaged", name=kind.__name__.lower())
            ) from error

    return decode_row


_encode = msgspec.json.Encoder().encode
_decode_signal = _decoder(Signal)
_decode_cursor = _decoder(Cursor)
decode_call = functools.lru_cache(maxsize=256)(_decoder(Invocation))  # few calls differ in form


class Name(NamedTuple):
    id: str
    project: str
    key: str
    anchor: str  # its first signal's id, so that a lesson keeps its name when its key changes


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

    def drop_cached_pages(self) -> None:
        self.query("PRAGMA shrink_memory")

    def note(self, name: str) -> str:
        rows = self.query("SELECT value FROM meta WHERE name = ?", name)
        return str(rows[0][0]) if rows else ""

    def set_note(self, name: str, value: str) -> None:
        if self.note(name) != value:
            self.query("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value)

    def commit(self, rows: Rows) -> None:
        """Move the cursors and store what they passed over, all or nothing."""
        many = self.connection.executemany
        with transaction(self.connection):
            tasks = self._make_way_for(rows.tasks)
            # In the order of their keys, each page is visited once.
            by_id = sorted(tasks, key=lambda task: task.id)
            many(
                "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [task.task for task in by_id],
            )
            many(
                "INSERT OR IGNORE INTO calls VALUES (?, ?, ?)",
                [row for task in by_id for row in task.calls],
            )
            many(
                "INSERT INTO uses VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                [row for task in tasks for row in task.uses],
            )
            many(
                "INSERT INTO signals (task, project, session, id, kind, key, time, lasting, count,"
                " body) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [row for task in tasks for row in task.signals],
            )
            many("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?)", rows.cursors)

    def _make_way_for(self, tasks: list[TaskRows]) -> list[TaskRows]:
        """Gives those that are the best copy so far, and removes the copies that they replace."""
        found = self.query(
            "SELECT id, size, session, skipped, project, source, origin FROM tasks"
            " WHERE id IN (SELECT value FROM json_each(?))",
            json.dumps([task.id for task in tasks]),
        )
        stored = {id_: Copy(*copy) for id_, *copy in found}
        best: dict[str, TaskRows] = {}
        projects = set()
        for task in tasks:
            known = best[task.id].copy if task.id in best else stored.get(task.id)
            if known is None or task.copy.replaces(known):
                best.pop(task.id, None)  # rows stay in the order of reading
                best[task.id] = task
                projects |= {task.copy.project, (known or task.copy).project}
        for id_ in filter(best.__contains__, stored):
            self._forget_task(id_)
        for project in projects:
            self.touch(project)
        return list(best.values())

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
            for table in TABLES_BY_PROJECT:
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

    def move_project(self, old: str, new: str) -> None:
        """Into `new`, which may have evidence of its own."""
        with transaction(self.connection):
            for table in ("tasks", *TABLES_BY_PROJECT):
                self.query(f"UPDATE OR REPLACE {table} SET project = ? WHERE project = ?", new, old)
            self.query("DELETE FROM projects WHERE path = ?", old)
            self.touch(new)

    def stamps(self) -> Iterator[tuple[str, str]]:
        """Each store's path, with its stamp when it was read."""
        yield from self.connection.execute("SELECT path, stamp FROM cursors WHERE part = ''")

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

    def totals(self) -> dict[str, int]:
        sessions, tasks = self.query(
            "SELECT count(DISTINCT session), total(requested) FROM tasks WHERE NOT skipped"
        )[0]
        calls, failures = self.query(
            "SELECT count(DISTINCT id), count(DISTINCT id) FILTER (WHERE failed) FROM calls"
        )[0]
        return {"sessions": sessions, "tasks": int(tasks), "calls": calls, "failures": failures}

    def put_reflection(self, project: str, id_: str, reflection: object) -> None:
        self.query(
            "INSERT OR REPLACE INTO reflections VALUES (?, ?, ?)", project, id_, _encode(reflection)
        )

    def reflections(self, project: str, kind: type[Row]) -> list[Row]:
        rows = self.query("SELECT body FROM reflections WHERE project = ?", project)
        return [msgspec.json.decode(body, type=kind) for (body,) in rows]

    def finished_tasks(self, project: str, limit: int) -> tuple[int, list[tuple[str, float, str]]]:
        """How many there are, and the id, time and outcome of the newest."""
        own = "FROM tasks WHERE project = ? AND NOT skipped AND outcome IN ('success', 'failure')"
        newest = self.query(
            f"SELECT id, time, outcome {own} ORDER BY time DESC, id LIMIT ?", project, limit
        )
        return self.query(f"SELECT count(*) {own}", project)[0][0], newest

    def hosts_of(self, project: str) -> list[str]:
        return sorted(
            host
            for (host,) in self.query("SELECT DISTINCT host FROM tasks WHERE project = ?", project)
        )

    def hosts_of_tasks(self, tasks: list[str]) -> tuple[str, ...]:
        return tuple(sorted({self.source_of(task)[0] for task in set(tasks)} - {""}))

    def line_of(self, task: str) -> int:
        return int(self.query("SELECT total(line) FROM tasks WHERE id = ?", task)[0][0])

    def failures_anywhere(self, key: str) -> list[tuple[int, float, str]]:
        """The row, time and session of each failure with this pattern key, in any project."""
        return self.query(
            "SELECT min(row), time, session FROM signals WHERE kind = 'failure' AND key = ? GROUP BY id",
            key,
        )

    def names(self) -> list[Name]:
        return [Name(*row) for row in self.query("SELECT id, project, key, anchor FROM names")]

    def put_names(self, names: list[Name]) -> None:
        if names:
            with transaction(self.connection):
                self.connection.executemany(
                    "INSERT OR REPLACE INTO names VALUES (?, ?, ?, ?)", names
                )

    def aliases(self, ids: list[str]) -> dict[str, str]:
        """What each of these that is an id of version 1 stands for."""
        listed = "former IN (SELECT value FROM json_each(?))"
        return dict(self.query(f"SELECT former, id FROM aliases WHERE {listed}", json.dumps(ids)))

    def kept(self, project: str) -> dict[str, v1.Recovery]:
        rows = self.query("SELECT id, body FROM kept WHERE project = ?", project)
        return {id_: _decoder(v1.Recovery)(body) for id_, body in rows}
