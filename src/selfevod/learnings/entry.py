"""One entry: its fields and sections, and the bytes that each takes up."""

import re

from msgspec import Struct

from selfevod.learnings import vocabulary
from selfevod.learnings.dates import date_in
from selfevod.learnings.fields import fields_in
from selfevod.learnings.headings import Title, heading_in
from selfevod.learnings.markup import Line

RULE = re.compile(r"\s{0,3}(?:-{3,}|\*{3,}|_{3,})$")
MERGE_MARKER = re.compile(r"(?:<{7}|>{7}|\|{7})(?: |$)|={7}$")
_SECTION_LIMIT = 4000  # characters kept
_OUTSIDE_SECTIONS, _UNKNOWN_SECTION = "", "other"
_FIELDS_AS_SECTIONS = (*vocabulary.HEADER_FIELDS, "pattern_key", "recurrence_count")
_DATES_OF_CHANGE = ("last_seen", "resolved", "promoted_on", "stale_since")


class Field(Struct, gc=False):
    value: str
    line: Line


class Entry(Struct):
    id: str | None
    file: str
    line: int
    title: str
    start: int
    end: int
    raw: bytes  # the file's bytes from `start` to `end`
    level: int = 0  # of its heading; 0 if it has none
    heading_date: str | None = None
    is_one_line: bool = False  # a bullet or a table row
    has_conflict: bool = False  # git's merge markers are inside it
    fields: dict[str, Field] = {}
    pattern_keys: list[str] = []
    sections: dict[str, str] = {}  # by their known names
    header_end: int = 0  # these three are where a new field or section goes
    metadata_end: int = 0
    body_end: int = 0

    def value(self, name: str) -> str:
        return self.fields[name].value if name in self.fields else ""

    def text(self, name: str) -> str:
        return (self.sections.get(name) or self.value(name)).strip()

    @property
    def status(self) -> str | None:
        return vocabulary.status_of(self.value("status"))

    @property
    def priority(self) -> str | None:
        return vocabulary.priority_of(self.value("priority"))

    @property
    def logged(self) -> str | None:
        return date_in(self.value("logged")) or self.heading_date

    @property
    def last_touched(self) -> str | None:
        days = [self.logged, *(date_in(self.value(name)) for name in _DATES_OF_CHANGE)]
        return max(filter(None, days), default=None)

    @property
    def count(self) -> int:
        digits = re.match(r"\d{1,6}", self.value("recurrence_count"))
        return max(1, int(digits[0])) if digits else 1

    @property
    def see_also(self) -> list[str]:
        return re.findall(vocabulary.ID, self.value("see_also"))

    @property
    def problem_keys(self) -> list[str]:
        """The Pattern-Keys that name one problem."""
        return [key for key in self.pattern_keys if key not in vocabulary.UNCLASSIFIED_KEYS]

    @property
    def summary(self) -> str:
        is_heal = self.file == vocabulary.FILES["HEAL"]  # which has a Failure and no Summary
        stated = self.text("summary") or (self.text("error") if is_heal else "")
        texts = (stated, self.text("lesson"), self.title, self.text(_OUTSIDE_SECTIONS))
        return next(filter(None, map(_first_line, texts)), "")

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def name(self) -> str:
        return self.id or self.where


def begin(data: bytes, file: str, lines: list[Line], title: Title) -> Entry:
    """An entry that spans these lines, with nothing read from them yet."""
    start, end = lines[0].start, lines[-1].end
    entry = Entry(title.id, file, lines[0].number, title.text, start, end, data[start:end])
    entry.heading_date = title.date
    entry.header_end = entry.body_end = lines[0].end
    return entry


def read(data: bytes, file: str, lines: list[Line]) -> Entry:
    """The entry that these lines make up. The first is its heading, unless that was lost."""
    level, title = heading_in(lines[0].text) or (0, Title(""))
    entry = begin(data, file, lines, title)
    entry.level = level
    reader = _Reader(entry)
    for line in lines[1:] if level else lines:
        if line.text:
            reader.take(line)
    stated_id = entry.value("id").strip("[]`")
    if not entry.id and re.fullmatch(vocabulary.ID, stated_id):
        entry.id = stated_id
    return entry


class _Reader:
    """Fills an entry in, line by line."""

    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._section = _OUTSIDE_SECTIONS
        self._label = ""  # of a text such as `**Fix**:`, which the lines after it carry on

    def take(self, line: Line) -> None:
        entry = self._entry
        if line.quoted:
            self._keep(line.text)
        elif RULE.match(line.text):
            return
        elif MERGE_MARKER.match(line.text):
            entry.has_conflict = True
        elif heading := heading_in(line.text):
            self._section, self._label = heading[1].section or _UNKNOWN_SECTION, ""
        else:
            self._take_text(line)
        entry.body_end = line.end
        if self._section == "metadata":
            entry.metadata_end = line.end

    def _take_text(self, line: Line) -> None:
        entry, fields = self._entry, fields_in(line.text)
        if not fields and self._section in _FIELDS_AS_SECTIONS:  # `### Status`, then its value
            fields = [(self._section, line.text.lstrip("-* "))]
        for name, value in fields:
            self._set(name, Field(value, line))
        if self._section == _OUTSIDE_SECTIONS and fields:
            name, value = fields[-1]
            self._label = name if name in vocabulary.TEXT_FIELDS else ""
            if self._label:
                return self._keep(value)
            entry.header_end = line.end
        return self._keep(line.text)

    def _set(self, name: str, field: Field) -> None:
        entry = self._entry
        is_in_header = self._section in (_OUTSIDE_SECTIONS, "metadata", name)
        if name in (*vocabulary.HEADER_FIELDS, "id") and not is_in_header:
            return  # a later section can speak of another status
        if name == "pattern_key" and field.value:
            entry.pattern_keys.append(vocabulary.same_key(field.value))
        if name == "resolved":  # an entry can be reopened, and resolved again
            entry.fields[name] = field
        first = entry.fields.setdefault(name, field)
        if entry.has_conflict and name in ("status", "priority") and first.value != field.value:
            first.value = ""  # the two sides of a merge disagree

    def _keep(self, text: str) -> None:
        sections, name = self._entry.sections, self._label or self._section
        so_far = sections.get(name, "")
        if len(so_far) < _SECTION_LIMIT:
            sections[name] = f"{so_far}{text[:_SECTION_LIMIT]}\n"


def _first_line(text: str) -> str:
    lines = (line.strip().removeprefix("- ") for line in text.split("\n"))
    return next((line for line in lines if line and not line.startswith(("```", "<!--"))), "")
