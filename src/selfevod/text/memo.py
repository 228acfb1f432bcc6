"""A history has the same words, paths and options again and again, and few long texts twice."""

import functools

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")

_SHORT = 400  # characters
_REMEMBERED = 2048


def once_for_short_texts(function: "Callable[[str], Result]") -> "Callable[[str], Result]":
    """As `lru_cache`, but its memory stays small however long the texts are."""
    remembering = functools.lru_cache(_REMEMBERED)(function)

    @functools.wraps(function)
    def of_text(text: str) -> "Result":
        return remembering(text) if len(text) <= _SHORT else function(text)

    return of_text
