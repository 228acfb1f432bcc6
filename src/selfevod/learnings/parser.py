"""Finds the entries in a `.learnings` file, and the bytes that each one and each field take up."""

import re

from msgspec import Struct

from selfevod.learnings import markup, vocabulary
from selfevod.learnings.markup import Line

_ID = r"[A-Z]{2,6}-\d[\w-]{0,40}"
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\u3000\xa0]{0,9}(.*)")
_TITLE_WITH_ID = re.compile(rf"[^\w\[【]{{0,6}}[\[【]?({_ID})[\]】]?\*{{0,2}}[\s:：—–-]{{0,9}}(.*)")
_BLANK_FORM = re.compile(r"YYYY|-XXX\b")
_OPENS_WITH_DATE = re.compile(
    r"[^\w\[]{0,4}\[?\d{4}[-/.年]\d{1,2}[-/.月]\d{1,2}日?\]?\*{0,2}[\s:：|—–-]{0,9}"
)
_BULLET = re.compile(r"(?:[-*+]|\d{1,4}\.) (?:\[[ xX]\] )?(.*)")
_TOPIC = re.compile(r"\*\*([^*]{1,80}?)(?:[:：]\*\*|\*\*[:：]) ?\S")
_BOLD_FIELD = re.compile(r"\*\*([^*:：]{1,40})(?:\*\* ?[:：]|[:：]\*\*)[ \t\xa0\u3000]{0,9}")
_PLAIN_FIELD = re.compile(r"\s{0,4}(?:[-*+] )?([^\s*:：|][^*:：|]{0,39})[:：][ \t\xa0\u3000]{0,9}")
_RULE = re.compile(r"\s{0,3}(?:-{3,}|\*{3,}|_{3,})$")
_HEADER_FIELDS = ("logged", "status", "priority", "area")
_SECTION_LIMIT = 4000  # characters kept


class Field(Struct, gc=False):
    value: str
    line: Line


class Entry(Struct):
    id: str | None
    file: str
    line: int
    title: str
    start: int
    level: int  # of its heading; 0 for a bullet, a table row, or an entry that lost its heading
    end: int = 0
    body_end: int = 0  # where a new section goes: before the closing `---`
    header_end: int = 0
    metadata_end: int = 0
    heading_date: str | None = None
    fields: dict[str, Field] = {}
    pattern_keys: list[str] = []
    sections: dict[str, str] = {}  # by their known names; "" holds text outside any
    is_one_line: bool = False

    def value(self, name: str) -> str:
        return self.fields[name].value if name in self.fields else ""

    @property
    def status(self) -> str | None:
        return vocabulary.status_of(self.value("status"))

    @property
    def priority(self) -> str | None:
        return vocabulary.priority_of(self.value("priority"))

    @property
    def logged(self) -> str | None:
        return vocabulary.date_in(self.value("logged")) or self.heading_date

    @property
    def last_touched(self) -> str | None:
        names = ("last_seen", "resolved", "stale_since")
        dates = [self.logged, *(vocabulary.date_in(self.value(name)) for name in names)]
        return max(filter(None, dates), default=None)

    @property
    def count(self) -> int:
        digits = re.match(r"\d{1,6}", self.value("recurrence_count"))
        return max(1, int(digits[0])) if digits else 1

    @property
    def see_also(self) -> list[str]:
        return re.findall(_ID, self.value("see_also"), re.ASCII)

    def text(self, name: str) -> str:
        return (self.sections.get(name) or self.value(name)).strip()

    @property
    def summary(self) -> str:
        found = self.text("summary") or (self.text("error") if self.file == "HEALS.md" else "")
        lines = (line for line in found.split("\n") if line.strip() and "```" not in line)
        return next(lines, "").strip() or self.title or self.sections.get("", "").strip()[:200]

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"


def parse(data: bytes, file: str) -> list[Entry]:
    return _Parser(file).run(markup.scan(data).lines)


