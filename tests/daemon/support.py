"""Daemons to test with, and stores for them to read."""

import contextlib
import ctypes
import json
import os
import sqlite3
import subprocess
import sys

import pytest
import zstandard

from selfevod.daemon import instance
from tests.conftest import SELFEVOD, wait_for
from tests.transcripts import jsonl


@contextlib.contextmanager
def running(home, **options):
    """A real `selfevod run`, once it is ready."""
    with subprocess.Popen([SELFEVOD, "run", "--quiet"], **options) as process:
        try:
            wait_for(lambda: pid_of_daemon(home) == process.pid or process.poll() is not None)
            yield process
        finally:
            process.kill()


def pid_of_daemon(home):
    pulse = instance.read_pulse(home.state)
    return pulse and pulse.pid


def faults(home):
    pulse = instance.read_pulse(home.state)
    return " ".join(pulse.faults if pulse else ())


def learns(home, daemon, text):
    """Run an in-process daemon's passes until the agent is told `text`."""
    wait_for(lambda: daemon.run_once() or text in home.told())


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def query(state, sql):
    with contextlib.closing(sqlite3.connect(state / "ledger.sqlite")) as ledger, ledger:
        return ledger.execute(sql).fetchall()


class HostDatabase:
    """OpenClaw's SQLite store, held open as its gateway holds it."""

    def __init__(self, home_path):
        self.path = home_path / ".openclaw/agents/main/agent/openclaw-agent.sqlite"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        (home_path / ".openclaw/workspace").mkdir(exist_ok=True)
        self.connection = sqlite3.connect(self.path, isolation_level=None)
        self.connection.execute("PRAGMA synchronous = OFF")

    def create_tables(self, journal="WAL"):
        self.connection.executescript(f"""
            PRAGMA journal_mode = {journal};
            CREATE TABLE transcript_events (
                session_id TEXT, seq INTEGER, event_json TEXT, event_zstd BLOB,
                PRIMARY KEY (session_id, seq));
            CREATE TABLE transcript_rewrite_watermarks (session_id TEXT PRIMARY KEY, generation TEXT);
        """)
        return self

    def add(self, session, rows):
        count = "SELECT count(*) FROM transcript_events WHERE session_id = ?"
        (first,) = self.connection.execute(count, (session,)).fetchone()
        for seq, row in enumerate(rows, first):
            text = json.dumps(row)
            stored = (None, zstandard.compress(text.encode())) if seq % 3 == 2 else (text, None)
            self.connection.execute(
                "INSERT INTO transcript_events VALUES (?, ?, ?, ?)", (session, seq, *stored)
            )

    def rewrite(self, session, rows):
        """As the host trims a session: its rows are numbered afresh, under a new generation."""
        run = self.connection.execute
        run("BEGIN")
        run("DELETE FROM transcript_events WHERE session_id = ?", (session,))
        run("REPLACE INTO transcript_rewrite_watermarks VALUES (?, hex(randomblob(8)))", (session,))
        self.add(session, rows)
        run("COMMIT")

    def close(self):
        self.connection.close()


def obey_permissions():
    """For `preexec_fn`: root gives up its right to ignore a file's mode. Others have none."""
    drop_capability, override_modes, override_read_modes = 24, 1, 2
    if os.geteuid() == 0:
        for capability in (override_modes, override_read_modes):
            ctypes.CDLL(None).prctl(drop_capability, capability)


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux")


def write_claude_session(folder, cwd):
    def row(second, kind, content):
        stamp = f"2026-06-01T09:00:{second:02}Z"
        message = {"role": kind, "content": content}
        return {"type": kind, "sessionId": "s", "cwd": cwd, "timestamp": stamp, "message": message}

    rows = [row(0, "user", "Запусти отчёт.")]
    for at, (program, output) in enumerate(
        [("python", "Exit code 127\nbash: python: command not found"), ("python3", "готово")], 1
    ):
        call = {"name": "Bash", "input": {"command": f"{program} отчёт.py"}}
        result = {"content": output, "is_error": program == "python"}
        rows += [
            row(2 * at, "assistant", [{"type": "tool_use", "id": program, **call}]),
            row(2 * at + 1, "user", [{"type": "tool_result", "tool_use_id": program, **result}]),
        ]
    (folder / "projects" / "a").mkdir(parents=True)
    (folder / "projects" / "a" / "s.jsonl").write_bytes(jsonl(rows))


SLOW = bool(os.environ.get("SELFEVOD_SLOW_TESTS"))
