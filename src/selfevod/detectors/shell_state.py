"""The folder and the variables that a command runs with, as the lines that would set them up."""

import posixpath
from collections.abc import Sequence

from selfevod.calls import activity
from selfevod.calls.command import Command, base_name, is_assignment, names, unquote
from selfevod.calls.traits import CHANGE_FOLDER, GO_BACK, variables_in
from selfevod.calls.written_out import path_as_typed
from selfevod.detectors import calls
from selfevod.detectors.step_text import is_a_plain_setting, without_its_value
from selfevod.model.task import Call
from selfevod.text.lazy import Pattern

# A value that only has to be looked up is set-up, if it would be the same at each step.
_WORKS_A_VALUE_OUT = Pattern(
    r"\w=[\"']?\$\((?!date\b(?![^)]{0,80}%[sNHMT])|pwd\b|git rev-parse)|\$\(mktemp\b", "$(", flags=0
)
# Braces whose output is taken as one, and a function. The parser keeps neither.
_GROUP = Pattern(r"[;\n] *\} *(?:>|\|(?!\|))|(?:^|[;\n] *)\w{1,40} ?\(\) ?\{", "{")
_ANSWER_QUIETLY = names("grep rg diff")
_QUIET = Pattern(r"^(?:--quiet|-[a-z]{0,4}q[a-z]{0,4})$")
VARIABLE = Pattern(r"\$\{?([A-Za-z_]\w{0,40})", flags=0)
_NAME = Pattern(r"\w+")
_PRINTS_SETTINGS = Pattern(r"^\"?\$\(.{0,80}(?:\b(?:init|hook|export|activate|ssh-agent)|env)\b")
# There a script changes its caller's shell without being sourced.
_SETS_WINDOWS_UP = Pattern(r"^(?:activate|vcvars\w{0,9}|vsdevcmd|setenv)\.(?:ps1|bat|cmd)$", ".")
_OF_WINDOWS = Pattern(r"(?<![^\s'\"=])(?:[a-z]:|\.)\\(?u:[\w.])|\$env:|^(?:Set|Push)-Location ")
_OF_CMD = Pattern(r"(?:^|&& )(?:call |set |cd /d )")
_MOVE = {*CHANGE_FOLDER, *GO_BACK}
_SET_UP_THE_LINE = _MOVE | {"", "export", "unset", "deactivate"}
_CHOOSE_TOOLS = {
    **dict.fromkeys(("conda", "mamba", "micromamba"), ("activate", "deactivate")),
    **dict.fromkeys(("nvm", "fnm", "rvm", "sdk"), ("use",)),
}
_CD = "cd "
_GOES_BACK_FROM = {"cd -": _CD, "popd": "pushd ", "pop-location": "push-location "}


def is_one_whole(call: Call) -> bool:
    """The parts of such a line mean nothing alone."""
    commands = calls.commands(call)
    if any(command.in_a_loop for command in commands):
        return True
    return len(commands) > 1 and (
        bool(commands[0].subshell)
        or any(command.in_a_branch or _works_a_value_out(command) for command in commands)
        or _acts_on_a_condition(commands)
        or bool(_GROUP.search(call.command) and not any(command.document for command in commands))
    )


def _acts_on_a_condition(commands: Sequence[Command]) -> bool:
    """As `grep -q ERROR log && alert` does."""
    is_after_a_test = False
    for command in commands:
        is_after_a_test = is_after_a_test and command.joint == "&&"
        if is_after_a_test and activity.of_command(command) > activity.LOOK:
            return True
        is_quiet = command.program in _ANSWER_QUIETLY and any(map(_QUIET.search, command.args))
        is_after_a_test |= is_quiet or command.program in ("[", "[[", "test")
    return False


def _works_a_value_out(command: Command) -> bool:
    return any(map(_WORKS_A_VALUE_OUT.search, command.words))


def may_lack_and(step: str, call: Call, cwd: str) -> bool:
    """Its shell may be Windows PowerShell, which has no `&&` to join a step to its set-up."""
    if " && " not in step or "&&" in call.command or _OF_CMD.search(step):
        return False
    return bool(_OF_WINDOWS.search(f"{step} {cwd}"))


def sets_up_the_line(command: Command) -> bool:
    is_for_exporting = command.program == "set" and command.args in (["-a"], ["+a"])
    is_of_cmd = command.program == "set" and bool(variables_in(command.args[:1]))
    is_a_setting = command.program in _SET_UP_THE_LINE or is_for_exporting or is_of_cmd
    return is_a_setting or loads_settings(command)


def loads_settings(command: Command) -> bool:
    program, first = command.program, "".join(command.args[:1])
    return (
        program in ("source", ".")
        or bool(_SETS_WINDOWS_UP.search(base_name(first) if program == "call" else program))
        or first in _CHOOSE_TOOLS.get(program, ())
        or (program == "eval" and bool(_PRINTS_SETTINGS.search(first)))
    )


def only_sets_up(call: Call) -> bool:
    """An agent makes such a call only in a shell that will keep what it does."""
    commands = calls.commands(call)
    is_all_set_up = bool(commands) and all(map(sets_up_the_line, commands))
    return is_all_set_up and not (is_one_whole(call) or _works_a_value_out(commands[0]))


