"""Tells whether a call that is about to run is of a form that the owner has had enforced.

A check is plain JSON, as the guard reads it from the index:

    program   the program or tool; "" for any command
    is_tool   true or false, if it can only be one of the two
    action    its first subcommands, or a tool's `action`
    has       traits that it has, each as "SORT NAME"; "SORT" alone is any of that sort
    lacks     traits that it does not have
    phrase    text in the message that it writes, in small letters

Where a line is unclear, nothing is found: a good call that is stopped costs more than a miss.
"""

import os
import re

from selfevod.calls import activity, tools, traits
from selfevod.calls.command import Command, names, unquote
from selfevod.calls.shell import parse

TYPE_CHECKING = False  # importing `typing` would slow the guard
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

Check = dict[str, "Any"]
OPERANDS = "operands"  # the trait of its first words that are no options, as in "operands add ."
OWN_COPY = "own-copy"  # the program has a path or a runner of its own, as in .venv/bin/pip
PASSES_TEXT = "passes-text"  # `cat <<EOF`, which reads and writes no file
SHOWS = "shows"  # it prints or searches for its words, so one that looks like an option is none
SORTS_OF_A_COMMAND = names("option word spelling wrapper variable sourced syntax import help")
SORTS_OF_A_TOOL = names("option choice")

_RUNS_THE_REST = names("/c /k //c //k")  # of cmd. Git Bash takes a single slash for a path
_STAYS_IN_THE_PROJECT = (
    "$(git rev-parse --show-toplevel)",
    "$PWD",
    "$(pwd)",
    "$CLAUDE_PROJECT_DIR",
)
_SHOW_THEIR_WORDS = activity.VIEWERS | names("echo printf man which write-host write-output")
_TAKE_A_MESSAGE = names("-m -am --message --title -t --body -b --notes --description --grep")
_BEFORE_A_SUBCOMMAND = names(
    "-C -c -n --prefix --cwd --filter --context --namespace --repo -R --git-dir --work-tree "
    "--kubeconfig --kube-context"
)
_BEFORE_ONE_OF_COMPOSE = names("-f --file -p --project-name --env-file --profile")
_RUN_ANY_WORD = names("pnpm yarn bun")  # if it is no subcommand of theirs
_SYSTEM_FOLDERS = names("/bin /usr/bin /usr/local/bin /opt/homebrew/bin")
_DEPTH_LIMIT = 3
_MOST_OPERANDS = 4


class Step:
    """One simple command of a line, or a whole call of another tool."""

    def __init__(self, program: str, action: list[str], found: set[str], folder: str) -> None:
        self.program, self.action, self.folder = program, action, folder  # "": not known
        self.traits = found | {trait.partition(" ")[0] for trait in found}
        self.is_tool = False
        self.message = ""
        self.is_launched = False  # by a runner such as npx
        self.is_prepared_for = False  # the line has a fallback for it, or supplies or looks for it

    def fits(self, check: Check) -> bool:
        action = check.get("action", [])
        is_any = not (check["program"] or self.is_tool)
        return (
            (is_any or check["program"].lower() == self.program.lower())
            and check.get("is_tool", self.is_tool) == self.is_tool
            and self.action[: len(action)] == action
            and self.traits.issuperset(check.get("has", ()))
            and self.traits.isdisjoint(check.get("lacks", ()))
            and check.get("phrase", "") in self.message
        )


def steps_of(tool: str, args: dict[str, object], cwd: str) -> list[Step]:
    if tool == tools.SHELL:
        folder = _moved(cwd, str(args.get("workdir") or "."))
        return list(_in_line(str(args.get("command") or ""), folder, set(), 0))
    action = args.get("action")
    step = Step(tool, [action] if isinstance(action, str) else [], set(_keys(args, "")), cwd)
    step.is_tool = True
    return [step]


