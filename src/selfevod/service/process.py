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
from selfevod.messages import msg

_LOCK_SECONDS, _READY_SECONDS, _STOP_SECONDS = 10, 60, 15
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
    state.mkdir(parents=True, exist_ok=True, mode=0o700)
    with filelock.FileLock(state / "start.lock", mode=0o600):
        was_running = instance.is_running(state)
        child = None if was_running else _spawn(state)
        began = time.monotonic()
        while not (pulse := instance.read_pulse(state)):
            waited = time.monotonic() - began
            # On POSIX the child exits as soon as it has detached; from then on, the lock tells.
            has_left = child is None or child.poll() is not None
            has_died = has_left and waited > _LOCK_SECONDS and not instance.is_running(state)
            if has_died or (child and child.returncode) or waited > _READY_SECONDS:
                raise UserError(msg("The daemon did not come up. `selfevod run` will show why."))
            time.sleep(0.03)
    return pulse.pid, not was_running


def _spawn(state: Path) -> "subprocess.Popen[bytes]":
    (state / instance.PULSE).unlink(missing_ok=True)  # of one that was killed
    on_windows = ("DETACHED_PROCESS", "CREATE_NEW_PROCESS_GROUP")
    return subprocess.Popen(
        [*run_command(), "--detach"],
        env=os.environ | locating_variables(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=sum(getattr(subprocess, flag, 0) for flag in on_windows),
    )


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
    # A kill loses nothing: every write can be taken up again.
    for number in (signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)):
        if _stops_on(number, state):
            return True
    raise UserError(msg("The daemon does not stop. It holds {lock}.", lock=state / instance.LOCK))


def _stops_on(number: int, state: Path) -> bool:
    deadline, was_sent = time.monotonic() + _STOP_SECONDS, False
    while instance.is_running(state):
        if time.monotonic() > deadline:
            return False
        if not was_sent and (pulse := instance.read_pulse(state)):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pulse.pid, number)
            was_sent = True
    return True
