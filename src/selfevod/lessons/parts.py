"""Several orders in one message are one lesson. A later word on one of them leaves the others."""

import re

from selfevod.detectors import form, speech
from selfevod.detectors.typed import standard_text
from selfevod.lessons.replacements import Change
from selfevod.lessons.sayings import ANY_JOB, CALLING_OFF, Relation, Saying, relate

_IS_AN_ORDER = re.compile(
    r"^(?:and |also,? )?(?:always|never|don['’]?t|do not|from now on)\b"
    r"|^(?!但|不过|除|否则)[^，。]{2,12}(?:一律|统一|都[用要放写]|不要|不许|禁止)"
)
_SETS_A_SCOPE = re.compile(r"^(?:for|in|on|when|whenever|while|if)\b|(?:时|时候|的话|里)[，：]")


def left_standing(words: str, new: Saying) -> str:
    """The orders in `words` that `new`, which overrules it, does not speak of."""
    parts = _orders_in(words)
    if len(parts) < 2 or _SETS_A_SCOPE.search(standard_text(parts[0]).lower()):
        return ""  # the others may hold only where the first does
    sayings = list(map(Saying, parts))
    topic, rivals = new.terms - ANY_JOB - CALLING_OFF, new.topics - new.terms
    meant = max(sayings, key=lambda saying: len(saying.topics & topic))
    if meant.topics.isdisjoint(topic):
        return ""
    kept = []
    for at, (part, saying) in enumerate(zip(parts, sayings, strict=True)):
        is_named = saying.terms & ((topic - meant.terms) | rivals)
        # After "book trains to Boston", "never book flights" is about Boston too.
        goes_on = at > sayings.index(meant) and saying.terms & (meant.terms - ANY_JOB)
        if not (
            saying is meant or is_named or goes_on or relate(saying, new) is Relation.OVERRULES
        ):
            kept.append(part)
    left = " ".join(kept).replace("； ", "；").replace("。 ", "。").rstrip(";；")
    return "" if form.flaw_in(left) or form.is_void(left) else left


def left_after(words: str, change: Change) -> str:
    """Those that `change`, which ends one of them, leaves."""
    ended = [part for part in _orders_in(words) if change.ends(Saying(part))]
    return left_standing(words, Saying(ended[0])) if len(ended) == 1 else ""


def _orders_in(words: str) -> list[str]:
    """Each with the sentences after it that only limit or complete it."""
    parts: list[str] = []
    for sentence in speech.sentences(words):
        if parts and not _IS_AN_ORDER.search(standard_text(sentence).lower()):
            parts[-1] += f" {sentence}"
        else:
            parts.append(sentence)
    return parts
