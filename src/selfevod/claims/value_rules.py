"""What an error asks of a value, as in "must be at most 100".

It is told in the tool's own words, so each has to be one that speaks of types, formats or bounds.
That leaves no room for an order, a name or a secret.
"""

import re

from selfevod.calls.command import names

_RULE = re.compile(
    r"(?i)(?:\b(?:must|should) (?:be|have|contain)\b|\bexpected |必须|只支持|只能|应为|不[能得]超过)"
    r"(?:(?![,，]? ?(?:\b(?:but|got|found|received|instead|like)\b|实际|当前|收到)|\. |: ['\"]\d)[^(（;；。]){3,70}"
    r"(?![^(（;；。,， .:])"
)
_TOKEN = re.compile(r"ISO 8601|RFC 3339|[A-Za-z\d][A-Za-z\d.:-]*(?<![.:-])|\S")
_KINDS = names(
    "string number integer int boolean array list object json uuid url date time datetime timestamp "
    "duration iso iso-8601 iso8601 rfc3339 utc offset zone timezone milliseconds seconds epoch unix "
    "yyyy-mm-dd yyyy-mm hh:mm lowercase uppercase positive non-empty absolute base64 language code fields characters bytes items"
)
_BOUNDS = names("most least less more fewer greater between exactly one ≤ ≥ < > 超 于 支")
_LINKS = names("must should be have contain expected a an the at of or and than equal to in with valid format long , ` = '")  # fmt: skip
_CHINESE = frozenset(
    "必须只支持能应为不得超过是大小于等个字符节条项整数正组串对象时间戳毫秒日期格式或和、"
)
_MASKED = re.compile(r"<\w+>")
_AMOUNT = re.compile(r"\d{1,7}[A-Za-z]{0,2}")


def rule_in(error: str) -> str:
    """Less what the error says of the value that it was given. Empty if it has none that may be told."""
    rule = found[0].rstrip(" .,。，") if (found := _RULE.search(error)) else ""
    tokens = {token.lower().replace(" ", "") for token in _TOKEN.findall(rule)}
    amounts = set(filter(_AMOUNT.fullmatch, tokens))
    if _MASKED.search(rule) or not tokens <= _KINDS | _BOUNDS | _LINKS | _CHINESE | amounts:
        return ""
    says_what = tokens & _BOUNDS if amounts else tokens & (_KINDS | _CHINESE)
    return rule if says_what else ""


def may_vary(rule: str) -> bool:
    """A bound may be that of one record, or of one moment."""
    return any(token.isdigit() for token in _TOKEN.findall(rule))
