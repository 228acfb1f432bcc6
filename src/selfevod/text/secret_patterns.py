"""The second line of masking: secrets that have a known shape, or a label right before them."""

import re

from selfevod.text.codes import MASK
from selfevod.text.lazy import Pattern
from selfevod.text.memo import once_for_short_texts

_PASSWORD = r"(?:(?<!by)pass(?:word|wd|phrase|code)?|pwd|(?<![a-z])(?:pw|psk|pin(?:code)?|otp))"
_NAME = (
    rf"(?:{_PASSWORD}|secret|token|(?:api|access|secret|private|app|auth|license|master)[_ -]?key|[_-]key"
    r"|credentials?|[_-]auth|cookie|signature|[_-]pat|session[_-]?id)"
)
_NAME_WORDS = (
    "pass|pw|psk|pin|otp|secret|token|key|credential|auth|cookie|signature|_pat|-pat|session"
)
# A variable, a command substitution or a placeholder names a secret without being one.
_NO_REFERENCE = (
    r"""(?!<[\w-]{1,40}>|\$(?:[{(]|env:|(?-i:[A-Z_][A-Z\d_]{0,80}|[a-z_]{1,40}|\d)\b))"""
)
_VALUE = (
    rf"""(?:(?P<quote>\\?["']){_NO_REFERENCE}[^\n]{{1,500}}?(?P=quote)"""
    rf"""|{_NO_REFERENCE}(?![<"'\\{{\[(`-])[^\s"'`&;|,)}}，。；]{{1,500}})"""
)
# Errors and settings put ordinary words after "key:" and "token:" too.
_NO_WORD = r"""(?=\\?["']?(?:[^\s"']{0,60}[\d!@#%*]|[a-z]{16}))"""

