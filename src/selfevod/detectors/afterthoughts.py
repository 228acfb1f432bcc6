"""What the owner adds to an order, further on or in the next message: a limit, or a change of mind.

An order without its limit is wider than was meant, so the two are told together or not at all.
"""

import re

from msgspec import Struct

from selfevod.detectors import form, orders, speech
from selfevod.detectors.cue_tables import Cues, plain
from selfevod.detectors.orders import Order
from selfevod.model.task import Task

_SENTENCES_AFTER = 3  # the rest of its own, and two more
_OF_NOW = re.compile(
    r"\b(?:right now|first,? (?:fix|do|finish)|(?<!for )to(?:day|night))\b|现在|今[天晚](?!就[行好])|先把|先帮我"
)
_SHORT = 120  # characters; a longer message is a job of its own


class Amendment(Struct, frozen=True):
    order: Order | None  # as it now stands, if it does


def within_its_limits(order: Order, message: str, cues: Cues) -> Order | None:
    """None if the message goes on to take it back."""
    before, found, after = message.partition(order.words)
    if not found:  # several orders, which were joined
        return order
    later = speech.sentences(after)[:_SENTENCES_AFTER]
    limits = [text for text in later if cues.find("sets-a-limit", text) and not _is_of_now(text)]
    words = " ".join([*_scope_before(before, cues), _joined(order.words, after, limits)])
    is_retracted = any(cues.find("retracts", text) for text in later)
    return (
        None if is_retracted or cues.find("this-once", words) else Order(words, order.is_standing)
    )


def _is_of_now(text: str) -> bool:
    """As "but first fix the build" is, unlike "just for today"."""
    return bool(_OF_NOW.search(plain(text)))


def _scope_before(text: str, cues: Cues) -> list[str]:
    return [last for last in speech.sentences(text)[-1:] if cues.find("sets-a-scope", last)]


def _joined(words: str, after: str, limits: list[str]) -> str:
    for limit in limits:
        goes_on = after.startswith(limit) or not (words[-1:].isascii() or words[-1:].isalnum())
        words += ("" if goes_on else " " if words[-1] in ".!;" else "; ") + limit
    return words


def amendment_in(task: Task, message: str, cues: Cues) -> Amendment | None:
    """If this message is about the order that the one before it gave."""
    previous = task.previous
    if previous is None or len(message) > _SHORT or not speech.is_owners(previous):
        return None
    heard = cues.heard(("retracts", "amends", "adds-a-limit"), plain(message.strip()))
    if not heard or _is_of_now(message) or previous.answer.rstrip().endswith(("?", "？")):
        return None
    earlier = speech.own_words(previous.request, cues)
    order = orders.order_in(earlier, cues, is_witnessed=False, is_accepted=True)
    # After "…, and book a table", it may as well be about the table.
    if order is None or not order.is_standing or len(order.words) * 2 < len(earlier):
        return None
    if "retracts" in heard:
        return Amendment(None)
    words = _joined(order.words, "", [message.strip()])
    is_clear = heard.keys() == {"adds-a-limit"} and not form.flaw_in(words)
    return Amendment(Order(words, is_standing=is_clear))
