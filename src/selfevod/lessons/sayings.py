"""Tells whether a later sentence of the owner's restates an earlier one, or overrules it."""

import re
from collections.abc import Set
from enum import Enum

from rapidfuzz.distance import Postfix, Prefix

from selfevod.detectors.typed import standard_text
from selfevod.text.negation import wanted_and_unwanted
from selfevod.text.words import is_wide, overlap, terms, units

_CLAUSE = re.compile(r"[,.;:!，。；：！]+(?:\s|$)|[，。；：！]")
_OPENING = re.compile(
    r"^\W{0,3}(?:(?:no|nope|wrong|that'?s wrong|不对|不是|错了) ?[^\w\s]{1,3} ?){1,3}"
)
# Choosing one of these is giving up the others.
RIVAL_PROGRAMS = [
    terms(group)
    for group in ("npm yarn pnpm bun", "pip uv poetry pipenv conda", "jest vitest mocha")
]
RIVALS = RIVAL_PROGRAMS + [
    terms(group)
    for group in (
        "tabs spaces",
        "celsius fahrenheit",
        "metric imperial",
        "english chinese spanish french german japanese",
        "简体 繁体",
        "camelcase snake kebab",
        "single double",
        "short brief concise detailed 简短 详细",
        "formal casual 正式 随意",
        "aisle window 靠窗 过道",
        "squash rebase",
        "飞书 钉钉 企微",
        "json yaml toml xml",
        "docx pdf markdown",
    )
]
# So that an order in one language can overrule one in the other, and "running" meets "run".
_SAME_WORDS = {
    "english": re.compile("英[文语]"),
    "chinese": re.compile("中文|汉语"),
    "reply": re.compile(r"回[复答]|\b(?:answer|respond)\b"),
}
_DOUBLED = re.compile(r"([bgmnpt])\1(?=(?:ing|ed)\b)")
# "Never skip the tests" asks for the tests.
_TWO_NOES = re.compile(
    r"\b(?:never|no longer|don['’]?t|do not|won['’]?t|stop) (?:skip|omit)(?:ing)?\b|(?:不[要许准再]|别再?)(?:跳过|省略)"
)
_PLURAL = re.compile(r"(?<=[a-z]{3})ies\b")
_REPLACES = re.compile(r"\binstead\b(?! of)|改[成为用到]|换成")
# Chinese names its subject first. The last words only say which side of it is meant.
_SUBJECT = re.compile(
    r"([^，。：；！]{2,40}?)的?(?:格式|时间|方式|语言|风格|(?:保存|存放)?位置)?(?:以后|今后|往后|改[成为用到]|换成)"
)
_NO_SUBJECT = re.compile("从今|从[^，。]{1,4}(?:起|开始)|全部|所有|还是|直接|默认|干脆|算了")
_USES_NO_MORE = re.compile("(?:别|不要?)再?用")
_ADDS = re.compile(r"\b(?:also|too|as well)\b|也|还要")
_BANS_ONE_MORE = re.compile(r"也(?:不[要许准能]|别)(?![^，。]*了)")
_A_BANS_OCCASION = re.compile(r"\b(?:when|whenever|while)\b.*")
_COUNT = re.compile(
    r"(\d+|[一二两三四五六七八九十]{1,3}(?=[个点天秒分条次行])) ?([a-z]{1,12}|[^\W\d])"
)
# What follows one of these is one case among many, and no value that excludes another.
_OPEN_A_CASE = terms("before after whenever allergic")
_LEADS = re.compile(r"\b(?:to|as|on|at|in|from|with|by|for)\b")
_APPLIES_TO = re.compile(r"(?<!now )\b(on|in|for|to) (?:my |the |our |all )?([a-z]{2,20})")
_EVERYWHERE = ("answers", "replies", "responses", "messages", "any", "code", "your")
_ONE_OF_MANY = "加跑带附查"
_CHANGE_WORDS = terms("change plan moved switched migrated update longer 改用 换成 改成")
CALLING_OFF = terms(
    "rule said told thing 规则 规矩 那条 要求 说的 "
    "forget scratch ignore disregard cancel drop scrap undo mind enough take back changed more longer "
    "stop skip switch anymore after feel free fine allowed earlier before last one forever permanently "
    "取消 作废 不算 当 没说 收回 撤销 撤回 算 恢复 正常 原来 以前 之前 刚才 继续 重新 照常 还"
)
ANY_JOB = terms("send write put add reply answer keep include say show run 发送")
_NAMING = frozenset(("call", "address", "叫", "称"))


class Relation(Enum):
    UNRELATED = 0
    RESTATES = 1
    OVERRULES = 2


class Saying:
    """A sentence, split into what it asks for and what it forbids."""

    def __init__(self, words: str) -> None:
        self.text = standard_text(words).lower()
        text = in_one_language(_PLURAL.sub("y", _DOUBLED.sub(r"\1", _OPENING.sub("", self.text))))
        text = _TWO_NOES.sub(" ", text)
        self.applies_to = [
            pair for pair in _APPLIES_TO.findall(self.text) if pair[1] not in _EVERYWHERE
        ]
        self.counts = {unit: number for number, unit in _COUNT.findall(text)}
        clauses = _CLAUSE.split(text)
        wanted, forbidden = zip(*map(wanted_and_unwanted, clauses), strict=True)
        self.wanted = terms(" ".join(wanted)) - _CHANGE_WORDS
        self.forbidden = terms(" ".join(_A_BANS_OCCASION.sub("", part) for part in forbidden))
        self.forbidden -= _CHANGE_WORDS
        # Chinese is compared character by character, English word by word.
        content = [unit for unit in units(" ".join(wanted)) if unit not in _CHANGE_WORDS]
        self.order = [part for unit in content for part in (unit if is_wide(unit[0]) else [unit])]
        named = _SUBJECT.search(_NO_SUBJECT.sub("", _OPENING.sub("", self.text)))
        self.subject = units(named[1]) if named else []
        self.terms = self.wanted | (terms(" ".join(forbidden)) - _CHANGE_WORDS)
        self.terms |= _NAMING.intersection(self.order[:1])
        self.topics = self.terms.union(*(rivals for rivals in RIVALS if rivals & self.wanted))


