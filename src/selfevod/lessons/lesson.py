"""A claim with its evidence, and the ruling on whether it is told."""

from collections.abc import Sequence
from enum import Enum
from string import Formatter

from msgspec import Struct
from msgspec.structs import replace

from selfevod.claims.fix import Fix
from selfevod.claims.others import Claim, Note, Unfixed, Wish
from selfevod.claims.preference import Preference
from selfevod.claims.route import Route
from selfevod.messages import msg
from selfevod.model.lesson import Effect, Sighting, State
from selfevod.model.signal import Failure, Kind, Scope, Step

IMPORT = "import"
PREFIX = "LSN"  # of an id


class Reason(Enum):
    """Each is its state, and its words for the owner. It is called with their values, in order."""

    # The evidence, for a failure.
    STATED = State.LIVE, "the error and the calls after it show it"
    RECURRED = State.LIVE, "it was the same in {sessions} sessions"
    TOO_FEW_SESSIONS = State.WAITING, "seen in {sessions} of {needed} sessions"
    REPAIRED = State.WAITING, "it was repaired, and has not come back"
    UNFIXED = State.LOGGED, "failed in {sessions} sessions, and no fix is known"
    LOOPED = State.LOGGED, "failed in a loop, and no fix is known"
    TOO_LONG = State.REVIEW, "its sentence is too long to tell: approve or reword it"
    REFUTED = State.RETIRED, "contradicted: what failed has worked since"
    REMEDY_BROKE = State.RETIRED, "contradicted {times} times running"
    REMEDY_SELDOM_WORKS = State.RETIRED, "its remedy worked in {worked} of {uses} uses"
    IDLE = State.RETIRED, "no occasion in {days} active days"
    LAPSED = State.LIVE, "no failure in {days} active days, so only the hook tells it"
    # For the owner's words.
    SAID = State.LIVE, "the owner said how things are, or are to be done"
    SAID_AGAIN = State.LIVE, "the owner made the same point {times} times"
    LIKELY = State.REVIEW, "a likely preference, but {doubt}: approve it, as it is or reworded"
    NOT_LASTING = State.LOGGED, "it says nothing that lasts, so it is logged and not told"
    WISH = State.LOGGED, "a wish: it is logged for the owner, not told to the agent"
    OVERRULED = State.RETIRED, "the owner said otherwise on {day}"
    # For a route.
    ASKED_FOR = State.LIVE, "the owner asked to keep it"
    EAGER = State.LIVE, "the policy is eager"
    TAKEN_AGAIN = State.LIVE, "the route was taken {times} times"
    ASKED_AGAIN = State.LIVE, "the same calls answered the same request {times} times"
    HABIT = State.LIVE, "run {times} times in {sessions} sessions"
    USED = State.LIVE, "its skill was used"
    ON_TRIAL = State.TRIAL, "taken once; it stays if it recurs or its skill is used"
    UNCLEAR = State.WAITING, "no short, clear route stands out yet"
    DRAFT = State.WAITING, "a draft: taken once, and not one clean chain"
    NO_PLACE = State.WAITING, "taken once; newer routes have the places on trial"
    TRIAL_ENDED = State.RETIRED, "its trial ended with no use; it returns if the route recurs"
    RESULTS_REJECTED = State.RETIRED, "the owner rejected its last results; it returns if the route works again"  # fmt: skip
    STEP_FAILS = State.RETIRED, "{step} has since failed in {sessions} sessions; it returns if the route works again"  # fmt: skip
    STEP_IS_GONE = State.RETIRED, "{step} is no longer there; it returns if the route works again"
    REPLACED = State.RETIRED, "its request has since been answered another way in {sessions} sessions; it returns if the route works again"  # fmt: skip
    # A model's word.
    VOUCHED_FOR = State.TRIAL, "taken once, and a model found it worth keeping; it stays if it recurs or its skill is used"  # fmt: skip
    SECONDED = State.LIVE, "it was the same in {sessions} sessions, and a model found that it lasts"
    VETOED = State.REVIEW, "a model doubts it ({doubt}): approve it to have it told"
    MERGED = State.KNOWN, "a model found that another lesson says it: {lesson}"
    # For what was not seen here.
    WRITTEN = State.LIVE, "written in {place}, and in reach of recall"
    GIVES_NO_FIX = State.LOGGED, "its entry gives no fix"
    GIVEN_UP = State.RETIRED, "its entry is {status}"
    IMPORTED = State.REVIEW, "imported from another machine: it waits for approval"
    # The files, and the owner.
    KNOWN = State.KNOWN, "{place} says it already"
    REMOVED = State.PAUSED, "its {piece} was removed; put it back, or `approve` it"
    SET_ASIDE = State.PAUSED, "its entry was set to {status}"
    CLOSED = State.RETIRED, "its entry was set to {status}"
    UNDER_REVIEW = State.REVIEW, "the policy is review: it waits for approval"
    HELD = State.HELD, "held: {hazard}"
    APPROVED = State.LIVE, "the owner approved it"
    UNDONE = State.PAUSED, "undone; `approve` brings it back"
    REJECTED = State.REJECTED, "the owner rejected it"

    def __init__(self, state: State, template: str) -> None:
        self.state, self.template = state, template

    def __call__(self, *details: object) -> "Ruling":
        return Ruling(self, details)


