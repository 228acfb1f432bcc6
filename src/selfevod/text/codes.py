"""Tells words, names and numbers from codes: the strings that passwords, keys and ids are made of."""

import re

from selfevod.text.lazy import Pattern
from selfevod.text.memo import once_for_short_texts

MASK = "<secret>"
SHORTEST_CODE = 8  # with nothing beside it to name it; `libx264` and `yuv420p` have 7
SHORTEST_PASSWORD = 7

_RUN = Pattern(r"[A-Za-z0-9]{4,}", flags=0)
# Things that are named with a number, and numbers with a unit.
_NUMBERED = Pattern(
    r"(?:lib|py)?(?:python|node|java|jdk|openjdk|php|ruby|perl|postgres(?:ql)?|psycopg|mysql|sqlite"
    r"|ubuntu|debian|centos|alpine|windows|win|macos|android|iphone|ipad|bootstrap|angular|vue|react"
    r"|beautifulsoup|jinja|pdf|qt|urllib|boto|oauth|https?|ipv|tls|sha|base|utf|iso|rfc|pep|gb|cp|int"
    r"|float|amd|arm|aarch|ed|rsa|ec|gpt|claude|gemini|qwen|llama|glm|deepseek|resnet|yolov?|rtx|cuda"
    r"|argon|pbkdf|office|tty[a-z]{1,3}|utf8mb|v)[-_.]?\d{1,5}(?:[-_.][\w.-]{1,30}|[a-z]{0,9})"
    r"|(?:claude|gpt|gemini|qwen|deepseek|glm)(?:-[a-z]{1,12}){1,2}-\d[\w.-]{0,20}"
    r"|[a-z]{1,9}2(?:pdf|csv|json|html|text|txt|docx?|xml|md|png|svg|img|image|mp3|vec|ban)[a-z]{0,4}"
    r"|\d{1,5}(?:x\d{1,5}|[a-z]{1,4}|password|dpi|fps)|\d{8}T\d{4,6}Z?"
)
# A variable, a substitution or a placeholder names a value without being one.
_REFERENCE = Pattern(
    r"\$(?:env:)?(?:[A-Z_][A-Z\d_]{0,80}|[a-z_]{1,40}|\d)|\$\{.{1,200}\}|\$\(.{1,2000}\)|%\w{1,80}%"
    r"|<[\w-]{1,40}>|\{\{.{1,80}\}\}|[A-Z]{2,20}(?:_[A-Z]{2,20}){1,6}",
    flags=re.DOTALL,
)
_LOCATION = Pattern(
    r"(?:[~.]{0,2}[/\\]|[a-z]:\\|[a-z][a-z0-9+]{1,12}://|\$\{?\w{1,40}\}?/)\S{0,2000}|\.[a-z][\w.-]{0,40}"
    r"|(?u:[\w./\\*@+-]{1,300})\.(?-i:[a-z][a-z\d]{0,4}|sqlite3?|keystore|service)"
)
_SYMBOL_INSIDE = Pattern(r"[a-z\d][!#$%^&*@?]{1,3}[a-z]|[a-z][!$%^&*]{1,3}\d|\d[!#$%^&*@]{1,3}$")
# What a rule of "a capital, a symbol and a digit" makes people choose.
_MEETS_A_POLICY = Pattern(r"[A-Z][A-Za-z]{3,40}[_#+=~.-]\d{2,8}\W?", flags=0)
# A backup code, which is printed in groups.
_IN_GROUPS = Pattern(r"(?=.{0,50}\d[a-z]{1,3}\d)[a-z\d]{4,6}(?:-[a-z\d]{4,6}){1,7}")
# Such as `S3Client` or `BaseE2ETest`, where the digit is a part of a known name.
_IDENTIFIER = Pattern(
    r"(?:[a-z]{2,20})?(?:[A-Z][a-z]{2,20}|S3|EC2|E2E|K8s|I18n|OAuth2|X509|Base64|Utf8|V\d|[23]D){2,8}",
    flags=0,
)
_CAPITAL_AFTER_SMALL = Pattern(r"[a-z][A-Z]", flags=0)


def is_reference(word: str) -> bool:
    return bool(_REFERENCE.regex.fullmatch(word))


@once_for_short_texts
def is_location(word: str) -> bool:
    """A path, a file's name or an address: it says where something is."""
    return bool(_LOCATION.regex.fullmatch(word))


def is_numbered_name(word: str) -> bool:
    return bool(_NUMBERED.regex.fullmatch(word))


def codes_in(text: str, shortest: int = SHORTEST_CODE) -> list[str]:
    """The runs of letters and digits that are no word, no number and no numbered name."""
    if len(text) < shortest:
        return []
    return [run for run in _RUN.regex.findall(text) if len(run) >= shortest and _is_code(run)]


@once_for_short_texts
def looks_like_a_password(word: str) -> bool:
    """Whatever is said around it."""
    if len(word) < SHORTEST_PASSWORD or is_location(word) or is_reference(word):
        return False
    if not word.isalpha() and _IDENTIFIER.regex.fullmatch(word):
        return False
    if _IN_GROUPS.regex.fullmatch(word) and len({*map(len, word.split("-"))}) == 1:
        return True
    if _MEETS_A_POLICY.regex.fullmatch(word):
        return not (is_numbered_name(word) or word.isupper())  # in capitals it is a ticket
    return bool(codes_in(word) or (any(map(str.isdigit, word)) and _SYMBOL_INSIDE.search(word)))


def _is_code(run: str) -> bool:
    if run.isalpha():  # camelCase has a capital in every five letters or so
        is_mixed = len(run) >= 12 and not run.islower()
        return is_mixed and len(_CAPITAL_AFTER_SMALL.regex.findall(run)) * 4 >= len(run)
    return not run.isdigit() and not is_numbered_name(run)
