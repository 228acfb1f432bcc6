"""What the owner has said about how things are, or are to be done."""

from msgspec import Struct

from selfevod.detectors import form
from selfevod.model.signal import Kind, Scope, Signal
from selfevod.text.markdown import prose
from selfevod.text.phrases import say


class Preference(Struct, frozen=True):
    kind: Kind  # a correction, or a fact that the agent lacked
    words: str
    lasting: bool
    standing: bool = False  # an outright standing order that the agent acknowledged
    by_agent: bool = False  # the words are the agent's restatement
    saved_in: str = ""  # a file that the agent always loads, and edited as it answered
    said_of: Scope | None = None
    dropped: frozenset[str] = frozenset()  # the terms of those of its orders that were overruled
    dropped_at: float = 0.0

    def say(self, language: str, day: str) -> str:
        phrase = "lesson.agreed" if self.by_agent else "lesson.said"
        return say(language, phrase, words=prose(self.words), day=day)


def stands_alone(signal: Signal) -> bool:
    return signal.lasting and not (form.flaw_in(signal.words) or form.is_void(signal.words))


def doubt_about(signal: Signal) -> str:
    """Why these words are not told on their first saying, or ""."""
    return form.flaw_in(signal.words) or ("it may not be meant to last" if signal.is_likely else "")