class Ruling(Struct, frozen=True, gc=False):
    reason: Reason
    details: tuple[object, ...] = ()


class Lesson(Struct, frozen=True, gc=False):
    claim: Claim
    key: str
    project: str
    ruling: Ruling
    evidence: Sequence[Sighting]  # oldest first
    occurrences: int
    sessions: int
    tasks: int
    first_seen: float
    last_seen: float
    learned: float = 0.0  # when the evidence first sufficed
    id: str = ""
    held: str = ""  # why it needs the owner's approval
    failure: Failure | None = None  # the latest
    with_its_key: Sequence[Sighting] = ()  # the failures, if they are not just its evidence
    effect: Effect | None = None
    was_unfixed: bool = False  # it had been logged as an error before its remedy was known
    during_skill: str = ""  # the skill that was being followed when the failure came
    source: str = ""  # for what was not seen here: the entry's id, or IMPORT
    place: int = 0  # and its place among those, from 1
    is_said_elsewhere: bool = False  # the owner has given the same order in another project
    worded_by: str = ""  # the model, if one wrote its sentence or a part of it
    # The rest is set by the gate.
    moved: Scope | None = None  # by the owner
    hosts: tuple[str, ...] = ()  # with the scope of a host: those that it was seen in
    wording: str = ""  # how the owner, an agent or a model has reworded it
    asked_for: bool = False  # the owner asked for it as a skill, or approved it
    is_reworded: bool = False  # by the owner or an agent, and not by a model
    is_reviewed: bool = False  # the owner has decided something about it
    earns_a_rule: bool = False  # the layout decides which of these have room
    inside: str = ""  # the route whose skill tells it
    extracted_as: str = ""
    enforced_as: str | None = None  # the words that the owner enforced; "" after `enforce --off`
    uses: int = 0  # of its skill
    is_stale: bool = False  # not seen for as long as upkeep lets an entry wait

    def order(self) -> tuple[int, float, str, str]:
        """Among a project's lessons. It settles every tie."""
        return self.place, self.first_seen, self.key, self.id

    @property
    def state(self) -> State:
        return self.ruling.reason.state

    @property
    def why(self) -> str:
        template = self.ruling.reason.template
        names = [name for _, name, _, _ in Formatter().parse(template) if name]
        return msg(template, **dict(zip(names, self.ruling.details, strict=False)))

    def ruled(self, ruling: Ruling) -> "Lesson":
        return replace(self, ruling=ruling)

    @property
    def is_told(self) -> bool:
        return self.state in (State.LIVE, State.TRIAL)

    @property
    def is_written_out(self) -> bool:
        """Told in a skill or a rule, and not only by the hook."""
        return self.is_told and self.ruling.reason is not Reason.LAPSED

    @property
    def kind(self) -> Kind:
        """As the JSON names it."""
        match self.claim:
            case Fix():
                return Kind.RECOVERY if self.claim.working else Kind.FAILURE
            case Preference():
                return self.claim.kind
            case Route():
                return Kind.REPETITION if self.claim.is_habit else Kind.COMPLEX_TASK
        return {Unfixed: Kind.FAILURE, Wish: Kind.FEATURE_REQUEST, Note: Kind.NOTE}[
            type(self.claim)
        ]

    @property
    def fix(self) -> Fix | None:
        return self.claim if isinstance(self.claim, Fix) else None

    @property
    def is_a_bare_fact(self) -> bool:
        """It says what fails, and not what works."""
        return self.kind is Kind.FAILURE and not self.wording

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.claim.steps if isinstance(self.claim, Route) else ()

    @property
    def words(self) -> str:
        """The owner's own, an entry's, or the request that a route serves."""
        return "" if isinstance(self.claim, Fix | Unfixed) else self.claim.words

    @property
    def words_on_its_topic(self) -> str:
        """Less an entry's fix, which says what to do and not when."""
        return self.claim.summary if isinstance(self.claim, Note) else self.words

    @property
    def is_preference(self) -> bool:
        return isinstance(self.claim, Preference)

    @property
    def lasting(self) -> bool:
        return (
            self.claim.lasting
            if isinstance(self.claim, Preference)
            else isinstance(self.claim, Fix | Note)
        )

    @property
    def standing(self) -> bool:
        return isinstance(self.claim, Preference) and self.claim.standing

    @property
    def stated_scope(self) -> Scope | None:
        """The one that the owner has chosen, or named in the order itself."""
        return self.moved or (self.claim.said_of if isinstance(self.claim, Preference) else None)

    @property
    def scope(self) -> Scope:
        if self.stated_scope:
            return self.stated_scope
        if self.fix and not self.source:
            return self.fix.scope
        return Scope.OWNER if self.is_said_elsewhere else Scope.PROJECT

    @property
    def travels(self) -> bool:
        """It is as true in every other project."""
        return self.scope is not Scope.PROJECT

    @property
    def stem(self) -> str:
        """What its id and the ids of its entries have in common."""
        return self.id.partition("-")[2]


def lesson_of(
    claim: Claim, key: str, project: str, evidence: Sequence[Sighting], ruling: Ruling
) -> Lesson:
    sessions, tasks = {s.session for s in evidence}, {s.task for s in evidence}
    counts = len(evidence), len(sessions), len(tasks)
    return Lesson(
        claim, key, project, ruling, tuple(evidence), *counts, evidence[0].time, evidence[-1].time
    )
