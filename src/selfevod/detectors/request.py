"""Finds wishes for a capability, and requests to keep what was just done as a skill."""

from collections.abc import Iterator

from selfevod.detectors import routes, speech, typed
from selfevod.detectors.complex_task import route_signal
from selfevod.detectors.context import Context, signal_id
from selfevod.detectors.correction import key_of
from selfevod.detectors.cue_tables import plain
from selfevod.model.signal import Kind, Role, Signal, Step
from selfevod.model.task import Task
from selfevod.text.words import one_line


def detect(task: Task, context: Context) -> Iterator[Signal]:
    if not speech.is_owners(task):
        return
    cues, request = context.cues, typed.standard_text(task.request)
    opening = plain(request[:600])
    if not (cues.find_plain("asks-for-skill", opening) or cues.find_plain("wishes", opening)):
        return
    words = speech.own_words(request, cues)
    if cues.find("asks-for-skill", words) and not cues.find("wants-no-skill", words):
        worked = ((done, routes.steps_of(done)) for done in (*task.earlier, task))
        # Making a folder for the skill's file is not what the owner meant.
        did = (
            (done, steps) for done, steps in worked if any(s.role is not Role.AID for s in steps)
        )
        done, steps = next(did, (task, list[Step]()))
        yield route_signal(task, done, steps, Kind.SKILL_REQUEST)
        return
    for sentence in speech.sentences(words)[:8]:
        cue = cues.find("wishes", sentence)
        if cue and not cues.find("ordinary-task", words):
            wish = typed.as_typed(one_line(sentence), task)
            yield Signal(
                id=signal_id(task, Kind.FEATURE_REQUEST, ""),
                kind=Kind.FEATURE_REQUEST,
                key=key_of(wish).replace("said.", "wish.", 1),
                line=task.line,
                time=task.time,
                why=f"wishes for a capability ({cue[:40]})",
                words=wish,
            )
            return
