"""Which files a shell command writes or takes away, as far as its words show."""

from itertools import pairwise

from selfevod.calls.command import Command, base_name, names, unquote

_TAKE_THEIR_TARGETS = names("tee touch set-content add-content out-file")
_COPY = names("cp mv ln install copy-item move-item")
_DOWNLOAD_TO = {"curl": ("-o", "--output"), "wget": ("-O",)}
_REMOVE = names("rm trash trash-put unlink remove-item del erase rd")
_MOVE = names("mv move move-item ren rename-item")
_LEAVE_THE_FILE = names("--cached --dry-run -n -whatif")


def files_written_by(command: Command) -> list[str]:
    return [*command.redirected_to, *map(unquote, _operands_written(command))]


def paths_removed_by(command: Command) -> list[str]:
    """Those that it deletes, or moves elsewhere."""
    is_gits = command.program == "git"
    verb = command.action.removeprefix("git ") if is_gits else command.program
    if not (verb in _REMOVE or verb in _MOVE):
        return []
    if not _LEAVE_THE_FILE.isdisjoint(map(str.lower, command.args)):
        return []
    args = command.args[command.args.index(verb) + 1 :] if is_gits else command.args
    operands = [path for word in _operands(args) for path in _expanded(word)]
    if verb in _REMOVE:
        return operands
    return operands[1:] if args[:1] == ["-t"] else operands[:-1]


def _expanded(word: str) -> list[str]:
    """As a shell does `bin/{a,b}.sh`. PowerShell's lists have bare commas."""
    before, _, rest = word.partition("{")
    choices, is_closed, after = rest.partition("}")
    if is_closed and "," in choices:
        return [f"{before}{choice}{after}" for choice in choices.split(",")]
    return [unquote(word.rstrip(","))]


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
