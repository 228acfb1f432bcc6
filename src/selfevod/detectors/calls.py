"""Ways of looking at one call: what it does, and how to show it."""

import functools
import json
from collections.abc import Iterator

from selfevod.calls import activity, tools
from selfevod.calls.command import Command, base_name
from selfevod.calls.shell import parse
from selfevod.calls.writes import files_written_by
from selfevod.model.task import Call, Outcome
from selfevod.text.personal import without_home
from selfevod.text.redact import redact, redact_value

TEXT_LIMIT = 1500  # characters; a longer call is stored cut, and so is never told
CUT = " …"
_DEPTH_LIMIT = 6


def commands(call: Call) -> tuple[Command, ...]:
    return parse(call.command) if call.tool == tools.SHELL else ()


def main_commands(call: Call) -> list[Command]:
    """Its commands, less those that only arrange the work or trim its output."""
    every = commands(call)
    return [command for command in every if not command.is_incidental] or list(every[-1:])


def activity_of(call: Call) -> int:
    if call.tool == tools.SHELL:
        return _activity_of_line(call.command)
    return activity.of_tool(call.tool, call.args)


@functools.lru_cache(maxsize=256)
def _activity_of_line(line: str) -> int:
    return max(map(activity.of_command, parse(line)), default=activity.LOOK)


def files_written(call: Call) -> list[str]:
    if call.tool == tools.EDIT:
        return [call.path] if call.outcome is Outcome.OK else []
    return [path for command in commands(call) for path in files_written_by(command)]


def names_edited(call: Call) -> set[str]:
    """Of the files whose text it wrote. To copy one, or to save a program's output, is no edit."""
    editors = (c for c in commands(call) if activity.of_command(c) == activity.EDIT)
    paths = [call.path] if call.tool == tools.EDIT else []
    paths += [path for command in editors for path in files_written_by(command)]
    return {base_name(path).lower() for path in paths}


def leaves(value: object, path: str = "", depth: int = 0) -> Iterator[tuple[str, object]]:
    """Each plain value in a tool's arguments, with its dotted path."""
    if isinstance(value, dict) and depth < _DEPTH_LIMIT:
        for key, item in list(value.items())[:50]:
            yield from leaves(item, f"{path}.{key}" if path else str(key), depth + 1)
    elif isinstance(value, list) and depth < _DEPTH_LIMIT:
        for item in value[:10]:
            yield from leaves(item, f"{path}[]", depth + 1)
    elif not isinstance(value, dict | list):
        yield path, value


def shown(text: str) -> str:
    """`text` as it may be stored: masked first, so that no cut can split a secret."""
    text = without_home(redact(text)).strip()
    return text if len(text) <= TEXT_LIMIT else text[:TEXT_LIMIT] + CUT


def tool_text(tool: str, args: object) -> str:
    if tool in (tools.READ, tools.EDIT) and isinstance(args, dict):
        return shown(f"{tool} {args.get('path', '')}")
    return shown(f"{tool} {json.dumps(redact_value(args), ensure_ascii=False)}")


def text_of(call: Call) -> str:
    return shown(call.command) if call.tool == tools.SHELL else tool_text(call.tool, call.args)
