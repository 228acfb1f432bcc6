"""Tells which earlier orders or jobs some words take back. "Cancel", "stop" and "you can" mostly take back none."""

import re
from collections.abc import Iterator

from selfevod.lessons.sayings import (
    ANY_JOB,
    CALLING_OFF,
    Relation,
    Saying,
    has_another_subject,
    relate,
)
from selfevod.text.words import terms

# These are as often said of a flight, a commit or a file.
_CALLS_OFF_A_JOB = re.compile(
    r"\b(?:cancel|drop|undo|ignore|scrap|stop working)\b(?!.*\bfor good\b)|取消|撤[销回]|作废|不要了"
)
_NAMES_ONLY_ITS_TOPIC = re.compile(r"[^这那把帮]{2,12}(?:取消|作废|不要)[吧了]?\W?")
_ASKS_FOR_ANOTHER = re.compile(
    r"\b(?:back to|change|move|switch|we use|no,? (?:use|send))\b|还是(?:用|换|改)|改[成到用]|换成"
)
_ALLOWS = re.compile(r"\byou can\b(?! (?:stop|quit|skip|drop))|可以")
WAITS_FOR_A_WORD = re.compile(
    r"\b(?:without|unless|until|ask|approval|before)\b|同意|确认|允许|自动|擅自|问我|前"
)
_OF_THE_LAST_MESSAGE = re.compile(
    r"(?:刚才|刚刚|上一)[^，。 ]{0,4}[句条]话?(?:作废|不算|收回|取消)|当我没说"
    r"|\b(?:forget|ignore|scratch) what i just said(?! about)"
)
_CLAUSE_END = re.compile(r"[,.;!，。；！]|(?<=[一-鿿]) (?=[一-鿿])| - | (?:because|as|since|so) ")
# A bare "stop" or 不用…了 is as often said of today's run.
_FOR_GOOD = re.compile(
    r"\b(?:no longer|any ?more|for good|ever again)\b|以后|今后|再也|不[用必要]再|别再"
)
_NO = re.compile(r"\b(?:don['’]?t|stop|never|no (?:more|longer))\b|不[用必要]再?|不需要|别再?")
_ANY_WORK = re.compile(
    r"\b(?:(?:send|do|runn?|mak|check|hunt|search|pull|post|generat|updat|bother)(?:e|ing)?)\b"
    r"|[再搞弄做跑发查整出更新]+(?=[了吧]|$)|^[再搞弄做跑发查整]+|那[个份套]|这[个份套]|每[天周月]"
)


def jobs_called_off(sentence: str) -> Iterator[set[str]]:
    """The terms of each thing that the owner wants no more."""
    for clause in _CLAUSE_END.split(sentence.lower()):
        if _FOR_GOOD.search(clause) and _NO.search(clause):
            parts = _NO.split(_FOR_GOOD.sub(" ", clause))
            named = " ".join(_ANY_WORK.sub(" ", part.strip()) for part in parts)
            if topic := terms(named) - CALLING_OFF:
                yield topic


def withdraws(old: Saying, new: Saying, rare: set[str], lifts_a_rule: bool) -> bool:
    """`rare` are the words that pick an order out."""
    topic = new.terms - CALLING_OFF - ANY_JOB
    shared = topic & old.terms
    if lifts_a_rule and "rul" not in old.terms:
        return bool(shared & rare or len(shared) > 1) and not _says_it_again(old, new, shared)
    if _ASKS_FOR_ANOTHER.search(new.text):
        return relate(old, new) is Relation.OVERRULES
    is_of_a_job = _CALLS_OFF_A_JOB.search(new.text) and not _NAMES_ONLY_ITS_TOPIC.fullmatch(
        new.text
    )
    is_a_go_ahead = _ALLOWS.search(new.text) and (
        WAITS_FOR_A_WORD.search(old.text) or not shared & old.forbidden
    )
    if is_of_a_job or is_a_go_ahead or _says_it_again(old, new, shared):
        return False
    if old.subject and has_another_subject(old, new):
        return False
    return bool(shared & rare) and len(shared & rare) * 3 >= len(topic)


def _says_it_again(old: Saying, new: Saying, shared: set[str]) -> bool:
    """As "no more tables" does after "never use tables", and "stop … without asking" after "ask"."""
    bans_the_contrary = new.text.startswith("stop") and re.search(
        r"\bwithout\b|\bi said\b", new.text
    )
    is_outright = re.search(r"\b(?:no more|stop|quit|don['’]?t (?:use|want))\b|别|不要再", new.text)
    return bool(bans_the_contrary or (is_outright and shared & old.forbidden & new.forbidden))


def is_bare_withdrawal(new: Saying) -> bool:
    """It names no order, or says that it means the last."""
    return not new.terms - CALLING_OFF or bool(_OF_THE_LAST_MESSAGE.search(new.text))
