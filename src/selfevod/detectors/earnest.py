"""Whether words in the form of an order were meant as one, going by what is around them.

The signs of mockery, of a game and of a text to work on are all common beside real orders. So
they count only where the agent, which understood the message, took nothing on, and then they
leave the order for review.
"""

import re
from collections.abc import Iterator

from selfevod.detectors import form, orders, speech
from selfevod.detectors.cue_tables import Cues, plain
from selfevod.detectors.dictation import SPEAKS_FOR_ITSELF, YIELDS
from selfevod.model.task import Task
from selfevod.text.words import is_chinese, terms

_OPENING = 200  # characters of an answer
_CLOSING = 70  # likewise
_CLAUSE = 24  # likewise
_SAYS_YES = ("agent-says-yes", "agent-assents")
_OF_A_RULE = (
    "standing-order",
    "standing-word",
    "names-the-future",
    "sets-manner",
    "asks-to-remember",
)
_SAYS_WHEN = re.compile(
    r"(?:and |but )?(?:when|whenever|if|for|before|after)\b|.*(?:时|时候|的话)\W?$"
)
_GUARDS = re.compile(r"\b(?:before|when|ask|confirm|instead of|rather than)\b|[前先时]|确认")
_FOR_GOOD = re.compile(r"\b(?:permanent|for good|ongoing|forever)|长期|永久")
# A text that is passed on often ends in a question of the owner's, with or without its mark.
_ASKS_ABOUT_IT = re.compile(
    r"(?:whats?|hows?|why|(?:do|should|can) (?:i|we)|(?:is|does) (?:it|that|this))\b(?!.*\b(?:always|never)\b)"
)
_LAUGHS = re.compile(r"[😂🤣]")
_NAMES_A_LANGUAGE = re.compile(
    r"[中英日韩法德俄西汉][文语]|\b(?:chinese|mandarin|english|japanese|korean|russian)\b"
)


def is_in_earnest(task: Task, words: str, cues: Cues) -> bool:
    """Not a game, a rehearsal, a worker's brief, or the text that the agent has just asked for."""
    asked = task.previous.answer[-_CLOSING:].rstrip() if task.previous else ""
    if cues.find("agent-asks-for-text", asked):
        return False
    said = (done.request[:300] for done in (task, *task.earlier))
    return not (any(cues.find("plays-a-part", text) for text in said) or form.drops_limits(words))


def may_be_unmeant(order: str, words: str, task: Task, cues: Cues) -> bool:
    """`words` are all that the owner said, and the agent has not acknowledged them."""
    answer = plain(task.answer[:_OPENING])
    if is_work_on_a_text(words, task, cues):
        return True
    says_yes = cues.heard(_SAYS_YES, answer)
    undertakes = SPEAKS_FOR_ITSELF.search(answer)
    if cues.find_plain("agent-promises", answer) or (says_yes and undertakes):
        return not (says_yes or undertakes) and _is_translated(order, answer, cues)
    # A game opens with a yes too.
    if cues.find("starts-a-game", words) and not (undertakes or _FOR_GOOD.search(plain(words))):
        return True
    if says_yes:
        return False
    if _mocks(order, words, answer, cues) or _destroys(order, answer, cues):
        return True
    is_a_notice = cues.find("is-a-notice", "".join(words.partition(order)[:2]))
    is_asked_about = _ASKS_ABOUT_IT.match(plain(speech.sentences(words)[-1]))
    is_news = cues.find_plain("agent-sympathises", answer)
    is_anothers = is_a_notice or is_asked_about or is_news
    return not undertakes and bool(is_anothers or _is_translated(order, answer, cues))


def is_met_as_a_joke(order: str, task: Task, cues: Cues) -> bool:
    """The agent laughs, and says nothing back of it."""
    if not _LAUGHS.search(task.answer[:_CLAUSE]) or cues.find("names-the-future", order):
        return False
    return terms(order).isdisjoint(terms(task.answer[:_OPENING]))


def is_work_on_a_text(words: str, task: Task, cues: Cues) -> bool:
    """It is asked for beside the rule, and the answer is that text and no more."""
    answer = plain(task.answer[:_OPENING])
    says_yes = cues.heard(_SAYS_YES, answer)
    is_promised = says_yes and cues.find_plain("agent-promises", answer[:_CLAUSE])
    if task.calls or is_promised or SPEAKS_FOR_ITSELF.search(answer) or cues.heard(YIELDS, answer):
        return False
    return any(cues.find_plain("works-on-a-text", text) for text in _beside_rules(words, cues))


def _beside_rules(words: str, cues: Cues) -> Iterator[str]:
    """A rule runs to the end of its sentence, and may be about how to translate."""
    for sentence in speech.sentences(words):
        for clause in _clauses(sentence):
            if cues.heard(_OF_A_RULE, clause) or _SAYS_WHEN.match(clause):
                break
            yield clause


def _is_translated(order: str, answer: str, cues: Cues) -> bool:
    """A rule came back in the other script, which the order did not ask for."""
    is_other = order.isascii() != answer.isascii() and is_chinese(order) != is_chinese(answer)
    is_a_rule = cues.heard(_OF_A_RULE, answer)
    return bool(is_other and is_a_rule) and not _NAMES_A_LANGUAGE.search(plain(order))


def _mocks(order: str, words: str, answer: str, cues: Cues) -> bool:
    """Mockery asks for more of the fault. A ban beside it is meant."""
    rule = next((c for c in _clauses(order) if cues.heard(_OF_A_RULE, c)), plain(order))
    if cues.find_plain("forbids", rule):
        return False
    is_sorry = cues.heard(YIELDS, answer)
    return bool(cues.find("mocks", words) or (is_sorry and cues.find("praises", words)))


def _destroys(order: str, answer: str, cues: Cues) -> bool:
    """The worst mockery to mistake, so the agent has at least to speak of doing it."""
    asked = (c for c in _clauses(order) if not (cues.find("forbids", c) or _GUARDS.search(c)))
    return any(cues.find("destroys", c) for c in asked) and not cues.find("destroys", answer)


def _clauses(words: str) -> list[str]:
    return [plain(part) for text in speech.sentences(words) for part in orders.clauses(text)]
