"""What a clause says is given up: "Todoist" in "Things instead of Todoist", 高铁 in 不再订高铁."""

import re

from selfevod.lessons.telling_words import is_telling
from selfevod.text.negation import CHINESE_DONT

_SWAPS = re.compile(
    r"(?:\b(?:instead of|rather than|in place of|replaces?|it was|(?:up|down) from)|^not)\b(.+)|\bfrom\b(?! now| here)(.+?)\bto\b"
    r"|[从由](?!现在|今)(.+?)[改换切降调提升涨变迁挪放]|(.+?)(?:→|->)|(?:代替|替代|取代|而不是)(.+)"
)
_DROPS = re.compile(
    r"\b(?:no (?:longer|more|need (?:to|for))|wont|dont(?: (?:need|have) to)?|stop(?:ped)?|quit|skip(?:ping)?"
    r"|drop(?:ping|ped)?|scrap|rip out|ditched|cancell?ed|(?:done|enough) with|(?:mov|switch|migrat)\w{1,3} off)\b(.+)"
    rf"|(?:不再(?!适用)|不[用要必]再?|{CHINESE_DONT}再?|取消|去掉|停[止用]|关闭|不(?=[填发订写加带找走放买].+了$))(.{{2,}}?)了?$"
    r"|(.{2,}?)(?:就?(?:不用|不要|别)再?[加发写带用]?了|取消|作废|不再适用|[停关省][了掉用]|下线了|.[腻够]了)"
)
# "I won't delete without asking" gives up the contrary of "ask before you delete".
_IS_A_FAULT = re.compile(r"\b(?:without|unless|until|forget)\b|擅自|私自|未经|[忘漏]")
_REFUSES = re.compile(r"\b(?:wont|dont|never|not)\b|不[会要]")
_OPENS_A_SCOPE = re.compile(r"\b(?:for|on|in|to|from|of|at|by|before|after|when|whenever|if)\b")


def named_in(clause: str) -> str:
    """Of a clause as cues see it."""
    found = _SWAPS.search(clause) or _DROPS.search(clause)
    if found is None or _IS_A_FAULT.search(clause) or _REFUSES.search(clause[: found.start()]):
        return ""
    phrase = "".join(found.groups(""))
    return "" if _DROPS.match(phrase.strip()) else phrase  # "no longer skip the tests"


def rest_of(clause: str) -> str:
    found = _SWAPS.search(clause) or _DROPS.search(clause)
    return clause.replace(found[0], " ") if found else clause


def head_of(phrase: str) -> str:
    """To give up hashtags on posts is to give up no posts."""
    ends = (found.start() for found in _OPENS_A_SCOPE.finditer(phrase))
    return next((phrase[:end] for end in ends if is_telling(phrase[:end])), phrase)
