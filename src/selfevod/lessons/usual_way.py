"""Picks the run of a route that is told, so that one day's exception does not become the rule."""

import re
from collections import Counter
from pathlib import PurePosixPath

from rapidfuzz import fuzz

from selfevod.calls import tools
from selfevod.calls.command import base_name, is_a_well_known_program, names
from selfevod.claims.alignment import is_scripted
from selfevod.claims.route import options_in
from selfevod.lessons.route_runs import Taken
from selfevod.model.signal import Role, Signal, Step

COMPARED = 6  # the newest runs of a route, which give its steps and parameters
_OF_ANY_JOB = ("memory_", "session", "web_search", "read_", "list_", "search_")
# Each run writes another file there.
_HOLD_POSTS = names("_posts posts blog articles content drafts")
_VALUE = re.compile(r"[^\W_]+")


def usual_steps(runs: list[Taken], with_looks: bool) -> tuple[Taken, list[Step]]:
    """The last clean run of the usual kind, and those of its steps that are usual."""
    runs = _as_it_is_done_now(runs)
    signs = _usual_signs(runs)

    def usual(run: Taken) -> list[Step]:
        keeps_looks = with_looks or all(step.role is Role.LOOK for step in run.signal.steps)
        steps = [
            step
            for step in run.signal.steps
            if not signs.isdisjoint(_signs(run, step))
            and (step.role is not Role.LOOK or keeps_looks or (runs[1:] and _gathers(step)))
        ]
        return [step for step in steps if not _is_an_extra(step, steps, runs)]

    candidates = [(run, usual(run)) for run in reversed(runs)]
    ways = Counter(options_in(steps) for _, steps in candidates)

    folders = Counter(_folders(steps) for _, steps in candidates)

    def rank(candidate: tuple[Taken, list[Step]]) -> tuple[int, ...]:
        run, steps = candidate
        is_plain = not any(is_scripted(step.call) for step in steps)
        has_failed = bool(run.signal.run and run.signal.run.failures)
        options = options_in(steps)
        usualness = ways[options], folders[_folders(steps)]
        return len({s.name for s in steps}), is_plain, *usualness, not has_failed, -len(options)

    best = max(candidates, key=rank)
    alike = (c for c in candidates if (rank(c), _layout(c[1])) == (rank(best), _layout(best[1])))
    return min(alike, key=lambda candidate: _coincidences(candidate[1]))


def _as_it_is_done_now(runs: list[Taken]) -> list[Taken]:
    """One run that differs is an exception. Two sessions running are a change."""
    ways = [(run.shape, options_in(run.signal.steps)) for run in runs]
    if len({run.sighting.session for run in runs[-2:]}) < 2 or ways[-1] != ways[-2]:
        return runs
    return [run for run, way in zip(runs, ways, strict=True) if way == ways[-1]]


def _usual_signs(runs: list[Taken]) -> set[str]:
    """Those of most runs, unless the last two sessions agree in having one, or in lacking it."""
    each = [{sign for step in run.signal.steps for sign in _signs(run, step)} for run in runs]
    seen = Counter(sign for signs in each for sign in signs)
    common = {sign for sign, count in seen.items() if count * 2 > len(runs)}
    if len({run.sighting.session for run in runs[-2:]}) < 2:
        return common
    return (each[-1] & each[-2]) | (common & (each[-1] | each[-2]))


def _gathers(step: Step) -> bool:
    """A look in the owner's mail or calendar supplies the job. One at the files only prepares it."""
    program = step.name.partition(" ")[0]
    is_a_service = "_" in program or (" " in step.name and not is_a_well_known_program(program))
    return is_a_service and not program.startswith(_OF_ANY_JOB)


def _is_an_extra(step: Step, steps: list[Step], runs: list[Taken]) -> bool:
    """As `scan -L` is beside `scan --batch`, where most runs call that program only once."""
    twins = [other for other in steps if other.name == step.name]
    if step.name == tools.EDIT or len(twins) < 2:
        return False
    calls = [[s.call for s in run.signal.steps if s.name == step.name] for run in runs]
    single = [found[0] for found in calls if len(found) == 1]
    if len(single) * 2 <= len(runs):
        return False
    return step is not max(twins, key=lambda s: sum(fuzz.ratio(s.call, call) for call in single))


def _signs(run: Taken, step: Step) -> list[str]:
    """By which it is known in another run."""
    if step.name == tools.EDIT:
        path = PurePosixPath(step.call.partition(" ")[2])
        folder, by_name = f"{path.parent}/", f"{tools.EDIT} {base_name(str(path))}"
        edits = (s.name == tools.EDIT and folder in s.call for s in run.signal.steps)
        is_the_new_post = path.parent.name in _HOLD_POSTS and sum(edits) == 1
        return [by_name, f"{tools.EDIT} {folder}"] if is_the_new_post else [by_name]
    is_by_call = run.is_by_calls or (step.role is Role.LOOK and not _gathers(step))
    return [step.call if is_by_call and step.name not in run.shape else step.name]


def _folders(steps: list[Step]) -> frozenset[str]:
    return frozenset(step.call.partition(" && ")[0] for step in steps if step.call[:3] == "cd ")


def _layout(steps: list[Step]) -> list[tuple[str, str, int, int]]:
    return [(s.name, s.call.partition(" ")[0], s.call.count(" "), len(s.variants)) for s in steps]


def _coincidences(steps: list[Step]) -> int:
    """Two values that are equal by chance would become one parameter."""
    words = [word for step in steps for word in _VALUE.findall(step.call)]
    return len(words) - len(set(words))


def usual_call(runs: list[Taken], name: str) -> tuple[Taken, Step]:
    """For a route of one command."""
    recent = [
        (run, next(step for step in reversed(run.signal.steps) if step.name == name))
        for run in reversed(runs[-COMPARED:])
    ]
    ways = [options_in([step]) for _, step in recent]
    return recent[0 if ways[:1] == ways[1:2] else ways.index(max(ways, key=ways.count))]


def in_other_sessions(model: Taken, runs: list[Taken]) -> list[Signal]:
    """The runs to align it with. What recurs within one session shows nothing to be constant."""
    elsewhere = [run for run in runs if run.sighting.session != model.sighting.session]
    beside = [run for run in runs[-COMPARED:] if run is not model and run not in elsewhere]
    return [run.signal for run in (*elsewhere[-COMPARED:], *beside)] if elsewhere else []
