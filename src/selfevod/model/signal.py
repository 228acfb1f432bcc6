"""What a detector found in a task. Every text in here has had its secrets masked."""

from enum import StrEnum

from msgspec import Struct

from selfevod.model.episode import Episode


class Kind(StrEnum):
    FAILURE = "failure"
    RECOVERY = "recovery"  # a failure with its fix: it is worked out, and never stored
    CORRECTION = "correction"
    KNOWLEDGE_GAP = "knowledge_gap"
    FEATURE_REQUEST = "feature_request"
    SKILL_REQUEST = "skill_request"
    COMPLEX_TASK = "complex_task"
    REPETITION = "repetition"
    NOTE = "note"  # an entry that a person or an agent wrote in `.learnings/`


class Failure(Struct, frozen=True, omit_defaults=True):
    tool: str
    call: str
    error: str  # the one line that holds the cause
    cause: str
    action: str  # the program and subcommand, or tool and action, that failed
    subject: str = ""  # the missing program or module, the unknown flag
    cost_calls: int = 1  # this call and those spent until the fix
    cost_tokens: int = 0


class Step(Struct, frozen=True, omit_defaults=True):
    name: str  # program and subcommand, or tool and action
    call: str
    notable: bool = False  # more than an edit, a test or an everyday command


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
    words: str = ""  # the owner's sentence, or the request that a route served
    steps: tuple[Step, ...] = ()
    count: int = 1  # identical calls in the task
    skill: str = ""  # the skill that was being followed
    held: str = ""
    standing: bool = False  # an outright standing order that the agent acknowledged
    about: str = ""  # the task that a correction or a skill request refers to
    candidate: Candidate | None = None

    @property
    def was_mended(self) -> bool:
        return bool(self.episode and self.episode.reached)
