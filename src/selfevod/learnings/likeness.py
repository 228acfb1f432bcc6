"""When two texts in reflections say the same thing."""

import functools
import re

from selfevod.text.negation import negates
from selfevod.text.words import is_wide, overlap, terms

_SIMILAR_ABOVE = 0.7
_KEY_WORDS = 2  # one shared word is no likeness
_COMMON_WORDS = frozenset(("the", "a", "an", "is", "are"))
_RUN = re.compile(r"[\u3040-\u9fff]+|[^\W_\u3040-\u9fff]+")


def is_similar(one: str, other: str) -> bool:
    """Over 70% of the words are shared, or all the key words, and neither negates the other."""
    if one == other:
        return True
    (words, keys, says_no), (other_words, other_keys, other_says_no) = map(_features, (one, other))
    if says_no != other_says_no:
        return False
    has_same_keys = keys == other_keys and len(keys) >= _KEY_WORDS
    return has_same_keys or overlap(words, other_words) > _SIMILAR_ABOVE


@functools.lru_cache(maxsize=4096)
def _features(text: str) -> tuple[set[str], set[str], bool]:
    """Its words, with Chinese in pairs of characters; its key words; and whether it negates."""
    words: set[str] = set()
    for run in _RUN.findall(text.lower()):
        pairs = {run[at : at + 2] for at in range(len(run) - 1)} if is_wide(run[0]) else set()
        words |= pairs or {run}
    keys = terms(text) | {word for word in words if word.isdigit()}
    return words - _COMMON_WORDS, keys, negates(text)
