"""Finds what a new wording would slip into a lesson, which its evidence does not show."""

import re

from selfevod.calls.hazards import REASONS, hazards

_CONCRETE = re.compile(
    r"`([^`]{1,300})`|(?<![^\s(\"'\u3000-\uffff])([~.$]?[\w:.@-]{0,100}[/\\][!-~]{0,300}|--?[a-z][\w-]{0,40}"
    r"|[\w-]{1,60}\.[a-z][\w.@-]{1,100}|[\w.+-]{1,60}@[!-~]{1,100})"
    r"|(?:\b(?:run|execute|install)\b|[运運执執]行|安[装裝]) ?(?!(?:the|an?|it|them|all|with|using|via|from|in|on|this|that)\b|any)([a-z][\w-]{1,40})",
    re.ASCII | re.IGNORECASE,
)


def adds_something(wording: str, evidence: str) -> str:
    """A command, path, address or hazard that `wording` has and its evidence does not."""
    if added := hazards(wording) - hazards(evidence):
        return min(added, key=REASONS.index)
    known = evidence.lower()
    named = (
        part.rstrip(".,;:)\"'") for groups in _CONCRETE.findall(wording) for part in groups if part
    )
    return next(
        (part for part in named if part.lower() not in known and part not in ("e.g", "i.e")), ""
    )
