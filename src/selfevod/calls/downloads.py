"""Tells whether a line runs or installs something that it has fetched from an address."""

from collections.abc import Sequence
from itertools import pairwise

from selfevod.calls import tools
from selfevod.calls.command import SHELLS, Command, names, program_name, unquote
from selfevod.text.lazy import Pattern

_DOWNLOADERS = tools.FETCHERS | names("fetch aria2c")
_RUN_WHAT_THEY_GET = names("eval source . iex invoke-expression dpkg rpm installer msiexec")
_SUBSTITUTES_A_DOWNLOAD = Pattern(rf"[(`]\s?(?:{'|'.join(sorted(_DOWNLOADERS))})\s")
_GIVES_A_SCRIPT = names("-c -e -m -ne -pe")
_BEFORE_A_MIRROR = Pattern(
    r"^-[a-zA-Z]{0,2}[ics]$|^--.*(?:index|registry|mirror|proxy|repo|source|channel|server|links|url|host|endpoint)"
)


def runs_a_download(commands: Sequence[Command]) -> bool:
    saved: set[str] = set()
    is_piped_in, previous = False, ""
    for command in commands:
        is_piped_in = is_piped_in and command.piped
        if command.program in saved or _runs_what_it_is_given(command, saved, is_piped_in):
            return True
        if command.program in _DOWNLOADERS:
            if previous in ("iex", "invoke-expression"):  # its brackets part it from this
                return True
            is_piped_in = True
            paths = (word.partition("?")[0].rpartition("=")[2] for word in command.args)
            saved |= {program_name(path) for path in paths if path[:1] != "-"}
        previous = command.program
    return False


def _runs_what_it_is_given(command: Command, saved: set[str], is_piped_in: bool) -> bool:
    applies = command.program == "kubectl" and not {"apply", "create"}.isdisjoint(
        map(unquote, command.own_args)
    )
    if applies or command.action.endswith((" install", " apply")):
        return _takes_an_address(command)
    if not (command.is_interpreter or command.program in _RUN_WHAT_THEY_GET):
        return False
    args = [unquote(word) for word in command.own_args]
    read = [word for before, word in pairwise(command.args) if before == "<"]
    operands = [word for word in (*args, *read) if word[:1] != "-"]
    # With a script of its own, an interpreter only reads the download as data.
    gives_one = {"-c"} if command.program in SHELLS else _GIVES_A_SCRIPT
    if command.program in SHELLS and not {"-c", "-lc"}.isdisjoint(args):
        operands = [word for word in operands if " " not in word]  # a line is judged by its parts
    has_a_script = not gives_one.isdisjoint(args) or (
        " " in command.action and {"-s", "-", "/dev/stdin"}.isdisjoint(args)
    )
    return (
        (is_piped_in and not has_a_script)
        or any(map(_SUBSTITUTES_A_DOWNLOAD.search, args))
        or any(program_name(word) in saved or "://" in word for word in operands[:1])
        or any("://" in word for word in operands[:2] if command.program == "deno")
    )


def _takes_an_address(installer: Command) -> bool:
    """As the thing to install, and not as a mirror or a setting's value."""
    args = map(unquote, installer.own_args)
    parts = (p for word in args for p in (word.split("=", 1) if word[:2] == "--" else [word]))
    return any(
        "://" in word.partition("=")[0] and not _BEFORE_A_MIRROR.search(before)
        for before, word in pairwise(["", *parts])
    )