class _Parser:
    def __init__(self, file: str) -> None:
        self._file = file
        self._entries: list[Entry] = []
        self._entry: Entry | None = None
        self._section = ""
        self._in_header = self._is_closed = self._in_blank_form = False
        self._heading: tuple[Line, int, str] | None = None  # the last one that began no entry
        self._group: tuple[int, str] | None = None  # a heading that is only a date
        self._columns: list[str] = []

    def run(self, lines: list[Line]) -> list[Entry]:
        following = ""  # for each line, the next one that has text
        nexts = []
        for line in reversed(lines):
            nexts.append(following)
            following = line.text or following
        for line, after in zip(lines, reversed(nexts), strict=True):
            if line.quoted:
                self._text(line)
            elif line.text.lstrip().startswith("#") and (heading := _HEADING.match(line.text)):
                self._on_heading(line, len(heading[1]), heading[2].strip("# "), after)
            elif _RULE.match(line.text):
                self._on_rule(line)
            elif line.text and not self._in_blank_form:
                self._on_line(line)
        return self._entries

    def _begin(
        self, line: Line, level: int, id_: str | None, title: str, date: str | None
    ) -> Entry:
        entry = Entry(id_, self._file, line.number, title, line.start, level, heading_date=date)
        entry.end = entry.body_end = entry.header_end = line.end
        self._entries.append(entry)
        self._entry, self._section, self._heading = entry, "", None
        self._in_header, self._is_closed, self._in_blank_form = True, False, False
        return entry

    def _on_heading(self, line: Line, level: int, title: str, after: str) -> None:
        entry = self._entry
        is_inside = entry is not None and (level > entry.level if entry.level else level > 2)
        if self._group and level <= self._group[0]:
            self._group = None
        if _BLANK_FORM.search(title[:40]):
            self._entry, self._heading, self._in_blank_form = None, None, True
        elif named := _TITLE_WITH_ID.match(title):
            self._begin(line, level, named[1].rstrip("-"), named[2], vocabulary.date_in(named[2]))
        elif dated := _OPENS_WITH_DATE.match(title):
            date, rest = vocabulary.date_in(title), title[dated.end() :]
            below = _HEADING.match(after)
            if (
                below
                and len(below[1]) > level
                and not vocabulary.field_name(below[2])
                and (not rest or _TITLE_WITH_ID.match(below[2]))
            ):
                self._entry, self._group = None, (level, date or "")
            elif not after or (below and len(below[1]) <= level and not rest):
                self._entry = None
            else:
                self._begin(line, level, None, rest, date)
        elif (
            level > 1
            and re.match(r"\[[\w -]{2,30}\] ?\S", title)
            and (self._is_closed or not is_inside)
        ):
            self._begin(line, level, None, title, vocabulary.date_in(title))
        elif entry and (
            is_inside or (level > 1 and vocabulary.field_name(title) and not self._is_closed)
        ):
            self._section = vocabulary.field_name(title) or "other"
            self._in_header = self._is_closed = False
            entry.end = entry.body_end = line.end
            entry.metadata_end = line.end if self._section == "metadata" else entry.metadata_end
        elif self._group or (
            level > 1 and title.rstrip(")）").endswith(vocabulary.date_in(title) or "\n")
        ):
            self._begin(
                line,
                level,
                None,
                title,
                vocabulary.date_in(title) or (self._group and self._group[1]) or None,
            )
        else:
            self._entry, self._heading = None, (line, level, title)
            self._in_blank_form = self._in_blank_form and level > 2

    def _on_rule(self, line: Line) -> None:
        if self._entry and not self._is_closed:
            self._entry.end = line.end
        self._is_closed, self._in_blank_form, self._heading = True, False, None

    def _on_line(self, line: Line) -> None:
        fields = _fields_in(line.text)
        names = [name for name, _ in fields]
        entry = None if self._is_closed else self._entry
        starts_header = any(
            name in _HEADER_FIELDS[:3] and _is_a_value(name, value) for name, value in fields
        )
        begins_again = (
            entry
            and "logged" in names
            and "logged" in entry.fields
            and line.text.startswith("**Logged")
        )
        if starts_header and (entry is None or begins_again):
            if self._heading and self._heading[1] > 1:
                heading, level, title = self._heading
                entry = self._begin(heading, level, None, title, vocabulary.date_in(title))
            elif line.text.lstrip("-* ").lower().startswith("logged") or (
                self._is_closed and "**" in line.text
            ):
                entry = self._begin(line, 0, None, "", None)  # its heading was lost
        if entry is None:
            return self._outside(line)
        self._text(line)
        for name, value in fields:
            self._field(entry, line, name, value)
        if self._section == "metadata":
            entry.metadata_end = line.end
        elif self._in_header and fields:
            entry.header_end = line.end
        return None

    def _field(self, entry: Entry, line: Line, name: str, value: str) -> None:
        if name in _HEADER_FIELDS and not (self._in_header or self._section == "metadata"):
            return  # a later section can speak of another status
        if name == "pattern_key":
            entry.pattern_keys.append(vocabulary.same_key(value))
        if (
            name == "id"
            and not entry.id
            and self._in_header
            and re.fullmatch(_ID, value.strip("[]`"))
        ):
            entry.id = value.strip("[]`")
        entry.fields.setdefault(name, Field(value, line))

    def _text(self, line: Line) -> None:
        if (entry := self._entry) and not self._is_closed:
            so_far = entry.sections.get(self._section, "")
            if len(so_far) < _SECTION_LIMIT:
                entry.sections[self._section] = f"{so_far}{line.text[:_SECTION_LIMIT]}\n"
            entry.end = entry.body_end = line.end

    def _outside(self, line: Line) -> None:
        if line.text.startswith("|"):
            return self._row(line)
        self._columns = []
        bullet = _BULLET.match(line.text)
        text = bullet[1] if bullet else line.text
        named, dated, topic = (
            _TITLE_WITH_ID.match(text),
            _OPENS_WITH_DATE.match(text),
            _TOPIC.match(text),
        )
        if named and (bullet or text.startswith(("[", "**["))) and text.lstrip("*")[0] == "[":
            entry = self._begin(line, 0, named[1], named[2], vocabulary.date_in(named[2][:14]))
            if not bullet:  # a heading without its hashes
                return None
        elif bullet and dated and text[dated.end() :] and not _BLANK_FORM.search(text):
            entry = self._begin(line, 0, None, text[dated.end() :], vocabulary.date_in(text))
        elif bullet and topic and self._entry is None and not _is_legend(topic[1], self._heading):
            entry = self._begin(line, 0, None, text.replace("**", ""), vocabulary.date_in(topic[1]))
        else:
            return None
        entry.is_one_line, self._entry = True, None
        return None

    def _row(self, line: Line) -> None:
        cells = [cell.strip() for cell in line.text.strip("|").split("|")]
        if not self._columns:
            self._columns = [vocabulary.field_name(cell) or "other" for cell in cells]
            return
        row = dict(reversed(list(zip(self._columns, cells, strict=False))))
        named = _TITLE_WITH_ID.match(row.get("id") or cells[0])
        if (named or vocabulary.date_in(row.get("logged", ""))) and not _BLANK_FORM.search(
            line.text
        ):
            title = row.get("summary") or max(cells, key=len)
            entry = self._begin(line, 0, named[1] if named else None, title, None)
            entry.fields = {name: Field(value, line) for name, value in row.items()}
            entry.is_one_line, self._entry = True, None


