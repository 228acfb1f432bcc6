"""Long regular expressions, of which only the branches that a text can match are compiled.

To compile a row of a table takes a thousand times as long as to try it on a line, and the hook
tries each row once. The words that a branch needs are read from the branch, so none is forgotten.
"""

import re

from selfevod.text.lazy import Pattern

_PLAIN_GROUPS = ("(?:", "(?-i:")
_ONE_LETTER_ESCAPES = "bBdDsSwWnrt"


class Branched(Pattern):
    """It finds what the whole expression would, though a match has only its branch's groups."""

    _branches: list[Pattern] | None = None

    @property
    def branches(self) -> list[Pattern]:
        if self._branches is None:
            self._branches = [
                Pattern(source, "|".join(words).lower(), self._flags)
                for source, words in _read(self.source, 0)[0]
            ]
        return self._branches

    def search(self, text: str) -> re.Match[str] | None:
        return self.first_in([text], text.lower())

    def first_in(self, lines: list[str], lowered: str) -> re.Match[str] | None:
        """In the first line that has a match. `lowered` holds all the lines, in small letters."""
        if not self.may_match(lowered):
            return None
        possible = [branch for branch in self.branches if branch.may_match(lowered)]
        words = {word for branch in possible for word in branch.keywords if word in lowered}
        small = [line.lower() for line in lines] if words else []
        likely = {at for word in words for at, line in enumerate(small) if word in line}
        for at in sorted(likely):
            found = [match for branch in possible if (match := branch.search(lines[at]))]
            if found and self.may_match(small[at]):
                return min(found, key=re.Match.start)
        return None


def _read(source: str, at: int) -> tuple[list[tuple[str, list[str]]], int]:
    """The branches from `at` on, each with words of which a match holds one, and where they end."""
    branches: list[tuple[str, list[str]]] = []
    needs: list[list[str]] = []
    start, run = at, ""
    while True:
        letter = source[at : at + 1]
        at += 1
        if letter not in "|)([\\.^$?*+{":
            run += letter
            continue
        if letter in ("?", "*", "{"):  # what came last may not be there
            if run:
                run = run[:-1]
            elif source[at - 2] == ")":
                needs.pop()
        needs += [[run]] if run else []
        run = ""
        if letter in ("", "|", ")"):
            branches.append((source[start : at - 1], max(needs, key=_shortest, default=[])))
            if letter != "|":
                return branches, at
            start, needs = at, []
        elif letter == "(":
            words, at = _group(source, at - 1)
            needs.append(words)
        elif letter == "[":
            at = _end_of_class(source, at)
        elif letter == "{":
            at = source.index("}", at) + 1
        elif letter == "\\":
            if source[at].isalnum() and source[at] not in _ONE_LETTER_ESCAPES:
                raise ValueError(f"\\{source[at]} is not understood in {source}")
            needs.append([])
            at += 1


def _group(source: str, at: int) -> tuple[list[str], int]:
    is_plain = source.startswith(_PLAIN_GROUPS, at)
    is_special = source[at + 1] == "?"  # such as a look round, whose words need not be there
    inside, end = _read(source, source.index(":", at) + 1 if is_plain else at + 1 + is_special)
    if (is_special and not is_plain) or not all(words for _, words in inside):
        return [], end
    return [word for _, words in inside for word in words], end


def _end_of_class(source: str, at: int) -> int:
    at += source[at] == "^"
    at += source[at] == "]"
    while source[at] != "]":
        at += 1 + (source[at] == "\\")
    return at + 1


def _shortest(words: list[str]) -> int:
    """In bytes, as a Chinese character says more than a letter does."""
    return min(map(len, map(str.encode, words)), default=0)
