"""Hermes's `messages` table, and its rows."""

import json
import sqlite3
from collections.abc import Sequence

from selfevod.calls.errors import TAG
from selfevod.hosts.base import Conversation, Parser, columns_of
from selfevod.hosts.entries import Entry, mapping, seconds, string
from selfevod.hosts.hermes.hook import neutral, read_result
from selfevod.hosts.payload import text_of, without_blocks
from selfevod.model.events import CallEnded, CallMade, Event, Reply, Request
from selfevod.model.task import Origin, Outcome

_HOST_OPENINGS = ("[System:", "[SYSTEM:", "[IMPORTANT:", "[ASYNC DELEGATION", "[CONTEXT COMPACTION")
_STRUCTURED = "\0json:"
_SHARED_CHATS = ("group", "channel", "forum", "thread")
_STATE = ("session", "cwd", "source", "chat", "sender")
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
        # Only releases with the messaging gateway say who a chat is with.
        has_chats = {"chat_type", "user_id"} <= columns_of(connection, "sessions")
        rows = connection.execute(
            "SELECT s.id, min(m.id), max(m.id), coalesce(s.parent_session_id, s.id),"
            " coalesce(s.cwd, parent.cwd, ''), s.source,"
            f" {'s.chat_type, s.user_id' if has_chats else 'NULL, NULL'}"
            " FROM sessions s JOIN messages m ON m.session_id = s.id"
            " LEFT JOIN sessions parent ON parent.id = s.parent_session_id GROUP BY s.id"
        )
        # Replacing a session's messages gives it a new first row, and so a new generation.
        return [
            Conversation(own, str(first), last, dict(zip(_STATE, state, strict=True)))
            for own, first, last, *state in rows.fetchall()
        ]

    def rows(
        self, connection: sqlite3.Connection, conversation: str, first: int, limit: int
    ) -> list[tuple[int, bytes]]:
        is_copy = _IS_COPY if _was_compacted(connection, conversation) else "0"
        rows = connection.execute(
            f"SELECT id, {is_copy}, {', '.join(_FIELDS)} FROM messages m"
            " WHERE session_id = ? AND id >= ? ORDER BY id LIMIT ?",
            (conversation, first, limit),
        )
        return [(number, _as_json(row)) for number, *row in rows.fetchall()]


def _was_compacted(connection: sqlite3.Connection, conversation: str) -> bool:
    if "compacted" not in columns_of(connection, "messages"):
        return False
    query = "SELECT 1 FROM messages WHERE session_id = ? AND compacted LIMIT 1"
    return bool(connection.execute(query, (conversation,)).fetchall())


def _as_json(row: list[object]) -> bytes:
    return json.dumps(dict(zip(("copy", *_FIELDS), row, strict=True)), default=str).encode()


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
        words, sender = without_blocks(content, (TAG,)), string(self.state.get("sender"))
        is_shared = self.state.get("chat") in _SHARED_CHATS
        is_owner = sender in self.owners if self.owners and sender else not is_shared
        if is_owner:
            return Request(time, words, Origin.OWNER)
        return Request(time, words, Origin.PERSON, sender=sender or "unknown")
