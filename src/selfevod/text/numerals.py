"""Writes small numbers in digits, so that 二十, "twenty" and 20 can be compared."""

import re

_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "俩": 2}
_POWERS = {"十": 10, "百": 100, "千": 1000}
_WORDS = {
    word: str(value)
    for value, word in enumerate("two three four five six seven eight nine ten".split(), 2)
}
# A lone 一 is mostly part of a word, and so is the number of a weekday.
_NUMBER = re.compile(
    rf"(?<![周期拜])(?:[二两俩三四五六七八九十]|一(?=[百千]))[{''.join((*_DIGITS, *_POWERS))}]{{0,6}}"
    rf"|\b(?:{'|'.join(_WORDS)})\b"
)
_AMOUNT = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)[ -]?个?([a-z]{1,12}|[%\u4e00-\u9fff]|)", re.ASCII)
_SAME_UNITS = {"块": "元", "s": "sec", "hr": "hour", "格": "空"}
_UNIT = re.compile(
    r"[元%秒分小天周月年点次人字件折成份条句张空]|sec|min|hour|day|week|month|[ap]m|space|sentence|word|char"
)


def amounts_in(text: str) -> list[tuple[str, str]]:
    """Each number in digits, with the start of its unit if that is a well-known one."""
    found = ((number, _SAME_UNITS.get(word, word)) for number, word in _AMOUNT.findall(text))
    return [(number, unit[0] if (unit := _UNIT.match(word)) else "") for number, word in found]


def in_digits(text: str) -> str:
    return _NUMBER.sub(lambda found: _WORDS.get(found[0]) or str(_value(found[0])), text)


def _value(chinese: str) -> int:
    total = digit = 0
    for character in chinese:
        if character in _POWERS:
            total, digit = total + (digit or 1) * _POWERS[character], 0
        else:
            digit = _DIGITS[character]
    return total + digit
