"""`connect` and `disconnect`."""

import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from importlib import resources
from pathlib import Path

from selfevod import files, hosts
from selfevod.connect import folder_links, git_exclude, links, record
from selfevod.connect.record import Connection, Touched
from selfevod.errors import UserError
from selfevod.hosts import commands
from selfevod.hosts.base import FileEdit, Host
from selfevod.hosts.commands import command_line
from selfevod.messages import as_message, msg, series
from selfevod.recall.lookup import Index
from selfevod.text.encodings import Saved

_BACKUP = ".before-selfevod"


def own_command() -> list[str]:
    """How to start this very installation, whatever is on the host's PATH."""
    script = shutil.which("selfevod", path=os.path.dirname(sys.executable))
    return [script] if script else [sys.executable, "-P", "-m", "selfevod"]


def needs_a_guard(state: Path, host: Host) -> bool:
    try:
        guards = Index(str(state)).guards()
    except (OSError, ValueError, IndexError):  # with no index, nothing can be denied
        return False
    return any(host.name in (guard["hosts"] or [host.name]) for _, guard in guards)


class _Changes:
    """To one host's files, each on record before it is made."""

    def __init__(self, state: Path, host: Host, connection: Connection, hook: list[str]) -> None:
        self.state, self.host, self.connection, self.hook = state, host, connection, hook
        self.guard = host.guard_wiring([*hook, hosts.GUARD], _plugin_folder(state, host))
        self.is_guarded = needs_a_guard(state, host)
        self.own_files: dict[Path, str] = {}
        self.edits: list[FileEdit] = []
        self.unwanted: list[Path] = []

    def _want(self, own_files: dict[Path, str], edits: list[FileEdit]) -> None:
        """These, and the guard if a lesson is enforced."""
        if self.is_guarded:
            own_files, edits = own_files | self.guard.own_files, [*edits, *self.guard.edits]
        else:
            edits = [*edits, *(FileEdit(e.path, e.remove, e.remove) for e in self.guard.edits)]
            self.unwanted = [path for path in self.guard.own_files if path.exists()]
        self.own_files = {p: text for p, text in own_files.items() if self._is_due(p, text)}
        self.edits = list(filter(_changes_its_file, edits))

    def _is_due(self, path: Path, text: str) -> bool:
        """A file is written if it is missing, or out of date and not edited by the user."""
        there = files.read(path)
        if there is None:
            return True
        return there != text.encode() and _digest(path) == self.connection.own_files.get(str(path))

    def _make(self, to_run: list[list[str]], changed_by_them: list[Path]) -> None:
        connection = self.connection
        configs = list(dict.fromkeys([*(edit.path for edit in self.edits), *changed_by_them]))
        self._prepare_undo(configs)
        try:
            for path, text in self.own_files.items():
                files.write(path, text.encode(), mode=0o644)
            for path in self.unwanted:
                path.unlink(missing_ok=True)
            for path in () if self.is_guarded else self.guard.own_files:
                connection.own_files.pop(str(path), None)
            for edit in self.edits:
                _rewrite(edit.path, edit.add)
            for command in to_run:
                commands.run(command)
            connection.is_complete, connection.is_guarded = True, self.is_guarded
        finally:
            for path in configs:
                touched = connection.configs[str(path)]
                touched.after, touched.names_us = _digest(path), "selfevod" in _text(path)
            record.save(self.state, connection)

    def _prepare_undo(self, configs: list[Path]) -> None:
        """Saved before the first change, so that a run that is cut short can be undone too."""
        connection = self.connection
        for path in (*self.own_files, *configs):
            record.note_new_folders(connection, path)
        for path, text in self.own_files.items():
            connection.own_files[str(path)] = files.digest(text.encode())
        for path in configs:
            touched = connection.configs.get(str(path))
            if touched is None:
                connection.configs[str(path)] = Touched(path.exists())
                if path.exists():  # beside the file, as it may hold keys that do not belong with us
                    files.write(_backup(path), path.read_bytes())
            elif touched.after != _digest(path):  # going back would lose the user's later changes
                _backup(path).unlink(missing_ok=True)
                touched.existed = True
        record.save(self.state, connection)


