"""Builds a home folder whose history has the shape of real ones.

Per GB: about 313,000 lines, 86,000 calls of which 14% fail, 30,000 user messages and 4,500
sessions, with 18% of the messages stored twice.
"""

import argparse
import itertools
import json
import uuid
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from benchmarks.content import Author, Call, Task

MB = 10**6
HOSTS = ("openclaw", "claude-code")
START = datetime(2026, 1, 5, tzinfo=UTC).timestamp()
_COPIED = 0.21  # of sessions, which makes 18% of all messages duplicates
_CLAUDE_TOOLS = {"exec": "Bash", "read": "Read", "edit": "Edit", "write": "Write"}
_COST = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite", "total"), 0.0123456)

Row = dict[str, object]


class Session:
    """Writes tasks as one host's rows."""

    def __init__(self, author: Author, cwd: str, clock: float) -> None:
        self.author, self.cwd, self.clock = author, cwd, clock
        self.id = self.new_id()

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.author.random.getrandbits(128)))

    def tick(self) -> str:
        self.clock += self.author.random.randint(1000, 20_000) / 1000
        return datetime.fromtimestamp(self.clock, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"

    def header(self) -> list[Row]:
        return []

    def rows(self, task: Task) -> Iterator[Row]:
        raise NotImplementedError


class OpenClawSession(Session):
    def header(self) -> list[Row]:
        return [
            {**self._row("session"), "version": 3, "id": self.id, "cwd": self.cwd},
            {**self._row("model_change"), "provider": "local", "modelId": "large"},
            {**self._row("thinking_level_change"), "thinkingLevel": "low"},
        ]

    def rows(self, task: Task) -> Iterator[Row]:
        yield self._message("user", [_text(task.request)])
        waiting = list(task.calls)
        while waiting:
            size = 2 if self.author.random.random() < 0.1 else 1
            batch = {f"call_{self.new_id()[:23]}": call for call in waiting[:size]}
            del waiting[:size]
            blocks: list[Row] = [{"type": "thinking", "thinking": self.author.prose() * 4}]
            blocks += [
                {"type": "toolCall", "id": id_, "name": call.tool, "arguments": call.args}
                for id_, call in batch.items()
            ]
            yield self._reply(blocks, "toolUse")
            yield from itertools.starmap(self._result, batch.items())
        yield self._reply([_text(task.answer)], "stop")
        if self.author.random.random() < 0.6:
            yield {**self._row("custom"), "customType": "openclaw.cache-ttl", "data": {"ttl": 300}}

    def _row(self, kind: str) -> Row:
        id_, parent = self.new_id().split("-")[::4]
        return {"type": kind, "id": id_, "parentId": parent[:8], "timestamp": self.tick()}

    def _message(self, role: str, content: list[Row], **more: object) -> Row:
        row = self._row("message")
        message = {"role": role, "content": content, **more, "timestamp": int(self.clock * 1000)}
        return {**row, "message": message}

    def _reply(self, content: list[Row], stop: str) -> Row:
        usage = {"input": 812, "output": 240, "cacheRead": 61_000, "totalTokens": 62_052}
        return self._message(
            "assistant", content, api="messages", provider="local", model="large",
            usage={**usage, "cost": _COST}, stopReason=stop,
        )  # fmt: skip

    def _result(self, id_: str, call: Call) -> Row:
        details: Row = {}
        if call.tool == "exec":
            details = {"status": "completed", "exitCode": call.exit_code, "aggregated": call.output}
        elif call.failed:
            details = {"status": "error", "tool": call.tool, "error": call.output}
        text = json.dumps(details) if "error" in details else call.output or "(no output)"
        return self._message(
            "toolResult", [_text(text)], toolCallId=id_, toolName=call.tool, details=details,
            isError=False,
        )  # fmt: skip


class ClaudeCodeSession(Session):
    def rows(self, task: Task) -> Iterator[Row]:
        yield self._row("user", {"role": "user", "content": task.request})
        for call in task.calls:
            id_ = f"toolu_{self.new_id()[:23]}"
            args = {"file_path" if key == "path" else key: v for key, v in call.args.items()}
            name = _CLAUDE_TOOLS.get(call.tool, f"mcp__tools__{call.tool}")
            yield self._reply({"type": "tool_use", "id": id_, "name": name, "input": args})
            text = f"Exit code {call.exit_code}\n{call.output}" if call.exit_code else call.output
            result = {"type": "tool_result", "tool_use_id": id_, "content": text}
            content = [{**result, "is_error": call.failed}]
            row = self._row("user", {"role": "user", "content": content})
            is_shell = call.tool == "exec" and not call.failed
            yield {**row, "toolUseResult": {"stdout": text if is_shell else "", "stderr": ""}}
        yield self._reply(_text(task.answer))
        yield {"type": "last-prompt", "sessionId": self.id, "lastPrompt": task.request[:200]}

    def _row(self, kind: str, message: Row) -> Row:
        return {
            "parentUuid": self.new_id(), "isSidechain": False, "type": kind, "message": message,
            "uuid": self.new_id(), "timestamp": self.tick(), "userType": "external",
            "cwd": self.cwd, "sessionId": self.id, "version": "2.1.150", "gitBranch": "main",
        }  # fmt: skip

    def _reply(self, block: Row) -> Row:
        usage = {"input_tokens": 812, "cache_read_input_tokens": 61_000, "output_tokens": 240}
        stop = "tool_use" if block["type"] == "tool_use" else "end_turn"
        message: Row = {"id": f"msg_{self.new_id()}", "role": "assistant", "content": [block]}
        return self._row("assistant", {**message, "stop_reason": stop, "usage": usage})


def jsonl(rows: list[Row] | Iterator[Row]) -> bytes:
    return msgspec.json.Encoder().encode_lines(rows)


def sessions_folder(home: Path) -> Path:
    """OpenClaw's, made if need be, with the workspace that lessons are written to."""
    (home / ".openclaw" / "workspace").mkdir(parents=True, exist_ok=True)
    folder = home / ".openclaw" / "agents" / "main" / "sessions"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def transcripts(home: Path) -> list[Path]:
    return sorted(home.glob(".*/**/*.jsonl*"))


def build(home: Path, megabytes: float, host: str = "openclaw") -> Counter[str]:
    """Write the history under `home`, and give its shape."""
    author, shape = Author(seed=1), Counter[str]()
    while shape["bytes"] < megabytes * MB:
        clock = START + shape["sessions"] * 3000
        session, path = _new_session(author, home, host, clock)
        count = int(author.random.lognormvariate(1.1, 1.2)) + 1
        tasks = [author.task(enveloped=host == "openclaw") for _ in range(count)]
        rows = [*session.header(), *(row for task in tasks for row in session.rows(task))]
        content = jsonl(rows)
        paths = [path]
        if author.random.random() < _COPIED:
            paths.append(path.with_name(f"{session.id}.checkpoint.jsonl"))
            shape["duplicate lines"] += len(rows)
        for copy in paths:
            copy.write_bytes(content)
            shape.update({"bytes": len(content), "lines": len(rows), "files": 1})
        calls = [call for task in tasks for call in task.calls]
        failed = sum(call.failed for call in calls)
        shape.update({"sessions": 1, "user messages": count, "calls": len(calls), "failed": failed})
    return shape


def _new_session(author: Author, home: Path, host: str, clock: float) -> tuple[Session, Path]:
    if host == "openclaw":
        session: Session = OpenClawSession(author, "/home/sam/.openclaw/workspace", clock)
        ending = author.random.choice(("", "", ".deleted.2026-07-01", ".reset.2026-07-01"))
        return session, sessions_folder(home) / f"{session.id}.jsonl{ending}"
    project = f"app{int(author.random.expovariate(0.5))}"
    session = ClaudeCodeSession(author, f"/home/sam/{project}", clock)
    folder = home / ".claude" / "projects" / f"-home-sam-{project}"
    folder.mkdir(parents=True, exist_ok=True)
    return session, folder / f"{session.id}.jsonl"


def _text(text: str) -> Row:
    return {"type": "text", "text": text}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--mb", type=float, default=100)
    parser.add_argument("--host", choices=HOSTS, default="openclaw")
    options = parser.parse_args()
    print(dict(build(options.home, options.mb, options.host)))
