"""Reads from the source every phrase that can be said to the owner."""

import ast
from collections.abc import Iterator
from pathlib import Path

import click

import selfevod
from selfevod.calls import hazards, safety_checks
from selfevod.claims.fix import Silence
from selfevod.cli.app import selfevod as root
from selfevod.cli.help import paragraphs
from selfevod.detectors import form
from selfevod.ledger.decisions import Action
from selfevod.lessons.lesson import Reason
from selfevod.messages import Message
from selfevod.model.lesson import State
from selfevod.model.signal import Scope

# Each function that takes a phrase, and the place of the phrase among its arguments.
TAKES_A_PHRASE = {"msg": 0, "plural": 2, "UnfitError": 0, "InventedError": 0, "_reset": 1}


def nodes(package=selfevod) -> Iterator[tuple[str, ast.AST]]:
    for path in sorted(Path(package.__file__).parent.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            yield f"{path.name}:{getattr(node, 'lineno', 0)}", node


def calls(*names) -> Iterator[tuple[str, str, ast.Call]]:
    for place, node in nodes():
        if isinstance(node, ast.Call) and (name := ast.unparse(node.func)) in names:
            yield place, name, node


def is_text(node) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def literals(package=selfevod) -> set[str]:
    return {node.value for _, node in nodes(package) if is_text(node)}


def commands(command=root, path=()) -> Iterator[tuple[tuple[str, ...], click.Command]]:
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), (*path, name))


def in_help() -> Iterator[str]:
    for _, command in commands():
        texts = [command.help, command.epilog, *(getattr(p, "help", "") for p in command.params)]
        for text in filter(None, texts):
            yield from [text.template] if isinstance(text, Message) else paragraphs(text)


def needed() -> set[str]:
    in_calls = (call.args[TAKES_A_PHRASE[name]] for _, name, call in calls(*TAKES_A_PHRASE))
    return {
        *(node.value for node in in_calls if is_text(node)),
        *in_help(),
        *(reason.value[1] for reason in Reason),
        *(each.value for kind in (State, Scope, Silence) for each in kind),
        *(action.value for action in Action if action is not Action.UNDO),
        *hazards.REASONS,
        safety_checks.GUARD,
        safety_checks.IN_THE_WAY,
        *form.UNCLEAR.values(),
    }
