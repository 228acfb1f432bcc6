"""Hermes's `messages` table, and its rows."""

import json
import sqlite3
from collections.abc import Sequence

from selfevod.hosts.base import Conversation, Parser
from selfevod.hosts.entries import Entry, mapping, seconds, string
from selfevod.hosts.hermes.hook import neutral, read_result
from selfevod.hosts.payload import text_of, without_blocks
from selfevod.model.events import CallEnded, CallMade, Event, Reply, Request
from selfevod.model.task import Origin, Outcome
from selfevod.text.errors import TAG

_HOST_OPENINGS = ("[System:", "[SYSTEM:", "[IMPORTANT:", "[ASYNC DELEGATION", "[CONTEXT COMPACTION")
_STRUCTURED = "\0json:"
_FIELDS = ("role", "content", "tool_calls", "tool_call_id", "tool_name", "timestamp")

# Compaction inserts the messages that it keeps again, in one burst. A row is such a copy if it
# equals a compacted row and has its time, its call's id, or a neighbour in the same millisecond.
_IS_COPY = """
    EXISTS (SELECT 1 FROM messages o
        WHERE o.session_id = m.session_id AND o.id < m.id AND o.compacted AND o.role = m.role
        AND o.tool_call_id IS m.tool_call_id AND o.tool_calls IS m.tool_calls
        AND (coalesce(m.tool_call_id, m.tool_calls) IS NOT NULL
            OR o.content IS m.content AND (o.timestamp = m.timestamp OR EXISTS (
                SELECT 1 FROM messages n WHERE n.id IN (m.id - 1, m.id + 1)
                AND n.session_id = m.session_id AND abs(n.timestamp - m.timestamp) < 0.001))))
"""


class HermesDatabase:
    table = "messages"

    def conversations(self, connection: sqlite3.Connection) -> list[Conversation]:
        rows = connection.execute(
            "SELECT s.id, s.source, coalesce(s.cwd, parent.cwd, ''), s.parent_session_id,"
            " min(m.id), max(m.id) FROM sessions s JOIN messages m ON m.session_id = s.id"
            " LEFT JOIN sessions parent ON parent.id = s.parent_session_id GROUP BY s.id"
        )
        return [
            # Replacing a session's messages gives it a new first row.
            Conversation(
                own, str(first), last, {"session": parent or own, "cwd": cwd, "source": source}
            )
            for own, source, cwd, parent, first, last in rows.fetchall()
        ]

    def rows(
        self, connection: sqlite3.Connection, conversation: str, first: int, limit: int
    ) -> list[tuple[int, bytes]]:
        columns = {row[1] for row in connection.execute("PRAGMA table_info(messages)").fetchall()}
        was_compacted = (
            "compacted" in columns
            and connection.execute(
                "SELECT 1 FROM messages WHERE session_id = ? AND compacted LIMIT 1", (conversation,)
            ).fetchall()
        )
        rows = connection.execute(
            f"SELECT id, {_IS_COPY if was_compacted else 0}, {', '.join(_FIELDS)} FROM messages m"
            " WHERE session_id = ? AND id >= ? ORDER BY id LIMIT ?",
            (conversation, first, limit),
        )
        return [
            (
                number,
                json.dumps(
                    {"copy": copy, **dict(zip(_FIELDS, row, strict=True))}, default=str
                ).encode(),
            )
            for number, copy, *row in rows.fetchall()
        ]


class HermesParser(Parser):
    def parse(self, entry: Entry) -> Sequence[Event] | None:
        role, time = entry.get("role"), seconds(entry.get("timestamp"))
        content = string(entry.get("content"))
        if content.startswith(_STRUCTURED):
            content = text_of(json.loads(content.removeprefix(_STRUCTURED)))
        if entry.get("copy") or role in ("system", "session_meta"):
            return ()
        if role == "user":
            return [self._request(content, time)]
        if role == "tool":
            outcome, output, code, job = read_result(content)
            call_id, tool = string(entry.get("tool_call_id")), string(entry.get("tool_name"))
            return [CallEnded(time, call_id, Outcome(outcome), output, code, job, tool)]
        if role != "assistant":
            return None
        calls = json.loads(entry.get("tool_calls") or "[]")
        events: list[Event] = [Reply(time, content, final=not calls)]
        for call in calls:
            function = mapping(call.get("function"))
            tool, args = neutral(string(function.get("name")), mapping(function.get("arguments")))
            events.append(CallMade(time, string(call.get("id")), tool, args))
        return events

    def _request(self, content: str, time: float) -> Request:
        source = self.state.get("source")
        if source == "subagent" or content.startswith(_HOST_OPENINGS):
            return Request(time, content, Origin.AGENT)
        if source in ("cron", "webhook"):
            return Request(time, content, Origin.SCHEDULE)
        if content.startswith("[OUT-OF-BAND USER MESSAGE"):
            content = content.partition("]")[2].partition("[/OUT-OF-BAND")[0]
        return Request(time, without_blocks(content, (TAG,)), Origin.OWNER)
