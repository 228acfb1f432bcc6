"""Adds and removes hooks in a JSON settings file by splicing text, so all else stays as it is."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import pyjson5
from msgspec import Struct

from selfevod.errors import UserError
from selfevod.hosts.base import FileEdit
from selfevod.hosts.commands import command_line
from selfevod.messages import Mendable, msg

_TOKEN = re.compile(
    r'"(?>(?:[^"\\]|\\.)*)"|//[^\n]*+|/\*(?>(?:[^*]|\*(?!/))*)\*/|[{}\[\]]|[^\s,:{}\[\]"/]++'
)
_COMMA_OR_COMMENT = re.compile(r",|//[^\n]*+|/\*(?>(?:[^*]|\*(?!/))*)\*/")
_OURS = re.compile(r"selfevod\S{0,6} hook ")
GUARD_EVENT = "PreToolUse"
HOOK_TIMEOUT = 5  # seconds that the host allows; the hook gives up far sooner


class _Node(Struct):
    key: str
    start: int  # of its key, if it has one
    end: int = 0
    children: "list[_Node]" = []

    def child(self, key: str) -> "_Node | None":
        return next((node for node in self.children if node.key == key), None)


def hooks_edit(path: Path, hook: list[str], events: dict[str, str]) -> FileEdit:
    """Hooks in the layout that Claude Code and Codex share. `events` maps each to its matcher."""
    return FileEdit(
        path,
        add=lambda text: _with(path, text, command_line(hook), events),
        remove=lambda text: _without(path, text, lambda event: True),
    )


def guard_edit(path: Path, guard: list[str]) -> FileEdit:
    """It comes and goes without moving the others, as Codex's approvals go by position."""
    command = f"{command_line(guard)} || exit 0"  # exit code 2 would deny the call
    return FileEdit(
        path,
        add=lambda text: _with(path, text, command, {GUARD_EVENT: ""}),
        remove=lambda text: _without(path, text, lambda event: event == GUARD_EVENT),
    )


def _with(path: Path, text: str, command: str, events: dict[str, str]) -> str:
    text = text if text.strip() else "{}\n"
    present = _settings(path, text).get("hooks", {})
    handler = {"type": "command", "command": command, "timeout": HOOK_TIMEOUT}
    groups = {
        event: {**({"matcher": matcher} if matcher else {}), "hooks": [handler]}
        for event, matcher in events.items()
    }
    if all(group in present.get(event, []) for event, group in groups.items()):
        return text
    text = _without(path, text, lambda event: (event == GUARD_EVENT) == (GUARD_EVENT in events))
    for event, group in groups.items():
        text = _append(text, ["hooks", event], group)
    _settings(path, text)
    return text


def _without(path: Path, text: str, is_meant: Callable[[str], bool]) -> str:
    if not _OURS.search(text):
        return text
    _settings(path, text)
    while trail := _find_ours(text, is_meant):
        while len(trail) > 2 and len(trail[-2].children) == 1:  # and what it leaves empty
            trail.pop()
        text = _cut(text, trail[-2], trail[-1])
    return text


def hooks_fault(path: Path, host: str) -> str:
    try:
        text = path.read_text("utf-8", errors="replace")
        settings = _settings(path, text)
    except (OSError, UserError):
        return Mendable(
            msg("{path} is missing or not valid JSON", path=path),
            msg("mend it, then run selfevod connect {host}", host=host),
        )
    if settings.get("disableAllHooks"):
        fault = msg("disableAllHooks is set in {path}", path=path)
        return Mendable(fault, msg("edit {path}", path=path))
    is_there = _find_ours(text, lambda event: event != GUARD_EVENT)
    return (
        ""
        if is_there
        else Mendable(msg("the hooks are gone from {path}", path=path), f"selfevod connect {host}")
    )


def _settings(path: Path, text: str) -> dict[str, dict[str, list[object]]]:
    try:
        settings = pyjson5.loads(text.removeprefix("\ufeff"))
    except (pyjson5.Json5Exception, UnicodeError):
        raise UserError(msg("{path} is not valid JSON. Mend it first.", path=path)) from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(v, list) for v in hooks.values()):
        raise UserError(
            msg('{path}: "hooks" should map each event to a list. Mend it first.', path=path)
        )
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


def _find_ours(text: str, is_meant: Callable[[str], bool]) -> list[_Node]:
    """The nodes from the top down to the first of selfevod's hook groups."""
    top = _tree(text)
    hooks = top.child("hooks")
    if hooks is None:
        return []
    for event in hooks.children:
        for group in event.children if is_meant(event.key) else ():
            handlers = group.child("hooks") or _Node("", 0)
            for handler in handlers.children:
                if _OURS.search(text, handler.start, handler.end):
                    shared = [handlers, handler] if len(handlers.children) > 1 else []
                    return [top, hooks, event, group, *shared]
    return []


def _cut(text: str, parent: _Node, node: _Node) -> str:
    """Take out `node` and one comma. The comments around it stay."""
    at = parent.children.index(node)
    before, after = text[: node.start], text[node.end :]
    if at:
        before = _without_comma(before, parent.children[at - 1].end, len(before))
    else:
        following = parent.children[1].start if parent.children[1:] else parent.end
        after = _without_comma(after, 0, following - node.end)
    tokens = _TOKEN.findall(before)
    return (before if tokens[-1].startswith("//") else before.rstrip()) + after


def _without_comma(text: str, start: int, end: int) -> str:
    for found in _COMMA_OR_COMMENT.finditer(text, start, end):
        if found[0] == ",":
            return text[: found.start()] + text[found.end() :]
    return text
