"""A message that limits, corrects or takes back an earlier order."""

import re

from msgspec import Struct

from selfevod.detectors import form, limits, orders, speech
from selfevod.detectors.cue_tables import Cues, plain
from selfevod.detectors.dictation import is_dictation, may_be_for_another
from selfevod.model.task import Task

_THAT_RULE = re.compile(r"(?i)\bthat (?:rule|requirement|restriction|instruction)")
_PLEADS = re.compile(r"(?:can|could|would) you (?:please )?stop\b|你?能不能别")
_OF_THE_MANNER = re.compile(
    r"\b(?:answer|repl[yi]|respon[ds]|talk|speak|tone)|回[复答]|[说讲]话|语气|口吻|聊天"
)
_READ = 400  # characters
_SHORT = 120  # characters; a longer message is a job of its own


class Amendment(Struct, frozen=True):
    order: orders.Order | None  # as it now stands, if it does


def amendment_in(task: Task, message: str, cues: Cues) -> Amendment | None:
    """Of the order that the message before this one gave."""
    previous = task.previous
    if previous is None or len(message) > _SHORT:
        return None
    if (previous.origin, previous.sender) != (task.origin, task.sender):
        return None  # or the owner's "only on Fridays" would adopt a stranger's order
    heard = cues.heard(("retracts", "amends", "adds-a-limit"), plain(message.strip()))
    if not heard or limits.is_of_now(message) or previous.answer.rstrip().endswith(("?", "？")):
        return None
    earlier = speech.own_words(previous.request, cues)
    order = orders.order_in(earlier, cues, is_witnessed=False, is_accepted=True)
    # After "…, and book a table", it may as well be about the table.
    if order is None or not order.is_standing or len(order.words) * 2 < len(earlier):
        return None
    if is_dictation(order.words, previous, cues):
        return None
    if "retracts" in heard:
        return Amendment(None)
    if message.rstrip().endswith(("?", "？")):
        return None
    words = limits.joined(order.words, message.strip())
    was_acknowledged = bool(cues.find("agent-acknowledges", previous.answer[:40]))
    is_doubtful = may_be_for_another(order.words, previous, cues, was_acknowledged)
    is_clear = not ("amends" in heard or is_doubtful or form.flaw_in(words))
    return Amendment(orders.Order(words, is_standing=is_clear))


def withdrawal_in(words: str, cues: Cues) -> str:
    """The words that may take an order back. Whether they do depends on the orders."""
    sentences = speech.sentences(words)[:6]
    for at, sentence in enumerate(sentences):
        heard = cues.heard(("withdraws", "lifts-a-rule"), plain(sentence))
        is_a_question = sentence.endswith(("?", "？")) and not _PLEADS.match(plain(sentence))
        if not heard or is_a_question or len(sentence) > form.LONGEST:
            continue
        if cues.find("this-once", words[:_READ]) or cues.find("for-one-job", sentence):
            return ""
        # In "I am done with keto. Drop that rule", the sentence before says which.
        is_unnamed = form.points_outside(sentence) or _THAT_RULE.search(sentence)
        needs_more = at and "lifts-a-rule" in heard and is_unnamed
        return " ".join(sentences[at - 1 : at + 1]) if needs_more else sentence
    return ""


def manner_called_off(task: Task, cues: Cues) -> str:
    """The task that asked for a way of talking, if this one says "back to normal"."""
    said = task.request[:_SHORT], task.answer[:40]
    if task.calls or not any(cues.find("restores-the-manner", text) for text in said):
        return ""
    asked = next(
        (t for t in task.earlier if _OF_THE_MANNER.search(plain(t.request[:_SHORT]))), None
    )
    return asked.id if asked and not cues.find("forbids", asked.request[:_SHORT]) else ""
