"""The signals that share a pattern key, and what has come of them."""

from datetime import UTC, datetime
from enum import StrEnum

from msgspec import Struct

from selfevod.model.signal import Failure, Fix, Kind, Step

DAY = 86400


def day_of(time: float) -> str:
    return moment_of(time)[:10]


def moment_of(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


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
    contradictions_running: int = 0
    last_occasion: float = 0.0


class Lesson(Struct):
    kind: Kind
    key: str
    project: str
    evidence: list[Sighting]  # oldest first
    occurrences: int
    sessions: int
    tasks: int
    first_seen: float
    last_seen: float
    id: str = ""
    state: State = State.WAITING
    why: str = ""  # why it is, or is not, told
    learned: float = 0.0  # when the evidence first sufficed
    lasting: bool = False
    held: str = ""
    failure: Failure | None = None
    fix: Fix | None = None
    error: str = ""  # the failure's line, with placeholders for its one-off values
    words: str = ""  # the owner's own, or the request that a route serves
    wording: str = ""  # how the owner, an agent or a model has reworded it
    title: str = ""  # a better name for a route
    steps: tuple[Step, ...] = ()
    standing: bool = False
    asked_for: bool = False  # the owner asked for it as a skill, or approved it
    travels: bool = False  # a fact about this machine, true in every project
    is_rule: bool = False
    was_unfixed: bool = False  # a recovery whose failure had been logged as an error
    inside: str = ""  # the route whose skill tells it
    overruled_by: str = ""
    during_skill: str = ""  # the skill that was being followed when the failure came
    extracted_as: str = ""
    source: str = ""  # for what was not seen here: the entry's id, or "import"
    effect: Effect | None = None
    uses: int = 0  # of its skill
    setbacks: int = 0  # times that a route was taken and the owner rejected the result

    @property
    def is_told(self) -> bool:
        return self.state in (State.LIVE, State.TRIAL)

    @property
    def is_preference(self) -> bool:
        return self.kind in (Kind.CORRECTION, Kind.KNOWLEDGE_GAP)

    @property
    def stem(self) -> str:
        """What its id and the ids of its entries have in common."""
        return self.id.partition("-")[2]

    def set(self, state: State, why: str) -> None:
        self.state, self.why = state, why


def lesson_of(kind: Kind, key: str, project: str, evidence: list[Sighting]) -> Lesson:
    return Lesson(
        kind,
        key,
        project,
        evidence,
        occurrences=len(evidence),
        sessions=len({sighting.session for sighting in evidence}),
        tasks=len({sighting.task for sighting in evidence}),
        first_seen=evidence[0].time,
        last_seen=evidence[-1].time,
    )
