"""Installs the daemon with the platform's service manager, and removes it."""

import getpass
import os
import subprocess
import sys
import time
from pathlib import Path

from msgspec import Struct

from selfevod import files
from selfevod.daemon import instance
from selfevod.errors import UserError
from selfevod.service import process, units

KINDS = ("systemd", "launchd", "windows")
_TRIES = 5  # launchd may still be unloading the old job


class Service(Struct):
    file: Path
    text: bytes
    probe: list[str]
    install: list[list[str]]
    uninstall: list[list[str]]
    hint: str = ""
    codec: str = "utf-8"


def describe(kind: str | None, state: Path) -> Service:
    """With no `kind`, this platform's."""
    command, variables = [*process.run_command(), "--quiet"], process.locating_variables()
    kind = kind or {"darwin": "launchd", "win32": "windows"}.get(sys.platform)
    if kind == "launchd":
        error_log = (state / instance.LOG).with_name("launchd.log")
        return _launchd(units.launchd(command, variables, error_log))
    if kind == "windows":
        return _scheduled_task(units.windows(command, variables, getpass.getuser()), state)
    return _systemd(units.systemd(command, variables))


def _systemd(text: bytes) -> Service:
    configs = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    control, unit = ["systemctl", "--user"], "selfevod.service"
    return Service(
        file=configs / "systemd" / "user" / unit,
        text=text,
        probe=[*control, "show-environment"],
        install=[[*control, "daemon-reload"], [*control, "enable", "--now", unit]],
        uninstall=[[*control, "disable", "--now", unit]],
        hint="To keep it running after you log out: loginctl enable-linger",
    )


def _launchd(text: bytes) -> Service:
    file = Path.home() / "Library" / "LaunchAgents" / f"{units.LABEL}.plist"
    domain = f"gui/{os.getuid() if hasattr(os, 'getuid') else 0}"
    return Service(
        file=file,
        text=text,
        probe=["launchctl", "print", domain],
        install=[["launchctl", "bootstrap", domain, str(file)]],
        uninstall=[["launchctl", "bootout", f"{domain}/{units.LABEL}"]],
    )


def _scheduled_task(text: bytes, state: Path) -> Service:
    file, task = state / "selfevod-task.xml", ["/TN", "selfevod"]
    create = ["schtasks", "/Create", *task, "/XML", str(file), "/F"]
    return Service(
        file=file,
        text=text,
        probe=["schtasks", "/?"],
        install=[create, ["schtasks", "/Run", *task]],
        uninstall=[["schtasks", "/End", *task], ["schtasks", "/Delete", *task, "/F"]],
        codec="utf-16",  # the only one that schtasks takes with other than ASCII in it
    )


def install(service: Service, state: Path) -> None:
    if fault := _run(service.probe):
        raise UserError(
            f"There is no user service manager here, as under su, in WSL or in a container ({fault})."
            " Nothing was installed. Use `selfevod start` instead."
        )
    uninstall(service)
    process.stop(state)
    (state / instance.LOG).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    files.write(service.file, service.text.decode().encode(service.codec), mode=0o644)
    for command in service.install:
        if fault := _run_patiently(command):
            uninstall(service)
            raise UserError(f"`{' '.join(command)}` failed: {fault}. Use `selfevod start` instead.")


def uninstall(service: Service) -> bool:
    """Gives whether it was installed."""
    if not service.file.exists():
        return False
    for command in service.uninstall:
        _run(command)  # it may well not be running
    service.file.unlink()
    files.remove_empty_folders(service.file.parent, Path.home())
    return True


def _run_patiently(command: list[str]) -> str:
    for _ in range(_TRIES - 1):
        if not _run(command):
            return ""
        time.sleep(0.5)
    return _run(command)


def _run(command: list[str]) -> str:
    """The fault, if there was one."""
    try:
        done = subprocess.run(command, capture_output=True, timeout=60, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.TimeoutExpired):
        return f"{command[0]} cannot be run"
    said = done.stderr.decode(errors="replace").strip()[-200:]
    return (said or f"exit {done.returncode}") if done.returncode else ""
