"""Whether an agent's or a model's wording of an order still gives that order."""

import re

from selfevod.lessons.sayings import Saying
from selfevod.messages import msg
from selfevod.text.words import terms

OPPOSITE, WIDER = msg("says the opposite"), msg("leaves out a condition")
_MOST = 0.6
_DENIES_AGAIN = terms("forget without unless until before skip 忘记 忘了")  # as in "don't forget"
_REST = r"([^,.;，。；]{1,60})"
_LIMIT = re.compile(
    rf"\b(?<!even )(?:unless|except|if|until|before|after) {_REST}"
    rf"|(?:除非|除了|如果){_REST}|{_REST}之[前后]"
)
# These narrow a ban. In any other order they as often say only what goes without saying.
_CONDITION = re.compile(
    rf"\b(?<!even )(?:without|when(?:ever)?|while|during) {_REST}"
    r"|\b((?:on|at) (?:\w{3,6}days?|weekends?|night))\b"
    rf"|未经{_REST}|{_REST}(?:的时候|的话)|(周[一二三四五六日末]|晚上|夜里)"
)
_BANS_OTHERWISE = re.compile(
    r"\b(?:out of|off|away from|forbid\w*|ban(?:s|ned)?|prohibit\w*|refrain|exclude\w*|omit|skip)\b"
    r"|禁|避免|停[止用]|弃用"
)
_SOUNDS_LIKE_ONE = re.compile(
    r"\b(?:only|first|once|prior|following|upon|where|for|ask\w*)\b|[先才时前后若]"
)
_SEQUENCE = re.compile(
    r"\b(?P<word>before|after) (?:you |i |we |each |every |any |an? |the )*(?P<event>[a-z]{4})"
    r"|(?P<event_zh>[一-鿿]{2})之?(?<!以)(?<![今然最提目])(?P<word_zh>[前后])(?![端台面缀])"
)


def flaw_in(wording: str, order: str, is_an_order: bool = True) -> str:
    """Empty if it has none. A complaint about a habit, which is no order, may become a ban on it."""
    said, worded = Saying(order), Saying(wording)
    if _reverses(said, worded, is_an_order) or _swaps_the_sequence(said, worded):
        return OPPOSITE
    return WIDER if is_an_order and _drops_a_condition(said, worded) else ""


def _reverses(said: Saying, worded: Saying, is_an_order: bool) -> bool:
    banned = said.forbidden - said.wanted
    is_asked_for = len(banned & worded.wanted) >= _MOST * len(banned) > 0
    if is_asked_for and not (banned & worded.forbidden or banned & _DENIES_AGAIN):
        return {*_BANS_OTHERWISE.findall(worded.text)} <= {*_BANS_OTHERWISE.findall(said.text)}
    bans_it = bool(worded.forbidden) and worded.forbidden <= said.wanted - said.forbidden
    return bans_it and is_an_order and not worded.wanted - said.wanted and not said.forbidden


def _swaps_the_sequence(said: Saying, worded: Saying) -> bool:
    """Under a ban, "not before the tests" is "only after the tests"."""
    was, now = (
        {m["event"] or m["event_zh"]: m["word"] or m["word_zh"] for m in _SEQUENCE.finditer(text)}
        for text in (said.text, worded.text)
    )
    is_swapped = any(now.get(event, word) != word for event, word in was.items())
    return is_swapped and bool(said.forbidden) == bool(worded.forbidden)


def _drops_a_condition(said: Saying, worded: Saying) -> bool:
    found = _LIMIT.findall(said.text) + (_CONDITION.findall(said.text) if said.forbidden else [])
    conditions = [terms("".join(groups)) for groups in found]
    has_one = any(each.search(worded.text) for each in (_LIMIT, _CONDITION, _SOUNDS_LIKE_ONE))
    kept = terms(worded.text)
    return not has_one and any(words and kept.isdisjoint(words) for words in conditions)
