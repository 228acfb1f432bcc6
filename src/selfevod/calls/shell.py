"""Parses a command line into its simple commands, with tree-sitter."""

import functools
import re

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from selfevod.calls.command import Command, split_commands

LINE_LIMIT = 20_000  # characters parsed; what lies past them is a pasted document
_PARSER = Parser(Language(tree_sitter_bash.language()))
_NEEDS_PARSER = re.compile(r"[$`(){}<\n\\]|\b(?:for|while|if|case)\b")
_WINDOWS = re.compile(r"(?<![\w\\])(?:[A-Za-z]:|\.)\\|\b[A-Z][a-z]{2,12}-[A-Z][a-z]|\$env:")
_SIMPLE = ("command", "declaration_command", "test_command", "unset_command")


@functools.lru_cache(maxsize=256)
def parse(line: str) -> tuple[Command, ...]:
    """The simple commands in order, with their redirections. Substitutions stay inside words."""
    line = line[:LINE_LIMIT]
    if not _NEEDS_PARSER.search(line) or _WINDOWS.search(line[:400]):
        return tuple(split_commands(line))
    source = line.encode(errors="replace")
    root = _PARSER.parse(source).root_node
    if root.has_error:
        return tuple(split_commands(line))
    commands: list[Command] = []
    pending: list[Node] = [root]
    while pending:
        node = pending.pop()
        if node.type in _SIMPLE:
            commands.append(_command(node, source))
        elif node.type in ("file_redirect", "heredoc_redirect") and commands:
            _extend(commands, node.start_byte, node.end_byte, source)
        else:
            pending.extend(reversed(node.named_children))
    return tuple(commands)


def _command(node: Node, source: bytes) -> Command:
    words = [source[part.start_byte : part.end_byte].decode() for part in node.children]
    before = source[max(0, node.start_byte - 40) : node.start_byte].rstrip()
    piped = before.endswith(b"|") and not before.endswith(b"||")
    return Command(words, _index(source, node.start_byte), _index(source, node.end_byte), piped)


def _extend(commands: list[Command], start: int, end: int, source: bytes) -> None:
    last = commands[-1]
    text = source[start:end].decode()
    words = [text] if text.startswith("<<") else text.split(None, 1)
    commands[-1] = Command([*last.words, *words], last.start, _index(source, end), last.piped)


def _index(source: bytes, offset: int) -> int:
    """tree-sitter counts bytes, and strings count characters."""
    return offset if source.isascii() else len(source[:offset].decode())