# In each rule, the group `keep` is the text before the secret.
RULES = {
    "private-key": Pattern(
        r"(?P<keep>)-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?>(?:[^-]|-(?!----END))*)(?:-----END [A-Z ]{0,60}-----)?",
        "-----begin",
    ),
    "url-password": Pattern(r"(?P<keep>://[^\s/:@]{0,100}:)(?![$<])[^\s/]{1,300}(?=@)", "@"),
    "connection-string": Pattern(
        rf"(?P<keep>(?<![^\s\"'=])\w{{1,60}}:){_NO_REFERENCE}[^\s/]{{1,200}}(?=@(?:tcp\(|unix\(|\(|[\w.-]{{1,100}}[:/]\w))(?!@sha256)",
        "@",
    ),
    "url-token": Pattern(r"(?P<keep>://)[\w-]{20,200}(?=@)", "@"),
    "webhook": Pattern(
        r"(?P<keep>/(?:services(?=/(?-i:T[A-Z\d]{2,20}/)|/[a-z\d]{24})|webhooks?|hooks?)/)[\w/-]{16,300}",
        "hook|/services/",
    ),
    "authorization": Pattern(
        r"(?P<keep>\bbearer\s{1,3}|authorization[\"']?\s{0,3}[:=]\s{0,3}[\"']?"
        r"(?>(?:(?:basic|token|bot|digest|apikey|key)\s{1,3})?))(?!bearer\b|token\b|auth)"
        r"[\w.~+/=:-]{6,4000}",
        "bearer|authorization",
    ),
    "cookie-header": Pattern(r"(?P<keep>cookie:\s{0,3})(?![\s$<])[^\"'\n]{4,4000}", "cookie:"),
    "vendor-key": Pattern(
        r"(?P<keep>)(?<![a-z0-9])(?:(?:sk|pk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-"
        # A token has no such run of capitals or small letters as `HF_ENDPOINT` has.
        r"|(?:hf|npm)_(?!(?-i:[A-Z_]{3,60}|[a-z_]{3,60})\b)|pypi-|gsk_|xai-|tvly-|ntn_|dop_v1_|shpat_|SG\.|ya29\.|AIza|AKIA|ASIA|LTAI|AKID)"
        r"(?=[\w.-]{0,60}(?-i:[0-9A-Z]))[\w-][\w.+/=-]{10,400}[\w=]",
        "sk-|sk_|pk-|pk_|rk-|rk_|gh|github_pat|glpat|xox|xapp|hf_|npm_|pypi-|xai-|tvly|ntn_|dop_"
        "|shpat|sg.|ya29|aiza|akia|asia|ltai|akid",
    ),
    "jwt": Pattern(r"(?P<keep>)\beyJ[\w-]{8,4000}\.[\w.-]{8,4000}", "eyj"),
    "bot-token": Pattern(r"(?P<keep>)(?<!\d)\d{6,12}:AA[\w-]{20,100}", ":aa"),
    "assignment": Pattern(
        rf"(?P<keep>{_NAME}(?:[_-]\w{{1,12}})?(?:\\?[\"'])?[ \t]{{0,3}}=[ \t]{{0,3}}"
        rf"|[?&](?:key|sig|sign|code|auth)=){_VALUE}",
        _NAME_WORDS + "|sig|code=",
    ),
    "field": Pattern(
        rf"(?P<keep>{_NAME}(?:\\?[\"'] ?)?:[ \t]{{0,3}}){_NO_WORD}{_VALUE}", _NAME_WORDS
    ),
    "quoted-field": Pattern(
        rf"(?P<keep>(?:{_PASSWORD}|secret|token|(?:api|access|secret)[_-]?key)(?:\\?[\"'] ?)?(?::|=>)[ \t]{{0,3}})"
        rf"(?=\\?[\"'][^\"']{{4}}){_VALUE}",
        "pass|pw|psk|pin|otp|secret|token|key",
    ),
    "sql-password": Pattern(
        rf"(?P<keep>\b(?:identified (?:with \w{{1,40}} )?by|password) )(?=\\?[\"']){_VALUE}",
        "identified |password ",
    ),
    "flag": Pattern(
        rf"(?P<keep>(?<![\w-])--?(?:[a-z]{{1,20}}[-_]){{0,3}}"
        rf"(?:pass(?:word|wd|phrase)?|pwd|secret|token|api-?key|(?:access|secret)-key|auth)"
        rf"[ \t]{{1,3}}){_VALUE}",
        "-pass|-pwd|-secret|-token|key|-auth",
    ),
    "setting": Pattern(
        rf"(?P<keep>\b(?:set|config|setx|add)[ \t]{{1,3}}(?:--?\w{{1,12}} )?[\w./:-]{{0,80}}"
        rf"{_NAME}[ \t]{{1,3}}){_VALUE}",
        _NAME_WORDS,
    ),
    "short-flag": Pattern(
        r"(?P<keep>\b(?:(?:mysql|mariadb)[\w-]{0,12}\b[^\n|;&]{0,200}? (?-i:-p)"
        r"|(?:sshpass|login|mongo\w{0,8}|unrar|7zz?|sqlcmd)\b[^\n|;&]{0,200}? -p ?"
        r"|redis-cli\b[^\n|;&]{0,200}? -a |(?:un)?zip\b[^\n|;&]{0,200}? (?-i:-P) ))" + _VALUE,
        " -p| -a ",
    ),
    "user-password": Pattern(
        r"(?P<keep>(?<![\w-])(?:-[a-z]{0,4}u|--user|--proxy-user)[ =]?[\"']?[\w.@-]{1,80}:)"
        r"(?![$<]|\d{1,5}\s)[^\s\"']{1,200}",
        "u |-u|-proxy-user",
    ),
    "card-or-identity-number": Pattern(
        r"(?P<keep>\b(?:card(?: number| no)?|cv[vc]|ssn|passport)\b(?: is)?[ :#.]{1,3}"
        r"|(?:身份证|银行卡|信用卡|护照)(?:号码?)?[是为 :：]{0,3}|卡号[是为 :：]{0,3})"
        r"[a-z]?\d{3}(?:[ -]?\d){0,20}x?",
        "card|cvv|cvc|ssn|passport|身份证|卡|护照",
    ),
    # A long run of mixed letters and digits is a key or an id, and no lesson needs either.
    "random": Pattern(
        r"(?P<keep>)(?<![a-z0-9+])(?=[a-z+]{0,40}\d[a-z+]{0,40}\d)(?=\d{0,40}[a-z])"
        r"[a-z0-9+]{24,}+={0,2}"
    ),
}
_KEYWORDS = sorted({word for rule in RULES.values() for word in rule.keywords if word})
_ANY_KEYWORD = Pattern("|".join(map(re.escape, _KEYWORDS)), flags=0)  # only a screen
_WITHOUT_KEYWORDS = {name: rule for name, rule in RULES.items() if not any(rule.keywords)}


@once_for_short_texts
def mask_patterns(text: str) -> str:
    lowered = text.lower()
    for name, rule in (RULES if _ANY_KEYWORD.passes_screen(lowered) else _WITHOUT_KEYWORDS).items():
        may_match = _has_long_word(text) if name == "random" else rule.may_match(lowered)
        if may_match and rule.passes_screen(text):
            text = rule.regex.sub(_masked, text)
    # Half an emoji is valid JSON, but cannot be written as UTF-8.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _masked(found: re.Match[str]) -> str:
    """The quotes stay, so that JSON is still JSON."""
    quote = found.groupdict().get("quote") or ""
    return f"{found['keep']}{quote}{MASK}{quote}"


def _has_long_word(text: str) -> bool:
    return len(text) >= 24 and max(map(len, text.split()), default=0) >= 24
