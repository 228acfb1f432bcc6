"""Tells whether a later sentence of the owner's restates an earlier one, or overrules it."""

import re
from enum import Enum

from rapidfuzz.distance import Postfix, Prefix

from selfevod.text.negation import wanted_and_unwanted
from selfevod.text.words import is_wide, overlap, terms, units

_CLAUSE = re.compile(r"[,.;:!，。；：！]+(?:\s|$)|[，。；：！]")
_OPENING = re.compile(
    r"^\W{0,3}(?:(?:no|nope|wrong|that'?s wrong|不对|不是|错了) ?[^\w\s]{1,3} ?){1,3}"
)
# Choosing one of these is giving up the others.
_RIVALS = [
    terms(group)
    for group in (
        "npm yarn pnpm bun",
        "pip uv poetry pipenv conda",
        "tabs spaces",
        "celsius fahrenheit",
        "metric imperial",
        "english chinese 中文 英文",
        "json yaml toml xml",
        "docx pdf markdown",
    )
]
_CHANGE_WORDS = terms("change plan moved switched migrated update longer 改用 换成 改成")
_NAMES_A_RULE = terms("rule said told thing 规则 规矩 那条 要求 说的")
_CALLING_OFF = _NAMES_A_RULE | terms(
    "forget scratch ignore disregard cancel drop scrap undo mind enough take back changed more longer "
    "stop skip switch anymore after feel free fine allowed earlier before last one forever permanently "
    "取消 作废 不算 当 没说 收回 撤销 撤回 算 恢复 正常 原来 以前 之前 刚才 继续 重新 照常 还"
)
_ANY_JOB = terms("send write put add reply answer keep include say show run 回复 回答 发送")
_NAMING = frozenset(("call", "address", "叫", "称"))


class Relation(Enum):
    UNRELATED = 0
    RESTATES = 1
    OVERRULES = 2


class Saying:
    """A sentence, split into what it asks for and what it forbids."""

    def __init__(self, words: str) -> None:
        clauses = _CLAUSE.split(_OPENING.sub("", words.lower()))
        wanted, forbidden = zip(*map(wanted_and_unwanted, clauses), strict=True)
        self.wanted = terms(" ".join(wanted)) - _CHANGE_WORDS
        self.forbidden = terms(" ".join(forbidden)) - _CHANGE_WORDS
        # Chinese is compared character by character, English word by word.
        content = [unit for unit in units(" ".join(wanted)) if unit not in _CHANGE_WORDS]
        self.order = [part for unit in content for part in (unit if is_wide(unit[0]) else [unit])]
        self.terms = self.wanted | self.forbidden | _NAMING.intersection(self.order[:1])
        self.topics = self.terms.union(*(rivals for rivals in _RIVALS if rivals & self.wanted))


def relate(old: Saying, new: Saying, loosely: bool = False) -> Relation:
    """`loosely` suits a point that was only implied, as it is seldom made twice in the same words."""
    if _picks_a_rival(old, new) or _reverses(old, new) or _changes_the_value(old.order, new.order):
        return Relation.OVERRULES
    agreed = (old.wanted & new.wanted) | (old.forbidden & new.forbidden)
    is_close = loosely and len(agreed) >= max(2, 0.7 * min(len(old.terms), len(new.terms)))
    return Relation.RESTATES if is_close or _says_the_same(old, new) else Relation.UNRELATED


def withdraws(old: Saying, new: Saying, rare: set[str]) -> bool:
    """Whether words that call something off are about this order."""
    topic = new.terms - _CALLING_OFF - _ANY_JOB
    shared = topic & old.terms & rare
    if shared & old.forbidden & new.forbidden and not new.terms & _NAMES_A_RULE:
        return False  # "no more tables" after "never use tables" says it again
    is_named = bool(new.terms & _NAMES_A_RULE) or len(shared) * 3 >= len(topic)
    return bool(shared) and is_named


def is_bare_withdrawal(new: Saying) -> bool:
    return not new.terms - _CALLING_OFF


def _picks_a_rival(old: Saying, new: Saying) -> bool:
    for rivals in _RIVALS:
        was, now = old.wanted & rivals, new.wanted & rivals
        if not (was and now) or was & now:
            continue
        old_topic, new_topic = old.wanted - rivals, new.wanted - rivals
        if len(old_topic & new_topic) * 2 >= min(len(old_topic), len(new_topic)):
            return True
    return False


def _reverses(old: Saying, new: Saying) -> bool:
    """One forbids most of what the other asks for."""
    agreed = (old.wanted & new.wanted) | (old.forbidden & new.forbidden)
    for asked, banned in ((old.wanted, new.forbidden), (new.wanted, old.forbidden)):
        contested = (asked & banned) - agreed
        if contested and len(contested | (asked & agreed)) >= 0.6 * len(asked):
            return True
    # "Stop sending stickers" bans nothing but what "answer with stickers" had asked for.
    banned = new.forbidden - _ANY_JOB - _CALLING_OFF
    return bool(banned and banned <= old.wanted - agreed and not new.wanted - _ANY_JOB - old.wanted)


def _changes_the_value(old: list[str], new: list[str]) -> bool:
    """The same instruction with another value, as in "save the report as PDF"."""
    start = Prefix.similarity(old, new)
    end = Postfix.similarity(old[start:], new[start:])
    was, now = old[start : len(old) - end], new[start : len(new) - end]
    if not (start and was and now):
        return False
    word = 2 if is_wide(old[0][0]) else 1  # items to a word
    changed = min(len(was), len(now))
    if was[0].isdigit() and now[0].isdigit():
        return changed <= word * 2
    # Early in the sentence, another word may be another subject: "reports" for "invoices".
    is_near_the_end = end == 0 or (end < word * 2 and start >= word * 2) or start >= end >= 2
    return is_near_the_end and changed <= word * 2 and start + end >= _enough(old, word, changed)


def _enough(order: list[str], word: int, changed: int) -> int:
    """How much two sentences must share to be about one point. A name needs only its verb."""
    return 1 if order[0] in _NAMING and changed <= word else max(2 * word, 2 * changed)


def _says_the_same(old: Saying, new: Saying) -> bool:
    shared = overlap(old.terms, new.terms)
    if old.terms <= new.terms or new.terms <= old.terms:
        return shared >= (0.5 if min(len(old.terms), len(new.terms)) >= 2 else 1)
    # Where each has a word of its own, that word may be the point: "tests" and "linter".
    return shared >= 0.8
