"""Whether a daemon is running, and what it says of itself."""

import contextlib
import os
import time
from pathlib import Path
from typing import Any

import filelock
import msgspec
from msgspec import Struct
from msgspec.structs import replace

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
    try:
        files.write(state / PULSE, msgspec.json.encode(pulse))
    except OSError:  # on a full disk, the block that the file already has can still say so
        _overwrite_with_what_fits(state / PULSE, pulse)


def _overwrite_with_what_fits(path: Path, pulse: Pulse) -> None:
    """A pulse that is cut short would hide every fault, and the pid that `stop` needs."""
    with path.open("r+b", buffering=0) as file:
        lacking = len(msgspec.json.encode(pulse)) - file.seek(0, os.SEEK_END)
        with contextlib.suppress(OSError):
            file.write(b" " * lacking)  # finds how much room there is, and is still JSON
        room = file.tell()
        while len(content := msgspec.json.encode(pulse)) > room and pulse.faults:
            pulse = _less_its_longest_fault(pulse)
        file.seek(0)
        file.write(content.ljust(room))


def _less_its_longest_fault(pulse: Pulse) -> Pulse:
    at = pulse.faults.index(max(pulse.faults, key=len))
    return replace(
        pulse,
        faults=pulse.faults[:at] + pulse.faults[at + 1 :],
        messages=pulse.messages[:at] + pulse.messages[at + 1 :],
    )


def beat(state: Path) -> None:
    os.utime(state / PULSE, (time.time(),) * 2)  # by our clock: a file server has its own


def seconds_since_beat(state: Path) -> float:
    try:
        return time.time() - (state / PULSE).stat().st_mtime
    except OSError:
        return 0.0
