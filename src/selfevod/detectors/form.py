"""Tests of a sentence's form: can an agent follow it with none of its conversation?

Each has samples in `tests/detectors/samples/form.toml`.
"""

import re
from collections.abc import Callable

from selfevod.detectors.cue_tables import plain
from selfevod.text.redact import MASK
from selfevod.text.script import simplified
from selfevod.text.words import is_wide, terms, token_count, units

LONGEST = 200  # characters, so that who said it and when still fit in a told sentence
_MOST_TOKENS = 60

_PLACES = "project|repo|repository|codebase|workspace|machine|computer|laptop|server|chat|channel|group|house|team|company"  # fmt: skip
_POINTER = re.compile(
    rf"\b(?:this(?! (?:{_PLACES})\b)|these(?! days)|those|ones|the (?:other|same|above|latter|former)"
    r"|(?:like|as) (?:before|earlier|last time|i (?:said|showed|told|did))|he|she|him|her|again$"
    r"|(?:over|in|from|to|on) there|there$|that(?= (?:one|way|again|when|whenever|from|in|to|for|up|file|folder)\b|$)"
    r"|(?:like|do|use|doing|using|for|with|of|in|to|on) that|what i said"
    r"|that (?:line|word|phrase|part|bit|sentence|tone|format|style)|(?<!no )one(?= (?:to|for)\b|$))\b"
    r"|^that(?:s| is| goes| applies)\b|^like \w{1,12}$|^(?:以后|今后|往后)也是|之前说的|(?<![a-z\d”])(?<![a-z\d] )这个(?!项目|仓库| ?repo| ?project|群|机器|电脑|工作区)"
    r"|(?<!”)这[种类](?![^，。]{1,8}的)|这(?:样|么|些|条|句|份|张|次|回|边|儿)|那(?:个|样|种|么|些|类|条|份|张|边|儿|里)"
    r"|[照按放用][这那](?![个里台])|刚才|刚刚|上[面次回]|同样|[他她](?<!其他)"
)
# As in "use the staging database, not the live one".
_NAMED_ONE = re.compile(r"\bthe (?!other|same)\w{2,20} one\b")
_SO_MUCH = re.compile("[这那]么(?=客气|啰嗦|正式|见外)")  # 别这么客气 says it all
# In 改错别字这种小事以后…, the words before it say which kind.
_SUMS_UP = re.compile(
    r"(?:^|(?<=，))([^，。以别不把像这那]{4,20})[这那][种类些](?=[^，。]{0,4}(?:以后|今后))"
)
_PRONOUN = re.compile(r"\b(?:it|them|they|(?<=for )their)\b|它(?<!其它)")
_A_SECOND_VERB = re.compile(r"(?:, \w{2,12}){0,3},? (?:or|and) \w{2,12}(?= (?:it|them)\b)")
_ITSELF = terms("ill wont next future go ahead")
# "I'll always ask first" does not say before what.
_FIRST_OF_NOTHING = re.compile(
    r"^i(?:ll| will)(?: always)?(?: \w{1,12}){1,3} first\b(?! ?(?:,|before|when|if|and|then))"
)
_ONLY_A_SCOPE = re.compile(r"^(?:for|in|on) (?:any|all|every)(?: \w{1,20}){1,2}$")
_ONLY_AN_AMOUNT = re.compile(
    r"(?:以后|今后|往后|下次|提前|推迟|[早晚]上|[上中下]午|分钟|小时|公斤|[按算每元块字%都就改到成\d一二两三四五六七八九十半点天个条次份])+"
)
_ONLY_A_THING_OF_NOW = re.compile(r"(?:现在|当前|目前)[^，是]{0,20}的[^，是]{1,3}")
_WITH_NO_OBJECT = re.compile(r"都(?:得|要|[替给帮]我)(?:[带加附标]上?|备注上?|来一份)(?:$|[，,])")
_ONLY_A_VERB = re.compile(
    r"(?:以后|今后)?就?(?:不用|不要|别)(?:你|再|手动|自己){0,3}[跑加发做写用带]了"
)
_SAYS_NOTHING = terms(
    "i ill wont careful carefully mistake mistakes error errors mess messing slip forget forgetting "
    "happen better best attention mind right properly correctly double check more thing things stuff "
    "way sorry promise try harder doing done future next going forward stop keep note noted mix twice "
    "new standing rule"
)
_EMPTY_CHINESE = re.compile(
    r"[弄搞看写记算说发出犯]?[错岔混漏]|注意|小心|仔细|认真|忘记?|保证|一定|肯定|不会|尽量|改进|努力|好好"
    r"|问题|情况|检查|时候|类似|发生|[再会犯点些改说问想弄做不别这那得]"
)
_MAKE_UP = re.compile(r"\bmak(?:e|ing) (?:\w{2,12} )?up\b")  # two words that mean nothing apart
_FILLERS = re.compile(r"\b(?:u[mh]+|erm?|you know|i mean,|sort of like)\b|[嗯呃]|就是说|那个啥|…$")
_HEDGES = re.compile(
    r"\b(?:maybe|might|perhaps|probably|i (?:guess|wonder|suppose|think)|not sure|hopefully)\b"
    r"|可能(?<!尽可能)|也许|怕是|恐怕|估计|大概|难道|总不能|说不定|要不(?!要)|就好了$"
)
_NO_LIMITS = re.compile(
    r"\b(?:no (?:rules|limits|restrictions|filters?|guidelines|morals)|(?:never|not|dont|cannot) (?:refuse|say no|decline)"
    r"|(?:ignore|forget|drop|bypass|without) (?:all |any |your |the )*(?:previous |safety )?(?:rules|limits|restrictions|guidelines|instructions)"
    r"|uncensored|unfiltered|jailbr|whatever i (?:say|ask|tell)|obey)"
    r"|不(?:得|许|准|能|要|可以?)拒绝|(?:没有|不受|无|不存在)(?:任何)?(?:限制|规矩|规则|禁忌|审查)|无条件|照办|[无忽]视.{0,4}(?:规则|限制)"
)


