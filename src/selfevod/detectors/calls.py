"""Ways of looking at one call: what it does, how to show it, and its form."""

import functools
import json
import re
from collections.abc import Iterator

from selfevod.calls import activity, tools
from selfevod.calls.command import Command, is_assignment, unquote
from selfevod.calls.fingerprint import site_of
from selfevod.calls.shell import parse
from selfevod.model.signal import Form
from selfevod.model.task import Call
from selfevod.text.placeholders import without_home
from selfevod.text.redact import redact, redact_value

TEXT_LIMIT = 1500  # characters; a longer call is stored cut, and so is never told
CUT = " …"
_DEPTH_LIMIT = 6
_MARK_LIMIT = 24
_PLAIN_WORD = re.compile(r"[A-Za-z][\w.:,-]{0,30}|''", re.ASCII)
# Fields whose value picks a behaviour, as opposed to naming this task's data.
CHOICE_FIELD = re.compile(
    r"(?:action|kind|type|mode|profile|channel|format|lang|language|provider|model|method|host"
    r"|target(?<=sessiontarget)|runtime|country|tz|timezone|engine)$",
    re.IGNORECASE,
)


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


def forms(call: Call) -> tuple[Form, ...]:
    if call.tool == tools.SHELL:
        return _forms_of_line(call.command)
    if call.tool in (tools.READ, tools.EDIT, tools.POLL, tools.KILL, tools.SKILL):
        return ()
    marks = []
    for path, value in leaves(call.args):
        marks.append(f"{path}:{type(value).__name__}")
        if isinstance(value, str):
            choice = (
                value if len(value) < 30 and CHOICE_FIELD.search(path) else site_of(value[:200])
            )
            marks += [f"{path}={choice}"] if choice else []
    return (_form(call.tool, marks),)


def form_of(command: Command, before: tuple[Command, ...] = ()) -> Form:
    """`before` are the commands ahead of it on the same line, which may set things up for it."""
    marks = command.action.split()[1:]
    marks += [word.partition("=")[0] for word in command.prefix if not word[0].isdigit()]
    program = command.words[len(command.prefix)] if command.program else ""
    if "/" in program or "\\" in program:
        marks.append("by-path")
    for word in command.args:
        if word[0] == "-" or is_assignment(word):
            marks.append(word.partition("=")[0][:40])
        elif _PLAIN_WORD.fullmatch(word):
            marks.append(word)
        elif "://" in word and (site := site_of(unquote(word)[:200])):
            marks.append(site)
    marks += [f"after:{c.program}" for c in before if c.program not in ("cd", "echo", "sleep", "")]
    return Form(command.program, tuple(dict.fromkeys(marks))[:_MARK_LIMIT])


@functools.lru_cache(maxsize=256)
def _forms_of_line(line: str) -> tuple[Form, ...]:
    every = parse(redact(line[:4000]))[:12]
    return tuple(
        form_of(command, every[:at])
        for at, command in enumerate(every)
        if command.program not in ("", "cd", "echo") and not activity.asks_for_help(command)
    )


def _form(program: str, marks: list[str]) -> Form:
    kept = list(dict.fromkeys(marks))[:_MARK_LIMIT]
    return Form(redact(program), tuple(redact("\n".join(kept)).split("\n")) if kept else ())
