"""The few lines of a conversation that show why a lesson was learned, masked.

They are read from the transcript each time, as the ledger keeps no such text.
"""

from collections.abc import Iterator

from selfevod.app import rereading
from selfevod.app.learner import Learner
from selfevod.calls import tools
from selfevod.detectors import sieve
from selfevod.lessons.lesson import Lesson
from selfevod.model.task import Call, Origin, Outcome, Task
from selfevod.text.words import one_line
from selfevod.witness import scenes

# Who a line is from.
OWNER, OTHER, AGENT, CALL, RESULT = "owner", "other", "agent", "call", "result"
_TRIED, _MOST_CALLS = 3, 5


def excerpt(learner: Learner, lesson: Lesson) -> list[tuple[str, str]]:
    """Of the latest sighting whose transcript still exists. Each line is who it is from, and its text."""
    for sighting in reversed(lesson.evidence[-_TRIED:]):
        turn = rereading.turns(learner.ledger, learner.settings, [sighting.task]).get(sighting.task)
        if turn:
            line = learner.ledger.signal(sighting.row).line if sighting.row else 0
            lines = _lines(sieve.without_secrets(turn.task), lesson, line)
            return [(speaker, text) for speaker, text in lines if text]
    return []


def _lines(task: Task, lesson: Lesson, line: int) -> Iterator[tuple[str, str]]:
    before = task.previous
    if lesson.is_preference and before and before.cwd == task.cwd:
        yield AGENT, scenes.aside(before.answer)
    yield OWNER if task.origin is Origin.OWNER else OTHER, scenes.aside(task.request)
    for call in _calls(task, lesson, line):
        yield CALL, scenes.call_shown(call)
        if call.outcome is Outcome.FAILED:
            error = lesson.failure.error if lesson.failure and call.line == line else ""
            yield RESULT, one_line(scenes.result_shown(call, error), scenes.ASIDE)
    yield AGENT, scenes.aside(task.answer)


def _calls(task: Task, lesson: Lesson, line: int) -> list[Call]:
    if not lesson.failure:
        return task.calls[-_MOST_CALLS:] if lesson.steps else []
    following = [call for call in task.calls if call.line >= line]
    remedy = lesson.fix.remedy if lesson.fix else None
    worked = [c for c in following[1:] if c.outcome is Outcome.OK and c.tool != tools.POLL]
    its_own = [call for call in worked if remedy and call.line == remedy.attempt.line]
    return following[:1] + (its_own or worked[:1])
