"""Finds the entries in a `.learnings` file.

The file is cut into blocks (`blocks`). Each block opens an entry, carries one on, or stands outside
any, and only there can a bullet or a table row be an entry (`one_liners`). The lines of each entry
are then read for its fields (`entry`).
"""

import re

from msgspec import Struct

from selfevod.learnings import blocks, markup, one_liners, vocabulary
from selfevod.learnings.blocks import Block
from selfevod.learnings.entry import Entry, read

_AN_UPDATE = re.compile(r"(?i)$|(?:update|recurre|follow.?up|again\b|更新|复发|补充|追加)")
_A_LOGS_TITLE = re.compile(r"(?i)\b(?:learnings|errors|requests|heals|mistakes|log)\b|记录|日志")


class _Span(Struct):
    """The blocks of one entry."""

    blocks: list[Block]
    group_date: str | None = None  # of the heading that it stands under

    def takes(self, block: Block) -> bool:
        """Whether a block that opens no entry of its own belongs to this one."""
        section = block.title.section
        if self.blocks[-1].is_closed:
            # A Resolution is often added below the `---`. A section that the entry has already is
            # what is left of some other entry.
            is_new = all(section != own.title.section for own in self.blocks)
            return bool(section) and is_new and block.level > 2
        return not block.level or self.is_above(block) or (bool(section) and block.level > 1)

    def is_above(self, block: Block) -> bool:
        return not self.blocks[-1].is_closed and block.level > (self.blocks[0].level or 2)


def parse(data: bytes, file: str) -> list[Entry]:
    cut = blocks.cut(markup.scan(data).lines)
    report = _report_in(cut)
    spans, outside = _sort(cut[len(report) :])
    entries = [_entry(data, file, span) for span in ([_Span(report)] if report else []) + spans]
    headed = {entry.id for entry in entries if entry.id}
    preamble_end = _end_of_preamble(cut)
    for block in outside:
        # In a preamble or a footer, an undated bullet is a remark about the entries.
        start = block.lines[0].start
        is_footer = not block.level and bool(spans) and start > spans[0].blocks[0].lines[0].start
        is_remark = start < preamble_end or is_footer or block.title.is_about_the_file
        found = one_liners.find(data, file, block.lines, with_topics=not is_remark)
        entries += [entry for entry in found if entry.id not in headed]  # those are an index
    return sorted(entries, key=lambda entry: entry.start)


def parse_one(raw: bytes, file: str = "") -> Entry:
    """Bytes that are known to be one entry, with a heading or without."""
    return read(raw, file, markup.scan(raw).lines)


def _entry(data: bytes, file: str, span: _Span) -> Entry:
    entry = read(data, file, blocks.trimmed([line for b in span.blocks for line in b.lines]))
    entry.heading_date = entry.heading_date or span.group_date
    return entry


def _sort(cut: list[Block]) -> tuple[list[_Span], list[Block]]:
    """Gives the entries' spans, and the blocks outside them. Blank forms are dropped."""
    spans: list[_Span] = []
    outside: list[Block] = []
    current: _Span | None = None  # an entry or a blank form
    group: Block | None = None
    diary_end = _end_of_diary(cut)
    for at, block in enumerate(cut):
        if group and 0 < block.level <= group.level:
            group = None
        below = _blocks_under(cut, at) if block.title.opens_with_date else []
        if block.title.is_blank_form:
            current = _Span([block])
        elif _is_group(block, below):
            current, group = None, block
        elif _opens_entry(block, current, below):
            current = _Span([block], group.title.date if group else None)
            spans.append(current)
        elif current and current.takes(block):
            current.blocks.append(block)
        elif _is_topical_entry(block, in_a_log=bool(group) or at < diary_end):
            current = _Span([block], group.title.date if group else None)
            spans.append(current)
        else:
            current = None
            outside += [] if block.title.section and block.level > 2 else [block]
    return spans, outside


def _blocks_under(cut: list[Block], at: int) -> list[Block]:
    end = at + 1
    while end < len(cut) and not 0 < cut[end].level <= cut[at].level:
        end += 1
    return [block for block in cut[at + 1 : end] if block.level]


def _is_group(block: Block, below: list[Block]) -> bool:
    """A date that heads the entries of its day, and is none itself."""
    if not below or block.header():
        return False
    first = below[0].title
    if first.id or first.has_category:
        return block.level == 1 or not block.title.text or not block.body
    has_sections = any(other.title.section for other in below if other.level == below[0].level)
    return not block.title.text and not block.body and not has_sections


def _opens_entry(block: Block, current: _Span | None, below: list[Block]) -> bool:
    title = block.title
    if not block.level:
        return _has_lost_its_heading(block)
    if title.id:
        return True
    is_inside = current is not None and current.is_above(block)
    if title.opens_with_date:
        is_empty = not (title.text or block.body or below)
        return not is_empty and not (is_inside and _AN_UPDATE.match(title.text))
    if title.has_category:
        return block.level > 1 and (not is_inside or len(block.header()) > 1)
    return False


def _has_lost_its_heading(block: Block) -> bool:
    """One date or status alone is as likely a footer."""
    header = block.header()
    return len(header) > 1 or ("logged" in header and "Logged" in block.body[0].text)


def _is_topical_entry(block: Block, in_a_log: bool) -> bool:
    """A heading with no id or date in front is an entry only if something else says so."""
    title = block.title
    if block.level < 2 or title.section or not block.body:
        return False
    if len(block.header()) > 1:
        return True
    if title.is_about_the_file:
        return False
    is_described = bool(block.header()) or blocks.has_labelled_text(block, vocabulary.TEXT_FIELDS)
    return in_a_log or title.ends_with_date or is_described


def _before_any_id(cut: list[Block]) -> list[Block]:
    """A diary or a report stays what it is when entries with ids are appended to it."""
    return cut[: next((at for at, block in enumerate(cut) if block.title.id), len(cut))]


def _end_of_preamble(cut: list[Block]) -> int:
    """The byte after the last `---` above the first entry with an id."""
    opening = _before_any_id(cut)
    ends = [block.lines[-1].end for block in opening if block.is_closed]
    return ends[-1] if ends and len(opening) < len(cut) else 0


def _end_of_diary(cut: list[Block]) -> int:
    """Between sections that are headed by dates, those headed by a topic are entries too."""
    opening = _before_any_id(cut)
    is_diary = any(b.level == 2 and b.title.opens_with_date and b.body for b in opening)
    return len(opening) if is_diary else 0


def _report_in(cut: list[Block]) -> list[Block]:
    """The blocks of a file that is one report: a `#` title, and `##` chapters."""
    opening = _before_any_id(cut)
    if not opening or opening[0].level != 1:
        return []
    head, chapters = opening[0], [block for block in opening if block.level == 2]
    if any(
        b.title.opens_with_date or b.title.is_blank_form or len(b.header()) > 1 for b in chapters
    ):
        return []
    named = sum(chapter.title.section in vocabulary.TEXT_FIELDS for chapter in chapters)
    is_dated = bool(head.title.date) or "logged" in head.header()
    has_own_title = not _A_LOGS_TITLE.search(head.title.text)
    is_report = named >= 2 or (is_dated and len(chapters) >= 2 and (named or has_own_title))
    return opening if is_report or len(head.header()) > 1 else []
