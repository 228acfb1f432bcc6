"""Regular expressions that cost nothing until they are used, and little when they are used a lot.

The hook must start fast, so each is compiled at first use, and only if a text holds one of its
keywords. A scan must run fast, so each that is much used gets a `screen`.
"""

import re

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Callable

SCREENED_FROM = 24  # characters; `re` is through a shorter text before a screen has started
_USES_BEFORE_A_SCREEN = 1000  # more than the hook ever needs


class Pattern:
    """A case-blind regex, tried only on text that holds one of its keywords."""

    __slots__ = ("_compiled", "_flags", "_screen", "_uses", "keywords", "source")

    def __init__(self, source: str, keywords: str = "", flags: int = re.IGNORECASE) -> None:
        self.source = source
        self.keywords = keywords.split("|")
        # ASCII, or \b would fail where a word directly follows a Chinese character.
        self._flags = flags | re.ASCII
        self._compiled: re.Pattern[str] | None = None
        self._screen: Callable[[str], bool] | None = None
        self._uses = 0

    @property
    def regex(self) -> re.Pattern[str]:
        if self._compiled is None:
            self._compiled = re.compile(self.source, self._flags)
        return self._compiled

    def may_match(self, lowered: str) -> bool:
        for keyword in self.keywords:  # noqa: SIM110 - a generator here doubles a scan's cost
            if keyword in lowered:
                return True
        return False

    def passes_screen(self, text: str) -> bool:
        if self._screen:
            return self._screen(text)
        self._uses += 1
        if self._uses > _USES_BEFORE_A_SCREEN:
            from selfevod.text.screen import screen_for

            self._screen = screen_for(self.source, self._flags)
        return True

    def search(self, text: str) -> re.Match[str] | None:
        if self.keywords[0] and not self.may_match(text.lower()):
            return None
        if len(text) >= SCREENED_FROM and not self.passes_screen(text):
            return None
        return (self._compiled or self.regex).search(text)

    def sub(self, replacement: str, text: str) -> str:
        if self.keywords[0] and not self.may_match(text.lower()):
            return text
        if len(text) >= SCREENED_FROM and not self.passes_screen(text):
            return text
        return (self._compiled or self.regex).sub(replacement, text)
