"""Turns a task into what the ledger keeps of it. Nothing unmasked goes past this point."""

import os

from selfevod import places
from selfevod.calls import activity, tools
from selfevod.calls.output import MODEL_REQUEST
from selfevod.detectors import arrivals, calls, invocations, removals, repairs, sieve, uses
from selfevod.detectors.run import detect
from selfevod.hosts.base import Store
from selfevod.model.episode import Invocation, Use
from selfevod.model.record import Exchange, TaskRecord
from selfevod.model.signal import Kind
from selfevod.model.task import Origin, Outcome, Task
from selfevod.reading.projects import Projects
from selfevod.reading.settings import Reading
from selfevod.reading.worktrees import Clues
from selfevod.text.personal import impersonal, without_home
from selfevod.text.redact import redact, redact_message
from selfevod.text.words import is_chinese, one_line

_SLOW_SECONDS = 60
_CONTEXT_STEPS = 100_000
# Other learners run agents to watch agents. Learning from those would never end.
_OBSERVERS = (".claude-mem", "homunculus")
_WORDS = (Kind.CORRECTION, Kind.KNOWLEDGE_GAP, Kind.FEATURE_REQUEST, Kind.SKILL_REQUEST)


class Recorder:
    def __init__(self, reading: Reading, store: Store, projects: Projects) -> None:
        self._reading, self._store, self._projects = reading, store, projects
        self._context = reading.context()
        self._models_folder = os.path.join(reading.own_folder, "model")
        self.worktrees: dict[str, str] = {}
        self.fault = ""

    def project_for(self, cwd: str, clues: Clues) -> str | None:
        """None if what happens in `cwd` is not to be learned from."""
        reading = self._reading
        project = self._store.workspace or self._holder_of(cwd, clues)
        left_out = (
            places.is_excluded(reading.settings.exclude, project, cwd)
            or places.is_within(cwd, self._models_folder)
            or any(observer in cwd for observer in _OBSERVERS)
        )
        return None if left_out else reading.one_project or project

    def _holder_of(self, cwd: str, clues: Clues) -> str:
        project, is_in_a_worktree = self._projects.holding(cwd, clues)
        if is_in_a_worktree:
            self.worktrees[cwd] = project
        return project

    def record(self, task: Task, clues: Clues) -> TaskRecord | None:
        project = self.project_for(task.cwd, clues)
        if project is None or not (task.requested or task.calls):
            return None
        if any(MODEL_REQUEST in done.request[:2000] for done in (task, *task.earlier)):
            return None
        store = self._store
        record = TaskRecord(
            task.id, project, store.host, task.session, store.path, task.line, task.time,
            task.origin.value, _completeness(task), task.requested, skipped=self._reading.skip,
        )  # fmt: skip
        if record.skipped:
            return record
        task = sieve.without_secrets(task)
        signals, faults = detect(task, self._context)
        key = self._reading.digest_key
        record.signals = sieve.with_holds([sieve.sifted(signal, key) for signal in signals])
        self.fault = faults[-1] if faults else self.fault
        if task.origin is not Origin.OWNER:
            _set_words_aside(record, task)
        elif task.request and not task.request.startswith("/"):
            record.language = "zh" if is_chinese(task.request[:200]) else "en"
            record.exchange = _exchange(task) if self._reading.keep_exchanges else None
        record.skills = sorted(set(map(redact, task.skills)))
        record.uses = [Use(task.time, call) for call in repairs.renewals(task, self._context)]
        if task.calls:
            _add_calls(record, task)
            record.uses += removals.removals(task)
        return record


def _completeness(task: Task) -> int:
    """Of two copies, the longer is kept. If neither is, the one with more of what came before it."""
    context = sum(earlier.size for earlier in task.earlier)
    return task.size * _CONTEXT_STEPS + min(context, _CONTEXT_STEPS - 1)


def _set_words_aside(record: TaskRecord, task: Task) -> None:
    """Only the owner's words become preferences."""
    record.unowned = [signal for signal in record.signals if signal.kind in _WORDS]
    record.signals = [signal for signal in record.signals if signal.kind not in _WORDS]
    for signal in record.unowned:
        signal.why += f"; not learned until `owners` lists {redact(task.sender)}"


def _exchange(task: Task) -> Exchange | None:
    if task.scripted or not (task.answered and task.replies):
        return None
    before = task.previous.answer if task.previous else ""
    return Exchange(
        before=one_line(impersonal(redact_message(before[-2000:]))[-240:]),
        message=one_line(without_home(task.request), 400),
        after=one_line(impersonal(redact_message(task.replies[0][:2000])), 240),
    )


def _add_calls(record: TaskRecord, task: Task) -> None:
    record.calls = [(call.id, call.outcome is Outcome.FAILED) for call in task.calls]
    failures = {s.line: s for s in record.signals if s.episode}
    seen: set[Invocation] = set()
    for call in task.calls:
        failure = failures.get(call.line) if call.outcome is Outcome.FAILED else None
        complaint = "", ""
        if failure and failure.episode and failure.failure:
            complaint = failure.key, failure.failure.subject
            seen.clear()  # the same call again after a failure is an occasion of its own
            parts: tuple[Invocation, ...] = (failure.episode.failed, *failure.episode.beside)
        elif call.outcome in (Outcome.OK, Outcome.RUNNING) and not call.is_on_a_node:
            parts = () if call.tool == tools.EDIT else invocations.of_call(call, task.cwd)
            parts += arrivals.renewals(call)
        else:
            continue
        for use in uses.as_uses(parts):
            if use not in seen:
                record.uses.append(Use(call.time, use, *complaint))
                seen.add(use)
        if call.seconds >= _SLOW_SECONDS and calls.activity_of(call) != activity.WAIT:
            lead = calls.main_commands(call)[-1:] if call.tool == tools.SHELL else []
            record.slow_steps.append(redact(lead[0].action if lead else call.tool))
    if not task.answered:
        record.outcome = "unfinished"
    else:
        record.outcome = "failure" if task.calls[-1].outcome is Outcome.FAILED else "success"
