"""What a heading says of itself: an id, a date, a category, a section's name."""

import re

from msgspec import Struct

from selfevod.learnings import dates, vocabulary

_HEADING = re.compile(r"[ \t]{0,8}(#{1,6})(?:[ \t\u3000]+|(?=[\[【\u3040-\u9fff]))(.*)")
_OPENING_ID = re.compile(
    rf"(?:\d{{1,3}}\. )?[^\w\[【]{{0,6}}([\[【])? ?({vocabulary.ID}(?:\w{{1,12}}(?=[\]】]))?) ?[\]】]?"
)
_CLOSING_ID = re.compile(rf"[\[(（]({vocabulary.ID})[\])）]$")
# Without brackets, UTF-8 and SHA-256 have the shape of an id too.
_PLAINLY_AN_ID = re.compile(r"(?:LRN|ERR|FEAT|HEAL|FR|REQ|BUG)-|[A-Z]+-(?:0\d|\d{6})")
_PLACEHOLDER = re.compile(r"YYYY|\b[A-Z]{2,6}-(?:XXX|NNN)\b")
_CATEGORY = re.compile(r"[\[【][\w /-]{2,30}[\]】] ?[^\s(]")
_PUNCTUATION = " \t*`[]【】()（）:：|—–-"
_ABOUT_THE_FILE = re.compile(
    r"(?i)\b(?:formats?|templates?|legend|usage|how to (?:use|log|add)|when to log|about|purpose"
    r"|contents|index|entries|definitions?|statuses|status|categories|priorities|areas|statistics"
    r"|stats|guidelines|instructions|examples?|see also|promotion|how it works)\b|说明|格式|模板|统计|目录|示例|类别|分类|优先级"
)


class Title(Struct, frozen=True):
    """The text of a heading or of a one-line entry, taken apart."""

    text: str  # less an id or an opening date
    id: str | None = None
    date: str | None = None
    opens_with_date: bool = False
    ends_with_date: bool = False

    @property
    def is_blank_form(self) -> bool:
        return not (self.id or self.date) and bool(_PLACEHOLDER.search(self.text[:60]))

    @property
    def has_category(self) -> bool:
        return bool(_CATEGORY.match(self.text))

    @property
    def section(self) -> str:
        """The section of an entry that it names, if any."""
        return "" if self.id or self.opens_with_date else vocabulary.field_name(self.text)

    @property
    def is_about_the_file(self) -> bool:
        return len(self.text.split()) <= 5 and bool(_ABOUT_THE_FILE.search(self.text))


def heading_in(line: str) -> tuple[int, Title] | None:
    """The level and title, if the line is a heading."""
    found = _HEADING.match(line) if "#" in line[:9] else None
    return (len(found[1]), title_of(found[2].strip("# "))) if found else None


def title_of(text: str) -> Title:
    opening = _OPENING_ID.match(text)
    if opening and (_PLAINLY_AN_ID.match(opening[2]) or (opening[1] and len(opening[2]) > 5)):
        rest = text[opening.end() :].lstrip(" \t*`:：|—–-")
        return Title(rest, opening[2].rstrip("-"), dates.date_in(rest))
    closing = _CLOSING_ID.search(text[-50:])
    id_ = closing[1] if closing and _PLAINLY_AN_ID.match(closing[1]) else None
    dated = dates.find(text)
    if dated is None:
        return Title(text, id_)
    date, start, end = dated
    if not any(character.isalnum() for character in text[:start]):
        rest = _after_the_date(text[end:])
        then = _OPENING_ID.match(rest)
        id_ = then[2] if then and then[1] and _PLAINLY_AN_ID.match(then[2]) else id_
        return Title(rest, id_, date, opens_with_date=True)
    return Title(text, id_, date, ends_with_date=not text[end:].strip(_PUNCTUATION))


def _after_the_date(text: str) -> str:
    clock = r"(?:[T ]\d{1,2}:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d| UTC| [AP]M)?)?"
    return re.sub(rf"^{clock}[\]】)）*\s:：|—–-]*", "", text)
