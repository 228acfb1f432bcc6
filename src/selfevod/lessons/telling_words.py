"""Compares a phrase with a text by the words that say what it is about.

Chinese has no spaces, so a character counts as shared if it is in a pair that both have. Results
are words with spaces between them, so that each can be compared again.
"""

from collections.abc import Iterator
from itertools import groupby

from selfevod.lessons.sayings import ANY_JOB
from selfevod.text.words import is_wide, terms, units

_IDLE_WORDS = ANY_JOB | terms(
    "replies ill wont im ive pls got noted understood updated done new default anything anymore longer more "
    "edit book pick tell ask go goes off thing stuff rule cap capping limit before after over under day week back problem"
)
_IDLE_CHARACTERS = dict.fromkeys(
    map(
        ord,
        "用发走写放订记存给加带按找选点做跑排填转卡说到为成来上里从再已先这那些个条步之前后续直接默认好收明白规矩限制定东西自己",
    ),
    " ",
)


def shared(phrase: str, text: str) -> str:
    return " ".join(word for word, is_shared in _words(phrase, text) if is_shared)


def lacking(phrase: str, text: str) -> str:
    return " ".join(beside(phrase, text).translate(_IDLE_CHARACTERS).split())


def beside(phrase: str, text: str) -> str:
    """What is `lacking`, with its Chinese words still whole."""
    return " ".join(word for word, is_shared in _words(phrase, text) if not is_shared)


def is_telling(phrase: str) -> bool:
    return bool(lacking(phrase, ""))


def size(words: str) -> float:
    """Two characters make a word."""
    return sum(len(word) / 2 if is_wide(word[0]) else 1 for word in words.split())


def _words(phrase: str, text: str) -> Iterator[tuple[str, bool]]:
    had = set(units(text))
    for unit in units(phrase):
        if not is_wide(unit[0]):
            yield from [(unit, unit in had)] if unit not in _IDLE_WORDS else ()
            continue
        pairs = (at for at in range(len(unit) - 1) if unit[at : at + 2] in text)
        places = {at + step for at in pairs for step in (0, 1)}
        for is_shared, run in groupby(range(len(unit)), places.__contains__):
            yield "".join(unit[at] for at in run), is_shared
