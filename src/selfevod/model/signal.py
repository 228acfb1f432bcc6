"""What a detector found in a task. Every text in here has had its secrets masked."""

from enum import StrEnum

from msgspec import Struct


class Kind(StrEnum):
    FAILURE = "failure"
    RECOVERY = "recovery"
    CORRECTION = "correction"
    KNOWLEDGE_GAP = "knowledge_gap"
    FEATURE_REQUEST = "feature_request"
    SKILL_REQUEST = "skill_request"
    COMPLEX_TASK = "complex_task"
    REPETITION = "repetition"
    NOTE = "note"  # an entry that a person or an agent wrote in `.learnings/`


class Change(StrEnum):
    """What made the difference between a failed call and the one that worked."""

    PROGRAM = "program"
    ARGUMENTS = "arguments"
    PREREQUISITE = "prerequisite"
    EDIT = "edit"


class Failure(Struct, frozen=True, omit_defaults=True):
    tool: str
    call: str
    error: str  # the one line that holds the cause
    cause: str
    action: str  # the program and subcommand, or tool and action, that failed
    subject: str = ""  # the missing program or module, the unknown flag
    cost_calls: int = 1  # this call and those spent until the fix
    cost_tokens: int = 0


class Form(Struct, frozen=True, omit_defaults=True):
    """A way of calling something, less its values: enough to know it in a later call."""

    program: str
    marks: tuple[str, ...] = ()

    def covers(self, other: "Form") -> bool:
        return self.program == other.program and set(other.marks) <= set(self.marks)


class Fix(Struct, frozen=True, omit_defaults=True):
    change: Change
    failed: str  # the call that failed, cut down to what matters, with placeholders for values
    steps: tuple[str, ...]  # likewise the calls that fixed it, the one that worked last
    failing: Form
    working: Form
    dropped: str = ""  # the smallest difference: what only the failed call had
    added: str = ""  # and what only the fix had
    slip: bool = False  # a typo, or a bug in the code being written: never a lesson
    held: str = ""  # why it needs the owner's approval
    only_for: str = ""  # the missing file, where the fix says nothing about any other
    time: float = 0.0

    @property
    def identity(self) -> tuple[Change, Form]:
        return self.change, self.working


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
    fix: Fix | None = None
    words: str = ""  # the owner's sentence, or the request that a route served
    steps: tuple[Step, ...] = ()
    count: int = 1  # identical calls in the task
    skill: str = ""  # the skill that was being followed
    held: str = ""
    standing: bool = False  # an outright standing order that the agent acknowledged
    about: str = ""  # the task that a correction or a skill request refers to
    candidate: Candidate | None = None


class Use(Struct, frozen=True, array_like=True):
    """A call that a lesson may apply to."""

    time: float
    form: Form
    failure_key: str = ""  # empty if it worked
