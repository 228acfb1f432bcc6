"""What a sentence says no to, in English and Chinese. Every pattern ignores case.

The hook has no time to convert a request's script, so Traditional forms are spelt out here.
"""

from selfevod.text.lazy import Pattern

# 别 is "don't", but not inside 特别, 区别 or 别人. In 这个别删, 个 belongs to the word before.
CHINESE_DONT = r"(?:(?<=[这這那][个個])|(?<![特分区區个個类類级級告识識性差辨鉴鑑判派]))[别別](?![的人墅名处處扭])"
_DONT = rf"\b(?:never|don['’]?t|do not|avoid)\b|不要|不[许許准]|禁止|[严嚴]禁|勿|{CHINESE_DONT}"
_NOT = (
    r"\b(?:not|no(?= \w)|stop|without|instead of|rather than|from(?! now))\b|不用|不能|不再|而不是"
)

# "Don't forget to" asks for what follows.
_FORBIDS = Pattern(rf"(?:{_DONT})(?! ?(?:forget|忘))")
_NEGATES = Pattern(rf"{_DONT}|\b(?:not|no|without|cannot)\b|n['’]t\b|[不没沒无無]")
_TURNS_DOWN = Pattern(f"{_DONT}|{_NOT}")


def forbids(text: str) -> bool:
    """It is an outright order not to do something, and no mere statement that has a "not"."""
    return bool(_FORBIDS.search(text))


def negates(text: str) -> bool:
    """It has a negation of any kind."""
    return bool(_NEGATES.search(text))


def wanted_and_unwanted(clause: str) -> tuple[str, str]:
    """Cut at the first word that turns something down, as in "move to pnpm from npm"."""
    found = _TURNS_DOWN.search(clause)
    return (clause[: found.start()], clause[found.end() :]) if found else (clause, "")


def unwanted_in(text: str) -> str:
    """The rest of the clause after an outright "don't"."""
    found = _FORBIDS.search(text)
    rest = text[found.end() :] if found else ""
    return rest[: min((at for mark in ",;.\n，；。" if (at := rest.find(mark)) >= 0), default=None)]


# Part of the keys that owners have stored, so it must never change, although it takes any 别.
NEGATION_IN_A_KEY = Pattern(
    r"\b(?:never|don'?t|don’t|do not|not|no(?= \w)|stop|avoid|without|instead of|rather than|from(?! now))\b"
    r"|不要|不用|不许|不准|不能|不再|而不是|别|禁止|严禁|勿"
)
