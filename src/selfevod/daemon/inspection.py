"""What the detectors see in some transcripts. Nothing is stored."""

from collections import Counter

from msgspec.structs import replace

from selfevod.daemon.learner import Learner
from selfevod.daemon.reader import Reader
from selfevod.hosts.base import Store
from selfevod.ledger.evidence import Evidence
from selfevod.ledger.preferences import signal_from
from selfevod.model.record import TaskRecord
from selfevod.model.signal import Kind, Signal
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
            tasks |= {
                (r.source, r.session, r.line): replace(r, calls=[], uses=[]) for r in batch.records
            }
            for cursor in batch.cursors:
                if fault := cursor.fault or (
                    cursor.skipped and f"{cursor.skipped} line(s) skipped"
                ):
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
            found += [(record.source, signal)] if signal.kind is not Kind.NOTE else []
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
            signal.lasting, signal.why = (
                signal.lasting or verdict.lasting,
                f"{signal.why}; the model's verdict",
            )
        record.signals += (
            [] if by_rules else [signal_from(verdict, record.id, record.time, record.line)]
        )
