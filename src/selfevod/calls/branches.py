"""Long regular expressions, of which only the branches that a text can match are compiled.

To compile a row of a table takes a thousand times as long as to try it on a line, and the hook
tries each row once. The words that a branch needs are read from the branch, so none is forgotten.
"""

import re

from selfevod.text.lazy import Pattern

_PLAIN_GROUPS = ("(?:", "(?-i:")
_MAY_LEAVE_OUT = ("?", "*", "{")  # what comes before them
_ONE_LETTER_ESCAPES = "bBdDsSwWnrt"

Needs = list[list[str]]  # a match holds a word from each


class Branch(Pattern):
    def __init__(self, source: str, needs: Needs, flags: int) -> None:
        super().__init__(source, flags=flags)
        self.keywords = _most_telling(needs) or [""]
        self._needs = needs

    def has_all_it_needs(self, lowered: str) -> bool:
        has = lowered.__contains__
        return self.may_match(lowered) and all(any(map(has, words)) for words in self._needs)


class Branched(Pattern):
    """It finds what the whole expression would, though a match has only its branch's groups."""

    _branches: list[Branch] | None = None

    @property
    def branches(self) -> list[Branch]:
        if self._branches is None:
            read, _ = _read(self.source, 0)
            self._branches = [Branch(source, needs, self._flags) for source, needs in read]
        return self._branches

    def search(self, text: str) -> re.Match[str] | None:
        return self.first_in([text], text.lower())

    def first_in(self, lines: list[str], lowered: str) -> re.Match[str] | None:
        """In the first line that has a match. `lowered` holds all the lines, in small letters."""
        if not self.may_match(lowered):
            return None
        possible = [branch for branch in self.branches if branch.has_all_it_needs(lowered)]
        words = {word for branch in possible for word in branch.keywords if word in lowered}
        small = [line.lower() for line in lines] if words else []
        likely = {at for word in words for at, line in enumerate(small) if word in line}
        for at in sorted(likely):
            found = [match for branch in possible if (match := branch.search(lines[at]))]
            if found and self.may_match(small[at]):
                return min(found, key=re.Match.start)
        return None


def _read(source: str, at: int) -> tuple[list[tuple[str, Needs]], int]:
    """The branches from `at` on, and where they end."""
    branches: list[tuple[str, Needs]] = []
    needs: Needs = []
    start, run = at, ""
    while True:
        letter = source[at : at + 1]
        at += 1
        if letter not in "|)([\\.^$?*+{":
            run += letter
            continue
        if letter == "\\" and not source[at].isalnum():
            run += source[at]
            at += 1
            continue
        if letter in _MAY_LEAVE_OUT:
            run = run[:-1]
        needs += [[run.lower()]] if run else []
        run = ""
        if letter in ("", "|", ")"):
            branches.append((source[start : at - 1], needs))
            if letter != "|":
                return branches, at
            start, needs = at, []
        elif letter == "(":
            inside, at = _group(source, at - 1)
            needs += inside
        elif letter == "[":
            at = _end_of_class(source, at)
        elif letter == "{":
            at = source.index("}", at) + 1
        elif letter == "\\":
            if source[at] not in _ONE_LETTER_ESCAPES:
                raise ValueError(f"\\{source[at]} is not understood in {source}")
            at += 1


def _group(source: str, at: int) -> tuple[Needs, int]:
    is_plain = source.startswith(_PLAIN_GROUPS, at)
    is_special = source[at + 1] == "?"  # such as a look round, whose words need not be there
    inside, end = _read(source, source.index(":", at) + 1 if is_plain else at + 1 + is_special)
    if (is_special and not is_plain) or source.startswith(_MAY_LEAVE_OUT, end):
        return [], end
    if len(inside) == 1:
        return inside[0][1], end
    choices = [_most_telling(needs) for _, needs in inside]
    return [[word for words in choices for word in words]] if all(choices) else [], end


def _end_of_class(source: str, at: int) -> int:
    at += source[at] == "^"
    at += source[at] == "]"
    while source[at] != "]":
        at += 1 + (source[at] == "\\")
    return at + 1


def _most_telling(needs: Needs) -> list[str]:
    return needs[0] if len(needs) == 1 else max(needs, key=_shortest, default=[])


def _shortest(words: list[str]) -> int:
    """In bytes, as a Chinese character says more than a letter does."""
    return min(map(len, map(str.encode, words)))
