"""Turns the values in commands into named placeholders."""

import itertools
import re
from collections.abc import Iterable, Sequence

from selfevod.text.codes import MASK
from selfevod.text.memo import once_for_short_texts

_PLACEHOLDER = re.compile(r"<([a-z][a-z_\d-]{0,30})>")
_LABEL = re.compile(r"""(?:--([a-z][\w-]{1,20})[= ]|\b(\w{2,20})(?:=|": ?))["']?$""")
_NUMBERED = re.compile(r"[a-zA-Z]\d\d?")  # a week or a quarter, as in `sales_w25.csv`
_KINDS = {
    "url": r"[a-z]{2,12}://\S++",
    "email": r"(?i:[\w.+-]++@[\w-]+(?:\.[a-z][\w-]*)*)",
    "date": r"\d{4}-\d\d(?:-\d\d(?:T[\d:.Z+-]{5,20})?)?",
    "version": r"\d++(?:\.\d+){1,2}",
    "number": r"\d++",
    "id": r"(?ai:(?!lib)(?=(?:[a-z_-]*+\d){3})[\w-]{7,}+)",
    "script": r"s(?P<bar>[/|#]).+(?P=bar).*(?P=bar)[gip]{0,3}",
    "path": r"(?=.*?\w)[^\s/\\]*+[/\\]\S*+",
    "file": r"[^\s.]++(?:\.\w{1,6})+",
    "text": r"(?s:\S*+\s.*+)",
}
_ANY_KIND = re.compile("|".join(f"(?P<{kind}>{shape})" for kind, shape in _KINDS.items()))
# Values that will never be the same again, wherever they appear.
_ONE_OFF = re.compile(
    r"(?<![\w.])(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d(?:T[\d:.Z+-]{5,20})?"
    r"|(?=[a-f]{0,9}\d)(?=\d{0,9}[a-f])[0-9a-f]{7,40}|\d{6,30}|[a-z]{2,4}_[0-9a-z]{0,9}\d[0-9a-z]{12,40})(?!\w)",
    re.ASCII,
)
_PERSONAL = re.compile(
    r"(?<![\w.+-])(?:https?://|~[/\\]|[\w.+-]{1,64}@)[^\s'\"`,;)]{0,400}[^\s'\"`,;).]"
)


@once_for_short_texts
def kind_of(value: str) -> str:
    """What sort of value this is, or "" for a plain word."""
    found = _ANY_KIND.fullmatch(value[:300])
    return found.lastgroup or "" if found else ""


def unnamed(text: str) -> str:
    """With every placeholder alike."""
    return _PLACEHOLDER.sub("<>", text)


def one_off_values(text: str) -> list[str]:
    return _ONE_OFF.findall(text)


def personal_values(text: str) -> list[str]:
    """Addresses, and paths in a home folder."""
    return _PERSONAL.findall(text)


def fill(texts: Sequence[str], values: Iterable[str]) -> list[str]:
    """Put one placeholder for each value throughout `texts`."""
    filled, whole = list(texts), "\n".join(texts)
    present = sorted({v for v in values if v and v in whole}, key=lambda v: (-len(v), v))
    if not present:
        return filled
    taken = {*_PLACEHOLDER.findall(whole), MASK.strip("<>")}
    marked: dict[str, str] = {}
    for at, value in enumerate(present[:200]):  # longest first, as one can hold another
        is_a_scrap = len(value) < 4 and not _NUMBERED.fullmatch(value)
        guard = r"(?<![a-uw-zA-Z\d<$])" + (r"(?<![\w.])(?<!\s-)(?<!--)" if is_a_scrap else "")
        guard += rf'(?!{value}": )' if value.isidentifier() else ""  # a key of the same name
        pattern = re.compile(rf"{guard}{re.escape(value)}(?![a-zA-Z\d>]|{MASK}|(?<=\d)\.\d)")
        mark = chr(0xF0000 + at)  # a private character, until names are given in reading order
        filled = [pattern.sub(mark, text) for text in filled]
        marked[mark] = value
    whole = "\n".join(filled)
    for mark in sorted((mark for mark in marked if mark in whole), key=whole.index):
        base = _name_for(marked[mark], whole.split(mark))
        name = next(n for n in (base, *(f"{base}{i}" for i in range(2, 999))) if n not in taken)
        taken.add(name)
        filled = [text.replace(mark, f"<{name}>") for text in filled]
    return filled


def _name_for(value: str, around: list[str]) -> str:
    kind = kind_of(value)
    if around[0].endswith(("?q=", "&q=", "?wd=")):
        return "terms"
    may_be_a_decimal = kind == "version" and value.count(".") == 1
    if kind not in ("version", "date", "url") or may_be_a_decimal:
        for before, after in itertools.pairwise(around):
            if after[:1] != "." and (label := _LABEL.search(before[-30:])):
                name = (label[1] or label[2]).lower()
                if name.isascii() and name[0].isalpha():
                    return name
    if kind == "path" and re.fullmatch(_KINDS["file"], value.rpartition("/")[2]):
        return "file"
    return "name" if kind in ("", "id", "path") and around[1][:1] == "." else kind or "name"
