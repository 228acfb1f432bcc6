"""The claims that are no fix: what the owner said, what went well, and what nothing explains."""

from msgspec import Struct

from selfevod.claims.fix import Fix
from selfevod.model.signal import Kind, Step


class Unfixed(Struct, frozen=True):
    """A failure that recurs, and that no kind of claim explains."""


class Preference(Struct, frozen=True):
    kind: Kind  # a correction, or a fact that the agent lacked
    words: str
    lasting: bool
    standing: bool = False  # an outright standing order that the agent acknowledged


class Wish(Struct, frozen=True):
    words: str


class Route(Struct, frozen=True):
    words: str  # the request that it serves
    steps: tuple[Step, ...]
    is_habit: bool = False  # one call that keeps recurring
    title: str = ""  # a better name, from the owner's model
    setbacks: int = 0  # times that it was taken and the owner rejected the result

    @property
    def names(self) -> list[str]:
        """Of its notable steps, or of all if it has none."""
        return [step.name for step in self.steps if step.notable] or [s.name for s in self.steps]


class Note(Struct, frozen=True):
    """An entry that a person or an agent wrote in `.learnings/`."""

    words: str


Claim = Fix | Unfixed | Preference | Wish | Route | Note
