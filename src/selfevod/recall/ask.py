"""What the agent would be told, for `selfevod recall` and the MCP server. Nothing is recorded."""

import importlib
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from selfevod import hosts
from selfevod.calls import causes, tools
from selfevod.calls.errors import find_cause
from selfevod.calls.keys import key_of, words_in
from selfevod.calls.output import output_lines
from selfevod.errors import UserError
from selfevod.hosts.payload import RESULT, Args, HookEvent, neutral_call
from selfevod.messages import msg
from selfevod.recall.by_request import for_request
from selfevod.recall.hook import lessons_for_result
from selfevod.recall.lookup import IS_A_GUESS, Index, Json, within_budget

_MOST_GUESSES = 200


def recall(
    state: Path, cwd: str, text: str = "", tool: str = "", call: str = "", error: str = ""
) -> list[Json]:
    given = _neutral(tool or tools.SHELL, call)
    try:
        index = Index(str(state))
    except (OSError, ValueError, IndexError):
        return []
    if index.is_excluded(cwd):
        return []
    project = index.project_of(cwd)
    found: list[Json] = []
    if error:
        guesses = () if any(given[1].values()) else _likely_calls(index, [tool, text], error)
        for each in chain([given], guesses):
            event = HookEvent(RESULT, "", cwd).with_result(each, error, True)
            if found := lessons_for_result(index, project, event):
                break
    found += for_request(index, project, text, is_a_search=True) if text else []
    return within_budget(found)


def _likely_calls(index: Index, hints: list[str], error: str) -> Iterator[tuple[str, Args]]:
    """For an error that comes without its call: the hints, and known commands that it names."""
    cause, line, subject = find_cause(output_lines(error))
    beginning, words = key_of(tools.SHELL, cause.name) + ".", set(words_in(line))
    actions = (key.removeprefix(beginning).partition(".")[0] for key in index.keys_from(beginning))
    commands = [action.replace("-", " ") for action in dict.fromkeys(actions)]
    if cause.keyed_by != causes.MESSAGE:
        # Of `make build` and `make docs` it has to say which, unless it has a subject to go by.
        commands = [c for c in commands if words.issuperset(c.split()[: 1 if subject else None])]
    for command in filter(None, [*hints, *commands[:_MOST_GUESSES]]):
        yield tools.SHELL, {"command": command, IS_A_GUESS: True}


def _neutral(tool: str, call: str) -> tuple[str, Args]:
    """The tool may be named as any host names it."""
    try:
        args = json.loads(call or "{}")
    except ValueError as error:
        raise UserError(
            msg('--input should be JSON, as in {{"command": "ls"}}: {error}', error=error)
        ) from None
    if not isinstance(args, dict):
        raise UserError(msg('--input should be a JSON object, as in {{"command": "ls"}}.'))
    known = {tools.SHELL: tools.SHELL}
    for host in hosts.NAMES:
        known |= importlib.import_module(hosts.module_name(host, "hook")).TOOLS
    return neutral_call(tool, args, known)
