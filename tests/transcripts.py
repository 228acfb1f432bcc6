"""Builds OpenClaw transcripts from short steps."""

import hashlib
import json
from datetime import UTC, datetime, timedelta

START = datetime(2026, 6, 1, 9, tzinfo=UTC)


def user(text, **marks):
    return {"user": text, "marks": marks}


def say(text):
    return {"say": text}


def sh(command, output="", code=0, think=""):
    details = {"status": "completed", "exitCode": code}
    return tool("exec", {"command": command}, output or "(no output)", details, think)


def tool(name, args, output="", details=None, think=""):
    return {"tool": name, "args": args, "output": output, "details": details or {}, "think": think}


def tool_error(name, args, error):
    details = {"status": "error", "error": error}
    return tool(name, args, json.dumps(details), details)


def missing(wrong, right, rest="report.py"):
    """A whole task in which `wrong` is not found and `right` works."""
    return [
        user(f"Run {rest}."),
        sh(f"{wrong} {rest}", f"/bin/bash: line 1: {wrong}: command not found", 127),
        sh(f"{right} {rest}", "ok"),
        say("Done."),
    ]


def entries(name, steps, day=0.0, cwd="/nowhere"):
    """The same arguments give the same entries, so a longer list of steps extends a shorter."""
    clock = START + timedelta(days=day, seconds=int(_hash(name)[:3], 16))
    rows = [{"type": "session", "version": 3, "id": name, "timestamp": _iso(clock), "cwd": cwd}]
    for number, step in enumerate(steps):
        for message in _messages(step, f"call_{_hash(name, number)[:16]}"):
            clock += timedelta(seconds=7)
            message["timestamp"] = int(clock.timestamp() * 1000)
            row = {"type": "message", "id": _hash(name, len(rows))[:8], "timestamp": _iso(clock)}
            rows.append({**row, "message": message})
    return rows


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def _messages(step, call_id):
    if "user" in step:
        return [{"role": "user", "content": _text(step["user"]), **step["marks"]}]
    assistant = {"role": "assistant", "usage": {"totalTokens": 9000}}
    if "say" in step:
        return [{**assistant, "content": _text(step["say"]), "stopReason": "stop"}]
    call = {"type": "toolCall", "id": call_id, "name": step["tool"], "arguments": step["args"]}
    thinking = [{"type": "thinking", "thinking": step["think"]}] if step["think"] else []
    result = {"role": "toolResult", "toolCallId": call_id, "toolName": step["tool"]}
    return [
        {**assistant, "content": [*thinking, call], "stopReason": "toolUse"},
        {**result, "content": _text(step["output"]), "details": step["details"], "isError": False},
    ]


def _text(text):
    return [{"type": "text", "text": text}]


def _iso(moment):
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _hash(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()
