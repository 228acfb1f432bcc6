"""Finds the scripts, folders and programs that a task took away, and did not put back.

A route or a remedy that needs one would otherwise be told until an agent had tripped over it.
"""

import re
from collections.abc import Iterator

from selfevod.calls import masking, packages, tools
from selfevod.calls.command import Command, base_name, names, unquote
from selfevod.calls.locations import is_within, location_of
from selfevod.calls.traits import CHANGE_FOLDER, folder_entered_by, folder_named_by
from selfevod.calls.writes import files_written_by, paths_removed_by
from selfevod.detectors import calls
from selfevod.detectors.arrivals import programs_brought_by
from selfevod.detectors.invocations import relative
from selfevod.model.episode import Invocation, Result, Use, removal_of
from selfevod.model.task import Call, Outcome, Task
from selfevod.text.personal import impersonal

_MOST, _LONGEST = 24, 200  # in a task; characters
# No lesson runs a file of any other type, and the names of the owner's documents are private.
_MAY_BE_RUN = re.compile(r"(?i).[^.]*|.*\.(?:py|[cm]?[jt]s|(?:ba|z)?sh|rb|pl|php|ps1|bat|cmd|scpt)")
_IS_TEMPORARY = ("/tmp/", "/var/folders/", "/private/", "$")
_REPORT_DELETIONS = names("status commit pull merge")
_DELETED = re.compile(
    r"^(?: delete mode \d{6}|(?: D|D ) ?|\tdeleted: {1,4}) ?(\S{1,200})$", re.MULTILINE
)
_BRING_BACK = names("checkout restore clone venv virtualenv")
_UNDO_IT_ALL = names("stash revert reset switch")


def removals(task: Task) -> list[Use]:
    gone: dict[str, float] = {}  # with the time
    for call in task.calls:
        if call.outcome is not Outcome.OK or call.is_on_a_node:
            continue
        if call.tool == tools.SHELL:
            _follow(call, task.cwd, gone)
        elif gone and call.tool == tools.EDIT:
            gone.pop(_location(call.path, "", task.cwd), None)
    kept = (name for name in gone if impersonal(masking.masked_field("", name)) == name)
    return [Use(gone[name], Invocation(removal_of(name), Result.WORKED)) for name in kept][:_MOST]


def _follow(call: Call, cwd: str, gone: dict[str, float]) -> None:
    folder = str(call.args.get("workdir") or "")
    for command in calls.commands(call):
        if command.program in CHANGE_FOLDER:
            folder = _location(folder_entered_by(command), folder, cwd)
            continue
        for name in list(_put_back_by(command, folder, cwd, gone)) if gone else ():
            gone.pop(name, None)
        for path in (*paths_removed_by(command), *_deleted_in(command, call.output)):
            start = _location(folder_named_by(command) or ".", folder, cwd)
            if _may_be_needed(location := _location(path, start, cwd)):
                gone[location] = call.time
        gone |= dict.fromkeys(packages.uninstalled_by(command), call.time)
    for program in programs_brought_by(call) if gone else ():
        gone.pop(program, None)


def _deleted_in(command: Command, output: str) -> list[str]:
    """By someone else, or by a command whose words do not name them."""
    reports = command.program == "git" and command.action[4:] in _REPORT_DELETIONS
    return _DELETED.findall(output) if reports else []


def _may_be_needed(location: str) -> bool:
    is_lasting = not location.startswith(_IS_TEMPORARY) and len(location) <= _LONGEST
    return is_lasting and bool(_MAY_BE_RUN.fullmatch(base_name(location)))


def _put_back_by(command: Command, folder: str, cwd: str, gone: dict[str, float]) -> Iterator[str]:
    """It writes or restores one, or runs something in it."""
    verbs = set(command.action.split()[:2])
    if command.program == "git" and not _UNDO_IT_ALL.isdisjoint(verbs) and "-c" not in command.args:
        yield from (name for name in gone if "/" in name)
    paths = files_written_by(command)
    if (
        not _BRING_BACK.isdisjoint(verbs)
        or command.is_interpreter
        or command.program in ("source", ".")
    ):
        paths += command.args
    paths += command.words[len(command.prefix) :][:1]
    for location in (_location(path, folder, cwd) for path in paths[:_MOST]):
        yield from (name for name in gone if is_within(location, name) or is_within(name, location))


def _location(path: str, folder: str, cwd: str) -> str:
    return location_of(relative(unquote(path), cwd), relative(folder, cwd))
