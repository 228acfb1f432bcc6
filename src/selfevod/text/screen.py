"""Says where a regex first matches a text, many times faster than `re` can.

`re` tries a long alternation afresh at each character, and most texts hold no match. PCRE2 compiles
the same pattern to machine code. It only says where to look: what a match is, `re` alone decides.
"""

import re
from collections.abc import Callable

import pcre2

_FLAGS = {
    re.ASCII: pcre2.ASCII,
    re.IGNORECASE: pcre2.IGNORECASE,
    re.MULTILINE: pcre2.MULTILINE,
    re.DOTALL: pcre2.DOTALL,
}
# As `re` has it: only \n ends a line, and the Kelvin sign is no K.
_LIKE_RE = "(*LF)(?r)"


def screen_for(source: str, flags: int) -> Callable[[str], int | None]:
    """The screen gives a place before which no match starts, or None if the text holds none."""
    options = sum(theirs for ours, theirs in _FLAGS.items() if flags & ours)
    try:
        search = pcre2.compile(_LIKE_RE + source, options).search
    except pcre2.LibraryError:  # syntax of `re`'s own, or a system that allows no machine code
        return lambda text: 0

    def screen(text: str) -> int | None:
        try:
            found = search(text)
        except (pcre2.LibraryError, ValueError):  # too deep a search, or half an emoji
            return 0
        return None if found is None else int(found.start())

    return screen
