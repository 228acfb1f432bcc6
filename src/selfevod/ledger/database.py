"""Opens the ledger: creates it, migrates it, or sets a corrupt one aside."""

import contextlib
import os
import secrets
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from selfevod import files
from selfevod.errors import UserError
from selfevod.ledger.decisions import rename_keys, standing_decisions
from selfevod.ledger.schema import MIGRATIONS
from selfevod.ledger.scrub import scrub
from selfevod.messages import msg

FILE_NAME = "ledger.sqlite"
_BACKUP, _SET_ASIDE = f"{FILE_NAME}.version-", f"{FILE_NAME}.corrupt-"
KEY_FILE = "digest.key"
_BUSY_SECONDS = 60


class DamagedError(sqlite3.DatabaseError):
    """Corruption that SQLite did not raise itself, as in the bytes of a value."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def connect(state: Path) -> sqlite3.Connection:
    state.mkdir(parents=True, exist_ok=True, mode=0o700)
    path = state / FILE_NAME
    with contextlib.suppress(FileExistsError):  # SQLite gives its WAL the mode of this file
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
    try:
        _refuse_newer(connection, path)
        files.write(state / KEY_FILE, digest_key(state))
        _use_wal(connection)
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")  # what is purged is really gone
        _migrate(connection, state, back_up=True)
    except BaseException:
        connection.close()
        raise
    return connection


def digest_key(state: Path) -> bytes:
    """It is kept beside the ledger, so that a copy of the ledger alone confirms no guess."""
    return (files.read(state / KEY_FILE) or secrets.token_hex(16).encode())[:32]


def scratch_copy(state: Path | None) -> sqlite3.Connection:
    """A private ledger that vanishes when closed: empty, or a copy of the one in `state`."""
    connection = sqlite3.connect("", isolation_level=None)
    if state and (path := state / FILE_NAME).exists():
        with contextlib.closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as real:
            _refuse_newer(real, path)
            real.backup(connection)
    _migrate(connection, state, back_up=False)
    return connection


def keep(scratch: sqlite3.Connection, state: Path, key: bytes) -> None:
    """Make a scratch ledger the real one, unless there is one. `key` is that of its digests."""
    state.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=state) as folder:
        whole = Path(folder, FILE_NAME)
        whole.touch(0o600)
        scratch.execute("VACUUM INTO ?", (str(whole),))
        if not (state / FILE_NAME).exists():
            files.write(state / KEY_FILE, key)
            whole.rename(state / FILE_NAME)


def check(connection: sqlite3.Connection) -> None:
    """Read every page, as damage to one that no query has needed yet would go unseen."""
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise DamagedError(verdict)


def is_corrupt(error: BaseException) -> bool:
    codes = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    is_bad_text = str(error).startswith("Could not decode to UTF-8")  # it has no code
    return is_bad_text or getattr(error, "sqlite_errorcode", 0) & 0xFF in codes


def set_aside(state: Path) -> Path:
    aside = state / f"{_SET_ASIDE}{time.strftime('%Y%m%d-%H%M%S')}"
    for suffix in ("-wal", "-shm", ""):
        with contextlib.suppress(FileNotFoundError):
            os.replace(state / f"{FILE_NAME}{suffix}", f"{aside}{suffix}")
    return aside


@contextlib.contextmanager
def transaction(connection: sqlite3.Connection, kind: str = "IMMEDIATE") -> Iterator[None]:
    if connection.in_transaction:
        yield
        return
    connection.execute(f"BEGIN {kind}")
    try:
        yield
        connection.commit()
    except BaseException:
        connection.rollback()
        raise


@contextlib.contextmanager
def savepoint(connection: sqlite3.Connection) -> Iterator[None]:
    """Within a transaction: an error takes back only what was done inside."""
    connection.execute("SAVEPOINT attempt")
    try:
        yield
    except Exception:
        if connection.in_transaction:  # on a full disk, SQLite has rolled all of it back
            connection.execute("ROLLBACK TO attempt")
        raise
    finally:
        if connection.in_transaction:
            connection.execute("RELEASE attempt")


def folder_of(connection: sqlite3.Connection) -> Path | None:
    """None for a scratch ledger."""
    _, _, path = connection.execute("PRAGMA database_list").fetchone()
    return Path(path).parent if path else None


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _refuse_newer(connection: sqlite3.Connection, path: Path) -> None:
    if (version := _version(connection)) > len(MIGRATIONS):
        raise UserError(
            msg(
                "{path} was written by a newer selfevod (ledger version {version}; this release reads up to {newest}). Upgrade selfevod. The ledger was not changed.",
                path=path,
                version=version,
                newest=len(MIGRATIONS),
            )
        )


def _use_wal(connection: sqlite3.Connection) -> None:
    """Changing the journal mode does not wait for other processes, so this does."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _migrate(connection: sqlite3.Connection, state: Path | None, back_up: bool) -> None:
    """In one transaction, so that a kill leaves the old version whole."""
    if _version(connection) == len(MIGRATIONS):
        return
    with transaction(connection):
        version = _version(connection)  # another process may have been first
        if state and back_up and 0 < version < len(MIGRATIONS):
            _back_up(state / FILE_NAME, state / f"{_BACKUP}{version}")
        new_keys = scrub(connection) if version == 1 else {}
        if state and back_up and version == 1:
            rename_keys(state, new_keys)
            for corrupt in state.glob(f"{_SET_ASIDE}*"):  # what cannot be read cannot be scrubbed
                corrupt.unlink()
        for migration in MIGRATIONS[version:]:
            migration(connection, standing_decisions(state) if state else [])
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        connection.execute("INSERT OR IGNORE INTO meta VALUES ('created', ?)", (str(time.time()),))
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the old pages are in the file till then


def _back_up(path: Path, copy: Path) -> None:
    """Scrubbed first, so that what the old version should not have stored is in no second file."""
    copy.unlink(missing_ok=True)  # half of one, from an upgrade that was killed
    copy.touch(0o600)
    with (
        contextlib.closing(sqlite3.connect(path)) as real,
        contextlib.closing(sqlite3.connect("", isolation_level=None)) as scratch,
    ):
        real.backup(scratch)
        if _version(scratch) == 1:
            with transaction(scratch):
                scrub(scratch)
        scratch.execute("VACUUM INTO ?", (str(copy),))


def old_copies(state: Path) -> list[Path]:
    """The backup from an upgrade, and the ledgers that were set aside."""
    return sorted([*state.glob(f"{_BACKUP}*"), *state.glob(f"{_SET_ASIDE}*")])
