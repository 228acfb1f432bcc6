"""Entries that are one bullet or one table row."""

import re

from msgspec.structs import replace

from selfevod.learnings import entry as entries
from selfevod.learnings import vocabulary
from selfevod.learnings.dates import date_in
from selfevod.learnings.entry import Entry, Field
from selfevod.learnings.fields import fields_in
from selfevod.learnings.headings import Title, title_of
from selfevod.learnings.markup import Line

_BULLET = re.compile(r" ?(?:[-*+]|\d{1,4}\.)\s+(?:\[[ xX]\] )?(.*)")
_TOPIC = re.compile(r"\*\*([^*]{1,80}?)(?:[:：]\*\*|\*\* ?[:：])\s*\S")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_CATEGORIES = ("correction", "knowledge_gap", "best_practice", "insight")
_LEGENDS = ("statuses", "priorities", "areas", "categories", "format", "last updated", "updated")


def find(data: bytes, file: str, lines: list[Line], with_topics: bool) -> list[Entry]:
    """`with_topics` takes undated `- **Topic:** …` bullets too, which a legend also has."""
    found: list[Entry] = []
    columns: list[str] = []
    for line in lines:
        if line.quoted or not line.text:
            continue
        if not line.text.lstrip().startswith("|"):
            columns = []
            parsed = _bullet(line.text, with_topics)
        elif columns:
            parsed = _row(_cells(line.text), columns)
        else:
            columns, parsed = [vocabulary.field_name(cell) for cell in _cells(line.text)], None
        if parsed:
            title, values = parsed
            entry = entries.begin(data, file, [line], title)
            entry.is_one_line = True
            entry.fields = {name: Field(value, line) for name, value in values.items()}
            if key := values.get("pattern_key"):
                entry.pattern_keys = [vocabulary.same_key(key)]
            found.append(entry)
    return found


def _bullet(line: str, with_topics: bool) -> tuple[Title, dict[str, str]] | None:
    bullet = _BULLET.match(line)
    if bullet is None:
        return None
    title, topic = title_of(bullet[1]), _TOPIC.match(bullet[1])
    opens_with_id = title.id is not None and title.id in bullet[1][: len(title.id) + 4]
    if title.text and (opens_with_id or title.opens_with_date):
        return title, _values_in(_cells(title.text))
    if with_topics and topic and not _is_legend(topic[1]) and not title.is_blank_form:
        return Title(bullet[1].replace("**", ""), date=date_in(topic[1])), {}
    return None


def _values_in(cells: list[str]) -> dict[str, str]:
    """The status and priority in `date | high | pending | text`."""
    values: dict[str, str] = {}
    for cell in cells if len(cells) > 1 else ():
        if labelled := fields_in(cell):
            values |= {name: v for name, v in labelled if name not in vocabulary.TEXT_FIELDS}
        elif len(cell.split()) == 1 and vocabulary.status_of(cell):
            values["status"] = cell
        elif len(cell.split()) == 1 and vocabulary.priority_of(cell):
            values["priority"] = cell
    return values


def _row(cells: list[str], columns: list[str]) -> tuple[Title, dict[str, str]] | None:
    values: dict[str, str] = {}
    for name, cell in zip(columns, cells, strict=False):
        if not name and title_of(cell).opens_with_date and not title_of(cell).text:
            name = "logged"  # a date under a heading that is not known
        if name:
            values.setdefault(name, cell)
    first = title_of(values.get("id") or cells[0])
    if not first.id and not date_in(values.get("logged", "")):
        return None
    unnamed = [cell for name, cell in zip(columns, cells, strict=False) if not name]
    text = values.get("summary") or values.get("error") or max(unnamed or cells, key=len)
    return replace(first, text=text, date=None), values


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in _CELL_BORDER.split(row.strip().strip("|"))]


def _is_legend(label: str) -> bool:
    name = vocabulary.field_name(label)
    return bool(
        (name and name not in vocabulary.TEXT_FIELDS)
        or label.lower().strip("` ") in (*_CATEGORIES, *_LEGENDS)
        or vocabulary.status_of(label)
        or vocabulary.priority_of(label)
    )
