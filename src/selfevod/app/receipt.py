"""What the last scan found, and from what: a scan with nothing new need not derive anything."""

import contextlib
import heapq
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from selfevod import files
from selfevod.app import inputs
from selfevod.app.learner import Learner, Synced
from selfevod.app.proof import facts
from selfevod.app.state_folder import paused_notices
from selfevod.ledger import database, stamps
from selfevod.lessons.table import differing
from selfevod.messages import packed, unpacked
from selfevod.model.lesson import day_of
from selfevod.skillgen.project import SKILLS

FILE_NAME = "last-scan.json"
_TOP = 8


class Highlight(Struct):
    brief: facts.Facts
    places: list[str]  # its skill and its rule, under the project's root


class Summary(Struct):
    totals: dict[str, int]
    top: list[Highlight]  # of the lessons that are told
    paused: list[Any]  # a notice for each


class _Receipt(Struct):
    inputs: list[object]
    ledger_file: str  # its stamp when it was known to be sound
    day: str
    summary: Summary


def check_ledger(learner: Learner) -> None:
    """Unless it has passed today, and nothing has written to its file since."""
    last, now = _load(learner.state), stamps.of_its_file(learner.ledger, learner.state)
    if last is None or (last.ledger_file, last.day) != (now, day_of(time.time())):
        database.check(learner.ledger.connection)


def sync(learner: Learner) -> tuple[Synced, Summary]:
    """With no surveys, if no project had to be surveyed."""
    with learner.writing():
        shared, before = inputs.shared(learner), inputs.by_project(learner)
        last = _load(learner.state)
        if last and last.inputs == [shared, before, inputs.outputs(learner.state)]:
            synced, summary = learner.sync([]), _with(last.summary, unpacked)
            settled: dict[str, str] | None = before
        else:
            forget(learner.state)
            synced = learner.sync()
            settled = _settle(learner, synced, before)
            summary = summary_of(learner, synced)
        if settled is not None and not synced.all_faults and inputs.shared(learner) == shared:
            receipt = _Receipt(
                [shared, settled, inputs.outputs(learner.state)],
                stamps.of_its_file(learner.ledger, learner.state),
                day_of(time.time()),
                _with(summary, packed),
            )
            with contextlib.suppress(OSError):  # the next scan only takes longer
                files.write(learner.state / FILE_NAME, msgspec.json.encode(receipt))
    return synced, summary


def forget(state: Path) -> None:
    (state / FILE_NAME).unlink(missing_ok=True)


def summary_of(learner: Learner, synced: Synced) -> Summary:
    skills = {
        survey.project.root / path
        for survey in synced.surveys
        for path in survey.skill_paths.values()
        if path.startswith(SKILLS.as_posix())
        and (synced.is_whole or (survey.project.root / path).is_file())
    }
    lessons = sum(len(survey.lessons) for survey in synced.surveys)
    told = ((x, survey) for survey in synced.surveys for x in survey.lessons if x.is_told)
    top = []
    for lesson, survey in heapq.nsmallest(_TOP, told, lambda p: (-p[0].sessions, -p[0].last_seen)):
        brief = facts.in_brief(lesson, survey)
        paths = filter(None, (brief["skill"], brief["rule"]))
        top.append(Highlight(brief, [os.path.relpath(p, survey.project.root) for p in paths]))
    totals = learner.ledger.totals() | {"lessons": lessons, "skills": len(skills)}
    return Summary(totals, top, list(paused_notices(synced.surveys).values()))


def _settle(learner: Learner, synced: Synced, before: dict[str, str]) -> dict[str, str] | None:
    """The projects' inputs, if a pass that began with them has changed none.

    What a pass writes is an input of the next, and the user may have edited a file meanwhile. So a
    project with any change is gone over once more, which costs only what has changed.
    """
    if synced.all_faults:
        return None
    after = inputs.by_project(learner)
    if due := differing(before, after) | synced.unsettled:
        again = learner.sync(due)
        synced.add(again)
        surveys = {found.project.path: found for found in (*synced.surveys, *again.surveys)}
        synced.surveys = list(surveys.values())
        if again.unsettled or inputs.by_project(learner) != after:
            return None
    return after


def _with(summary: Summary, convert: Callable[[Any], Any]) -> Summary:
    """With each of its texts converted, as a message has to be for JSON and from it."""

    def converted(value: object) -> object:
        return convert(value) if isinstance(value, str | list) else value

    top = [Highlight({k: converted(v) for k, v in x.brief.items()}, x.places) for x in summary.top]
    return Summary(dict(summary.totals), top, list(map(convert, summary.paused)))


def _load(state: Path) -> _Receipt | None:
    try:
        return msgspec.json.decode(files.read(state / FILE_NAME) or b"", type=_Receipt)
    except (OSError, ValueError):
        return None
