"""Which files and programs a shell command puts in place, as far as its words show."""

import re
from itertools import pairwise

from selfevod.calls import activity
from selfevod.calls.command import Command, base_name, names, unquote

_TAKE_THEIR_TARGETS = names("tee touch set-content add-content out-file")
_COPY = names("cp mv ln install copy-item move-item")
_DOWNLOAD_TO = {"curl": ("-o", "--output"), "wget": ("-O",)}
_MAY_BE_RUN = re.compile(
    r"[a-z][a-z\d_+-]{0,40}(?:\.(?:py|sh|[cm]?[jt]s|rb|pl|php|ps1))?|package\.json"
)


def may_be_run(name: str) -> bool:
    """It is named as a program, a script or a list of tasks is."""
    return bool(_MAY_BE_RUN.fullmatch(name))


def installed_by(command: Command) -> set[str]:
    """Its packages, each of which is likely to bring a program of that name."""
    words = _operands(command.args)
    verb = next((at for at, word in enumerate(words[:3]) if activity.installs([word])), None)
    if verb is None or command.action == "git add" or activity.asks_for_help(command):
        return set()
    return {re.split("[@=<>]", unquote(word))[0].lower() for word in words[verb + 1 :]}


def files_written_by(command: Command) -> list[str]:
    return [*command.redirected_to, *map(unquote, _operands_written(command))]


def _operands_written(command: Command) -> list[str]:
    args = command.args
    if options := _DOWNLOAD_TO.get(command.program):
        return [word for before, word in pairwise(args) if before in options]
    if command.program in _TAKE_THEIR_TARGETS or command.edits_in_place:
        return _operands(args)
    if command.program in _COPY and (operands := _operands(args)):
        target = unquote(operands[-1])
        is_a_folder = target.endswith(("/", "/bin")) or target == "."
        inside = [f"{target.rstrip('/')}/{base_name(path)}" for path in operands[:-1]]
        return inside if is_a_folder else [target]
    return []


def _operands(args: list[str]) -> list[str]:
    redirection = next((at for at, w in enumerate(args) if w.lstrip("&12")[:1] in "<>"), len(args))
    return [word for word in args[:redirection] if word[0] != "-"]
