"""What the detectors see in some transcripts. Nothing is stored."""

from collections import Counter

from msgspec.structs import replace

from selfevod.app.learner import Learner
from selfevod.hosts.base import Store
from selfevod.ledger.evidence import Evidence
from selfevod.lessons.preferences import signal_from
from selfevod.model.record import TaskRecord
from selfevod.model.signal import Kind, Signal
from selfevod.reading.reader import Reader
from selfevod.witness import judge

_FROM_WORDS = (Kind.CORRECTION, Kind.KNOWLEDGE_GAP, Kind.FEATURE_REQUEST)


def inspect(
    learner: Learner, stores: list[Store], with_model: bool
) -> tuple[list[tuple[str, Signal]], list[str]]:
    """Each signal with its source, and a message for each file that was not understood."""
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
                    fault = cursor.fault or f"{cursor.skipped} line(s) skipped"
                    faults[cursor.path] = f"{cursor.path}: {fault}"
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
                signal.why = f"`{signal.steps[0].call}` has been run {habits[signal.key]} times"
                if habits[signal.key] < learner.settings.triggers.repetitions:
                    continue
            if signal.kind is not Kind.NOTE:
                found.append((record.source, signal))
    return sorted(found, key=lambda pair: (pair[0], pair[1].line)), list(faults.values())


def _add_verdicts(learner: Learner, records: list[TaskRecord]) -> None:
    learner.ledger.commit([], records)
    learner.state.mkdir(parents=True, exist_ok=True, mode=0o700)
    judge.ask(learner.state, learner.ledger, learner.settings)
    verdicts = Evidence(learner.ledger, "").verdicts()
    for record in records:
        verdict = verdicts.get(record.id)
        if verdict is None or verdict.kind not in _FROM_WORDS:
            continue
        by_rules = [signal for signal in record.signals if signal.kind in _FROM_WORDS]
        for signal in by_rules:
            signal.lasting = signal.lasting or verdict.lasting
            signal.why += "; the model's verdict"
        if not by_rules:
            record.signals.append(signal_from(verdict, record.id, record.time, record.line))