def left_after(call: Call, before: list[str]) -> list[str]:
    """What is known to hold for the next call."""
    is_kept, set_up = only_sets_up(call), before
    for command in calls.commands(call) if before or is_kept else ():
        if command.subshell:
            continue
        if is_kept:
            set_up = with_set_up(set_up, Command(list(map(without_its_value, command.words))))
        elif command.program in _MOVE:
            set_up = [line for line in set_up if not _is_a_move(line)]
        else:
            set_up = _less_what_is_undone(set_up, command)
    return set_up


def with_set_up(before: list[str], command: Command) -> list[str]:
    line = " ".join([*command.words[: len(command.prefix) + 1], *command.own_args])
    if way_in := _GOES_BACK_FROM.get(line.lower()):
        if before and before[-1].lower().startswith(way_in):
            return before[:-1]
        return [*before, line] if any(map(_is_a_move, before)) else before
    if (rest := _less_what_is_undone(before, command)) != before or _deactivates(command):
        return rest
    if command.program in _MOVE:
        return [*before, "cd ~" if line == "cd" else line]
    return [*(other for other in before if other != line or _set_by(line)), line]


def _is_a_move(line: str) -> bool:
    return line.partition(" ")[0].lower() in _MOVE


def _deactivates(command: Command) -> bool:
    return command.program == "deactivate" or command.args[:1] == ["deactivate"]


def _less_what_is_undone(set_up: list[str], command: Command) -> list[str]:
    if _deactivates(command):
        return [line for line in set_up if "activate" not in line]
    if command.program != "unset":
        return set_up
    unset = set(command.args)
    return [line for line in set_up if not (_set_by(line) and _set_by(line) <= unset)]


def _set_by(line: str) -> set[str]:
    return {word.partition("=")[0] for word in line.split() if is_assignment(word)}


def set_up_before(call: Call, left: Sequence[str]) -> list[str]:
    """What the call's other arguments, and the calls before it, have done to its shell."""
    workdir = str(call.args.get("workdir") or "")
    set_up = [line for line in left if not (workdir and _is_a_move(line))]
    if workdir:
        set_up.insert(0, _CD + path_as_typed(workdir))
    given = (without_its_value(f"{name}={value}") for name, value in call.variables.items())
    return [*set_up, *(f"export {variable}" for variable in given)]


def needed_by(text: str, set_up: list[str], cwd: str) -> list[str]:
    """The fewest lines that give a command its folder and its variables."""
    return _with_moves_joined(_less_unused_values(text, set_up), cwd) if set_up else []


def _less_unused_values(text: str, set_up: list[str]) -> list[str]:
    """A program sees no variable that was not exported, though a sourced script does."""
    kept: list[str] = []
    wanted = _names_in(text)
    exported = {
        n for line in set_up if line.startswith("export ") for n in _NAME.regex.findall(line)
    }
    is_all_seen = "set -a" in set_up
    for line in reversed(set_up):
        first, names_set = line.partition(" ")[0], _set_by(line)
        is_the_shells = is_assignment(first) and first[0] != "$" and not is_a_plain_setting(first)
        is_seen = not is_the_shells or is_all_seen or names_set & exported
        if names_set & wanted or (is_seen and line not in kept):
            wanted = (wanted - names_set) | _names_in(line)
            is_all_seen |= first in ("source", ".") and "activate" not in line
            kept.insert(0, line)
    return kept


def _names_in(text: str) -> set[str]:
    """That may be variables. In arithmetic they have no `$`."""
    return set((_NAME if "((" in text else VARIABLE).regex.findall(text))


def _with_moves_joined(set_up: list[str], cwd: str) -> list[str]:
    """Two moves running are one, and a move to the project's own folder is none."""
    kept: list[str] = []
    for at, line in enumerate(set_up):
        if not line.startswith(_CD) or "cd -" in set_up[at : at + 2]:
            kept.append(line)
            continue
        target = line.removeprefix(_CD)
        if unquote(target)[:1] in "/~$" or unquote(target)[1:2] == ":":
            kept = _less_idle_moves(kept)
        elif kept and kept[-1].startswith(_CD) and kept[-1] != "cd -":
            target = _joined(kept.pop().removeprefix(_CD), target)
        place = unquote(target).rstrip("/")
        if place != "." and (place != cwd or any(map(_is_a_move, kept))):
            kept.append(_CD + target)
    return kept


def _joined(folder: str, below: str) -> str:
    """PowerShell ends a word at its closing quote."""
    if folder[0] == '"' and folder[2:3] == ":":
        return '"' + posixpath.normpath(f"{unquote(folder)}/{unquote(below)}") + '"'
    return posixpath.normpath(f"{folder}/{below}")


def _less_idle_moves(set_up: list[str]) -> list[str]:
    """Before a move to a whole path, an earlier one matters only to what was read from there."""
    reads = [
        at
        for at, line in enumerate(set_up)
        if "$(" in line or (line.startswith(("source ", ". ")) and line.split()[1][0] not in "/~$")
    ]
    last = max(reads, default=-1)
    return [line for at, line in enumerate(set_up) if at <= last or not line.startswith(_CD)]
