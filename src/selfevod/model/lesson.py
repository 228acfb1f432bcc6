"""The parts of a lesson: its state, its sightings and its effect."""

from datetime import UTC, datetime
from enum import StrEnum

from msgspec import Struct

DAY = 86400


def day_of(time: float) -> str:
    return moment_of(time)[:10]


def moment_of(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat()[:19] + "Z"


class State(StrEnum):
    LIVE = "live"
    TRIAL = "trial"  # live, until it has gone unused for a while
    KNOWN = "known"  # the project's own files say it already
    LOGGED = "logged"  # in `.learnings/`, with nothing to tell the agent
    WAITING = "waiting"  # for more evidence
    REVIEW = "review"  # for the owner's approval
    HELD = "held"  # likewise, because it weakens a guard or destroys
    PAUSED = "paused"
    RETIRED = "retired"
    REJECTED = "rejected"


class Sighting(Struct, gc=False):
    """A stored signal. Its body is fetched only when it is needed."""

    row: int
    id: str
    kind: str
    key: str
    time: float
    task: str
    session: str
    lasting: bool
    count: int


class Tally(Struct):
    """Occasions on one side of the moment that a lesson was learned."""

    avoided: int = 0
    repeated: int = 0
    contradicted: int = 0


class Effect(Struct):
    before: Tally
    after: Tally
    remedy_worked: int = 0
    remedy_failed: int = 0
    old_way_worked: int = 0
    outdated: int = 0  # times that the failing form has worked since its last failure
    broken: int = 0  # times running that the remedy has failed
    last_occasion: float = 0.0
