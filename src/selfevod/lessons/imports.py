"""Keeps the lessons that came from other machines, and gives each to its project."""

import time
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from selfevod import files
from selfevod.claims.fix import Fit
from selfevod.claims.others import Claim
from selfevod.claims.preference import Preference
from selfevod.claims.route import Route
from selfevod.ledger.decisions import read_lines
from selfevod.ledger.evidence import Evidence
from selfevod.lessons import effect
from selfevod.lessons.lesson import IMPORT, PREFIX, Lesson, Reason
from selfevod.lessons.sharing import Shared, as_claim, machine_name, masked, midnight, why_held
from selfevod.model.lesson import day_of
from selfevod.model.signal import Kind
from selfevod.model.task import identity

FILE_NAME = "imported.jsonl"


class _Imported(Struct):
    project: str
    lesson: Shared
    time: float = 0.0  # when this advice arrived
    named_in: str = ""  # the project that its id was made for, if that has moved


def take_in(state: Path, placed: list[tuple[str, Shared]]) -> int:
    """Keep each lesson for its project, in place of an older copy. Gives how many are news."""
    kept = {item.lesson.origin: item for item in _read_imported(state)}
    said = {(item.project, item.lesson.sentence) for item in kept.values()}
    machine, news = machine_name(state), 0
    # Of two with one sentence, the project's own is the one to keep.
    for project, lesson in sorted(placed, key=lambda pair: not pair[1].is_named_after(pair[0])):
        old = kept.get(lesson.origin)
        if lesson.machine == machine or (old and old.lesson.last_seen > lesson.last_seen):
            continue
        # It moves only from where it was put for want of a project with its name.
        if old and (lesson.is_named_after(old.project) or not lesson.is_named_after(project)):
            project = old.project
        if old and (old.project, old.lesson.sentence) == (project, lesson.sentence):
            # Its example stays the one that was approved, and with that its id.
            old.lesson = replace(
                old.lesson,
                occurrences=lesson.occurrences,
                sessions=lesson.sessions,
                last_seen=lesson.last_seen,
                fit=lesson.fit or old.lesson.fit,
            )
        elif old or (project, lesson.sentence) not in said:
            kept[lesson.origin] = _Imported(project, lesson, time.time())
            said.add((project, lesson.sentence))
            news += 1
    _write_imported(state, list(kept.values()))
    return news


def imported(state: Path) -> dict[str, list[Lesson]]:
    """By project. The same advice from two machines is one lesson."""
    found: dict[str, dict[str, Lesson]] = {}
    for item in _read_imported(state):
        found.setdefault(item.project, {}).setdefault(item.lesson.advice, _as_lesson(item))
    return {project: list(lessons.values()) for project, lessons in found.items()}


def not_known_here(arrived: list[Lesson], own: list[Lesson], evidence: Evidence) -> list[Lesson]:
    """This machine's own lesson wins, unless it only says that the failure has no fix."""
    known = {
        key
        for x in own
        if x.kind is not Kind.FAILURE
        for key in (x.key, *(x.fix.keys if x.fix else ()))
    }
    news = [lesson for lesson in arrived if lesson.key not in known]
    for at, lesson in enumerate(news):
        if lesson.fix:  # it is scored by what happens here, like any other
            failures = evidence.by_kind[Kind.FAILURE].get(lesson.key, ())
            occasions = effect.occasions(lesson.fix, failures, evidence)
            news[at] = replace(lesson, effect=effect.summed(occasions, lesson.learned))
    return news


def forget_project(state: Path, project: str) -> None:
    _write_imported(state, [item for item in _read_imported(state) if item.project != project])


def move_project(state: Path, old: str, new: str) -> None:
    """Each keeps its id, and so its approval."""
    items = _read_imported(state)
    if moving := [item for item in items if item.project == old]:
        for item in moving:
            item.project, item.named_in = new, item.named_in or old
        _write_imported(state, items)


def _read_imported(state: Path) -> list[_Imported]:
    return read_lines(state / FILE_NAME, _Imported)


def _write_imported(state: Path, items: list[_Imported]) -> None:
    files.write(state / FILE_NAME, msgspec.json.Encoder().encode_lines(items))


def _claim_in(shared: Shared) -> Claim:
    """By what it holds, so that a file cannot pass one kind off as another."""
    if shared.fix and shared.failure:
        claim = as_claim(shared.key, shared.failure, shared.fix, shared.told)
        return replace(claim, told_for=shared.fit or Fit())
    if shared.steps:
        request = ", ".join(dict.fromkeys(step.name for step in shared.steps))
        return Route(request, shared.steps, is_habit=shared.kind is Kind.REPETITION)
    is_a_fact = shared.kind is Kind.KNOWLEDGE_GAP
    return Preference(Kind.KNOWLEDGE_GAP if is_a_fact else Kind.CORRECTION, "", lasting=True)


def _as_lesson(item: _Imported) -> Lesson:
    shared = masked(item.lesson)
    # The id is made from the advice, so that an approval never passes to a changed command.
    suffix = identity(item.named_in or item.project, item.lesson.advice)[:6].upper()
    return Lesson(
        id=f"{PREFIX}-{day_of(midnight(shared.first_seen)).replace('-', '')}-{suffix}",
        claim=_claim_in(shared),
        key=shared.key,
        project=item.project,
        evidence=[],
        occurrences=shared.occurrences,
        sessions=shared.sessions,
        tasks=0,
        first_seen=midnight(shared.first_seen),
        last_seen=midnight(shared.last_seen),
        ruling=Reason.IMPORTED(),
        learned=item.time,
        held=why_held(item.lesson),
        failure=shared.failure,
        wording=shared.wording,
        source=IMPORT,
    )
