"""The programs and paths that a step or a remedy needs, and whether one has since been removed."""

import math
from collections.abc import Iterator

from selfevod.calls.locations import location_of, ways_to_name
from selfevod.calls.shell import parse
from selfevod.calls.traits import CHANGE_FOLDER, folder_entered_by
from selfevod.claims.fix import Remedy
from selfevod.ledger.evidence import Evidence
from selfevod.model.episode import Sort, Use, removal_of, renewal_of
from selfevod.model.signal import Step


def of_step(step: Step) -> Iterator[str]:
    folder = ""
    for command in parse(step.call):
        if command.program in CHANGE_FOLDER:
            folder = location_of(folder_entered_by(command), folder)
            yield folder
        elif command.script:
            yield location_of(command.script, folder)
        elif not command.is_incidental:
            yield command.program


def remedy_removed_at(remedy: Remedy, evidence: Evidence, now: float) -> float:
    """0 if it never was, or has worked since."""
    times = [use.time for need in _of_remedy(remedy) for use in removals(need, evidence, now)]
    if not times:
        return 0.0
    last = max(times)
    later = (use for use in evidence.uses(remedy.form.program).values() if last < use.time < now)
    return 0.0 if any(use.call.worked and remedy.form.matches(use.call) for use in later) else last


def _of_remedy(remedy: Remedy) -> list[str]:
    """Only what its sentence names."""
    call, told = remedy.call, remedy.use.replace("$HOME", "~")
    if call.is_tool:
        return []
    paths = (*call.named(Sort.SPELLING), *call.named(Sort.SOURCED), *call.named(Sort.SEARCHED))
    named = [path for path in paths if path and path.replace("$HOME", "~") in told]
    needs = [location_of(path, call.folder) for path in named]
    needs += [location_of(call.folder)] if call.folder and call.folder == told else []
    return needs or ([call.program] if told.split()[:1] == [call.program] else [])


def names_of(need: str, evidence: Evidence) -> list[str]:
    """Of the uses that can change what `removals` gives. Most programs are run all the time."""
    removed = _stored_as_removed(need)
    return removed + _stored_as_back(need) if any(map(evidence.uses, removed)) else removed


def removals(need: str, evidence: Evidence, now: float = math.inf) -> list[Use]:
    """Oldest first. There are none if it has been restored, installed or run since the last."""
    uses = (use for name in _stored_as_removed(need) for use in evidence.uses(name).values())
    found = sorted((use for use in uses if use.time < now), key=lambda use: use.time)
    if not found:
        return []
    uses = (use for name in _stored_as_back(need) for use in evidence.uses(name).values())
    is_back = any(found[-1].time <= use.time < now and use.call.worked for use in uses)
    return [] if is_back else found


def _stored_as_removed(need: str) -> list[str]:
    return [removal_of(name) for name in (ways_to_name(need) if "/" in need else [need])]


def _stored_as_back(need: str) -> list[str]:
    return [renewal_of(need)] if "/" in need else [renewal_of(need), need]
