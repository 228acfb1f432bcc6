"""Notes each failed call with the shapes and outcomes of the calls that followed it."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from selfevod.calls import activity, tools
from selfevod.calls.errors import shell_that_spoke
from selfevod.calls.fingerprint import Fingerprint, fingerprint
from selfevod.calls.hazards import hazard
from selfevod.calls.output import output_lines
from selfevod.calls.pitfalls import pitfalls_in
from selfevod.calls.written_out import written_out
from selfevod.detectors import aims, calls, invocations
from selfevod.detectors.context import Context
from selfevod.model.episode import Attempt, Episode, Invocation, Result
from selfevod.model.signal import Failure, Kind, Signal
from selfevod.model.task import Call, Outcome, Task, identity
from selfevod.text.redact import redact
from selfevod.text.words import terms

_WINDOW = 20  # calls looked at; 92 in 100 real fixes come within 10
_LACKING = re.compile(r"(?i)(?:missing|缺少)(.{1,80})")
_KEPT = 12
_NEXT = 3  # calls that are kept whatever they are about
_ALIKE = 30  # percent of the failed call's data


class Seen:
    """A call, with its parts worked out once and only if they are needed."""

    def __init__(self, call: Call, cwd: str) -> None:
        self.call, self._cwd = call, cwd
        self._data: dict[int, set[str]] = {}

    @cached_property
    def fingerprint(self) -> Fingerprint | None:
        call = self.call
        failed = call.outcome is Outcome.FAILED
        return fingerprint(call.tool, call.args, call.output) if failed else None

    @cached_property
    def invocations(self) -> tuple[Invocation, ...]:
        culprit = self.fingerprint.culprit if self.fingerprint else None
        return invocations.of_call(self.call, self._cwd, culprit)

    @cached_property
    def doing(self) -> list[tuple[int, Invocation]]:
        """Its invocations that do more than arrange the work, each with its place."""
        return [
            (at, part)
            for at, part in enumerate(self.invocations)
            if part.program not in ("", "cd", "echo") or part.activity == activity.EDIT
        ]

    def data(self, at: int) -> set[str]:
        if at not in self._data:
            commands = calls.commands(self.call)
            self._data[at] = aims.data_of(self.call, commands[at] if commands else None)
        return self._data[at]

    def shares(self, at: int, wanted: set[str]) -> int:
        """How much of `wanted` an invocation has too, in percent."""
        return 100 * len(wanted & self.data(at)) // len(wanted) if wanted else 100

    def bears_on(self, failed: Invocation, wanted: set[str]) -> bool:
        return any(
            part.activity >= activity.EDIT
            or part.program == failed.program
            or self.shares(at, wanted) >= _ALIKE
            for at, part in self.doing
        )

    @cached_property
    def edits(self) -> set[str]:
        return calls.names_edited(self.call)

    @cached_property
    def paths_written(self) -> set[str]:
        return {invocations.relative(path, self._cwd) for path in calls.files_written(self.call)}

    def writes(self, failed: Invocation) -> tuple[str, ...]:
        """Of the scripts that `failed` ran, and the files that it was given."""
        paths = self.paths_written
        files = (a.value for a in failed.arguments if {a.value, f"./{a.value}"} & paths)
        return *(name for name in failed.name.split() if name.lower() in self.edits), *files

    @cached_property
    def risk(self) -> str:
        call = self.call
        return hazard(call.command or f"{call.tool} {json.dumps(call.args)}"[:4000])


def detect(task: Task, context: Context) -> Iterator[Signal]:
    return failures_in(task)


def failures_in(task: Task) -> Iterator[Signal]:
    if not any(call.outcome is Outcome.FAILED for call in task.calls):
        return
    seen = [
        Seen(call, task.cwd) for call in task.calls if not (_only_waits(call) or call.is_on_a_node)
    ]
    in_a_row: Counter[object] = Counter()
    written: set[str] = set()
    for at, current in enumerate(seen):
        written |= current.edits
        if found := current.fingerprint:
            episode = _episode(current, found, seen[at + 1 : at + 1 + _WINDOW], written)
            tried = found.key, episode.failed.arguments
            in_a_row[tried] += 1
            yield _signal(task, current.call, found, episode, in_a_row[tried])
        elif current.call.tool == tools.EDIT:  # trying again after an edit is no loop
            in_a_row.clear()


def _only_waits(call: Call) -> bool:
    return call.tool == tools.KILL or (
        call.tool == tools.POLL and call.outcome is not Outcome.FAILED
    )


def _episode(current: Seen, found: Fingerprint, later: list[Seen], written: set[str]) -> Episode:
    parts = current.invocations
    at = next((at for at, part in enumerate(parts) if part.result is Result.FAILED), None)
    failed = Invocation("", Result.FAILED) if at is None else parts[at]
    subcommands = [word for word in failed.action if "." not in word]
    wanted = (
        set() if at is None else current.data(at) - terms(" ".join([found.subject, *subcommands]))
    )
    said = _LACKING.search(found.error)
    lacking = terms(said[1]) - terms(failed.name) if said else set()
    relevant = (
        seen for number, seen in enumerate(later) if number < _NEXT or seen.bears_on(failed, wanted)
    )
    kept = list(islice(relevant, _KEPT))
    attempts = tuple(_attempt(seen, wanted, lacking, failed) for seen in kept)
    reached = aims.reached(failed, found.cause, attempts)
    way_out = aims.length_of_way_out(failed, attempts, reached)
    judged = (replace(attempts[at], risk=kept[at].risk) for at in range(way_out))
    return Episode(
        failed,
        tuple(part for part in parts if part is not failed),
        (*judged, *attempts[way_out:]),
        reached,
        shell_that_spoke(output_lines(current.call.output)) if not failed.is_tool else "",
        pitfalls_in(current.call.command),
        authored=not written.isdisjoint(failed.name.lower().split()),
    )


def _attempt(seen: Seen, wanted: set[str], lacking: set[str], failed: Invocation) -> Attempt:
    parts = (replace(part, shares=seen.shares(at, wanted)) for at, part in seen.doing)
    key, subject = (
        (seen.fingerprint.key, seen.fingerprint.subject) if seen.fingerprint else ("", "")
    )
    echoes = bool(lacking) and not lacking.isdisjoint(terms(seen.call.output[:600]))
    call, writes = seen.call, seen.writes(failed)
    return Attempt(call.line, call.time, tuple(parts), key, subject, echoes, writes=writes)


def _signal(task: Task, call: Call, found: Fingerprint, episode: Episode, count: int) -> Signal:
    spent = [c for c in task.calls if call.line <= c.line < episode.reached] or [call]
    failure = Failure(
        tool=redact(call.tool)[:80],
        call=written_out(episode.failed),
        error=found.error.strip(),
        cause=found.cause.name,
        action=found.action,
        subject=found.subject,
        cost_calls=len(spent),
        cost_tokens=sum(spent_call.tokens for spent_call in spent),
    )
    said = f": {failure.error}" if failure.error else ", with no message"
    return Signal(
        id=identity("failure", call.id),
        kind=Kind.FAILURE,
        key=found.key,
        line=call.line,
        time=call.time,
        why=f"{found.action or failure.tool} failed ({found.cause.name}){said}",
        failure=failure,
        episode=episode,
        count=count,
        skill=redact(task.skills[-1]) if task.skills else "",
    )
