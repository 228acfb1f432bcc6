"""Writes the steps of `tests.transcripts` into each host's store, in that host's dialect."""

import contextlib
import json
import sqlite3
from datetime import timedelta

import zstandard

from tests.transcripts import START, jsonl

CWD = "/work/app"


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(rows))
    return path


def moment(day, number):
    return START + timedelta(days=day, seconds=7 * number)


def stamped(rows, day):
    return [{"timestamp": moment(day, at).isoformat(), **row} for at, row in enumerate(rows)]


def claude_rows(name, steps, day=0, cwd=CWD, **marks):
    rows = []
    for number, step in enumerate(steps):
        call = f"{name}-{number}"
        if "row" in step:
            rows.append(step["row"])
        elif "user" in step:
            rows.append({"type": "user", "message": {"content": step["user"]}, **step["marks"]})
        elif "say" in step:
            rows.append(_claude("assistant", type="text", text=step["say"]))
        else:
            code = step["details"]["exitCode"]
            output = f"Exit code {code}\n{step['output']}" if code else step["output"]
            result = {"tool_use_id": call, "content": output, "is_error": bool(code)}
            rows.append(
                _claude("assistant", type="tool_use", id=call, name="Bash", input=step["args"])
            )
            rows.append(_claude("user", type="tool_result", **result))
    return stamped([{"sessionId": name, "cwd": str(cwd), **marks, **row} for row in rows], day)


def _claude(role, **block):
    return {"type": role, "message": {"content": [block]}}


def claude_code(folder, name, steps, day=0, cwd=CWD, **marks):
    rows = claude_rows(name, steps, day, cwd, **marks)
    return write(folder / "projects" / "-work-app" / f"{name}.jsonl", rows)


def codex(folder, name, steps, day=0, dialect="code-mode", **meta):
    meta = {"id": name, "cwd": CWD, **meta}
    if dialect != "old":
        meta["history_mode"] = "paginated"
    rows = [{"type": "session_meta", "payload": meta}]
    for number, step in enumerate(steps):
        if "user" in step:
            rows.append(_event(type="user_message", message=step["user"]))
        elif "say" in step:
            rows += [
                _event(type="agent_message", message=step["say"]),
                _event(type="task_complete"),
            ]
        else:
            rows += _codex_call(step, f"{name}-{number}", dialect)
    return write(folder / "sessions" / "2026" / f"rollout-{name}.jsonl", stamped(rows, day))


def _event(**payload):
    return {"type": "event_msg", "payload": payload}


def _codex_call(step, call, dialect):
    command, output, code = step["args"]["command"], step["output"], step["details"]["exitCode"]
    item = {
        "type": "CommandExecution",
        "id": call,
        "command": ["/bin/bash", "-lc", command],
        "status": "failed" if code else "completed",
        "exit_code": code,
        "aggregated_output": output,
        "cwd": f"file://{step['args'].get('workdir', CWD)}",
    }
    if dialect == "code-mode":
        item["id"] = f"exec-{call}"
        made = {"type": "custom_tool_call", "name": "exec", "input": "await tools.exec_command()"}
        ended = {
            "type": "custom_tool_call_output",
            "output": f"Script completed\nOutput:\n{output}",
        }
    else:
        arguments = json.dumps({"cmd": command})
        made = {"type": "function_call", "name": "exec_command", "arguments": arguments}
        header = f"Chunk ID: 1\nProcess exited with code {code}\nOutput:\n"
        ended = {"type": "function_call_output", "output": header + output}
    first, last = (
        {"type": "response_item", "payload": {"call_id": call, **x}} for x in (made, ended)
    )
    items = [] if dialect == "old" else [_event(type="item_completed", item=item)]
    return [first, *items, last]


def copilot(folder, name, steps, day=0):
    events = [("session.start", {"sessionId": name, "context": {"cwd": CWD}})]
    for number, step in enumerate(steps):
        if "user" in step:
            events.append(("user.message", {"content": step["user"], **step["marks"]}))
        elif "say" in step:
            events.append(("assistant.message", {"content": step["say"]}))
        else:
            call = {"toolCallId": f"{name}-{number}"}
            made = {"toolName": "bash", "arguments": step["args"]}
            ended = {"result": {"content": step["output"]}, "shellExecution": step["details"]}
            events.append(("tool.execution_start", call | made))
            events.append(("tool.execution_complete", call | ended | {"success": True}))
    rows = [{"type": kind, "data": data, "parentId": None} for kind, data in events]
    return write(folder / "session-state" / name / "events.jsonl", stamped(rows, day))


@contextlib.contextmanager
def database(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        yield connection


def hermes(folder, name, steps, day=0, source="cli", chat=None, sender=None):
    messages = []
    for number, step in enumerate(steps):
        if "user" in step:
            messages.append(("user", step["user"], None, None))
        elif "say" in step:
            messages.append(("assistant", step["say"], None, None))
        else:
            function = {"name": "terminal", "arguments": json.dumps(step["args"])}
            call = {"id": f"{name}-{number}", "function": function}
            result = json.dumps(
                {"output": step["output"], "exit_code": step["details"]["exitCode"]}
            )
            messages.append(("assistant", "", json.dumps([call]), None))
            messages.append(("tool", f"{result}\n[A warning]", None, call["id"]))
    with database(folder / "state.db") as store:
        store.executescript(
            "CREATE TABLE IF NOT EXISTS sessions"
            " (id PRIMARY KEY, source, cwd, chat_type, user_id, parent_session_id);"
            "CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, session_id, role,"
            " content, tool_calls, tool_call_id, timestamp, tool_name, compacted DEFAULT 0)"
        )
        session = (name, source, CWD, chat, sender)
        store.execute("INSERT INTO sessions VALUES (?, ?, ?, ?, ?, NULL)", session)
        store.executemany(
            "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, 0)",
            [(name, *row, moment(day, at).timestamp()) for at, row in enumerate(messages)],
        )
    return folder / "state.db"


def openclaw_database(agent_folder, name, rows, generation="first"):
    """Replaces one session's rows. Every other row is compressed."""
    path = agent_folder / "agent" / "openclaw-agent.sqlite"
    with database(path) as store:
        store.executescript(
            "CREATE TABLE IF NOT EXISTS transcript_events (session_id, seq, event_json, event_zstd);"
            "CREATE TABLE IF NOT EXISTS transcript_rewrite_watermarks"
            " (session_id PRIMARY KEY, generation)"
        )
        store.execute("DELETE FROM transcript_events WHERE session_id = ?", (name,))
        store.execute(
            "REPLACE INTO transcript_rewrite_watermarks VALUES (?, ?)", (name, generation)
        )
        for seq, text in enumerate(map(json.dumps, rows)):
            stored = (None, zstandard.compress(text.encode())) if seq % 2 else (text, None)
            store.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", (name, seq, *stored))
    return path