def in_one_language(text: str) -> str:
    for word, others in _SAME_WORDS.items():
        text = others.sub(f" {word} ", text)
    return text


def relate(old: Saying, new: Saying, loosely: bool = False) -> Relation:
    """`loosely` suits a point that was only implied, as it is seldom made twice in the same words."""
    has_another_value = _changes_the_value(old.order, new.order) and not _adds_a_case(old, new)
    if _picks_a_rival(old, new):
        return Relation.OVERRULES
    is_reversed = _reverses(old, new) and not _are_for_different_things(old, new)
    is_reversed = is_reversed and not _BANS_ONE_MORE.search(new.text)
    if is_reversed or has_another_value or _replaces(old, new):
        return Relation.UNRELATED if has_another_subject(old, new) else Relation.OVERRULES
    agreed = (old.wanted & new.wanted) | (old.forbidden & new.forbidden)
    is_close = loosely and len(agreed) >= max(2, 0.7 * min(len(old.terms), len(new.terms)))
    return Relation.RESTATES if is_close or _says_the_same(old, new) else Relation.UNRELATED


def has_another_subject(old: Saying, new: Saying) -> bool:
    """As 日志以后改成英文 has beside 注释都写中文. An order with no subject is about them all."""
    had = set(units(old.text))
    unknown = (
        sum(character not in old.text for character in unit) if is_wide(unit[0]) else 2
        for unit in new.subject
        if unit not in had and unit not in _CHANGE_WORDS
    )
    return sum(unknown) >= 2 and bool(old.wanted.difference(*RIVALS) - ANY_JOB - new.terms)


def _picks_a_rival(old: Saying, new: Saying) -> bool:
    for rivals in RIVALS:
        was, now = old.wanted & rivals, new.wanted & rivals
        if not (was and now) or was & now:
            continue
        if _are_for_different_things(old, new, rivals):
            continue
        old_topic, new_topic = old.wanted - rivals, new.wanted - rivals
        if len(old_topic & new_topic) * 2 >= min(len(old_topic), len(new_topic)):
            return True
    return False


def _are_for_different_things(old: Saying, new: Saying, values: Set[str] = frozenset()) -> bool:
    """As "window seats on trains" and "aisle seats on planes" are. `values` name no such thing."""
    was, now = (
        {lead for lead, thing in one.applies_to if terms(thing) - values - other.terms}
        for one, other in ((old, new), (new, old))
    )
    return bool(was & now) and not _REPLACES.search(new.text)


def _replaces(old: Saying, new: Saying) -> bool:
    """It has the same subject, and says "instead" or gives another number of the same thing."""
    mine, theirs = ({t for t in s.wanted - ANY_JOB if not t.isdigit()} for s in (old, new))
    shared = len(mine & theirs)
    if marked := _REPLACES.search(new.text):
        is_its_subject = set() < terms(new.text[: marked.start()]) <= old.terms
        # One word in common is too little to drop a ban, or where it names what it replaces.
        replaced = new.forbidden if _USES_NO_MORE.search(new.text) else set()
        bans = ((old.forbidden, new.terms), (replaced, old.terms))
        least = 2 if any(ban and ban.isdisjoint(other) for ban, other in bans) else 1
        is_near = shared >= least and shared * 4 >= min(len(mine), len(theirs))
        differs = bool(old.terms - new.terms or old.counts != new.counts)
        # In 不再放八卦，换成体育, it has just named what it replaces.
        given_up = terms(wanted_and_unwanted(new.text[: marked.start()])[1])
        is_of_another = is_wide(marked[0][0]) and given_up and given_up.isdisjoint(old.terms)
        return (is_its_subject or is_near) and differs and not is_of_another
    has_another_number = any(new.counts.get(unit, was) != was for unit, was in old.counts.items())
    is_near = shared * 2 > min(len(mine), len(theirs))
    is_an_addition = _ADDS.search(new.text) or _are_for_different_things(old, new)
    return has_another_number and is_near and not is_an_addition


def _adds_a_case(old: Saying, new: Saying) -> bool:
    """As "ask before merging" does to "ask before pushing", and "as PDF" to "to Alice"."""
    same = old.order[: Prefix.similarity(old.order, new.order)]
    is_in_a_case = not _OPEN_A_CASE.isdisjoint(same)
    was, now = (_LEADS.findall(saying.text)[-1:] for saying in (old, new))
    has_another_part = bool(was and now) and was != now and {*was, *now} != {"to", "in"}
    return (
        is_in_a_case or has_another_part or same[-1] in _ONE_OF_MANY or bool(_ADDS.search(new.text))
    )


def _reverses(old: Saying, new: Saying) -> bool:
    """One forbids most of what the other asks for."""
    agreed = (old.wanted & new.wanted) | (old.forbidden & new.forbidden)
    for asked, banned in ((old.wanted, new.forbidden), (new.wanted, old.forbidden)):
        contested = (asked & banned) - agreed
        if contested and len(contested | (asked & agreed)) >= 0.6 * len(asked):
            return True
    # "Stop sending stickers" bans nothing but what "answer with stickers" had asked for.
    banned = new.forbidden - ANY_JOB - CALLING_OFF
    return bool(banned and banned <= old.wanted - agreed and not new.wanted - ANY_JOB - old.wanted)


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
