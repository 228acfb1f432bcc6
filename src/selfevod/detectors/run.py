"""Runs every detector over a task."""

from collections.abc import Callable, Iterable

from selfevod.detectors import complex_task, correction, error_recovery, feed, request
from selfevod.detectors.context import Context
from selfevod.model.signal import Kind, Signal
from selfevod.model.task import Origin, Task, identity

VERSION = 19  # raise it when a detector stores something new: transcripts are then read again
Detector = Callable[[Task, Context], Iterable[Signal]]


def _rewind(task: Task, context: Context) -> Iterable[Signal]:
    if 0 < task.rewinds_to < task.time and task.origin is Origin.OWNER:
        id_, why = identity("rewind", task.id), "the owner took the turns before it back"
        yield Signal(id_, Kind.REWIND, "rewind", task.line, task.time, why, since=task.rewinds_to)


DETECTORS: tuple[Detector, ...] = (
    error_recovery.detect,
    correction.detect,
    request.detect,
    complex_task.detect,
    feed.detect,
    _rewind,
)


def detect(task: Task, context: Context) -> tuple[list[Signal], list[str]]:
    """The task's signals, and a line for each detector that broke on it."""
    signals: list[Signal] = []
    faults = []
    for detector in DETECTORS:
        try:
            signals += detector(task, context)
        except Exception as error:  # noqa: BLE001 - one detector must not stop the rest
            faults.append(
                f"{detector.__module__} broke at line {task.line}: {type(error).__name__}"
            )
    return sorted(signals, key=lambda signal: signal.line), faults
