"""What the hook delivered, and how delivered occasions compare with withheld ones."""

from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from selfevod.hosts.payload import RESULT
from selfevod.ledger.decisions import read_lines
from selfevod.ledger.store import Ledger
from selfevod.lessons.effect import interval
from selfevod.lessons.lesson import Lesson
from selfevod.recall import deliveries

_SAME_FAILURE_SECONDS = 120  # between a failure in the transcript and the hook's answer to it


class Delivery(Struct):
    time: float
    session: str
    lesson: str
    occasion: str
    withheld: bool = False


class Arm(Struct):
    """The repeats of a failure that got its fix from the hook, or those that did not."""

    occasions: int
    fixed: int
    fixed_at_once: int  # with no call but the fix's own
    interval: tuple[float, float] | None  # of the share that was fixed at once
    mean_calls: float | None  # from the failure to the fix, where there was one


class _Failed(Struct):
    row: int
    time: float
    session: str


def read_deliveries(state: Path) -> defaultdict[str, list[Delivery]]:
    """By lesson id."""
    by_lesson: defaultdict[str, list[Delivery]] = defaultdict(list)
    for delivery in read_lines(state / deliveries.LOG, Delivery):
        by_lesson[delivery.lesson].append(delivery)
    return by_lesson


def compare(lesson: Lesson, delivered: list[Delivery], ledger: Ledger) -> dict[str, Arm]:
    """Both arms start from a repeat of the failure, and chance alone puts it in one of them."""
    if lesson.fix is None or not any(delivery.withheld for delivery in delivered):
        return {}
    # In every project, as a fact about the machine is delivered in all of them.
    unclaimed = [_Failed(*row) for key in lesson.fix.keys for row in ledger.failures_anywhere(key)]
    costs: dict[bool, list[int | None]] = {False: [], True: []}
    for delivery in delivered:
        if delivery.occasion == RESULT and (failed := _answered_by(delivery, unclaimed)):
            unclaimed.remove(failed)
            signal = ledger.signal(failed.row)
            cost = signal.failure.cost_calls if signal.failure and signal.was_mended else None
            costs[delivery.withheld].append(cost)
    steps = 1 + lesson.fix.comes_first
    return {"delivered": _arm(costs[False], steps), "withheld": _arm(costs[True], steps)}


def _answered_by(delivery: Delivery, failures: list[_Failed]) -> _Failed | None:
    """Some hosts name a session one way to a hook and another in the transcript."""

    def distance(failed: _Failed) -> float:
        return abs(failed.time - delivery.time)

    session = delivery.session.partition("/")[0]
    same_session = [failed for failed in failures if failed.session.partition("@")[0] == session]
    same_moment = (failed for failed in failures if distance(failed) < _SAME_FAILURE_SECONDS)
    return min(same_session or same_moment, key=distance, default=None)


def _arm(costs: list[int | None], steps: int) -> Arm:
    fixed = [cost for cost in costs if cost is not None]
    at_once = sum(cost <= steps for cost in fixed)
    mean = sum(fixed) / len(fixed) if fixed else None
    return Arm(len(costs), len(fixed), at_once, interval(at_once, len(costs)), mean)
