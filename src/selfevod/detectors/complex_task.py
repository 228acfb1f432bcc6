"""Finds tasks that took a real route to a good end."""

from collections.abc import Iterator

from selfevod.calls import activity
from selfevod.calls.fingerprint import slug
from selfevod.detectors import calls, routes
from selfevod.detectors.context import Context, signal_id
from selfevod.model.signal import Kind, Signal, Step
from selfevod.model.task import Origin, Outcome, Task
from selfevod.text.words import one_line

_STEPS_KEPT = 30
_REQUEST_LIMIT = 160


def detect(task: Task, context: Context) -> Iterator[Signal]:
    if task.origin is not Origin.OWNER or len(task.calls) < context.complex_task_calls:
        return
    if not task.answered or not _ended_well(task, context):
        return
    steps = routes.steps_of(task)
    if len(steps) >= context.route_steps and any(step.notable for step in steps):
        yield route_signal(task, task, steps, Kind.COMPLEX_TASK)


def route_signal(task: Task, done: Task, steps: list[Step], kind: Kind) -> Signal:
    """The route that `done` took, as a signal of `task`."""
    steps = steps[:_STEPS_KEPT]
    names = [step.name for step in steps if step.notable] or [step.name for step in steps]
    key = "route." + ".".join(filter(None, map(slug, names[:6])))
    followed = calls.shown(done.skills[0]) if done.skills else ""
    why = f"{len(done.calls)} calls that came to {len(steps)} steps: {', '.join(names[:8])}"
    if kind is Kind.SKILL_REQUEST:
        why = "the owner asked to keep this as a skill: " + (why if steps else "no steps to keep")
    elif followed:
        why += f"; it followed the skill {followed}, so it teaches nothing new"
    return Signal(
        id=signal_id(task, kind, key),
        kind=kind,
        key=key,
        line=task.line,
        time=task.time,
        why=why,
        words=one_line(calls.shown(done.request).partition("\n")[0], _REQUEST_LIMIT),
        steps=tuple(steps),
        held=routes.held_reason(done, steps),
        skill=followed,
        about=done.id,
    )


def _ended_well(task: Task, context: Context) -> bool:
    doing = (c for c in reversed(task.calls) if calls.activity_of(c) > activity.LOOK)
    last = next(doing, None)
    gave_up = context.cues.find("agent-gives-up", task.answer[:300])
    return last is not None and last.outcome in (Outcome.OK, Outcome.PROBE) and not gave_up
