"""`connect` and `disconnect`."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from selfevod import files
from selfevod.connect import links, record
from selfevod.connect.record import Connection, Touched
from selfevod.errors import UserError
from selfevod.hosts.base import FileEdit, Host
from selfevod.hosts.hooks_json import command_line
from selfevod.skillgen import written
from selfevod.text.redact import redact

_BACKUP = ".before-selfevod"
_COMMAND_SECONDS = 300


def own_command() -> list[str]:
    """How to start this very installation, whatever is on the host's PATH."""
    script = shutil.which("selfevod", path=os.path.dirname(sys.executable))
    return [script] if script else [sys.executable, "-P", "-m", "selfevod"]


class Plan:
    """What connecting one host would do."""

    def __init__(self, state: Path, host: Host) -> None:
        self.state, self.host = state, host
        moved = (
            ["--home", str(state)]
            if os.environ.get("SELFEVOD_HOME") or os.environ.get("XDG_DATA_HOME")
            else []
        )
        self.hook = [*own_command(), "hook", host.name, *moved]
        self.wiring = host.wiring(self.hook, state / record.FOLDER / f"{host.name}-plugin")
        self.connection = record.load(state, host.name) or Connection(host.name)
        own = dict(self.wiring.own_files)
        if folder := host.skill_folder(None):
            skill = (resources.files(__package__) / "SKILL.md").read_text("utf-8")
            own[folder / "selfevod" / "SKILL.md"] = skill.replace(
                "{selfevod}", command_line([*own_command(), *moved])
            )
        self.own_files = {path: text for path, text in own.items() if self._may_write(path, text)}
        self.edits = [e for e in self.wiring.edits if e.add(_text(e.path)) != _text(e.path)]
        is_installed = self.connection.is_complete and not host.hook_fault()
        self.commands = [] if is_installed else self.wiring.commands

    def _may_write(self, path: Path, text: str) -> bool:
        there = files.read(path)
        return there != text.encode() and (
            there is None or files.digest(there) == self.connection.own_files.get(str(path))
        )

    def describe(self) -> Iterator[str]:
        yield from (f"write {path}" for path in self.own_files)
        yield from (f"edit {edit.path}, keeping all that is in it" for edit in self.edits)
        yield from (f"run {command_line(command)}" for command in self.commands)
        if self.commands:
            yield from (
                f"let {self.host.title} update {path}" for path in self.wiring.changed_by_commands
            )
        if not self.connection.is_complete and self.host.follows_links:
            yield f"link skills about this machine into {self.host.skill_folder(None)}"
            if rules := self.host.user_instruction_file():
                yield f"keep rules about this machine in a marked block of {rules}"

    def carry_out(self) -> None:
        connection = self.connection
        connection.hook, connection.undo_commands = self.hook, self.wiring.undo_commands
        configs = [
            *(edit.path for edit in self.edits),
            *(self.wiring.changed_by_commands if self.commands else ()),
        ]
        for path in (*self.own_files, *configs):
            record.note_new_folders(connection, path)
        for path in configs:
            if str(path) not in connection.configs:
                connection.configs[str(path)] = Touched(path.exists())
                if path.exists():  # beside the file, as it may hold keys that do not belong with us
                    files.write(_backup(path), path.read_bytes())
            elif connection.configs[str(path)].after != files.digest(files.read(path) or b""):
                _backup(path).unlink(missing_ok=True)  # the user has changed it since
                connection.configs[str(path)].existed = True
        connection.own_files |= {
            str(path): files.digest(text.encode()) for path, text in self.own_files.items()
        }
        record.save(self.state, connection)
        for path, text in self.own_files.items():
            files.write(path, text.encode(), mode=0o644)
        try:
            for edit in self.edits:
                _rewrite(edit, adding=True)
            for command in self.commands:
                _run(command)
            connection.is_complete = True
        finally:
            for path in configs:
                connection.configs[str(path)].after = files.digest(files.read(path) or b"")
            record.save(self.state, connection)


def disconnect(state: Path, host: Host) -> list[str]:
    """Undo a connection. Gives a line for each thing done."""
    connection = record.load(state, host.name)
    if connection is None:
        return []
    done = []
    # A file that nobody has changed since goes back byte for byte. Otherwise only our part goes.
    untouched = {
        path for path, touched in connection.configs.items()
        if files.digest(files.read(Path(path)) or b"") == touched.after
        and (_backup(Path(path)).exists() or not touched.existed)
    }  # fmt: skip
    for command in connection.undo_commands:
        try:
            _run(command)
            done.append(f"ran {command_line(command)}")
        except UserError:
            if (
                untouched != set(connection.configs)
                and shutil.which(command[0])
                and not host.hook_fault()
            ):
                raise
    edits = (
        {}
        if connection.undo_commands
        else {str(e.path): e for e in host.wiring(connection.hook, state).edits}
    )
    for name in connection.configs:
        path = Path(name)
        if name in untouched:
            files.edit(path, lambda _, path=path: files.read(_backup(path)))  # type: ignore[misc]
        elif name in edits and path.exists():
            _rewrite(edits[name], adding=False)
        _backup(path).unlink(missing_ok=True)
        done.append(f"restored {path}")
    links.set_links(connection, {})
    if faults := links.set_rules(state, connection, {}):
        raise UserError("\n".join(faults))
    for found in written.load_all(state):
        if found.project == f"host:{host.name}":
            written.forget(state, found)
    for name, mark in connection.own_files.items():
        if files.digest(files.read(Path(name)) or b"") == mark:
            Path(name).unlink()
            shutil.rmtree(Path(name).parent / "__pycache__", ignore_errors=True)
            done.append(f"removed {name}")
    record.path_of(state, host.name).unlink()
    for folder in sorted(connection.new_folders, key=len, reverse=True):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
    return done or ["removed the links"]


def _backup(path: Path) -> Path:
    return path.with_name(path.name + _BACKUP)


def _text(path: Path) -> str:
    return (files.read(path) or b"").decode(errors="surrogateescape")


def _rewrite(edit: FileEdit, adding: bool) -> None:
    change = edit.add if adding else edit.remove
    files.edit(
        edit.path,
        lambda raw: change((raw or b"").decode(errors="surrogateescape")).encode(
            errors="surrogateescape"
        ),
    )


def _run(command: list[str]) -> None:
    program = shutil.which(command[0])
    if not program:
        raise UserError(f"The {command[0]} command is not on PATH.")
    try:
        done = subprocess.run(
            [program, *command[1:]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_COMMAND_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UserError(
            f"`{command_line(command)}` did not finish in {_COMMAND_SECONDS} s."
        ) from None
    if done.returncode:
        said = redact((done.stderr or done.stdout).decode(errors="replace").strip()[-600:])
        raise UserError(f"`{command_line(command)}` failed:\n{said}")
