"""A history has the same words, paths and options again and again, and few long texts twice."""

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")

_SHORT = 400  # characters
_REMEMBERED = 4096


class _Memo(dict[str, "Result"]):
    __slots__ = ("_function",)

    def __init__(self, function: "Callable[[str], Result]") -> None:
        self._function = function

    def __missing__(self, text: str) -> "Result":
        result = self._function(text)
        if len(text) <= _SHORT:
            if len(self) >= _REMEMBERED:
                self.clear()
            self[text] = result
        return result


def once_for_short_texts(function: "Callable[[str], Result]") -> "Callable[[str], Result]":
    """As `lru_cache`, but its memory stays small however long the texts are."""
    return _Memo(function).__getitem__  # for a text that is known, no Python code runs
