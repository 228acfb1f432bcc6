"""Calendar dates as people write them. None is ever moved to another time zone."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime

Age = Callable[[str], int]  # days since a date

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR_FIRST = r"(?P<year>\d{4}) ?[-/.年–] ?(?P<month>\d{1,2}) ?[-/.月–] ?(?P<day>\d{1,2})(?!\d)日?"
_FORMS = [
    re.compile(rf"(?<![0-9a-z]){form}", re.IGNORECASE)
    for form in (
        _YEAR_FIRST,
        rf"{_MONTH} {_DAY},? (?P<year>\d{{4}})",
        rf"{_DAY}[ -]{_MONTH},?[ -](?P<year>\d{{4}})",
        r"^(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)(?![\d-])",
        # 01/02/2026 could be either of two days, so only a day above 12 is read.
        r"(?P<day>1[3-9]|[23]\d)[-/.](?P<month>\d{1,2})[-/.](?P<year>\d{4})",
        r"(?P<month>\d{1,2})[-/.](?P<day>1[3-9]|[23]\d)[-/.](?P<year>\d{4})",
    )
]
_YEAR = re.compile(r"\d{4}")


def find(text: str) -> tuple[str, int, int] | None:
    """The first date as YYYY-MM-DD, with where it starts and ends."""
    if not _YEAR.search(text):
        return None
    for form in _FORMS:
        if found := form.search(text[:300]):
            month = found["month"].lower()
            number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
            try:
                return date(
                    int(found["year"]), number, int(found["day"])
                ).isoformat(), *found.span()
            except ValueError:
                return None
    return None


def date_in(text: str) -> str | None:
    found = find(text)
    return found[0] if found else None


def start_of(day: str) -> float:
    return max(0.0, datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())


def calendar_age(today: str) -> Age:
    return lambda day: (date.fromisoformat(today) - date.fromisoformat(day)).days
