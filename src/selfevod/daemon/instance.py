"""Whether a daemon is running, and what it says of itself."""

import os
import time
from pathlib import Path
from typing import Any

import filelock
import msgspec
from msgspec import Struct

from selfevod import files

LOCK = "daemon.lock"
PULSE = "daemon.json"
LOG = Path("logs", "selfevod.log")
STUCK_SECONDS = 300


class Pulse(Struct):
    pid: int
    started: float
    poll_seconds: float = 1.0
    faults: list[str] = []
    messages: list[Any] = []  # the same, packed, for `status` to translate


def lock(state: Path, timeout: float) -> filelock.FileLock:
    """The operating system frees it when its holder dies, however that happens."""
    return filelock.FileLock(state / LOCK, timeout=timeout, mode=0o600, poll_interval=0.01)


def is_running(state: Path) -> bool:
    if not (state / LOCK).exists():
        return False
    try:
        with lock(state, timeout=0.2):  # another `status` may hold it for a moment
            return False
    except filelock.Timeout:
        return True


def read_pulse(state: Path) -> Pulse | None:
    try:
        return msgspec.json.decode(files.read(state / PULSE) or b"", type=Pulse)
    except ValueError:
        return None


def write_pulse(state: Path, pulse: Pulse) -> None:
    content = msgspec.json.encode(pulse)
    try:
        files.write(state / PULSE, content)
    except OSError:  # on a full disk, the block that the file already has can still say so
        with (state / PULSE).open("r+b") as file:
            file.write(content)
            file.truncate()


def beat(state: Path) -> None:
    os.utime(state / PULSE, (time.time(),) * 2)  # by our clock: a file server has its own


def seconds_since_beat(state: Path) -> float:
    try:
        return time.time() - (state / PULSE).stat().st_mtime
    except OSError:
        return 0.0
