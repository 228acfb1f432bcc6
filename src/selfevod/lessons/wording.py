"""Says a lesson in one line, in the owner's language."""

from selfevod.claims.fix import Fix
from selfevod.claims.others import Route, Unfixed
from selfevod.lessons.lesson import IMPORT, Lesson
from selfevod.model.lesson import day_of
from selfevod.text.markdown import code, prose
from selfevod.text.phrases import say
from selfevod.text.words import one_line


def advice(lesson: Lesson, language: str) -> str:
    """The sentence that the agent is given: one line of Markdown that is safe to put anywhere."""
    line = _advice(lesson, language)
    return say(language, "lesson.imported", advice=line) if lesson.source == IMPORT else line


def told(lesson: Lesson, language: str) -> str:
    """That sentence, and for a route its steps too."""
    steps = (f"{number}. {step.call}" for number, step in enumerate(lesson.steps, 1))
    return "\n".join([advice(lesson, language), *steps])


def summary(lesson: Lesson, language: str) -> str:
    """For the owner's lists: what failed and what worked, or the words themselves."""
    if lesson.fix and lesson.fix.steps:
        steps = "; ".join(one_line(step, 200) for step in lesson.fix.steps)
        return f"{one_line(lesson.fix.failed, 120)} → {steps}"
    if lesson.steps or lesson.failure:
        return _advice(lesson, language).replace("`", "")
    return lesson.wording or lesson.words


def _advice(lesson: Lesson, language: str) -> str:
    claim, day, wording = lesson.claim, day_of(lesson.last_seen), prose(lesson.wording)
    if isinstance(claim, Fix):
        return wording or claim.say(language, day)
    if isinstance(claim, Unfixed):
        assert lesson.failure is not None
        action, error = lesson.failure.action or lesson.failure.tool, lesson.failure.error or "…"
        return say(language, "lesson.unfixed", action=code(action), error=code(error))
    if isinstance(claim, Route):
        request = wording or prose(one_line(claim.words, 90))
        if claim.is_habit:
            return say(language, "lesson.habit", request=request, call=code(claim.steps[0].call))
        steps = prose(" → ".join(claim.names[:6]))
        return say(language, "lesson.route", request=request, steps=steps)
    if lesson.source == IMPORT:
        return wording
    words = wording or prose(claim.words)
    if lesson.source:
        return say(language, "lesson.noted", words=words, source=prose(lesson.source))
    return say(
        language,
        "lesson.reworded" if wording else "lesson.said",
        wording=words,
        words=words,
        day=day,
    )
