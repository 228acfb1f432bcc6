"""Joins an order to the words round it that limit it. Without them it is wider than was meant."""

import re

from selfevod.detectors import speech
from selfevod.detectors.cue_tables import Cues, plain

_SENTENCES_AFTER = 3  # the rest of its own, and two more
_OF_NOW = re.compile(
    r"\b(?:right now|first,? (?:fix|do|finish)|(?<!for )to(?:day|night))\b|现在|今[天晚](?!就[行好])|先把|先帮我"
)


def with_limits(order: str, message: str, cues: Cues) -> str:
    """Empty if the message goes on to take it back."""
    before, _, after = message.partition(order)
    later = speech.sentences(after)[:_SENTENCES_AFTER]
    if any(cues.find("retracts", text) for text in later):
        return ""
    for text in later:
        if cues.find("sets-a-limit", text) and not is_of_now(text):
            order = order + text if after.startswith(text) else joined(order, text)
    scope = [text for text in speech.sentences(before)[-1:] if cues.find("sets-a-scope", text)]
    return joined(scope[0], order) if scope else order


def is_of_now(text: str) -> bool:
    """As "but first fix the build" is, which turns to a job. "Just for today" is a limit."""
    return bool(_OF_NOW.search(plain(text)))


def joined(first: str, second: str) -> str:
    separator = "" if first[-1] in "。！；" else " " if first[-1] in ".!;" else "; "
    return f"{first}{separator}{second}"
