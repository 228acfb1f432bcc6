"""Hermes's `messages` table, and its rows."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import takewhile

from selfevod.calls.output import TAG
from selfevod.hosts.base import Conversation, Parser, columns_of, in_pages
from selfevod.hosts.entries import Entry, mapping, seconds, string
from selfevod.hosts.hermes import chat
from selfevod.hosts.hermes.hook import neutral, read_result
from selfevod.hosts.payload import text_of, without_blocks
from selfevod.model.events import CallEnded, CallMade, Event, Reply, Request
from selfevod.model.task import Origin, Outcome, identity

_HOST_OPENINGS = ("[System:", "[SYSTEM:", "[IMPORTANT:", "[ASYNC DELEGATION")
# Hermes writes these in the user's role, and the task that it was on goes on after them.
_MID_TASK_OPENINGS = (
    "[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "[PRIOR CONTEXT", "[Your active task list",
    "Continue from the compressed conversation", "You just executed tool calls but",
    "You've reached the maximum number of tool-calling",
)  # fmt: skip
_STRUCTURED = "\0json:"
_AT_A_KEYBOARD = ("cli", "tui", "desktop", "acp")
_NEWER_COLUMNS = ("chat_type", "user_id", "git_branch", "git_repo_root", "origin_json")
_STATE = ("session", "cwd", "source", "chat", "sender", "branch", "repository")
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
# Undo turns rows off in place. For a message, this is the time of the first that it follows or is.
_UNDONE_SINCE = """
    CASE m.role WHEN 'user' THEN (SELECT min(u.timestamp) FROM messages u
        WHERE u.session_id = m.session_id AND NOT u.active AND NOT u.compacted AND u.id <= m.id
        AND u.id > coalesce((SELECT max(k.id) FROM messages k WHERE k.session_id = m.session_id
            AND k.id < m.id AND (k.active OR k.compacted)), 0)) END
"""


class HermesDatabase:
    table = "messages"

    def conversations(self, connection: sqlite3.Connection) -> list[Conversation]:
        present = columns_of(connection, "sessions")
        newer = ", ".join(f"s.{name}" if name in present else "NULL" for name in _NEWER_COLUMNS)
        rows = connection.execute(
            "SELECT s.id, min(m.id), max(m.id), coalesce(s.parent_session_id, s.id),"
            f" coalesce(s.cwd, parent.cwd, ''), s.source, {newer}"
            " FROM sessions s JOIN messages m ON m.session_id = s.id"
            " LEFT JOIN sessions parent ON parent.id = s.parent_session_id GROUP BY s.id"
        )
        # Replacing a session's messages gives it a new first row, and so a new generation.
        return [
            Conversation(
                own, str(first), last, dict(zip(_STATE, state, strict=True)) | _opener(origin)
            )
            for own, first, last, *state, origin in rows.fetchall()
        ]

    def pages(
        self, connection: sqlite3.Connection, conversation: Conversation, first: int, size: int
    ) -> Iterator[list[tuple[int, bytes]]]:
        is_copy = _IS_COPY if _was_compacted(connection, conversation.id) else "0"
        undone = (
            _UNDONE_SINCE if {"active", "compacted"} <= columns_of(connection, "messages") else "0"
        )
        inherited = _last_inherited_row(connection, conversation.id)
        query = (
            f"SELECT id, id <= {inherited} OR {is_copy}, {undone}, {', '.join(_FIELDS)} FROM messages m"
            " WHERE session_id = ? AND id BETWEEN ? AND ? ORDER BY id LIMIT ?"
        )
        for page in in_pages(connection, query, conversation, first, size):
            yield [(number, _as_json(row)) for number, *row in page]


def _opener(origin: object) -> dict[str, str]:
    """The name of the session's user. Where it is not stored, the first speaker's stands for it."""
    name = " ".join(string(mapping(origin).get("user_name")).split())
    return {"opener": identity(name)} if name else {}


def _last_inherited_row(connection: sqlite3.Connection, conversation: str) -> int:
    """`/branch` copies the parent's messages, under new times. The last answer stays as context."""
    is_a_branch = "SELECT 1 FROM sessions WHERE id = ? AND instr(model_config, '_branched_from')"
    if "model_config" not in columns_of(connection, "sessions"):
        return -1
    if not connection.execute(is_a_branch, (conversation,)).fetchall():
        return -1
    said = "SELECT id, role, content, tool_calls FROM messages WHERE role != 'session_meta'"
    parent = "(SELECT parent_session_id FROM sessions WHERE id = ?)"
    own, parents = (
        connection.execute(f"{said} AND session_id = {session} ORDER BY id", (conversation,))
        for session in ("?", parent)
    )
    with closing(own), closing(parents):
        alike = takewhile(lambda pair: pair[0][1:] == pair[1][1:], zip(own, parents, strict=False))
        ids = [row[0] for row, _ in alike]
    return int(ids[-2]) if len(ids) > 1 else -1


def _was_compacted(connection: sqlite3.Connection, conversation: str) -> bool:
    if "compacted" not in columns_of(connection, "messages"):
        return False
    query = "SELECT 1 FROM messages WHERE session_id = ? AND compacted LIMIT 1"
    return bool(connection.execute(query, (conversation,)).fetchall())


def _as_json(row: list[object]) -> bytes:
    return json.dumps(
        dict(zip(("copy", "undone", *_FIELDS), row, strict=True)), default=str
    ).encode()


class HermesParser(Parser):
    def parse(self, entry: Entry) -> Sequence[Event] | None:
        role, time = entry.get("role"), seconds(entry.get("timestamp"))
        content = string(entry.get("content"))
        if content.startswith(_STRUCTURED):
            content = text_of(json.loads(content.removeprefix(_STRUCTURED)))
        if entry.get("copy") or role in ("system", "session_meta"):
            return ()
        if role == "user" and content.startswith(_MID_TASK_OPENINGS):
            return ()
        if role == "user":
            request = self._request(content, time)
            request.rewinds_to = seconds(entry.get("undone"))
            if time and request.rewinds_to == time:
                request.origin, request.sender = Origin.AGENT, ""
            return [request]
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
        text, sender = without_blocks(content, (TAG,)), string(self.state.get("sender"))
        is_typed = source in _AT_A_KEYBOARD
        is_alone = is_typed or self.state.get("chat") == "dm"
        said = (
            chat.Said(chat.without_attachments(text)) if is_typed else chat.unwrap(text, is_alone)
        )
        names = self._names_of(said, sender)
        if any(name in self.owners for name in names) if self.owners and any(names) else is_alone:
            return Request(time, text, Origin.OWNER, words=said.words)
        return Request(time, text, Origin.PERSON, sender=names[0] or "unknown", words=said.words)

    def _names_of(self, said: chat.Said, sessions_user: str) -> list[str]:
        """In a shared chat, the session's user is only who opened it."""
        if said.user_id:  # in a session with a user, Hermes writes no id: it was typed
            return ["" if sessions_user else said.user_id]
        if not said.name:
            return ["" if said.is_in_doubt or self.state.get("is_shared") else sessions_user]
        if self.state.setdefault("opener", identity(said.name)) != identity(said.name):
            return [said.name]
        self.state["is_shared"] = True
        return [sessions_user, said.name]
