"""Codex's own calls, as OpenClaw copies them when Codex runs its turns. Standard library only."""

import json

from selfevod.hosts.payload import Args, fields
from selfevod.text.lazy import Pattern

_DOTALL = 16  # re.DOTALL
# The full path tells the shell that Codex started from a `bash -lc` that the agent typed.
_SHELL_IN_FRONT = Pattern(
    r"['\"]?(?:/|[A-Za-z]:\\)[^'\"\n]{0,200}?(?<=[/\\])(?:[a-z]{0,2}sh|powershell|cmd)(?:\.exe)?['\"]?"
    r"(?: -NoProfile)? (?:-l?c|-Command|/c) "
)
_QUOTED = Pattern(r"'([^']*+)'?|\"((?>(?:[^\"\\]|\\.)*))\"?", flags=_DOTALL)
_ONE_WORD = Pattern(rf"(?>(?:[^\s'\"]|{_QUOTED.source})*)", flags=_DOTALL)
_ESCAPED = Pattern(r"\\([\"\\$`])")


def as_typed(name: str, args: Args) -> Args:
    """The arguments that the model gave, where Codex has put them in a form of its own."""
    changes, command = args.get("changes"), args.get("command")
    if name == "apply_patch" and isinstance(changes, list) and changes:
        diffs = [fields(change).get("diff", "") for change in changes]
        return {"path": fields(changes[0]).get("path"), "diffs": diffs}
    if name != "bash" or not isinstance(command, str):
        return args
    shell = _SHELL_IN_FRONT.regex.match(command)
    if shell is None or not _ONE_WORD.regex.fullmatch(command, shell.end()):
        return args
    script = _QUOTED.regex.sub(
        lambda part: part[1] or _ESCAPED.sub(r"\1", part[2] or ""), command[shell.end() :]
    )
    return {"command": script, "workdir": args.get("cwd")}


def in_place_of_output(name: str, output: str) -> Args:
    """A command that printed nothing has its status and exit code as its text."""
    if name != "bash" or not output.startswith('{\n  "status": ') or len(output) > 200:
        return {}
    try:
        told = fields(json.loads(output))
    except ValueError:
        return {}
    return told if told.keys() == {"status", "exitCode", "durationMs"} else {}
