"""Which files a shell command writes, as far as its words show."""

from itertools import pairwise

from selfevod.calls.command import Command, base_name, names, unquote

_TAKE_THEIR_TARGETS = names("tee touch set-content add-content out-file")
_COPY = names("cp mv ln install copy-item move-item")
_DOWNLOAD_TO = {"curl": ("-o", "--output"), "wget": ("-O",)}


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
