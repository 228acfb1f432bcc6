"""Whether a text says already what a lesson would."""

import functools
import re

from msgspec import Struct

from selfevod.claims.fix import Fix
from selfevod.claims.preference import Preference
from selfevod.lessons.lesson import Lesson
from selfevod.text.negation import forbids, negates
from selfevod.text.script import simplified
from selfevod.text.words import is_chinese, terms

_WORD = re.compile(r"[\w.+-]*\w", re.ASCII)
_DIRECTS = re.compile(r"\b(?:use|always|only|prefer|instead|not|never)\b|用|不要|一律")
_OUT_OF_ORDER = re.compile(r"\b(?:unavailable|missing|broken|disabled)\b")
_BLANK_FILE = 2  # lines: a title and a word of welcome
_CODE = re.compile(r"`([^`]+)`")


class Passage:
    """A line, or all of a short text, made ready for comparing."""

    def __init__(self, text: str) -> None:
        self.text = simplified(text).lower()
        self.words = set(_WORD.findall(self.text))

    @functools.cached_property
    def terms(self) -> set[str]:
        return terms(self.text)

    def says(self, lesson: Lesson) -> bool:
        if lesson.fix:
            right, wrong = _fix_words(lesson.fix)
            if not (right | wrong) or not right <= self.words:
                return False
            if not right:
                names_it = wrong <= self.words and len(self.text) < 200
                return names_it and (negates(self.text) or bool(_OUT_OF_ORDER.search(self.text)))
            # "Use pnpm" says it without naming npm. A line that merely runs pnpm does not.
            renames = lesson.fix.change == "program" and len(self.text) < 200
            return wrong <= self.words or (renames and bool(_DIRECTS.search(self.text)))
        if lesson.steps:
            steps = [_words(step.name) for step in lesson.steps if step.notable]
            flags = (
                {w for w in _words(lesson.steps[0].call) if w[0] == "-"}
                if len(lesson.steps) == 1
                else set()
            )
            found = sum(step <= self.words for step in steps)
            enough = (
                len(lesson.steps) == 1
                or len(steps) > 1
                or len(_terms(lesson.words) & self.terms) > 1
            )
            return enough and found >= 0.8 * len(steps) > 0 and flags <= self.words
        if lesson.failure:
            return (
                len(lesson.failure.error) > 15
                and simplified(lesson.failure.error).lower() in self.text
            )
        wanted = _terms(lesson.words_on_its_topic)
        if len(wanted) < 2 or len(wanted & self.terms) < 0.8 * len(wanted):
            return False
        both_negate = negates(lesson.words) and negates(self.text)
        return forbids(lesson.words) == forbids(self.text) or (both_negate and len(wanted) > 4)


class Document(Struct, dict=True):
    name: str
    text: str

    @functools.cached_property
    def whole(self) -> Passage:
        return Passage(self.text)

    @functools.cached_property
    def lines(self) -> list[Passage]:
        return [Passage(line) for line in self.text.split("\n") if line.strip()]

    def says(self, lesson: Lesson) -> bool:
        claim = lesson.claim
        if isinstance(claim, Preference) and claim.saved_in == self.name and self._has(claim.words):
            return True
        if lesson.steps:
            return self.whole.says(lesson)
        if lesson.fix and not _fix_words(lesson.fix)[0] <= self.whole.words:
            return False
        if not lesson.failure and len(_terms(lesson.words) & self.whole.terms) < 2:
            return False
        return any(line.says(lesson) for line in self.lines)

    def _has(self, words: str) -> bool:
        """The agent wrote them here in its own way, which may be another language."""
        if is_chinese(words) and not is_chinese(self.text):
            return len(self.lines) > _BLANK_FILE
        wanted = _terms(words)
        return any(len(wanted & line.terms) * 3 >= max(len(wanted), 1) for line in self.lines)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(re.sub(r"<[\w-]{1,30}>", " ", text.lower())))


@functools.lru_cache(maxsize=256)
def _terms(text: str) -> set[str]:
    return terms(simplified(text))


@functools.lru_cache(maxsize=256)
def _fix_words(fix: Fix) -> tuple[set[str], set[str]]:
    """The words that a text needs to name the remedy, and those that name what fails."""
    named = _CODE.findall(fix.say("en", ""))
    right = _words(fix.remedy.use if fix.remedy else " ".join(named[1:]))
    wrong = _words(" ".join(name for name in named if name != fix.error)) - right
    return right, wrong
