"""A fix as version 1 of the ledger stored it. Exports keep this form, so it must not change."""

from msgspec import Struct

from selfevod.model.signal import Failure


class Form(Struct, frozen=True, omit_defaults=True):
    program: str
    marks: tuple[str, ...] = ()  # its subcommands, options and plain words; a tool's `key:type`


class Fix(Struct, frozen=True, omit_defaults=True):
    change: str  # program, arguments, prerequisite or edit
    failed: str
    steps: tuple[str, ...]  # the calls that fixed it, the one that worked last
    failing: Form
    working: Form
    dropped: str = ""
    added: str = ""
    slip: bool = False
    held: str = ""
    only_for: str = ""
    time: float = 0.0


class Recovery(Struct, frozen=True):
    """What is needed of a stored failure or recovery. Other signals are stored as they were."""

    id: str
    key: str
    line: int
    time: float
    failure: Failure
    fix: Fix | None = None
    count: int = 1
    skill: str = ""
