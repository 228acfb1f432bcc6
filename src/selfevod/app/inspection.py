"""What the detectors see in some transcripts. Nothing is stored."""

from collections import Counter

from msgspec.structs import replace

from selfevod.app import model
from selfevod.app.learner import Learner
from selfevod.calls import causes
from selfevod.claims import kinds
from selfevod.claims.compare import added
from selfevod.claims.examples import with_examples
from selfevod.claims.fix import Fix, Silence
from selfevod.detectors import aims
from selfevod.hosts.base import Store
from selfevod.ledger.rows import Rows
from selfevod.lessons import verdicts
from selfevod.messages import msg
from selfevod.model.episode import ENVIRONMENT, Sort
from selfevod.model.lesson import day_of
from selfevod.model.record import TaskRecord
from selfevod.model.signal import Kind, Signal
from selfevod.model.verdict import Topic
from selfevod.reading.reader import Reader, fault_of
from selfevod.text import lazy
from selfevod.witness import judge

_FROM_WORDS = (Kind.CORRECTION, Kind.KNOWLEDGE_GAP, Kind.FEATURE_REQUEST)


def inspect(
    learner: Learner, stores: list[Store], with_model: bool
) -> tuple[list[tuple[str, Signal]], list[str]]:
    """Each signal with its source, and a message for each file that was not understood."""
    lazy.allow_screens()
    reader = Reader(replace(learner.reading(), keep_exchanges=with_model))
    tasks: dict[tuple[str, str, int], TaskRecord] = {}
    faults: dict[str, str] = {}
    for store in stores:
        for batch in reader.read(store, []):
            for record in batch.records:
                record.calls, record.uses = [], []  # they would only take memory
                tasks[record.source, record.session, record.line] = record
            for cursor in batch.cursors:
                if cursor.fault or cursor.skipped:
                    fault = fault_of(cursor) or msg(
                        "{skipped} line(s) skipped", skipped=cursor.skipped
                    )
                    faults[cursor.path] = msg("{path}: {error}", path=cursor.path, error=fault)
    if with_model:
        _add_verdicts(learner, list(tasks.values()))
    habits: Counter[str] = Counter()
    counted: set[str] = set()
    found = []
    for record in sorted(tasks.values(), key=lambda record: record.time):
        for signal in (*record.signals, *record.unowned):
            if signal.kind is Kind.REPETITION:
                habits[signal.key] += signal.count * (signal.id not in counted)
                counted.add(signal.id)
                notable = [step for step in signal.steps if step.notable]
                calls = "`, `".join(step.call for step in notable or signal.steps)
                signal.why = f"`{calls}` has been run {habits[signal.key]} times"
                if habits[signal.key] < learner.settings.triggers.repetitions:
                    continue
            if signal.kind is Kind.FAILURE:
                found += [(record.source, explained) for explained in _explained(signal)]
            elif signal.kind not in (Kind.NOTE, Kind.REWIND) and not signal.only_withdraws:
                found.append((record.source, signal))
    return sorted(found, key=lambda pair: (pair[0], pair[1].line)), list(faults.values())


def _explained(signal: Signal) -> list[Signal]:
    """The failure with what explains it, and its recovery if it had one."""
    assert signal.failure is not None
    assert signal.episode is not None
    episode, claim = signal.episode, kinds.explain(signal)
    fix = claim if isinstance(claim, Fix) else None
    remedy = fix.remedy if fix else None
    last = (
        remedy.attempt.line
        if remedy and remedy.proven and not remedy.comes_first
        else episode.reached
    )
    cause = causes.BY_NAME[signal.failure.cause]
    steps = sorted(
        {attempt.line for attempt, _ in aims.steps_before(episode, cause) if attempt.line < last}
    )
    if fix:
        fix = with_examples(fix, episode.failed, [])
        why = f"explained as {fix.name}: {fix.say('en', day_of(signal.time))}"
        why += f" But this was {Silence.REPAIR}." if fix.was_repaired else ""
    else:
        why = f"no claim: {claim}"
    failure = replace(signal, why=f"{signal.why}; {why}", fix_lines=(last,) if last else ())
    lasting = _seems_lasting(signal, claim, last)
    recovery = replace(
        signal, kind=Kind.RECOVERY, why=why, lasting=lasting, fix_lines=(*steps, last)
    )
    return [failure, recovery] if last else [failure]


def _seems_lasting(signal: Signal, claim: Fix | Silence, fix_line: int) -> bool:
    """What this one task suggests. Only the whole history decides what is told."""
    assert signal.failure is not None
    assert signal.episode is not None
    cause, failed = causes.BY_NAME[signal.failure.cause], signal.episode.failed
    fixing = [
        call
        for attempt, call in signal.episode.working()
        if attempt.line == fix_line and call.name == failed.name
    ]
    if any(added(failed, call, *ENVIRONMENT, Sort.SOURCED) for call in fixing):
        return True  # it needs another environment
    if claim is Silence.SLIP or cause.nature in (causes.SLIP, causes.PASSING):
        return False
    if isinstance(claim, Fix) and claim.remedy and claim.remedy.proven:
        return True
    if any(aims.is_unchanged(failed, call, cause) for call in fixing):
        return False
    is_reshaped = not any(call.traits == failed.traits for call in fixing)
    return cause is not causes.OTHER or isinstance(claim, Fix) or (failed.is_tool and is_reshaped)


def _add_verdicts(learner: Learner, records: list[TaskRecord]) -> None:
    learner.ledger.commit(Rows.of([], records))
    learner.state.mkdir(parents=True, exist_ok=True, mode=0o700)
    docket = model.docket(learner, only=Topic.MESSAGE)
    judge.ask(docket)
    said = {project: verdicts.believed(learner.evidence(project)) for project in docket.projects}
    for record in records:
        verdict = said.get(record.project, {}).get(record.id)
        if verdict is None or verdict.kind not in _FROM_WORDS:
            continue
        by_rules = [signal for signal in record.signals if signal.kind in _FROM_WORDS]
        for signal in by_rules:
            signal.lasting = signal.lasting or verdict.lasting
            signal.why += "; the model's verdict"
        if not by_rules:
            record.signals.append(
                verdicts.signal_from(verdict, record.id, record.time, record.line)
            )
