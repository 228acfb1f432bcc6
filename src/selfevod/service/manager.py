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


def native_kind() -> str:
    return {"darwin": "launchd", "win32": "windows"}.get(sys.platform, "systemd")


def describe(kind: str, state: Path) -> Service:
    command, variables = [*process.run_command(), "--quiet"], process.locating_variables()
    if kind == "systemd":
        folder = Path(
            os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user"
        )
        control, unit = ["systemctl", "--user"], "selfevod.service"
        return Service(
            folder / unit,
            units.systemd(command, variables),
            [*control, "show-environment"],
            [[*control, "daemon-reload"], [*control, "enable", "--now", unit]],
            [[*control, "disable", "--now", unit]],
            "To keep it running after you log out: loginctl enable-linger",
        )
    if kind == "launchd":
        file = Path.home() / "Library" / "LaunchAgents" / f"{units.LABEL}.plist"
        domain = f"gui/{os.getuid() if hasattr(os, 'getuid') else 0}"
        return Service(
            file,
            units.launchd(command, variables, (state / instance.LOG).with_name("launchd.log")),
            ["launchctl", "print", domain],
            [["launchctl", "bootstrap", domain, str(file)]],
            [["launchctl", "bootout", f"{domain}/{units.LABEL}"]],
        )
    file, task = state / "selfevod-task.xml", ["/TN", "selfevod"]
    return Service(
        file,
        units.windows(command, variables, getpass.getuser()),
        ["schtasks", "/?"],
        [["schtasks", "/Create", *task, "/XML", str(file), "/F"], ["schtasks", "/Run", *task]],
        [["schtasks", "/End", *task], ["schtasks", "/Delete", *task, "/F"]],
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
        for attempt in range(1, _TRIES + 1):
            if not (fault := _run(command)):
                break
            if attempt == _TRIES:
                uninstall(service)
                raise UserError(
                    f"`{' '.join(command)}` failed: {fault}. Use `selfevod start` instead."
                )
            time.sleep(0.5)


def uninstall(service: Service) -> bool:
    """Gives whether it was installed."""
    if not service.file.exists():
        return False
    for command in service.uninstall:
        _run(command)  # it may well not be running
    service.file.unlink()
    files.remove_empty_folders(service.file.parent, Path.home())
    return True


def _run(command: list[str]) -> str:
    """The fault, if there was one."""
    try:
        done = subprocess.run(command, capture_output=True, timeout=60, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.TimeoutExpired):
        return f"{command[0]} cannot be run"
    said = done.stderr.decode(errors="replace").strip()[-200:]
    return (said or f"exit {done.returncode}") if done.returncode else ""
