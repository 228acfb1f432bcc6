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
from selfevod.messages import msg
from selfevod.service import process, units

KINDS = ("systemd", "launchd", "windows")
_TRIES = 60  # half a second apart: launchd gives the old job 20 s to end, and refuses the new one


class Service(Struct):
    file: Path
    text: bytes
    probe: list[str]
    install: list[list[str]]
    uninstall: list[list[str]]
    hint: str = ""
    codec: str = "utf-8"
    tries: int = 1  # of each command that installs it


def describe(kind: str | None, state: Path) -> Service:
    """With no `kind`, this platform's."""
    command, variables = [*process.run_command(), "--quiet"], process.locating_variables()
    kind = kind or {"darwin": "launchd", "win32": "windows"}.get(sys.platform)
    if kind == "windows":  # a task has the user's own PATH
        return _scheduled_task(units.windows(command, variables, _windows_user()), state)
    variables["PATH"] = _search_path()
    if kind == "launchd":
        error_log = (state / instance.LOG).with_name("launchd.log")
        return _launchd(units.launchd(command, variables, error_log))
    return _systemd(units.systemd(command, variables))


def _search_path() -> str:
    """A service manager's own has neither a model's command nor the `node` that it starts with."""
    return os.pathsep.join(dict.fromkeys(filter(os.path.isabs, os.get_exec_path())))


def _windows_user() -> str:
    """Over SSH, the domain can be the workgroup's name, which is no account's."""
    user, domain = getpass.getuser(), os.environ.get("USERDOMAIN", "")
    return user if domain.upper() in ("", "WORKGROUP") else f"{domain}\\{user}"


def _systemd(text: bytes) -> Service:
    configs = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    control, unit = ["systemctl", "--user"], "selfevod.service"
    return Service(
        file=configs / "systemd" / "user" / unit,
        text=text,
        probe=[*control, "show-environment"],
        install=[[*control, "daemon-reload"], [*control, "enable", "--now", unit]],
        uninstall=[[*control, "disable", "--now", unit]],
        hint=msg("To keep it running after you log out: loginctl enable-linger"),
    )


def _launchd(text: bytes) -> Service:
    file = Path.home() / "Library" / "LaunchAgents" / f"{units.LABEL}.plist"
    domain = f"gui/{os.getuid() if hasattr(os, 'getuid') else 0}"
    job = f"{domain}/{units.LABEL}"
    return Service(
        file=file,
        text=text,
        probe=["launchctl", "print", domain],
        # A job that was once disabled stays so, whatever becomes of its file.
        install=[["launchctl", "enable", job], ["launchctl", "bootstrap", domain, str(file)]],
        uninstall=[["launchctl", "bootout", job]],
        hint=msg("For a project in Documents, Desktop or Downloads, macOS must let Python in."),
        tries=_TRIES,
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


def is_available(service: Service) -> bool:
    return not _run(service.probe)


def missing_program(service: Service) -> str:
    """The one that the installed service starts, if it is gone."""
    try:
        program = units.program_in(service.file.read_text(service.codec))
    except (OSError, UnicodeError):
        return ""
    return program if os.path.isabs(program) and not os.access(program, os.X_OK) else ""


def install(service: Service, state: Path) -> None:
    if fault := _run(service.probe):
        raise UserError(
            msg(
                "There is no user service manager here, as under su, in WSL, in a container or on a Mac where you are not logged in at the screen ({fault}). Nothing was installed. Use `selfevod start` instead.",
                fault=fault,
            )
        )
    _unload(service)  # also with no file: one that was deleted by hand leaves its job loaded
    process.stop(state)
    (state / instance.LOG).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    files.write(service.file, service.text.decode().encode(service.codec), mode=0o644)
    for command in service.install:
        if fault := _run_patiently(command, service.tries):
            uninstall(service)
            raise UserError(
                msg(
                    "`{command}` failed: {fault}. Use `selfevod start` instead.",
                    command=" ".join(command),
                    fault=fault,
                )
            )


def uninstall(service: Service) -> bool:
    """Gives whether it was installed."""
    if not service.file.exists():
        return False
    _unload(service)
    service.file.unlink()
    files.remove_empty_folders(service.file.parent, Path.home())
    return True


def _unload(service: Service) -> None:
    for command in service.uninstall:
        _run(command)  # it may well not be running


def _run_patiently(command: list[str], tries: int) -> str:
    for _ in range(tries - 1):
        if not _run(command):
            return ""
        time.sleep(0.5)
    return _run(command)


def _run(command: list[str]) -> str:
    """The fault, if there was one."""
    try:
        done = subprocess.run(command, capture_output=True, timeout=60, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.TimeoutExpired):
        return msg("{command} cannot be run", command=command[0])
    said = done.stderr.decode(errors="replace").strip()[-200:]
    return (said or msg("exit {returncode}", returncode=done.returncode)) if done.returncode else ""
