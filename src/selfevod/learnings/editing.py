"""Changes entries by splicing bytes, so that all else in the file stays exactly as it was."""

import io
import re
from collections.abc import Callable, Iterable

from selfevod.errors import UserError
from selfevod.learnings import markup, vocabulary
from selfevod.learnings.entry import Entry
from selfevod.learnings.fields import is_joint_dates
from selfevod.learnings.parser import parse_one
from selfevod.learnings.template import field_value
from selfevod.messages import msg
from selfevod.text.encodings import BOM

_HEADER_LABELS = ("Status", "Priority", "Area", "Promoted", "Skill-Path")
_LABEL = re.compile(r"([^*|:：]{1,40})(?:\*\* ?)?[:：](?:\*\*)?")
_AFTER_A_LABEL = r"[:：][*_\s]*"


def splice(data: bytes, changes: Iterable[tuple[Entry, bytes]]) -> bytes:
    """Put new bytes in the place of each entry."""
    pieces: list[bytes | memoryview] = []
    view, at = memoryview(data), 0
    for entry, new in sorted(changes, key=lambda change: change[0].start):
        before: bytes | memoryview = view[at : entry.start]
        if not new and not entry.is_one_line:
            before = _less_a_blank_line(bytes(before), follows_an_entry=at > 0)
        pieces += [before, new]
        at = entry.end
    return b"".join([*pieces, view[at:]]) if pieces else data


def appendix(data: bytes, prefix: str, texts: Iterable[bytes], may_be_open: bool = True) -> bytes:
    """What to append to `data` so that each of `texts` is read as an entry of its own.

    Without `may_be_open`, it is known to end in no fence or comment, and is not searched for one.
    """
    title = f"# {vocabulary.TITLES.get(prefix, prefix)}\n".encode()
    lead = _ending(data if may_be_open else data[-1:]) if data not in (b"", BOM) else title
    added = io.BytesIO(lead)
    added.seek(0, io.SEEK_END)
    added.writelines(b"\n" + t.replace(b"\r\n", b"\n").rstrip(b"\n") + b"\n" for t in texts)
    return (
        added.getvalue().replace(b"\n", newline)
        if (newline := newline_in(data)) != b"\n"
        else added.getvalue()
    )


def spliced_and_added(
    data: bytes, changes: Iterable[tuple[Entry, bytes]], ending: Callable[[bytes], bytes]
) -> bytes:
    """`splice`, and then what `ending` gives for the result, without one more copy of it all."""
    whole = io.BytesIO(splice(data, changes))
    tail = ending(whole.getvalue())
    if not whole.seek(0, io.SEEK_END):
        return tail
    whole.write(tail)
    return whole.getvalue()


def newline_in(data: bytes) -> bytes:
    """Looking for one byte is twenty times as fast as counting the lines of a large file."""
    return markup.newline_of(data) if b"\r" in data else b"\n"


def with_field(raw: bytes, label: str, value: str) -> bytes:
    """One entry's bytes with a field set, in the spelling that the entry has for it."""
    entry, name, value = parse_one(raw), vocabulary.field_name(label), field_value(value)
    if field := entry.fields.get(name):
        old, start, end = field.value, field.line.start, field.line.end
        if is_joint_dates(field.line.text):
            both = {key: entry.value(key) for key in ("first_seen", "last_seen")} | {name: value}
            old = re.split(_AFTER_A_LABEL, field.line.text, maxsplit=1)[1]
            value = " / ".join(both.values())
        return raw[:start] + _with_value(raw[start:end], name, old, value) + raw[end:]
    if label in _HEADER_LABELS:
        return _insert(raw, entry.header_end, f"**{label}**: {value}\n")
    if entry.metadata_end:
        return _insert(raw, entry.metadata_end, f"- {label}: {value}\n")
    return with_section(raw, "Metadata", f"- {label}: {value}")


def with_section(raw: bytes, title: str, body: str) -> bytes:
    entry = parse_one(raw)
    hashes = "#" * max(3, min(6, entry.level + 1))
    return _insert(raw, entry.body_end, f"\n{hashes} {title}\n{body.rstrip()}\n")


def with_cell(raw: bytes, entry: Entry, label: str, value: str) -> bytes:
    """A table row, or a bullet laid out like one, with one cell changed."""
    name, cells = vocabulary.field_name(label), raw.split(b"|")
    old = entry.value(name)
    for at, cell in enumerate(cells):
        text = cell.decode(errors="replace").strip()
        if old and old in (text, re.split(_AFTER_A_LABEL, text)[-1]):
            cells[at] = _with_value(cell, name, old, field_value(value).replace("|", "\\|"))
            return b"|".join(cells)
    raise UserError(
        msg(
            "{where} is one line with no {label} in it. Edit it by hand.",
            where=entry.where,
            label=label,
        )
    )


def _with_value(line: bytes, name: str, old: str, new: str) -> bytes:
    text = line.decode(errors="surrogateescape")
    labels = (label for label in _LABEL.finditer(text) if vocabulary.field_name(label[1]) == name)
    after_label = next((label.end() for label in labels), 0)
    at = text.replace("\xa0", " ").find(old, after_label) if old else -1
    if at < 0:
        at, old, new = after_label or len(text.rstrip()), "", f" {new}"
    return (text[:at] + new + text[at + len(old) :]).encode(errors="surrogateescape")


def _insert(raw: bytes, at: int, addition: str) -> bytes:
    lines = _ending(raw[:at]) + addition.encode()
    return raw[:at] + lines.replace(b"\n", markup.newline_of(raw)) + raw[at:]


def _ending(data: bytes) -> bytes:
    """What has to follow `data` before a new line of ours: a newline, the end of a fence."""
    newline = b"" if data.endswith((b"\n", b"\r")) else b"\n"
    closer = markup.scan(data).left_open
    return newline + closer.encode() + b"\n" if closer else newline


def _less_a_blank_line(before: bytes, follows_an_entry: bool) -> bytes:
    """An entry is appended with a blank line above it, which goes when the entry does."""
    for newline in (b"\r\n", b"\n"):
        if before.endswith(newline * 2) or (follows_an_entry and before == newline):
            return before.removesuffix(newline)
    return before
