"""What a detector found in a task. Every text in here has had its secrets masked."""

from enum import StrEnum

from msgspec import Struct

from selfevod.model.episode import Episode


class Kind(StrEnum):
    """Of a signal. The JSON names a lesson's kind in the same words."""

    FAILURE = "failure"
    RECOVERY = "recovery"  # a failure with its fix: `inspect` works it out, and it is never stored
    CORRECTION = "correction"
    KNOWLEDGE_GAP = "knowledge_gap"
    FEATURE_REQUEST = "feature_request"
    SKILL_REQUEST = "skill_request"
    COMPLEX_TASK = "complex_task"
    REPETITION = "repetition"
    REWIND = "rewind"  # the owner took some turns back
    NOTE = "note"  # an entry that a person or an agent wrote in `.learnings/`


class Scope(StrEnum):
    """How far a lesson holds."""

    MACHINE = "machine"
    HOST = "host"
    OWNER = "owner"
    PROJECT = "project"


class Failure(Struct, frozen=True, omit_defaults=True):
    tool: str
    call: str
    error: str  # the one line that holds the cause
    cause: str
    action: str  # the program and subcommand, or tool and action, that failed
    subject: str = ""  # the missing program or module, the unknown flag
    cost_calls: int = 1  # this call and those spent until the fix
    cost_tokens: int = 0


class Role(StrEnum):
    ACT = "act"
    AID = "aid"  # an edit, a test, or moving files about
    LOOK = "look"


class Step(Struct, frozen=True, omit_defaults=True):
    name: str  # its script, its program and subcommand, or its tool and action
    call: str  # with a parameter for each text, id and date
    notable: bool = False  # more than an everyday command
    role: Role = Role.ACT
    needs: tuple[int, ...] = ()  # the places of the earlier steps whose output it uses
    takes: tuple[tuple[str, int], ...] = ()  # each parameter that an earlier step prints
    follows: bool = False  # it works on what an earlier step left
    times: int = 1
    asked: tuple[str, ...] = ()  # the words of its call that the request has too
    # The same command just before, mostly with other values: each with how many steps came before it.
    variants: tuple[tuple[int, str], ...] = ()
    may_lack_and: bool = False  # its shell may have no `&&`, which joins its set-up to it here


class Run(Struct, frozen=True, omit_defaults=True):
    """How a task that took some steps went."""

    calls: int = 0
    failures: int = 0
    wrote: tuple[str, ...] = ()  # the names of the source files that it edited
    answer: str = ""  # its keywords
    shows_its_order: bool = False  # a step failed until another had been done
    repairs: tuple[str, ...] = ()  # the names of the steps that only got a failed one going again
    is_a_second_half: bool = False  # the owner only said "go ahead" to work that had begun


class Candidate(Struct, frozen=True, omit_defaults=True):
    """A pattern from the simplify-and-harden feed."""

    pattern_key: str
    rule: str
    task: str
    severity: str = ""
    file: str = ""


class Signal(Struct, omit_defaults=True):
    id: str
    kind: Kind
    key: str
    line: int
    time: float
    why: str
    lasting: bool = False
    fix_lines: tuple[int, ...] = ()
    failure: Failure | None = None
    episode: Episode | None = None
    words: str = ""  # the owner's sentence, or the keywords of the request that a route served
    steps: tuple[Step, ...] = ()
    run: Run | None = None
    count: int = 1  # identical calls in the task
    skill: str = ""  # the skill that was being followed
    held: str = ""
    standing: bool = False  # an outright standing order that the agent acknowledged
    is_likely: bool = False  # nothing in its wording says that it lasts
    by_agent: bool = False  # the words are the agent's restatement
    withdraws: bool = False  # it takes an earlier order back
    lifts_a_rule: bool = False  # in so many words, and is no mere "stop" or "cancel"
    amends: bool = False  # it limits or takes back the order of the message before it
    agreed: str = ""  # the agent's word that it will now do a thing another way
    only_withdraws: bool = False  # but for `withdraws` or `agreed`, it would be no signal
    said_of: Scope | None = None  # if the message says that it is for one project, or for all
    saved_in: str = ""  # a file that the agent always loads, and edited as it answered
    since: float = 0.0  # of a rewind: the time of the first turn that it dropped
    about: str = ""  # the task that a correction or a skill request refers to
    candidate: Candidate | None = None

    @property
    def was_mended(self) -> bool:
        return bool(self.episode and self.episode.reached)
