"""Reads Traditional Chinese as Simplified, in which every cue and pattern is written."""

import functools

from selfevod.text.words import is_japanese

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Callable


class _Characters(dict[int, int]):
    """A table for `str.translate`, filled as characters are met."""

    def __missing__(self, code: int) -> int:
        character = chr(code)
        is_han = "\u4e00" <= character <= "\u9fff"
        may_be_traditional = is_han and not character.encode("gb2312", "ignore")
        self[code] = ord(_converter()(character)[0]) if may_be_traditional else code
        return self[code]


# These are Traditional in everyday use, though GB 2312 has them or OpenCC leaves them alone.
_SIMPLIFIED = _Characters(str.maketrans("著妳後於麽乾", "着你后于么干"))


def simplified(text: str) -> str:
    """Character for character, so that a place in the one is the same place in the other."""
    return text if text.isascii() or is_japanese(text) else text.translate(_SIMPLIFIED)


@functools.cache
def _converter() -> "Callable[[str], str]":
    import opencc  # its tables take 7 MB, which most owners are spared

    return opencc.OpenCC("t2s").convert
