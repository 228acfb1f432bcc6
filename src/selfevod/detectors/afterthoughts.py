"""A message that limits, corrects or takes back the order of the message before it."""

from msgspec import Struct

from selfevod.detectors import form, limits, orders, speech
from selfevod.detectors.cue_tables import Cues, plain
from selfevod.model.task import Task

_SHORT = 120  # characters; a longer message is a job of its own


class Amendment(Struct, frozen=True):
    order: orders.Order | None  # as it now stands, if it does


def amendment_in(task: Task, message: str, cues: Cues) -> Amendment | None:
    previous = task.previous
    if previous is None or len(message) > _SHORT or not speech.is_owners(previous):
        return None
    heard = cues.heard(("retracts", "amends", "adds-a-limit"), plain(message.strip()))
    if not heard or limits.is_of_now(message) or previous.answer.rstrip().endswith(("?", "？")):
        return None
    earlier = speech.own_words(previous.request, cues)
    order = orders.order_in(earlier, cues, is_witnessed=False, is_accepted=True)
    # After "…, and book a table", it may as well be about the table.
    if order is None or not order.is_standing or len(order.words) * 2 < len(earlier):
        return None
    if "retracts" in heard:
        return Amendment(None)
    words = limits.joined(order.words, message.strip())
    is_clear = "amends" not in heard and not form.flaw_in(words)
    return Amendment(orders.Order(words, is_standing=is_clear))