class GuardPlan(_Changes):
    """Puts in or takes out the hook before a call, and leaves the rest of a connection alone."""

    def __init__(self, state: Path, host: Host, connection: Connection) -> None:
        super().__init__(state, host, connection, connection.hook)
        folders = {Path(name).parent for name in (*connection.own_files, *connection.configs)}
        guard = self.guard  # only where `connect` has been: not in a profile that was made since
        guard.own_files = {p: text for p, text in guard.own_files.items() if p.parent in folders}
        guard.edits = [edit for edit in guard.edits if edit.path.parent in folders]
        if not (guard.own_files or guard.edits):
            variables = series(host.variables, msg(" or "))
            raise UserError(
                msg(
                    "it was connected in another folder. Set {variables} as it was then.",
                    variables=variables,
                )
            )
        self._want({}, [])

    def is_done(self) -> bool:
        is_current = not any(self._is_due(*file) for file in self.guard.read_by.items())
        return is_current and not (self.own_files or self.edits or self.unwanted)

    def carry_out(self) -> None:
        self._make([], [])


class Plan(_Changes):
    """What connecting one host would do."""

    def __init__(self, state: Path, host: Host) -> None:
        # A host that a service manager starts does not have this shell's variables.
        is_moved = os.environ.get("SELFEVOD_HOME") or os.environ.get("XDG_DATA_HOME")
        home_option = ["--home", str(state)] if is_moved else []
        hook = [*own_command(), "hook", host.name, *home_option]
        super().__init__(state, host, record.load(state, host.name) or Connection(host.name), hook)
        self.wiring = host.wiring(self.hook, _plugin_folder(state, host))
        skill = _bundled_skill(host, [*own_command(), *home_option])
        self._every_file = self.wiring.own_files | skill
        self._want(self._every_file, self.wiring.edits)
        self._restores_rules = links.has_lost_its_rules(state, self.connection)
        is_installed = self.connection.is_complete and not host.hook_fault()
        self.commands = [] if is_installed else self.wiring.commands

    def describe(self) -> Iterator[str]:
        yield from (msg("write {path}", path=path) for path in self.own_files)
        yield from (msg("remove {path}", path=path) for path in self.unwanted)
        edited = dict.fromkeys(edit.path for edit in self.edits)
        yield from (msg("edit {path}, keeping all that is in it", path=path) for path in edited)
        yield from (
            msg("run {command}", command=command_line(command)) for command in self.commands
        )
        for path in self._changed_by_host()[:1]:
            yield msg(
                "let {host} update {path}, and its own backups of that",
                host=self.host.title,
                path=path,
            )
        if (self._restores_rules or not self.connection.is_complete) and self.host.follows_links:
            yield msg(
                "link skills about this machine into {folder}", folder=self.host.skill_folder(None)
            )
            if rules := self.host.user_instruction_file():
                yield msg(
                    "keep rules about you and this machine in a marked block of {rules}",
                    rules=rules,
                )

    def carry_out(self) -> None:
        for command in self.commands:
            commands.find(command[0])  # before anything is changed
        connection = self.connection
        connection.hook, connection.undo_commands = self.hook, self.wiring.undo_commands
        # What went with its folder, as with a deleted profile, is no longer ours to miss.
        for known in (connection.own_files, connection.configs):
            for name in [name for name in known if not os.path.isdir(os.path.dirname(name))]:
                del known[name]
        connection.links = [x for x in connection.links if os.path.isdir(os.path.dirname(x))]
        if self._restores_rules:
            links.forget_rules(self.state, connection)
        self._adopt()
        self._make(self.commands, self._changed_by_host())

    def _adopt(self) -> None:
        """What an earlier connection has left, if its record was lost, so that it can be undone."""
        for path, text in self._every_file.items():
            if files.read(path) == text.encode():
                self.connection.own_files.setdefault(str(path), _digest(path))
        for edit in self.wiring.edits:
            if edit.path.exists() and not _changes_its_file(edit):
                self.connection.configs.setdefault(str(edit.path), Touched(existed=True))

    def _changed_by_host(self) -> list[Path]:
        return self.wiring.changed_by_commands if self.commands else []


def lacks_a_part(state: Path, host: Host, connection: Connection) -> bool:
    """Some hook that it put into the host's settings has gone. One that was adjusted is there."""
    edits = host.wiring(connection.hook, _plugin_folder(state, host)).edits
    texts = ((edit, _text(edit.path)) for edit in edits if str(edit.path) in connection.configs)
    try:
        return any(e.add(text).count("selfevod") > text.count("selfevod") for e, text in texts)
    except UserError:
        return True


