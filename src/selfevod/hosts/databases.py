"""Opens a host's SQLite file as a guest: nothing in it or beside it changes."""

import contextlib
import os
import sqlite3
from pathlib import Path

_BUSY_SECONDS = 1.0
_WAL_VERSIONS = b"\2\2"  # in the header of a database in WAL mode


def is_closed(path: str) -> bool:
    """A WAL database that nothing has open. Taking a lock on it would leave two files beside it."""
    if os.path.exists(os.path.realpath(path) + "-wal"):
        return False
    with open(path, "rb") as file:
        return file.read(20)[18:] == _WAL_VERSIONS


def open_foreign(path: str, unlocked: bool) -> sqlite3.Connection:
    """Read-only. Unlocked, it misses the rows in a WAL, so that is only for a closed database."""
    uri = f"{Path(path).absolute().as_uri()}?mode=ro&immutable={unlocked:d}"
    connection = sqlite3.connect(uri, uri=True, timeout=_BUSY_SECONDS)
    connection.text_factory = lambda raw: raw.decode(errors="replace")
    return connection


def for_a_look(path: str) -> contextlib.closing[sqlite3.Connection]:
    """For a read that can be done again, should the host open the file meanwhile."""
    return contextlib.closing(open_foreign(path, unlocked=is_closed(path)))


def tables_in(connection: sqlite3.Connection) -> set[str]:
    rows = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return {name for (name,) in rows}
