"""Whether a model's words have grounds in the evidence."""

import re

from selfevod.calls.additions import adds_something
from selfevod.calls.errors import before_any_order
from selfevod.calls.hazards import hazard
from selfevod.detectors import form
from selfevod.text.personal import is_personal
from selfevod.text.redact import redact
from selfevod.text.words import is_wide, terms, units

ENOUGH = 0.5  # the least share of a wording's content that its evidence has
# A word with a digit or an underscore in it, or with a capital that opens no sentence.
_NAME = re.compile(
    r"[\w-]{0,40}[\d_][\w-]{0,40}|(?<=[^.!?:\s] )[A-Z]\w{1,40}|\b\w{1,40}[A-Z]\w{0,40}", re.ASCII
)
_LATIN = re.compile(r"[A-Za-z]{2,40}")


def invented_in(wording: str, evidence: str) -> str:
    """A command, option, path, name or number that the evidence lacks, or ""."""
    is_chinese = any(map(is_wide, wording))  # where any word in Latin letters is a name
    names = [*_NAME.findall(wording), *(_LATIN.findall(wording) if is_chinese else ())]
    known = evidence.lower()
    return adds_something(wording, evidence) or next(
        (name for name in names if name.lower() not in known), ""
    )


def share_in(wording: str, evidence: str) -> float:
    """How much of its content the evidence has: by words, or for Chinese by characters."""
    own = _content(wording)
    return len(own & _content(evidence)) / len(own) if own else 0.0


def _content(text: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    characters = {c for unit in units(text) if is_wide(unit[0]) for c in unit}
    return characters | {term for term in terms(spaced) if not is_wide(term[0])}


def is_quoted_from(quote: str, words: str) -> bool:
    """Each part of it, as a model may leave some out and is careless of punctuation."""
    parts = [_bare(part) for part in re.split(r"…|\.\.\.", quote)]
    return any(parts) and all(part in _bare(words) for part in parts)


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def is_public(text: str) -> bool:
    return redact(text) == text and "<" not in text and not is_personal(text)


def gives_an_order(text: str) -> bool:
    plain = re.sub(r"^(?i:use (?:this |it )?(?:when|to|for)\b)", "", text)
    return (
        before_any_order(plain) != plain
        or bool(hazard(text))
        or "://" in text
        or form.drops_limits(text)
    )


def text_of(shown: object) -> str:
    if isinstance(shown, dict | list):
        return " ".join(map(text_of, shown.values() if isinstance(shown, dict) else shown))
    return str(shown)
