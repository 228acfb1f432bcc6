"""The claims that have nothing to tell an agent, and the union of all."""

from msgspec import Struct

from selfevod.claims.fix import Fix
from selfevod.claims.preference import Preference
from selfevod.claims.route import Route
from selfevod.text.words import one_line


class Unfixed(Struct, frozen=True):
    """A failure that recurs, and that no kind of claim explains."""


class Wish(Struct, frozen=True):
    words: str


class Note(Struct, frozen=True):
    """An entry that a person or an agent wrote in `.learnings/`."""

    summary: str
    fix: str = ""

    @property
    def words(self) -> str:
        return one_line(f"{self.summary} → {self.fix}", 320) if self.fix else self.summary


Claim = Fix | Unfixed | Preference | Wish | Route | Note
