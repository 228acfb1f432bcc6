"""Writes an invocation as an agent would type it, with a parameter for each value left out."""

import re
import shlex
from collections.abc import Callable

from msgspec.structs import replace

from selfevod.calls.activity import VIEWERS
from selfevod.calls.command import CALL_OPERATOR, TIME_LIMIT, is_assignment, unquote
from selfevod.calls.traits import BY_CALL_OPERATOR, BY_ENV_DRIVE
from selfevod.model.episode import EMPTY, Argument, Invocation, Sort, Trait

_NEEDS_QUOTES = re.compile(
    r"[(!&;|\[\\'\"`](?<![\w:.]\\)|(?<!\$)\{"
)  # not a variable, a glob or a Windows path
_NAMELESS = ("word", "secret")
# A wrapper's own arguments are not stored. These cannot run without theirs, or add nothing.
_WRITTEN_AS = {
    **{name: f"{name} {TIME_LIMIT}" for name in ("timeout", "gtimeout")},
    **dict.fromkeys(("env", "exec", "nice", "stdbuf", "time"), ""),
}


def written_out(call: Invocation, keeps: Callable[[Argument], bool] = lambda argument: True) -> str:
    words = _environment_of(call)
    words += filter(None, (_WRITTEN_AS.get(name, name) for name in call.named(Sort.WRAPPER)))
    words.append(program_as_typed(call))
    for argument in call.arguments:
        is_kept = (argument.shape == "word" and argument.value in call.action) or keeps(argument)
        is_a_pattern = call.program in VIEWERS and not (is_kept or argument.name)
        words.append(
            argument_text(replace(argument, value="") if is_a_pattern else argument, is_kept)
        )
    return " ".join(words)


def _environment_of(call: Invocation) -> list[str]:
    given = [(name, call.choice(name) or "<value>") for name in call.named(Sort.VARIABLE)]
    unset = list(filter(None, call.named(Sort.UNSET)))
    if call.has(Trait(Sort.SYNTAX, BY_ENV_DRIVE)):
        given += [(name, EMPTY) for name in unset]
        return [f'$env:{name}="{unquote(value)}";' for name, value in given]
    return [*(["env"] if unset else []), *(f"-u {name}" for name in unset), *map("=".join, given)]


def program_as_typed(call: Invocation) -> str:
    (path, *_) = call.named(Sort.SPELLING) or [call.program]
    typed = path_as_typed(path)
    is_a_value = typed != path or path.startswith("$")  # which PowerShell would only print
    is_by_operator = is_a_value and call.has(Trait(Sort.SYNTAX, BY_CALL_OPERATOR))
    return f"{CALL_OPERATOR} {typed}" if is_by_operator else typed


def path_as_typed(path: str) -> str:
    if " " not in path.replace("\\ ", ""):
        return path
    return f'"$HOME{path[1:]}"' if path[0] == "~" else f'"{path}"'


def argument_text(argument: Argument, is_kept: bool = True) -> str:
    if not argument.shape:
        return argument.name
    if argument.shape == "empty":
        value = "''"
    elif is_kept and argument.value:
        is_plain = not _NEEDS_QUOTES.search(argument.value)
        value = argument.value if is_plain else shlex.quote(argument.value)
    else:
        label = argument.value.partition("=")[0] + "=" if is_assignment(argument.value) else ""
        value = f"{label}<{'value' if argument.shape in _NAMELESS else argument.shape}>"
    return f"{argument.name}={value}" if argument.name else value


def name_as_typed(program: str, action: tuple[str, ...], by_module: bool) -> str:
    return " ".join([program, *(["-m"] if by_module and action else []), *action])
