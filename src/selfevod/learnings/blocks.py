"""Cuts a file into blocks: each starts at a heading, after a `---`, or where a heading was lost."""

from msgspec import Struct

from selfevod.learnings.entry import MERGE_MARKER, RULE
from selfevod.learnings.fields import fields_in, header_values
from selfevod.learnings.headings import Title, heading_in
from selfevod.learnings.markup import Line

_HEADER_LINES = 6  # how far down a block its header fields are looked for


class Block(Struct):
    lines: list[Line]
    level: int = 0  # of its heading; 0 if it has none
    title: Title = Title("")
    is_closed: bool = False  # it ends with `---`

    @property
    def body(self) -> list[Line]:
        """The lines that say something, less the heading."""
        return [line for line in self.lines[1 if self.level else 0 :] if _says_something(line)]

    def header(self) -> set[str]:
        """Which of date, status and priority its first lines set."""
        plain = (line.text for line in self.body[:_HEADER_LINES] if not line.quoted)
        return {name for text in plain for name in header_values(text)}


def cut(lines: list[Line]) -> list[Block]:
    blocks = [Block([])]
    has_date = False  # since the last heading that could be an entry's
    for at, line in enumerate(lines):
        block, text = blocks[-1], "" if line.quoted else line.text
        if heading := heading_in(text):
            blocks.append(Block([line], *heading))
            has_date = has_date and bool(heading[1].section) and heading[0] > 2
            continue
        if _starts_a_header(text):
            after_merge_marker = at > 0 and MERGE_MARKER.match(lines[at - 1].text)
            if has_date and not after_merge_marker:  # so this one is another entry's
                blocks.append(block := Block([]))
            has_date = True
        block.lines.append(line)
        if RULE.match(text):
            block.is_closed, has_date = True, False
            blocks.append(Block([]))
    return [block for block in blocks if block.level or block.body or block.is_closed]


def trimmed(lines: list[Line]) -> list[Line]:
    """Less the blank lines and merge markers at either end, which belong to no entry."""
    kept = [at for at, line in enumerate(lines) if line.text and not _is_marker(line)]
    return lines[kept[0] : kept[-1] + 1] if kept else []


def has_labelled_text(block: Block, names: tuple[str, ...]) -> bool:
    plain = (line.text for line in block.body if not line.quoted)
    return any(name in names and value for text in plain for name, value in fields_in(text))


def _starts_a_header(text: str) -> bool:
    return "Logged" in text[:12] and "logged" in header_values(text)


def _is_marker(line: Line) -> bool:
    return not line.quoted and bool(MERGE_MARKER.match(line.text))


def _says_something(line: Line) -> bool:
    if line.quoted:
        return not line.text.lstrip().startswith("<!--")
    return bool(line.text) and not RULE.match(line.text) and not _is_marker(line)
