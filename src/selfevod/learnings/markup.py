"""Splits a Markdown file into lines, and tells which are only examples in a fence or a comment."""

import re

from msgspec import Struct

_BOM = b"\xef\xbb\xbf"
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n|\n|\r)|[^\r\n]++")
_FENCE = re.compile(r"\s{0,12}(`{3,}+(?=[^`]*+$)|~{3,}+)(.*)")
_HEADING_WITH_ID = rb"#{2,3} \[[A-Z]{2,6}-\d{3}"
# An append to a file with no last newline glues its heading to the line before.
_GLUED = re.compile(rb"(?<=[^#\s`'\"(>])" + _HEADING_WITH_ID)
_ENTRY_HEADING = re.compile(_HEADING_WITH_ID.decode())


class Line(Struct, gc=False):
    start: int
    end: int
    number: int
    text: str
    quoted: bool = False


class Markup(Struct):
    lines: list[Line]
    left_open: str = ""  # what would close the fence or comment that the file ends in


def utf8_view(raw: bytes) -> tuple[bytes, str]:
    """PowerShell saves UTF-16. Such a file is edited as UTF-8, and its codec is given back."""
    for mark, codec in ((b"\xff\xfe", "utf-16-le"), (b"\xfe\xff", "utf-16-be")):
        if raw.startswith(mark):
            try:
                return raw.decode(codec, "surrogatepass").encode(errors="surrogatepass"), codec
            except UnicodeError:
                break
    return raw, ""


def in_codec(view: bytes, codec: str) -> bytes:
    return view.decode(errors="surrogatepass").encode(codec, "surrogatepass") if codec else view


def newline_of(data: bytes) -> bytes:
    return b"\r\n" if data.count(b"\r\n") * 2 > data.count(b"\n") else b"\n"


def scan(data: bytes) -> Markup:
    lines = []
    for number, found in enumerate(_LINE.finditer(data), 1):
        start, raw = found.start(), found[0]
        if raw.startswith(_BOM):
            start, raw = start + len(_BOM), raw[len(_BOM) :]
        if b"# [" in raw and (glued := _GLUED.search(raw)):
            lines.append(Line(start, start + glued.start(), number, _decode(raw[: glued.start()])))
            start, raw = start + glued.start(), raw[glued.start() :]
        lines.append(Line(start, found.end(), number, _decode(raw)))
    if _mark_quoted(lines, trusting=True):
        # Something was never closed, so a real entry's heading is taken to close it.
        return Markup(lines, _mark_quoted(lines, trusting=False))
    return Markup(lines)


def _decode(raw: bytes) -> str:
    for codec in ("utf-8", "gb18030"):
        try:
            return raw.decode(codec).rstrip()
        except UnicodeError:
            continue
    return raw.decode("cp1252", errors="replace").rstrip()


def _mark_quoted(lines: list[Line], trusting: bool) -> str:
    closer, since = "", 0
    has_entry = False  # an example comes before the first entry, or right at its fence's start
    for at, line in enumerate(lines):
        text = line.text
        if _ENTRY_HEADING.match(text):
            if (
                closer
                and not trusting
                and (has_entry or lines[at - 1].text == "")
                and at > since + 1
            ):
                closer = ""
            has_entry = has_entry or not closer
        line.quoted = bool(closer)
        if closer == "-->":
            closer = "" if "-->" in text else closer
        elif fence := _FENCE.match(text) if "```" in text or "~~~" in text else None:
            line.quoted = True
            if not closer:
                closer, since = fence[1], at
            elif fence[1].startswith(closer) and not fence[2].strip():
                closer = ""
        elif not closer and text.lstrip().startswith("<!--"):
            line.quoted = True
            closer, since = "" if "-->" in text else "-->", at
    return closer
