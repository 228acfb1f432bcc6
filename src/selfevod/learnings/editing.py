"""Changes entries by splicing bytes, so that all else in the file stays exactly as it was."""

from collections.abc import Iterable

from selfevod.errors import UserError
from selfevod.learnings import markup, vocabulary
from selfevod.learnings.parser import Entry, parse
from selfevod.text.markdown import prose

_HEADER_LABELS = ("Status", "Priority", "Area", "Promoted", "Skill-Path")


def splice(data: bytes, changes: Iterable[tuple[Entry, bytes]]) -> bytes:
    """Put new bytes in the place of each entry."""
    pieces, at = [], 0
    for entry, new in sorted(changes, key=lambda change: change[0].start):
        start = entry.start
        if not new and not entry.is_one_line:  # take the blank line that was added with it
            newline = markup.newline_of(data[max(at, start - 4) : start])
            start -= len(newline) if data[at:start].endswith(newline * 2) else 0
        pieces += [data[at:start], new]
        at = entry.end
    return b"".join([*pieces, data[at:]])


def appendix(data: bytes, prefix: str, texts: list[bytes]) -> bytes:
    """What to append to `data` so that each of `texts` is read as an entry of its own."""
    newline = markup.newline_of(data)
    if not data.strip(b"\xef\xbb\xbf"):
        lead = f"# {vocabulary.TITLES.get(prefix, prefix)}\n".encode()
    else:
        lead = b"" if data.endswith((b"\n", b"\r")) else b"\n"
        if closer := markup.scan(data).left_open:
            lead += closer.encode() + b"\n"
    body = b"".join(b"\n" + text.replace(b"\r\n", b"\n").rstrip(b"\n") + b"\n" for text in texts)
    return (lead + body).replace(b"\n", newline)


def with_field(text: bytes, label: str, value: str) -> bytes:
    """One entry's bytes with a field set, in the spelling that the entry has for it."""
    entry = _only_entry(text)
    name, newline = vocabulary.field_name(label), markup.newline_of(text)
    new = prose(value).removeprefix("\\").encode()
    if field := entry.fields.get(name):
        line = text[field.line.start : field.line.end]
        if name in ("first_seen", "last_seen") and b"/" in line.partition(b":")[0]:
            dates = {key: entry.value(key) for key in ("first_seen", "last_seen")} | {name: value}
            new, old = " / ".join(dates.values()).encode(), line.partition(b":")[2].strip(b"* \r\n")
        else:
            spellings = (
                field.value.encode(codec, "replace") for codec in ("utf-8", "gb18030", "cp1252")
            )
            old = next((spelling for spelling in spellings if spelling in line), b"")
        at = line.rindex(old) if old else len(line.rstrip())
        line = line[:at] + (new if old else b" " + new) + line[at + len(old) :]
        return text[: field.line.start] + line + text[field.line.end :]
    if label in _HEADER_LABELS:
        return _insert(text, entry.header_end, b"**%s**: %s\n" % (label.encode(), new), newline)
    item = b"- %s: %s\n" % (label.encode(), new)
    if entry.metadata_end:
        return _insert(text, entry.metadata_end, item, newline)
    return with_section(text, "Metadata", item.decode())


def with_section(text: bytes, title: str, body: str) -> bytes:
    entry = _only_entry(text)
    section = f"\n{'#' * max(3, entry.level + 1)} {title}\n{body.rstrip()}\n"
    return _insert(text, entry.body_end, section.encode(), markup.newline_of(text))


def with_cell(text: bytes, entry: Entry, name: str, value: str) -> bytes:
    """A table row with one cell changed."""
    old = entry.value(name).encode()
    cells = text.split(b"|")
    at = next((at for at, cell in enumerate(cells) if old and cell.strip() == old), None)
    if at is None:
        raise UserError(f"{entry.where} is one line with no {name} in it. Edit it by hand.")
    cells[at] = cells[at].replace(old, value.encode())
    return b"|".join(cells)


def _only_entry(text: bytes) -> Entry:
    entries = parse(text, "")
    if not entries or entries[0].is_one_line:
        raise UserError("That entry has no heading and fields to change. Edit it by hand.")
    return entries[0]


def _insert(text: bytes, at: int, addition: bytes, newline: bytes) -> bytes:
    lead = b"" if text[:at].endswith((b"\n", b"\r")) else b"\n"
    return text[:at] + (lead + addition).replace(b"\n", newline) + text[at:]
