"""The marked block of rules in an instruction file. No byte outside it ever changes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from selfevod import files
from selfevod.learnings.markup import fenced_spans, newline_of
from selfevod.messages import msg
from selfevod.skillgen.written import Block, unformatted
from selfevod.text.encodings import BOM

BEGIN = b"<!-- selfevod:begin -->"
END = b"<!-- selfevod:end -->"
HEADINGS = {"en": "## Learned rules", "zh": "## 已学到的规则"}
_MARKER = re.compile(
    rb"^(?:\xef\xbb\xbf)?[ \t]{0,8}(<!-- selfevod:(?:begin|end) -->)[ \t]{0,8}(?:\r?\n|\Z)", re.M
)
# An item goes on in the next line only in mid-sentence. Below a whole one is a note of the user's.
_GOES_ON = r"(?:(?<![.。”)）])|(?<=\))(?=\s+[a-z]))\n[ \t]++(?![-*+] |\d{1,3}\. ).++"
_LINE = re.compile(rf"^((?>(?:[^\S\n]*\n)*))([-*+] .*+(?:{_GOES_ON})*|.*\S.*)\n", re.M)
_CONFLICT = re.compile(rb"^<{7} ", re.M)


class BrokenMarkersError(ValueError):
    """Nobody can say which lines are the block's."""


def span(data: bytes) -> tuple[int, int] | None:
    examples = fenced_spans(data)
    markers = [m for m in _MARKER.finditer(data) if not any(m.start(1) in e for e in examples)]
    if not markers:
        return None
    if [marker[1] for marker in markers] != [BEGIN, END]:
        raise BrokenMarkersError(
            msg(
                "it should have one {begin} line and, after it, one {end} line. Mend them or remove both; until then its rules are not updated",
                begin=BEGIN.decode(),
                end=END.decode(),
            )
        )
    if _CONFLICT.search(data, markers[0].end(), markers[1].start()):
        raise BrokenMarkersError(
            msg("its rules have a merge conflict. Until that is resolved, they are not updated")
        )
    return markers[0].start(1), markers[1].end()


def lines_in(data: bytes) -> list[str]:
    """A list item that has been wrapped counts as one line."""
    return [line for _, line in _spaced_lines_in(data)]


def _spaced_lines_in(data: bytes) -> list[tuple[str, str]]:
    """Each with the blank lines before it."""
    start, end = span(data) or (0, 0)
    text = data[start:end].decode(errors="surrogateescape").replace("\r\n", "\n")
    inner = text.partition("\n")[2].rpartition(END.decode())[0]
    return [(space, line) for space, line in _LINE.findall(inner) if line not in HEADINGS.values()]


def lines_if_whole(data: bytes) -> list[str]:
    try:
        return lines_in(data)
    except BrokenMarkersError:
        return []


def is_one_of(line: str, ours: Sequence[str]) -> bool:
    """A formatter may change a bullet, its spacing and its escapes, and that is no edit."""
    return line in ours or _bare(line) in map(_bare, ours)


def mark_of_line(line: str) -> str:
    return files.digest(_bare(line))


def _bare(line: str) -> bytes:
    return unformatted(line.replace("\\", "").encode(errors="surrogateescape")).lstrip(b"-*+")


def outside(data: bytes) -> bytes:
    try:
        start, end = span(data) or (0, 0)
    except BrokenMarkersError:
        return data.partition(BEGIN)[0].partition(END)[0] if BEGIN in data else b""
    return data[:start] + data[end:]


def with_lines(
    data: bytes, lines: list[str], language: str, block: Block, limit: int | None = None
) -> bytes:
    """`data` with its block holding `lines`, or with no block. `block` notes what was added."""
    newline, found = newline_of(data), span(data)
    if not lines:
        return _without(data, *found, block.padding) if found else data
    if found and lines == lines_in(data):
        return data
    inner = "\n".join([HEADINGS[language], *_spaced_as_in(data, lines)])
    text = newline.join([BEGIN, *inner.encode(errors="surrogateescape").split(b"\n"), END, b""])
    if found:
        return data[: found[0]] + text + data[found[1] :]
    bom = BOM if data.startswith(BOM) else b""
    if limit and len(data) + len(text) > limit:  # the host would cut it off the end
        block.padding = -1
        return bom + text + newline + data[len(bom) :]
    block.padding = 0 if data == bom else 1 if data.endswith(b"\n") else 2
    return data + newline * block.padding + text


def _spaced_as_in(data: bytes, lines: list[str]) -> Iterator[str]:
    """The user may have written in the block too."""
    spaces: defaultdict[str, list[str]] = defaultdict(list)
    for space, line in _spaced_lines_in(data):
        spaces[line].append(space)
    return (spaces[line].pop(0) + line if spaces[line] else line for line in lines)


def _without(data: bytes, start: int, end: int, padding: int) -> bytes:
    before, after = data[:start], data[end:]
    newline = newline_of(data[start:end])
    if padding < 0:
        return before + after.removeprefix(newline)
    if before.endswith(newline * 2):
        before = before.removesuffix(newline * (1 if after else padding))
    return before + after
