"""What is worth the owner's glance, the most valuable first, and finding a lesson by its words."""

from enum import StrEnum

from msgspec import Struct

from selfevod.app import decide, enforce
from selfevod.app.learner import Learner, Synced
from selfevod.lessons.lesson import Lesson, Reason
from selfevod.lessons.wording import summary, told
from selfevod.model.lesson import State
from selfevod.model.signal import Kind
from selfevod.skillgen.survey import Survey
from selfevod.text.words import is_wide, terms


class Why(StrEnum):
    HELD = "held"
    LIKELY = "likely"  # or for another reason not told until it is approved
    BROKEN = "broken"  # since it was told, and it could be enforced
    NEW = "new"  # told, and the owner has not had a look
    DRAFT = "draft"


# What cannot be told without the owner comes first. A draft, like a held fix that was seen
# once, may never be needed again.
_TIERS = {Why.HELD: 0, Why.LIKELY: 0, Why.BROKEN: 1, Why.NEW: 2, Why.DRAFT: 3}


class Item(Struct):
    lesson: Lesson
    survey: Survey
    why: Why
    suggestion: enforce.Suggestion | None = None


def queue(surveys: list[Survey]) -> list[Item]:
    broken = {each.lesson.id: each for each in enforce.suggestions(surveys)}
    items = [
        Item(lesson, found, why, broken.get(lesson.id))
        for found in surveys
        for lesson in found.lessons
        if (why := Why.BROKEN if lesson.id in broken else _why(lesson))
    ]
    return sorted(items, key=lambda x: (_tier(x), -x.lesson.sessions, -x.lesson.last_seen))


def keep(learner: Learner, name: str) -> Synced:
    """Of one that could be enforced, this says that advice is enough."""
    lesson, found = decide.find(learner, name)
    was_broken = any(each.lesson is lesson for each in enforce.suggestions([found]))
    return (enforce.lift if was_broken else decide.keep)(learner, name)


def _tier(item: Item) -> int:
    is_a_one_off = item.why is Why.HELD and item.lesson.sessions == 1
    return _TIERS[Why.DRAFT if is_a_one_off and not item.lesson.is_preference else item.why]


def _why(lesson: Lesson) -> Why | None:
    if lesson.state in (State.HELD, State.REVIEW):
        return Why.HELD if lesson.state is State.HELD else Why.LIKELY
    if lesson.ruling.reason is Reason.DRAFT:
        return Why.DRAFT
    is_new = lesson.is_told and lesson.kind is not Kind.NOTE and not lesson.is_reviewed
    return Why.NEW if is_new else None


def matches(words: str, lesson: Lesson, found: Survey) -> bool:
    """Each word is in it, in some form. Of a Chinese phrase, half the pairs of characters will do."""
    if not words.strip():
        return True
    error = lesson.failure.error if lesson.failure else ""
    parts = (lesson.id, lesson.key, told(lesson, found.language), summary(lesson, found.language))
    text = " ".join([*parts, error]).casefold()
    own = terms(text)

    def has(word: str) -> bool:
        wanted = terms(word)
        needed = len(wanted) / 2 if any(map(is_wide, word)) else len(wanted)
        return word in text or (bool(wanted) and len(wanted & own) >= needed)

    return all(map(has, words.casefold().split()))
