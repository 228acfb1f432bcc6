"""Adds and removes hooks in a JSON settings file by splicing text, so all else stays as it is."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pyjson5
from msgspec import Struct

from selfevod.errors import UserError
from selfevod.hosts.base import FileEdit

_TOKEN = re.compile(
    r'"(?:[^"\\]|\\.)*+"|//[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/|[{}\[\]]|[^\s,:{}\[\]"]++'
)
_OURS = re.compile(r"selfevod\S{0,6} hook ")
HOOK_TIMEOUT = 5  # seconds that the host allows; the hook gives up far sooner


class _Node(Struct):
    key: str
    start: int  # of its key, if it has one
    end: int = 0
    children: "list[_Node]" = []

    def child(self, key: str) -> "_Node | None":
        return next((node for node in self.children if node.key == key), None)


def command_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def hooks_edit(path: Path, hook: list[str], events: dict[str, str]) -> FileEdit:
    """Hooks in the layout that Claude Code and Codex share. `events` maps each to its matcher."""
    handler = {"type": "command", "command": command_line(hook), "timeout": HOOK_TIMEOUT}

    def add(text: str) -> str:
        text = text if text.strip() else "{}\n"
        present = _settings(path, text).get("hooks", {})
        groups = {
            event: {**({"matcher": matcher} if matcher else {}), "hooks": [handler]}
            for event, matcher in events.items()
        }
        if all(group in present.get(event, []) for event, group in groups.items()):
            return text
        text = remove(text)
        for event, group in groups.items():
            text = _append(text, ["hooks", event], group)
        _settings(path, text)
        return text

    def remove(text: str) -> str:
        _settings(path, text)
        while trail := _find_ours(text):
            while len(trail) > 2 and len(trail[-2].children) == 1:  # and what it leaves empty
                trail.pop()
            text = _cut(text, trail[-2], trail[-1])
        return text

    return FileEdit(path, add, remove)


def _settings(path: Path, text: str) -> dict[str, dict[str, list[object]]]:
    try:
        settings = pyjson5.loads(text.removeprefix("\ufeff"))
    except pyjson5.Json5Exception as error:
        raise UserError(f"{path} is not valid JSON ({error.message}). Mend it first.") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(v, list) for v in hooks.values()):
        raise UserError(f'{path}: "hooks" should map each event to a list. Mend it first.')
    return dict(settings)


def _tree(text: str) -> _Node:
    top = _Node("", 0)
    open_nodes, in_object = [top], [False]
    named: _Node | None = None
    for token in _TOKEN.finditer(text):
        word = token[0]
        if word.startswith(("//", "/*", "\ufeff")):
            continue
        if word in "}]":
            open_nodes.pop().end = token.end()
            in_object.pop()
        elif in_object[-1] and named is None:
            named = _Node(word.strip("\"'"), token.start())
        else:
            node, named = named or _Node("", token.start()), None
            node.end = token.end()
            open_nodes[-1].children.append(node)
            if word in "{[":
                open_nodes.append(node)
                in_object.append(word == "{")
    return top.children[0]


def _append(text: str, keys: list[str], item: object) -> str:
    """Add `item` to the end of the list at `keys`. Codex's approvals go by position in it."""
    node, depth = _tree(text), 0
    while depth < len(keys) and (deeper := node.child(keys[depth])):
        node, depth = deeper, depth + 1
    value = item if depth == len(keys) else [item]
    for key in reversed(keys[depth + 1 :]):
        value = {key: value}
    label = f"{json.dumps(keys[depth])}: " if depth < len(keys) else ""
    newline = "\r\n" if "\r\n" in text else "\n"
    indent = newline + "  " * (depth + 1)
    added = indent + label + json.dumps(value, indent=2, ensure_ascii=False).replace("\n", indent)
    if node.children:
        at = node.children[-1].end
        return f"{text[:at]},{added}{text[at:]}"
    return f"{text[: node.end - 1]}{added}{indent[:-2]}{text[node.end - 1 :]}"


def _find_ours(text: str) -> list[_Node]:
    """The nodes from the top down to the first of selfevod's hook groups."""
    top = _tree(text)
    hooks = top.child("hooks")
    for event in hooks.children if hooks else ():
        for group in event.children:
            handlers = group.child("hooks")
            for handler in handlers.children if hooks and handlers else ():
                if hooks and handlers and _OURS.search(text, handler.start, handler.end):
                    shared = [handlers, handler] if len(handlers.children) > 1 else []
                    return [top, hooks, event, group, *shared]
    return []


def _cut(text: str, parent: _Node, node: _Node) -> str:
    at = parent.children.index(node)
    before = text[: node.start].rstrip()
    if at and before.endswith(","):
        return before[:-1] + text[node.end :]
    return text[: node.start] + re.sub(r"^\s*,", "", text[node.end :])