def disconnect(state: Path, host: Host) -> list[str]:
    """Undo a connection. Gives a line for each thing done."""
    connection = record.load(state, host.name)
    if connection is None:
        return []
    done = [
        *_undo_configs(state, host, connection),
        *_undo_links_and_rules(state, connection),
        *_remove_own_files(connection),
    ]
    record.path_of(state, host.name).unlink()
    for folder in sorted(connection.new_folders, key=len, reverse=True):
        with contextlib.suppress(OSError):  # it holds someone else's files by now
            os.rmdir(folder)
    return done or [msg("forgot the connection")]


def _undo_configs(state: Path, host: Host, connection: Connection) -> Iterator[str]:
    """A file that nobody has changed since goes back byte for byte. Otherwise only our part goes."""
    configs = {Path(name): touched for name, touched in connection.configs.items()}
    unchanged = {path for path, touched in configs.items() if _can_go_back(path, touched)}
    for command in connection.undo_commands:
        try:
            commands.run(command)
            yield msg("ran {command}", command=command_line(command))
        except UserError:
            if unchanged != set(configs) and not host.hook_fault():
                raise  # or the host would be left loading a plugin that is gone
    wiring = host.wiring(connection.hook, _plugin_folder(state, host))
    # By name, as the host's folder may have been another one when it was connected.
    removals = {edit.path.name: edit.remove for edit in wiring.edits}
    for path in configs:
        if path in unchanged:
            if (now := files.read(path)) != (before := files.read(_backup(path))):
                files.replace(path, now, before)
            yield msg("restored {path}", path=path)
        elif path.name in removals and path.exists():
            _rewrite(path, removals[path.name])
            yield msg("took selfevod out of {path}", path=path)
        _backup(path).unlink(missing_ok=True)


def _can_go_back(path: Path, touched: Touched) -> bool:
    return _digest(path) == touched.after and (_backup(path).exists() or not touched.existed)


def _undo_links_and_rules(state: Path, connection: Connection) -> Iterator[str]:
    yield from [
        msg("removed {path}", path=link)
        for link in connection.links
        if folder_links.is_link(Path(link))
    ]
    links.set_links(connection, {})
    git_exclude.hide(connection, {})
    if faults := links.set_rules(state, connection, {}):
        raise UserError(series(faults, as_message("\n")))
    links.forget_rules(state, connection)


def _remove_own_files(connection: Connection) -> Iterator[str]:
    for name, digest in connection.own_files.items():
        path = Path(name)
        if _digest(path) == digest:
            path.unlink()
            if path.suffix == ".py":
                shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
            yield msg("removed {path}", path=path)
        elif path.exists():
            yield msg("kept {path}, which you have edited", path=path)


def _bundled_skill(host: Host, command: list[str]) -> dict[Path, str]:
    folder = host.skill_folder(None)
    if folder is None:
        return {}
    text = (resources.files(__package__) / "SKILL.md").read_text("utf-8")
    return {folder / "selfevod" / "SKILL.md": text.replace("{selfevod}", command_line(command))}


def _plugin_folder(state: Path, host: Host) -> Path:
    return state / record.FOLDER / f"{host.name}-plugin"


def _backup(path: Path) -> Path:
    return path.with_name(path.name + _BACKUP)


def _digest(path: Path) -> str:
    return files.digest(files.read(path) or b"")


def _changes_its_file(edit: FileEdit) -> bool:
    try:
        return edit.add(_text(edit.path)) != _text(edit.path)
    except UserError:
        if not (encoding := Saved(files.read(edit.path) or b"").other_encoding):
            raise
        raise UserError(
            msg(
                "{path} is in {encoding}. Save it as UTF-8 first.",
                path=edit.path,
                encoding=encoding,
            )
        ) from None


def _text(path: Path) -> str:
    return (files.read(path) or b"").decode(errors="surrogateescape")


def _rewrite(path: Path, change: Callable[[str], str]) -> None:
    def on_bytes(raw: bytes | None) -> bytes:
        text = (raw or b"").decode(errors="surrogateescape")
        return change(text).encode(errors="surrogateescape")

    files.edit(path, on_bytes)
