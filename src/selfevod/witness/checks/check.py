"""The answer's schema, and what the checks of every topic share."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from pydantic import BaseModel

from selfevod.detectors.cue_tables import Cues
from selfevod.model.verdict import Verdict
from selfevod.text.redact import redact_message
from selfevod.text.words import one_line
from selfevod.witness.checks import grounds
from selfevod.witness.packets import Packet
from selfevod.witness.questions import Link


class Reply(BaseModel):
    """One object of the answer. Each topic's prompt asks for some of these fields."""

    id: str
    kind: Literal["correction", "knowledge_gap", "feature_request", "fix", "none"] | None = None
    lasting: bool = False
    quote: str = ""
    rule: str = ""
    restates: str = ""
    replaces: str = ""
    veto: Literal["one-off", "withdrawn", "failed", "wrong"] | None = None
    keep: bool = False
    name: str = ""
    description: str = ""
    how: Literal["first", "instead"] | None = None
    use: str = ""
    lines: list[int] = []
    cause: str = ""


class UnfitError(Exception):
    """A claim that cannot be told as it is."""


class InventedError(UnfitError):
    """A claim of something that is not in its evidence. It counts against the model."""


class Check(Struct):
    """Builds the verdict up, so that a failed check leaves what had passed before it."""

    reply: Reply
    packet: Packet
    links: dict[str, Link]
    cues: Cues
    verdict: Verdict

    def run(self) -> None:
        """Raises UnfitError at the first thing that the evidence does not bear out."""
        raise NotImplementedError

    def accept(self, **fields: object) -> None:
        self.verdict = replace(self.verdict, **fields)

    @staticmethod
    def line(text: str, limit: int) -> str:
        line = one_line(redact_message(text[: 10 * limit]), 10 * limit)
        if len(line) > limit:
            raise UnfitError("the model's wording is too long")
        return line

    @staticmethod
    def require_no_invention(wording: str, evidence: str) -> None:
        # The reason is stored and shown to the owner, so it does not repeat what was invented.
        if grounds.invented_in(wording, evidence) or not grounds.share_in(wording, evidence):
            raise InventedError("the model's wording names what is not in the evidence")
