"""What is stored of a task, and of how far a transcript has been read."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from selfevod.model.episode import Use
from selfevod.model.signal import Signal


class Exchange(Struct, frozen=True):
    """An owner's message between the agent's answers, masked and clipped for a model to judge."""

    before: str
    message: str
    after: str


class TaskRecord(Struct):
    id: str
    project: str
    host: str
    session: str
    source: str
    line: int
    time: float
    origin: str
    size: int
    requested: bool
    skipped: bool = False  # it was there before `scan --from-now`
    language: str = ""
    outcome: str = ""  # success, failure or unfinished; empty if no tool was called
    calls: list[tuple[str, bool]] = []  # each call's id, and whether it failed
    signals: list[Signal] = []
    uses: list[Use] = []
    skills: list[str] = []
    slow_steps: list[str] = []
    exchange: Exchange | None = None
    unowned: list[Signal] = []  # from a chat member not known to be the owner: never stored


class Checkpoint(Struct):
    """A place to start reading from: the first entry of a task, with what was known by then."""

    position: int = 0  # a byte offset, or a row number
    line: int = 0
    state: dict[str, Any] = {}
    stretch: float = 0.0
    last_time: float = 0.0


class Limit(StrEnum):
    """What a line of a transcript can have too much of."""

    SIZE = "size"
    NESTING = "nesting"
    COMMANDS = "commands"


class Cursor(Struct):
    path: str
    part: str  # the conversation, in a database
    host: str
    stamp: str = ""  # of the file when it was read to its end
    position: int = 0
    proof: str = ""  # of what lies before `position`: a hash of bytes, or a generation
    lines: int = 0
    understood: int = 0
    skipped: int = 0  # lines that were damaged or too long
    unknown: int = 0  # lines of a kind that the host's parser does not know
    past_limit: tuple[int, Limit] | None = None  # the latest line that was
    last_event: float = 0.0
    resets: int = 0
    reset_reason: str = ""
    fault: str = ""
    checkpoint: Checkpoint | None = None

    @property
    def is_blind(self) -> bool:
        return not self.understood and (self.skipped + self.unknown) * 2 > self.lines >= 2
