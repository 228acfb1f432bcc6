"""The day's tokens, and how long to stay away from a model that has failed."""

import time

import msgspec
from msgspec import Struct

from selfevod.config import Model
from selfevod.ledger.store import Ledger
from selfevod.model.lesson import DAY, day_of
from selfevod.model.task import identity

FIRST_PAUSE, _LONGEST_PAUSE = 30.0, 3600.0  # seconds
_NOTE = "model"


class Spend(Struct):
    day: str = ""  # in UTC
    tokens: int = 0
    model: str = ""  # a digest of the settings that the rest is about
    fault: str = ""
    retry_at: float = 0.0
    failures: int = 0  # in a row
    malformed: int = 0  # answers in a row
    cut_offs: int = 0  # each doubles the room for an answer
    put_off: list[str] = []  # packets whose answers were cut off: they go last, and hold up none
    batch: int = 0  # today's limit, if the model has failed at more

    @property
    def seconds_to_wait(self) -> float:
        wait = self.retry_at - time.time()
        return wait if 0 < wait <= DAY else 0.0  # any longer, and the clock has been set back

    def back_off(self, fault: str, retry_after: float = 0.0) -> None:
        doubled = min(FIRST_PAUSE * 2 ** min(self.failures, 10), _LONGEST_PAUSE)
        self.retry_at = time.time() + (min(retry_after, DAY) if retry_after > 0 else doubled)
        self.fault = fault
        self.failures += 1

    def clear_fault(self) -> None:
        self.fault, self.retry_at, self.failures, self.malformed = "", 0.0, 0, 0

    def save(self, ledger: Ledger) -> None:
        ledger.set_note(_NOTE, msgspec.json.encode(self).decode())


def read_spend(ledger: Ledger) -> Spend:
    spend = msgspec.json.decode(ledger.note(_NOTE) or "{}", type=Spend)
    if spend.day != (today := day_of(time.time())):
        spend.day, spend.tokens, spend.batch = today, 0, 0
    return spend


def spend_on(model: Model, ledger: Ledger) -> Spend:
    """An owner who has mended the settings need not sit out the pause that the old ones earned."""
    spend = read_spend(ledger)
    if spend.model != (digest := identity(msgspec.json.encode(model).decode())):
        return Spend(spend.day, spend.tokens, digest)
    return spend
