"""Notes the useful calls of a task. Whether one recurs is a question for the whole history."""

from collections import Counter
from collections.abc import Iterator

from selfevod.calls import activity, tools
from selfevod.calls.fingerprint import slug
from selfevod.calls.hazards import hazard
from selfevod.detectors import calls, routes
from selfevod.detectors.context import Context, signal_id
from selfevod.model.signal import Kind, Signal, Step
from selfevod.model.task import Call, Origin, Outcome, Task, identity
from selfevod.text.words import one_line

_LENGTH_LIMIT = 300  # a longer call is a piece of work, not a habit


def detect(task: Task, context: Context) -> Iterator[Signal]:
    if task.origin is not Origin.OWNER or task.skills:
        return
    steps: dict[str, tuple[Step, Call]] = {}
    counts: Counter[str] = Counter()
    for call in filter(_is_worth_remembering, task.calls):
        step = routes.step_of(call)
        if step and len(step.call) <= _LENGTH_LIMIT:
            key = f"habit.{slug(step.name)}.{identity(routes.without_one_offs(step.call))[:6]}"
            steps.setdefault(key, (step, call))
            counts[key] += 1
    request = one_line(calls.shown(task.request[:2000]).partition("\n")[0], 120) if steps else ""
    for key, (step, call) in steps.items():
        yield Signal(
            id=signal_id(task, Kind.REPETITION, key),
            kind=Kind.REPETITION,
            key=key,
            line=call.line,
            time=call.time,
            why="the same useful call again",
            words=request,
            steps=(step,),
            count=counts[key],
            held=hazard(step.call),
        )


def _is_worth_remembering(call: Call) -> bool:
    if call.outcome is not Outcome.OK or calls.activity_of(call) != activity.NOTABLE:
        return False
    if call.tool != tools.SHELL:
        return len(call.args) >= 2
    every = calls.commands(call)
    if any(activity.of_command(command) == activity.WAIT for command in every):
        return False
    # A bare `docker ps` needs no note. Flags, a script's name or a long line do.
    lead = max(every, key=activity.of_command)
    operands = [word for word in lead.args if ">" not in word]
    return len(operands) > len(lead.action.split()) or "/" in " ".join(lead.words[:2])
