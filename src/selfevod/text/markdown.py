"""Puts other people's text into Markdown and YAML so that it stays text."""

import json
import re

from selfevod.text.words import one_line

_BACKTICKS = re.compile(r"`+")
_OPENS_A_BLOCK = re.compile(r"^(?:[#>|=~+*_-]|\d{1,9}[.)] )")
_LIMIT = 2000


def prose(text: str, limit: int = _LIMIT) -> str:
    """One line that cannot start a block, open a comment or a fence, or close one."""
    line = _defused(one_line(text, limit)).replace("```", "'''")
    return "\\" + line if _OPENS_A_BLOCK.match(line) else line


def code(text: str) -> str:
    """An inline code span."""
    line = _defused(one_line(text, _LIMIT)) or " "
    ticks = "`" * (_longest_run(line) + 1)
    padding = " " if "`" in (line[0], line[-1]) else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"


def command(text: str, indent: int = 0) -> str:
    """A command, byte for byte: inline if that keeps it, or else in a fence of its own."""
    if text == one_line(text, _LIMIT) == _defused(text) and "`" not in text:
        return code(text)
    kept = "".join(c if c.isprintable() or c in "\n\t" else " " for c in text)
    fence = "`" * max(3, _longest_run(kept) + 1)
    return "\n".join(["", *(" " * indent + line for line in (fence, *kept.split("\n"), fence))])


def yaml_string(text: str, limit: int = 1000) -> str:
    # Some readers end the front matter at any "---", and some refuse a tag in a description.
    line = re.sub(r"-{3,}", "--", one_line(text, limit)).replace("<", "{").replace(">", "}")
    return json.dumps(line, ensure_ascii=False)


def _defused(line: str) -> str:
    """Less what a reader would take for a comment, or for an entry's heading run into the line."""
    return line.replace("<!--", "&lt;!--").replace("-->", "--&gt;").replace("# [", "# \\[")


def _longest_run(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)
