"""The SQLite store of current releases. Its schema has changed often, so columns are probed."""

import sqlite3
from collections.abc import Iterator

import zstandard

from selfevod.hosts.base import Conversation, columns_of, in_pages

_ROW_LIMIT = 16 * 2**20  # bytes that one row may unpack to


class OpenClawDatabase:
    table = "transcript_events"

    def conversations(self, connection: sqlite3.Connection) -> list[Conversation]:
        generations = _by_session(connection, "transcript_rewrite_watermarks", "generation")
        keys = _by_session(connection, "session_windows", "session_key")
        rows = connection.execute(
            "SELECT session_id, max(seq) FROM transcript_events WHERE session_id != '' GROUP BY 1"
        )
        return [
            Conversation(
                session,
                generations.get(session, ""),
                last,
                {"session": session, "key": keys.get(session, "")},
            )
            for session, last in rows.fetchall()
        ]

    def pages(
        self, connection: sqlite3.Connection, conversation: Conversation, first: int, size: int
    ) -> Iterator[list[tuple[int, bytes]]]:
        packed = "event_zstd" if "event_zstd" in columns_of(connection, self.table) else "NULL"
        query = (
            f"SELECT seq, CAST(event_json AS BLOB), {packed} FROM transcript_events"
            " WHERE session_id = ? AND seq BETWEEN ? AND ? ORDER BY seq LIMIT ?"
        )
        for page in in_pages(connection, query, conversation, first, size):
            yield [(seq, plain or _unpack(frame)) for seq, plain, frame in page]


def _by_session(connection: sqlite3.Connection, table: str, column: str) -> dict[str, str]:
    if column not in columns_of(connection, table):
        return {}
    return dict(connection.execute(f"SELECT session_id, {column} FROM {table}").fetchall())


def _unpack(frame: bytes | None) -> bytes:
    """A damaged frame gives a line that is not JSON, which is counted as skipped."""
    try:
        return zstandard.ZstdDecompressor().stream_reader(frame or b"").read(_ROW_LIMIT) or b"?"
    except zstandard.ZstdError:
        return b"?"