def _keys(value: object, path: str) -> "Iterator[str]":
    if path:
        yield f"option {path}"
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _keys(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")
    elif isinstance(value, str) and len(value) < 40:
        yield f"choice {path}={value}"


def _in_line(line: str, folder: str, set_up: set[str], depth: int) -> "Iterator[Step]":
    if "$'" in line and "\\'" in line:  # the parser would end that quote too early
        return
    commands, is_in_a_test = parse(line), False
    syntax = {f"syntax {name}" for name in traits.syntax_of(commands)}
    for at, command in enumerate(commands):
        if command.program in traits.CHANGE_FOLDER:
            target = traits.folder_entered_by(command) or "~"
            folder = _moved(folder, _expanded(target, line, commands[:at]))
        elif command.program in traits.GO_BACK:
            folder = ""
        # A pattern of `case` looks like a command, and so does what follows || inside [[ ]].
        if (command.args or "esac" not in line) and not is_in_a_test:
            is_prepared_for = _is_prepared_for(commands, at)
            for step in _of_command(command, folder, set_up, syntax, depth):
                step.is_prepared_for |= is_prepared_for
                if command.piped and "-" in command.args:
                    step.message += _printed_by(commands[at - 1]).lower()
                yield step
        is_in_a_test = (is_in_a_test or command.program == "[[") and "]]" not in command.words
        if command.program in ("source", ".") or "activate" in command.args:
            set_up = set_up | {"sourced"}
        elif command.program in ("export", "set", ""):
            set_up = set_up | {f"variable {name}" for name in traits.variables_in(command.words)}
        if " < < " in " ".join(command.words) and not command.words[-1].startswith("<("):
            return  # a heredoc that the parser did not take for one: its text would follow


def _of_command(
    command: Command, folder: str, set_up: set[str], syntax: set[str], depth: int
) -> "Iterator[Step]":
    args = command.args
    if named := traits.folder_named_by(command):
        folder = _moved(folder, named)
    set_up = set_up | {f"variable {name}" for name in traits.variables_in(command.prefix)}
    found = {*_traits(command), *set_up, *syntax}
    program = command.program.removesuffix(".cmd").partition("@")[0]
    step = Step(program, command.action.split()[1:], found, folder)
    step.message = "\n".join([*map(_text_of, args), command.document]).lower()
    yield step
    yield from (Step(wrapper, [], set(), folder) for wrapper in command.wrappers)
    words = command.launched or (args if program in _RUN_ANY_WORD else [])
    if words and depth < _DEPTH_LIMIT:
        for inside in _of_command(Command(words), folder, {*set_up, OWN_COPY}, syntax, depth + 1):
            inside.is_launched = inside.is_prepared_for = True
            yield inside
    inner = list(filter(None, map(_substitution, command.words)))
    script = _script_of(command)
    inner += [script] if script else []
    for line in inner if depth < _DEPTH_LIMIT else ():
        for inside in _in_line(line, folder, set_up, depth + 1):
            inside.is_prepared_for |= bool(script)  # by a shell of its own
            yield inside


def _script_of(command: Command) -> str:
    """The line that it gives to a shell, unless the parser would split that otherwise."""
    args = command.args
    for at, word in enumerate(args if command.program == "cmd" else (), 1):
        if word.lower() in _RUNS_THE_REST:
            script = unquote(args[at]) if len(args) == at + 1 else " ".join(args[at:])
            return "" if any(mark in script for mark in (";", "^", '\\"')) else script
    return command.inner_line


def _traits(command: Command) -> "Iterator[str]":
    operands: list[str] = []
    has_options = True
    for before, word in zip(["", *command.args], command.args, strict=False):
        if word == "--":
            has_options = False
        elif word[0] == "-" and has_options and before not in _TAKE_A_MESSAGE:
            name = word.partition("=")[0]
            yield from (f"option {option}" for option in (name, *_letters(command, name)))
        elif before not in _valued_options([command.program, *operands]):
            operands.append(unquote(word))
        yield from (f"word {part}" for part in (unquote(word) or "''").split(",")[:24])
    for count in range(1, min(len(operands), _MOST_OPERANDS) + 1):
        yield " ".join([OPERANDS, *operands[:count]])
    yield from (f"wrapper {wrapper}" for wrapper in command.wrappers)
    yield from (f"import {module}" for module in traits.imports_of(command))
    if spelling := traits.spelling_of(command):
        yield f"spelling {spelling}"
        if "/" in spelling.replace("\\", "/") and os.path.dirname(spelling) not in _SYSTEM_FOLDERS:
            yield OWN_COPY
    if activity.asks_for_help(command):
        yield "help"
    if command.program == "cat" and command.document and len(command.args) == 1:
        yield PASSES_TEXT
    if command.program in _SHOW_THEIR_WORDS or command.action == "git grep":
        yield SHOWS


def _letters(command: Command, option: str) -> "Iterator[str]":
    """In `git commit -uno`, the "no" is a value."""
    for letter in traits.letters_of(option):
        yield letter
        if command.action == "git commit" and letter in ("-m", "-u", "-F", "-S"):
            return


def _valued_options(lead: list[str]) -> frozenset[str]:
    """Those that may stand, with a value, between these words and a subcommand."""
    if lead in (["docker", "compose"], ["docker-compose"]):
        return _BEFORE_ONE_OF_COMPOSE
    return frozenset() if lead[1:] else _BEFORE_A_SUBCOMMAND


def _is_prepared_for(commands: tuple[Command, ...], at: int) -> bool:
    command = commands[at]
    after = next((other.joint for other in commands[at + 1 :] if not other.piped), "")
    return bool({command.joint, after} & {"||", "if"}) or any(
        command.program in other.args or activity.installs(other.args) for other in commands[:at]
    )


def _substitution(word: str) -> str:
    """The line in a word that is all `$(…)`, bare or in double quotes, or is assigned that."""
    before, opening, rest = word.partition("$(")
    rest = rest.removesuffix('"')
    is_whole = (
        before.removesuffix('"')[-1:] in ("", "=") and "'" not in before and " " not in before
    )
    return rest[:-1] if opening and is_whole and rest.endswith(")") and rest[0] != "(" else ""


def _text_of(word: str) -> str:
    """Of a substitution, only what it is seen to print: a filter may name a phrase to drop it."""
    inner = _substitution(word)
    if inner:
        return "\n".join(map(_printed_by, parse(inner)[-1:]))
    return word.partition("$(")[0]


def _printed_by(command: Command) -> str:
    if command.program in ("echo", "printf"):
        return " ".join(command.args)
    return command.document if command.program == "cat" else ""


def _expanded(word: str, line: str, earlier: tuple[Command, ...]) -> str:
    """With the value of the variable that it starts with, if the line leaves no doubt of that."""
    found = re.match(r'"?\$(?:(\w+)|\{(\w+)\})', word) if "$" in word else None
    if not found:
        return word
    name = found[1] or found[2]
    values = [
        unquote(each.partition("=")[2])
        for command in earlier
        if command.program in ("", "export") and not command.in_a_branch
        if command.joint in ("", ";")
        for each in command.words
        if each.startswith(f"{name}=")
    ]
    # A second mention may be a loop, a `read` or another value.
    if len(re.findall(rf"(?<![\w${{/.=-]){name}\b", line)) != len(values) or len(values) > 1:
        return word
    value = values[0] if values else "~" if name == "HOME" else ""
    is_fixed = value and not re.search(r"`|\$(?!HOME\b)", value)  # `$PWD` was another place then
    return value + word[found.end() :].replace('"', "") if is_fixed else word


def _moved(folder: str, target: str) -> str:
    target = os.path.expanduser(unquote(target))
    if start := next(filter(target.startswith, _STAYS_IN_THE_PROJECT), ""):
        target = "." + target.removeprefix(start)
    if target == "-" or any(mark in target for mark in "$`*\0"):
        return ""
    return os.path.normpath(os.path.join(folder, target)) if folder or os.path.isabs(target) else ""