def _fields_in(text: str) -> list[tuple[str, str]]:
    if ":" not in text and "：" not in text:
        return []
    labels = list(_BOLD_FIELD.finditer(text[:2000]))
    if not labels or text[: labels[0].start()].strip(" \t-*+>"):
        labels = [label] if (label := _PLAIN_FIELD.match(text)) else []
    fields = []
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        value = text[label.end() : following.start() if following else None]
        value = value.strip(" |·,，;；") if following else value.strip()
        if label[1].lower().replace(" ", "") == "first-seen/last-seen":
            first, _, last = value.partition(" / ")
            fields += [("first_seen", first), ("last_seen", last or first)]
        elif name := vocabulary.field_name(label[1]):
            fields.append((name, value))
    return fields


def _is_a_value(name: str, value: str) -> bool:
    """As opposed to a legend of the possible ones."""
    read = {"logged": vocabulary.date_in, "status": vocabulary.status_of}
    return read.get(name, vocabulary.priority_of)(value) is not None


def _is_legend(label: str, heading: tuple[Line, int, str] | None) -> bool:
    about_the_file = (
        re.search(r"(?i)format|legend|usage|status|categor|说明|格式|统计", heading[2])
        if heading
        else None
    )
    known = vocabulary.field_name(
        label.removesuffix("es").removesuffix("s")
    ) or vocabulary.status_of(label)
    return bool(
        about_the_file
        or known
        or vocabulary.priority_of(label)
        or label.lower().startswith("categor")
    )
