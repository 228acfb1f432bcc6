"""Finds the scripts, folders and programs that a task took away, and the scripts that it put back.

A route or a remedy that needs one would otherwise be told until an agent had tripped over it.
"""

import re

from selfevod.calls import masking, packages, tools
from selfevod.calls.command import Command, base_name, names, unquote
from selfevod.calls.locations import location_of, ways_to_name
from selfevod.calls.traits import CHANGE_FOLDER, folder_entered_by, folder_named_by
from selfevod.calls.writes import files_written_by, paths_removed_by
from selfevod.detectors import calls
from selfevod.detectors.invocations import relative
from selfevod.model.episode import Invocation, Result, Use, removal_of, renewal_of
from selfevod.model.task import Call, Outcome, Task
from selfevod.text.personal import impersonal, without_home

_MOST_IN_A_TASK, _LONGEST_PATH = 200, 200
# No lesson runs any other file, and the names of the owner's documents are private.
_A_SCRIPT = re.compile(r"(?i).*\.(?:py|[cm]?[jt]s|(?:ba|z)?sh|rb|pl|php|ps1|bat|cmd|scpt)")
_A_PROJECTS_FOLDER = re.compile(r"(?:\./)?(?:\.?[\w-]+/)*\.?[\w-]+(?:/\*)?")
_IS_TEMPORARY = ("/tmp/", "/var/folders/", "/private/", "$")
_MADE_ANEW = names("node_modules .venv venv dist build target out .next __pycache__")
_REPORT_DELETIONS = ("git status", "git commit", "git pull", "git merge")
_DELETED = re.compile(
    r"^(?: delete mode \d{6}|(?: D|D ) ?|\tdeleted: {1,4}) ?(\S{1,200})$", re.MULTILINE
)
_RESTORE = ("git checkout", "git restore")
# Which files these bring back, their words do not show.
_MAY_RESTORE_ANY = names("checkout restore switch stash revert reset clone tar unzip rsync")
_START_A_BRANCH = names("-b -c")


def removals(task: Task) -> list[Use]:
    changes = _Changes(task.cwd)
    for call in task.calls:
        if call.outcome is Outcome.OK and not call.is_on_a_node:
            changes.follow(call)
    gone = changes.gone | changes.managers_left
    return [
        Use(time, Invocation(stored_as(name), Result.WORKED))
        for stored_as, found in ((removal_of, gone), (renewal_of, changes.restored))
        for name, time in found.items()
        if impersonal(masking.masked_field("", name)) == name
    ]


class _Changes:
    def __init__(self, cwd: str) -> None:
        self.gone: dict[str, float] = {}  # with the time
        self.restored: dict[str, float] = {}  # which an earlier task may have removed
        self._unlocked: dict[str, float] = {}  # package managers whose lock file was removed
        self._managers: set[str] = set()  # those that were run
        self._cwd, self._from_home = cwd, without_home(cwd)  # a path may start with either

    def follow(self, call: Call) -> None:
        if call.tool == tools.EDIT and self.gone:
            self.gone.pop(self._location(call.path, ""), None)
        folder = str(call.args.get("workdir") or "")
        for command in calls.commands(call):
            if command.program in CHANGE_FOLDER:
                folder = self._location(folder_entered_by(command), folder)
                continue
            if self.gone:
                self._put_back(command, folder)
            removed = _removed_by(command, call.output)
            self._note(self.gone, removed, command, folder, call.time)
            self._note(self.restored, _restored_by(command), command, folder, call.time)
            self.gone |= dict.fromkeys(packages.uninstalled_by(command), call.time)
            self._follow_managers(command, removed, call.time)

    def _follow_managers(self, command: Command, removed: list[str], time: float) -> None:
        """A project has left a package manager if its lock file goes and another is run."""
        for name in map(base_name, removed):
            if name in packages.BY_LOCK_FILE:
                self._unlocked[packages.BY_LOCK_FILE[name]] = time
        if command.program in packages.BY_LOCK_FILE.values():
            self._managers.add(command.program)

    @property
    def managers_left(self) -> dict[str, float]:
        left = self._unlocked.items() if self._managers else ()
        return {name: time for name, time in left if name not in self._managers}

    def _note(
        self, found: dict[str, float], paths: list[str], command: Command, folder: str, time: float
    ) -> None:
        if not paths:
            return
        start = self._location(folder_named_by(command) or ".", folder)
        for location in (self._location(path, start) for path in paths[:_MOST_IN_A_TASK]):
            if len(found) < _MOST_IN_A_TASK and _may_be_needed(location):
                found[location] = time

    def _put_back(self, command: Command, folder: str) -> None:
        """It may restore anything, or it writes or runs something that was gone."""
        may_restore = not _MAY_RESTORE_ANY.isdisjoint(command.action.split())
        if may_restore and _START_A_BRANCH.isdisjoint(command.args):
            self.gone = {name: time for name, time in self.gone.items() if "/" not in name}
        for path in (*files_written_by(command), command.script):
            for name in ways_to_name(self._location(path, folder)) if path else ():
                self.gone.pop(name, None)

    def _location(self, path: str, folder: str) -> str:
        path, folder = (
            relative(relative(unquote(text), self._cwd), self._from_home) for text in (path, folder)
        )
        return location_of(path, folder)


def _removed_by(command: Command, output: str) -> list[str]:
    """Git also reports what someone else has deleted."""
    return (
        _DELETED.findall(output)
        if command.action in _REPORT_DELETIONS
        else paths_removed_by(command)
    )


def _restored_by(command: Command) -> list[str]:
    if command.action in _RESTORE:
        return [word for word in command.args if _A_SCRIPT.fullmatch(unquote(word))]
    moved_to = files_written_by(command) if command.program == "mv" else []
    return list(filter(_A_SCRIPT.fullmatch, moved_to))


def _may_be_needed(location: str) -> bool:
    is_passing = location.startswith(_IS_TEMPORARY) or not _MADE_ANEW.isdisjoint(
        location.split("/")
    )
    if is_passing or len(location) > _LONGEST_PATH:
        return False
    return bool(_A_SCRIPT.fullmatch(base_name(location)) or _A_PROJECTS_FOLDER.fullmatch(location))