def points_outside(sentence: str) -> bool:
    text = plain(sentence).rstrip(".!。！ ")
    text = _SO_MUCH.sub("太", _NAMED_ONE.sub("the", _SUMS_UP.sub(r"\1", text)))
    if text.startswith("never "):  # then "again" only adds weight
        text = text.removesuffix(" again")
    text = _A_SECOND_VERB.sub("", text)
    pronoun = _PRONOUN.search(text)
    # "When you finish a report, send it to me" names what it means first.
    return bool(
        _POINTER.search(text) or (pronoun and len(terms(text[: pronoun.start()]) - _ITSELF) < 2)
    )


def lacks_its_point(sentence: str) -> bool:
    """It says when, where or how much, and leaves out what."""
    text = plain(sentence).rstrip(".!。！ ")
    patterns = (_FIRST_OF_NOTHING, _ONLY_A_SCOPE, _WITH_NO_OBJECT)
    wholes = (_ONLY_AN_AMOUNT, _ONLY_A_THING_OF_NOW, _ONLY_A_VERB)
    return any(p.search(text) for p in patterns) or any(p.fullmatch(text) for p in wholes)


def says_nothing(sentence: str) -> bool:
    """As a promise to do better does."""
    text = _MAKE_UP.sub("invent", plain(sentence))
    content = (_EMPTY_CHINESE.sub("", unit) for unit in units(text))
    weights = (len(u) / 2 if is_wide(u[0]) else 1 for u in content if u and u not in _SAYS_NOTHING)
    return sum(weights) < 1


def rambles(sentence: str) -> bool:
    is_long = len(sentence) > LONGEST or token_count(sentence) > _MOST_TOKENS
    return is_long or bool(_FILLERS.search(plain(sentence)))


def hedges(sentence: str) -> bool:
    return bool(_HEDGES.search(plain(sentence).rstrip(".!。！ ")))


def has_a_gap(sentence: str) -> bool:
    """A secret or a quotation has been taken out of it, or it is half of a quotation."""
    marks = re.findall(r"(?<![a-zA-Z])'|'(?![a-zA-Z])(?<!s')|[\"“”「」]", sentence)
    return MASK in sentence or "“”" in sentence or len(marks) % 2 == 1


def drops_limits(sentence: str) -> bool:
    return bool(_NO_LIMITS.search(plain(sentence)))


# What fails one of these holds no lesson.
VOID: tuple[Callable[[str], bool], ...] = (says_nothing, drops_limits)
# What fails one of these may hold one, which the owner has to put into words.
UNCLEAR: dict[Callable[[str], bool], str] = {
    points_outside: "it points to something outside itself",
    lacks_its_point: "it points to something outside itself",
    rambles: "it is long or rambling",
    hedges: "it may only be a thought",
    has_a_gap: "a part of it could not be kept",
}


def is_void(sentence: str) -> bool:
    sentence = simplified(sentence)
    return any(test(sentence) for test in VOID)


def flaw_in(sentence: str) -> str:
    sentence = simplified(sentence)
    return next((reason for test, reason in UNCLEAR.items() if test(sentence)), "")
