"""Reduces a task to the steps that mattered."""

import re

from selfevod.calls import activity, tools
from selfevod.calls.command import base_name
from selfevod.calls.fingerprint import tool_action
from selfevod.calls.hazards import hazard
from selfevod.detectors import calls
from selfevod.model.signal import Step
from selfevod.model.task import Call, Outcome, Task
from selfevod.text.placeholders import one_off_values

_OUTPUT_TRIMMING = re.compile(r"(?: ?2>&1)?(?: ?\| ?(?:head|tail)(?: -n)? ?-?\d{0,6})?\s{0,9}$")
_ID_FIELD = re.compile(r"(?:Id|_id|_token|Token|^id|^ref)$")
_NOTES = re.compile(r"memory/|MEMORY\.md|\.learnings/|^/tmp/")


def steps_of(task: Task) -> list[Step]:
    """One step for each thing done, with the call that did it last, in order of first doing."""
    steps: dict[str, Step] = {}
    for call in task.calls:
        if call.outcome is Outcome.OK and (step := step_of(call)):
            # A second call of one program is another step, unless it redoes the first.
            same = steps.get(step.name)
            if same and step.notable and call.tool == tools.SHELL and _flags(same) != _flags(step):
                step = Step(f"{step.name} {' '.join(_flags(step)[:2])}".strip(), step.call, True)
            steps[step.name] = step
    return list(steps.values())


def step_of(call: Call) -> Step | None:
    does = calls.activity_of(call)
    if does <= activity.LOOK or (call.tool == tools.EDIT and _NOTES.search(call.path)):
        return None
    if call.tool == tools.EDIT:
        name = re.sub(r"[\d.]*\d", "", base_name(call.path))
        return Step(calls.shown(f"edit {name}"), calls.text_of(call))
    if call.tool != tools.SHELL:
        args = {k: f"<{k}>" if _ID_FIELD.search(k) else v for k, v in call.args.items()}
        text = calls.tool_text(call.tool, args)
        for key in (key for key in args if _ID_FIELD.search(key)):
            text = text.replace(f'"{key}": "<secret>"', f'"{key}": "<{key}>"')
        return Step(tool_action(call.tool, call.args), text, does == activity.NOTABLE)
    lead = max(calls.commands(call), key=activity.of_command)
    text = calls.shown(call.command)
    text = text[:-200] + _OUTPUT_TRIMMING.sub("", text[-200:])
    return Step(calls.shown(lead.action), text, does == activity.NOTABLE)


def held_reason(task: Task, steps: list[Step]) -> str:
    if reason := hazard("\n".join(step.call for step in steps)):
        return reason
    refused = any(call.outcome is Outcome.REFUSED for call in task.calls[:-1])
    return "goes round a refusal" if refused else ""


def without_one_offs(text: str) -> str:
    for value in one_off_values(text):
        text = text.replace(value, "")
    return text


def _flags(step: Step) -> list[str]:
    return [word.partition("=")[0] for word in step.call.split() if word.startswith("-")]
