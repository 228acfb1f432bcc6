"""The programs and paths that a step or a remedy needs, and whether one has since been removed."""

import math
from collections.abc import Iterator

from selfevod.calls.command import Command, base_name
from selfevod.calls.locations import location_of, ways_to_name
from selfevod.calls.shell import parse
from selfevod.calls.traits import CHANGE_FOLDER, folder_entered_by
from selfevod.claims.fix import Form, Remedy
from selfevod.ledger.evidence import Evidence
from selfevod.model.episode import Sort, removal_of
from selfevod.model.signal import Step


def of_step(step: Step) -> Iterator[str]:
    folder = ""
    for command in parse(step.call):
        if command.program in CHANGE_FOLDER:
            folder = location_of(folder_entered_by(command), folder)
            yield folder
        elif script := _script_of(command):
            yield location_of(script, folder)
        elif not command.is_incidental:
            yield command.program


def _script_of(command: Command) -> str:
    typed = "".join(command.words[len(command.prefix) :][:1])
    runs = command.action.split()[1:] if command.is_interpreter else []
    scripts = (word for word in command.args if base_name(word) in runs and "." in word)
    return next(scripts, typed if base_name(typed) != typed else "")


def of_remedy(remedy: Remedy) -> list[str]:
    """Only what its sentence names."""
    call, told = remedy.call, remedy.use.replace("$HOME", "~")
    if call.is_tool:
        return []
    paths = (*call.named(Sort.SPELLING), *call.named(Sort.SOURCED), *call.named(Sort.SEARCHED))
    named = [path for path in paths if path and path.replace("$HOME", "~") in told]
    needs = [location_of(path, call.folder) for path in named]
    needs += [location_of(call.folder)] if call.folder and call.folder == told else []
    return needs or ([call.program] if told.split()[:1] == [call.program] else [])


def names_of(need: str) -> list[str]:
    """That its removal may be stored under."""
    return [removal_of(name) for name in (ways_to_name(need) if "/" in need else [need])]


def times_removed(need: str, evidence: Evidence) -> list[float]:
    return sorted(use.time for name in names_of(need) for use in evidence.uses(name).values())


def has_worked_since(form: Form, time: float, evidence: Evidence, now: float = math.inf) -> bool:
    uses = evidence.uses(form.program).values()
    return any(time < use.time < now and use.call.worked and form.matches(use.call) for use in uses)
