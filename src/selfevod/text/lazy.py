"""Regular expressions that are compiled at first use, which keeps the hook's start short."""

import re


class Pattern:
    """A case-blind regex, tried only on text that holds one of its keywords."""

    __slots__ = ("_compiled", "_flags", "keywords", "source")

    def __init__(self, source: str, keywords: str = "", flags: int = re.IGNORECASE) -> None:
        self.source = source
        self.keywords = keywords.split("|")
        # ASCII, or \b would fail where a word directly follows a Chinese character.
        self._flags = flags | re.ASCII
        self._compiled: re.Pattern[str] | None = None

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

    def search(self, text: str) -> re.Match[str] | None:
        if self.keywords[0] and not self.may_match(text.lower()):
            return None
        return (self._compiled or self.regex).search(text)

    def sub(self, replacement: str, text: str) -> str:
        return self.regex.sub(replacement, text) if self.may_match(text.lower()) else text
