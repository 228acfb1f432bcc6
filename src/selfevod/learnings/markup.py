"""Splits a Markdown file into lines, and tells which are only examples in a fence or a comment."""

import re

from msgspec import Struct

from selfevod.learnings.fields import fields_in
from selfevod.learnings.vocabulary import HEADER_FIELDS
from selfevod.text.encodings import BOM

_LINE = re.compile(rb"[^\r\n]*+(?:\r\n|\n|\r)|[^\r\n]++")
_FENCE = re.compile(r"\s{0,12}(`{3,}+(?=[^`]*+$)|~{3,}+)(.*)")
_ENTRY_HEADING = re.compile(r"#{2,3} \[[A-Z]{2,8}-\d{3}")
_GLUED = re.compile(rb"(?<=[^#\s\\])" + _ENTRY_HEADING.pattern.encode())
_GLUE_LOOKAHEAD = 400  # bytes
_COMMENT_START, _COMMENT_END = "<!--", "-->"
_INVISIBLE = "\ufeff\u200b\x00\x1a"


class Line(Struct, gc=False):
    start: int
    end: int
    number: int
    text: str
    quoted: bool = False


class Markup(Struct):
    lines: list[Line]
    left_open: str = ""  # what would close the fence or comment that the file ends in


def newline_of(data: bytes) -> bytes:
    return b"\r\n" if data.count(b"\r\n") * 2 > data.count(b"\n") else b"\n"


def scan(data: bytes) -> Markup:
    lines = []
    for number, found in enumerate(_LINE.finditer(data), 1):
        start, end = found.span()
        if data.startswith(BOM, start):
            start += len(BOM)
        if b"# [" in found[0] and (glued := _glued_heading(data, start, end)):
            lines.append(Line(start, glued, number, _decode(data[start:glued])))
            start = glued
        lines.append(Line(start, end, number, _decode(data[start:end])))
    return Markup(lines, _mark_quoted(lines))


def fenced_spans(data: bytes) -> list[range]:
    """The bytes of each code fence that is closed."""
    spans, closer, start = [], "", 0
    for line in _LINE.finditer(data) if b"```" in data or b"~~~" in data else ():
        text = _decode(line[0])
        if closer and _closes(text, closer):
            spans.append(range(start, line.end()))
            closer = ""
        elif not closer and (fence := _fence(text)):
            closer, start = fence[1], line.start()
    return spans


def _decode(raw: bytes) -> str:
    return raw.decode(errors="replace").replace("\xa0", " ").rstrip().strip(_INVISIBLE)


def _glued_heading(data: bytes, start: int, end: int) -> int | None:
    """Where an append to a file with no last newline has put its heading on the line before."""
    found = _GLUED.search(data, start + 1, end)
    if found is None:
        return None
    after = data[end : end + _GLUE_LOOKAHEAD].strip().splitlines() or [b""]
    has_header = any(name in HEADER_FIELDS for name, _ in fields_in(_decode(after[0])))
    follows_a_rule = not data[start : found.start()].strip(b"-")
    return found.start() if has_header or follows_a_rule else None


def _mark_quoted(lines: list[Line]) -> str:
    """Gives what is left open at the end. An entry's heading ends what nothing else closes."""
    closer, opened_at, closes_later = "", 0, False
    for at, line in enumerate(lines):
        text = line.text
        if closer and not closes_later and _ENTRY_HEADING.match(text):
            closes_later = _is_closed_later(lines, opened_at, at, closer)
            closer = closer if closes_later else ""
        if closer:
            line.quoted = True
            closer = "" if _closes(text, closer) else closer
        elif fence := _fence(text):
            line.quoted = True
            closer, opened_at, closes_later = fence[1], at, False
        elif text.lstrip().startswith(_COMMENT_START):
            line.quoted = True
            closer, opened_at, closes_later = (
                "" if _COMMENT_END in text else _COMMENT_END,
                at,
                False,
            )
    return closer


def _fence(text: str) -> re.Match[str] | None:
    return _FENCE.match(text) if "```" in text or "~~~" in text else None


def _closes(text: str, closer: str) -> bool:
    if closer == _COMMENT_END:
        return closer in text
    fence = _fence(text)
    return fence is not None and fence[1].startswith(closer) and not fence[2].strip()


def _is_closed_later(lines: list[Line], opened_at: int, heading_at: int, closer: str) -> bool:
    """Whether a heading is quoted on purpose, and not just after a closer that was forgotten."""
    following = (lines[at].text for at in range(heading_at + 1, len(lines)))
    if closer == _COMMENT_END:
        mark = next((text for text in following if _COMMENT_START in text or closer in text), "")
        return closer in mark and _COMMENT_START not in mark
    languages: list[str] = []  # of the fence lines in the next entry that has any
    for text in following:
        if languages and _ENTRY_HEADING.match(text):
            break
        if (fence := _fence(text)) and fence[1].startswith(closer):
            languages.append(fence[2].strip())
    # An even number of them pair up with each other, and leave none to close this one.
    if len(languages) % 2 == 0:
        return False
    is_an_example = heading_at == opened_at + 1 or lines[opened_at].text.endswith(
        ("markdown", "md")
    )
    return is_an_example or not languages[0]
