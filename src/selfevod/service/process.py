"""Starts and stops a detached daemon."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import filelock

from selfevod.daemon import instance
from selfevod.errors import UserError
from selfevod.hosts import registry

_READY_SECONDS, _STOP_SECONDS = 60, 20
_OWN_VARIABLES = ("SELFEVOD_HOME", "SELFEVOD_CONFIG", "XDG_DATA_HOME")


def run_command() -> list[str]:
    return [sys.executable, "-P", "-m", "selfevod", "run"]


def locating_variables() -> dict[str, str]:
    """Those that say where things are, made absolute: a daemon starts in another folder."""
    names = (*_OWN_VARIABLES, *(name for host in registry.every_host() for name in host.variables))
    found = {name: os.environ[name] for name in names if os.environ.get(name)}
    return {
        name: value if name.endswith("PROFILE") else os.path.abspath(os.path.expanduser(value))
        for name, value in found.items()
    }


def start(state: Path) -> tuple[int, bool]:
    """The daemon's pid once it is ready, and whether this call started it."""
    with filelock.FileLock(state / "start.lock", mode=0o600):
        if was_running := instance.is_running(state):
            child = None
        else:
            (state / instance.PULSE).unlink(missing_ok=True)
            child = _spawn()
        deadline = time.monotonic() + _READY_SECONDS
        while time.monotonic() < deadline and not (child and child.poll()):
            if pulse := instance.read_pulse(state):
                return pulse.pid, not was_running
            time.sleep(0.03)
    raise UserError("The daemon did not come up. `selfevod run` will show why.")


def _spawn() -> "subprocess.Popen[bytes]":
    nowhere = subprocess.DEVNULL
    flags = getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(
        subprocess, "CREATE_NEW_PROCESS_GROUP", 0
    )
    return subprocess.Popen(
        [*run_command(), "--detach"], env=os.environ | locating_variables(), stdin=nowhere,
        stdout=nowhere, stderr=nowhere, creationflags=flags,
    )  # fmt: skip


def detached() -> contextlib.AbstractContextManager[object]:
    """Leave the terminal behind. Open nothing before this: it closes every descriptor."""
    if sys.platform == "win32":
        return contextlib.nullcontext()
    import daemon  # it imports modules that Windows lacks

    context: contextlib.AbstractContextManager[object] = daemon.DaemonContext(
        umask=0o077, detach_process=True
    )
    return context


def stop(state: Path) -> bool:
    """Gives whether there was a daemon to stop."""
    if not instance.is_running(state):
        return False
    deadline = time.monotonic() + _STOP_SECONDS
    asked = False
    while instance.is_running(state):
        pulse, is_late = instance.read_pulse(state), time.monotonic() > deadline
        if time.monotonic() > deadline + 5:
            raise UserError(f"The daemon does not stop. It holds {state / instance.LOCK}.")
        if pulse and (not asked or is_late):
            # A kill loses nothing: every write can be taken up again.
            with contextlib.suppress(ProcessLookupError):
                os.kill(
                    pulse.pid,
                    getattr(signal, "SIGKILL", signal.SIGTERM) if is_late else signal.SIGTERM,
                )
            asked = True
        time.sleep(0.02)
    return True
