"""Regular expressions that cost nothing until they are used, and little when they are used a lot.

The hook must start fast, so each is compiled at first use, and only if a text holds one of its
keywords. A long read must run fast, so from then on each that is much used gets a `screen`.
"""

TYPE_CHECKING = False  # importing `typing`, or even `re`, would slow the hook
if TYPE_CHECKING:
    import re
    from collections.abc import Callable

_IGNORECASE, _ASCII = 2, 256  # as `re` has them
SCREENED_FROM = 24  # characters; `re` is through a shorter text before a screen has started
_SEARCHED_BEFORE_A_SCREEN = 30_000  # characters
_may_screen = False


def allow_screens() -> None:
    """They take time to load and stay in memory, which the hook and a quiet daemon are spared."""
    global _may_screen
    _may_screen = True


class _AtFirstUse:
    """As `cached_property`, whose module is slow to load."""

    def __get__(self, pattern: "Pattern", owner: type) -> "re.Pattern[str]":
        import re

        regex = re.compile(pattern.source, pattern._flags)
        setattr(pattern, "regex", regex)  # noqa: B010 - from now on it hides this descriptor
        return regex


class Pattern:
    """A case-blind regex, tried only on text that holds one of its keywords."""

    regex = _AtFirstUse()

    def __init__(self, source: str, keywords: str = "", flags: int = _IGNORECASE) -> None:
        self.source = source
        self.keywords = keywords.split("|")
        # ASCII, or \b would fail where a word directly follows a Chinese character.
        self._flags = int(flags) | _ASCII
        self._screen: Callable[[str], int | None] = self._count_until_screened
        self._searched = 0

    def may_match(self, lowered: str) -> bool:
        for keyword in self.keywords:  # noqa: SIM110 - a generator here doubles a scan's cost
            if keyword in lowered:
                return True
        return False

    def passes_screen(self, text: str) -> bool:
        return self._screen(text) is not None

    def search(self, text: str) -> "re.Match[str] | None":
        if self.keywords[0] and not self.may_match(text.lower()):
            return None
        start = self._screen(text) if len(text) >= SCREENED_FROM else 0
        return None if start is None else self.regex.search(text, start)

    def sub(self, replacement: str, text: str) -> str:
        if self.keywords[0] and not self.may_match(text.lower()):
            return text
        if len(text) >= SCREENED_FROM and self._screen(text) is None:
            return text
        return self.regex.sub(replacement, text)

    def _count_until_screened(self, text: str) -> int:
        self._searched += len(text)
        if _may_screen and self._searched > _SEARCHED_BEFORE_A_SCREEN:
            from selfevod.text.screen import screen_for

            self._screen = screen_for(self.source, self._flags)
        return 0
