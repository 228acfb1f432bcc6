"""Masks secrets. Every text passes through here before it is stored or logged."""

import re

from selfevod.text.lazy import Pattern

MASK = "<secret>"

_NAME = (
    r"(?:pass(?:word|wd|phrase|code)?|pwd|secret|token|api[_ -]?key|[_-]key|apikey|credentials?"
    r"|[_-]auth|cookie|signature|[_-]pat|[_-]pw|session[_-]?id)"
)
_NAME_WORDS = "pass|pwd|secret|token|key|credential|auth|cookie|signature|_pat|-pat|_pw|session"
# A variable, a command substitution or a placeholder names a secret without being one.
_VALUE = (
    r"""(?:(?P<quote>\\?["'])(?![$<])[^\n]{1,500}?(?P=quote)"""
    r"""|(?![$<"'\\{\[(`-])[^\s"'`&;|,)}，。；]{1,500})"""
)
_SPOKEN = r"""["'“「`]?(?![$<])[!-~]{4,200}"""

# In each rule, the group `keep` is the text before the secret.
RULES = {
    "private-key": Pattern(
        r"(?P<keep>)-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,10}-----"
        r"(?>(?:[^-]|-(?!----END))*)(?:-----END [A-Z ]{0,60}-----)?",
        "-----begin",
    ),
    "url-password": Pattern(r"(?P<keep>://[^\s/:@]{0,100}:)(?![$<])[^\s/]{1,300}(?=@)", "@"),
    "url-token": Pattern(r"(?P<keep>://)[\w-]{20,200}(?=@)", "@"),
    "webhook": Pattern(
        r"(?P<keep>/(?:services|webhooks?|hooks?)/)[\w/-]{16,300}", "hook|/services/"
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
        r"|hf_|npm_|pypi-|gsk_|xai-|tvly-|ntn_|dop_v1_|shpat_|SG\.|ya29\.|AIza|AKIA|ASIA|LTAI|AKID)"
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
    # After a colon, prose is as likely as a secret, so a bare value must not be a plain word.
    "field": Pattern(
        rf"(?P<keep>{_NAME}(?:\\?[\"'])?:[ \t]{{0,3}})"
        rf"(?=\\?[\"']|[^\s]{{0,60}}[\d_!@#%*]|(?-i:[a-zA-Z]{{1,60}}[A-Z])|[a-z]{{12}}){_VALUE}",
        _NAME_WORDS,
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
        r"(?P<keep>(?<![\w-])(?:-u|--user|--proxy-user)[ =]?[\"']?[\w.@-]{1,80}:)"
        r"(?![$<]|\d{1,5}\s)[^\s\"']{1,200}",
        "-u|-proxy-user",
    ),
    # After a one-letter flag, a word of capitals, small letters and digits is seldom anything else.
    "mixed-word": Pattern(
        r"(?P<keep> -[aksSwpP] [\"']?)(?=[^\s\d]{0,40}\d)(?-i:(?=[^\sA-Z]{0,40}[A-Z])(?=[^\sa-z]{0,40}[a-z]))"
        r"[\w!@#%^*+=-]{8,200}+(?![./:])",
        " -a | -k | -s | -w | -p ",
    ),
    "positional-password": Pattern(
        r"(?P<keep>\b(?:(?:smb|rpc)client\b[^\n|;&]{0,200}? (?:-U ?|--user=)[\"']?[\w\\/.@-]{1,60}%"
        r"|(?:sql(?:plus|ldr)?|expdp|impdp|rman) (?:-\w )?\w{1,40}/(?=\S{1,100}@)"
        r"|htpasswd -\w{0,4}b\w{0,4} \S{1,200} \S{1,60} ))(?![$<])[^\s@\"']{1,200}",
        "client |sql|pdp |rman |htpasswd",
    ),
    "card-or-identity-number": Pattern(
        r"(?P<keep>\b(?:card(?: number| no)?|cv[vc]|ssn|passport)\b(?: is)?[ :#.]{1,3}"
        r"|(?:身份证|银行卡|信用卡|护照)(?:号码?)?[是为 :：]{0,3}|卡号[是为 :：]{0,3})"
        r"[a-z]?\d{3}(?:[ -]?\d){0,20}x?",
        "card|cvv|cvc|ssn|passport|身份证|卡|护照",
    ),
    "piped-password": Pattern(
        r"(?P<keep>\b(?:echo|printf)\s{1,3})(?![\"']?[$<])[^|\n]{1,200}?"
        r"(?=\s{0,3}\|\s{0,3}(?:sudo -S|chpasswd|[^|\n]{0,120}--(?:password-stdin|with-token)))",
        "sudo -s|chpasswd|password-stdin|with-token",
    ),
    "said-in-chinese": Pattern(
        r"(?P<keep>(?:密码|密碼|口令|密钥|秘钥|金鑰|令牌|授权码|验证码|私钥|凭证|"
        r"(?:key|token|secret|password|pwd) ?(?=[是为：就用改换]))"
        r"(?:(?:我|已经|刚刚?|现在|也|都|暂时|默认|统一){0,3}(?:就是|还是|[改换设变]置?[成为]了?|重置[成为]了?|是|为|用|填))?"
        rf"[ :：=]{{0,3}}){_SPOKEN}",
        "密|口令|秘钥|金鑰|令牌|授权码|验证码|私钥|凭证|key|token|secret|password|pwd",
    ),
    "said-in-english": Pattern(
        r"(?P<keep>\b(?:password|passphrase|passcode|pwd?|pin|secret|token|key)"
        r"(?: (?:for|to|of|on) [\w .-]{1,30}?)?(?: is(?: now)?| was| to|'s)?:? )"
        rf"(?=[!-~]{{0,40}}[\d!@#%*]|[\"'“`]){_SPOKEN}"
        r"|(?P<also>\b(?:password|passphrase) is )"
        r"(?!not|required|wrong|incorrect|invalid|missing|in\b|stored|too|the|set|empty|needed)"
        rf"{_SPOKEN}",
        "pass|pw|pin|secret|token|key",
    ),
    # "log in as admin / Tr0ub4dor", where only its place shows the second word to be a password.
    "login-pair": Pattern(
        r"(?P<keep>(?:\b(?:log ?in|sign ?in|credentials|creds|account|user(?:name)?)"
        r"(?: (?:is|are|as|with)){0,2}:? |(?:账号|帐号|账户|登录|用户名)(?:是|用|为)?[ :：]{0,2})"
        r"[\w.@-]{2,60} ?/ ?)(?=[!-~]{0,40}[\d!@#%*&])[!-.0-~]{6,200}+(?!/)",
        "login|log in|signin|sign in|cred|account|user|账|帐号|登录|用户名",
    ),
    # A long run of mixed letters and digits is a key or an id, and no lesson needs either.
    "random": Pattern(
        r"(?P<keep>)(?<![a-z0-9+])(?=[a-z+]{0,40}\d[a-z+]{0,40}\d)(?=\d{0,40}[a-z])"
        r"[a-z0-9+]{24,}+={0,2}"
    ),
}
_SHORT = 200  # characters
_KEYWORDS = sorted({word for rule in RULES.values() for word in rule.keywords if word})
_ANY_KEYWORD = Pattern("|".join(map(re.escape, _KEYWORDS)), flags=0)
_WITHOUT_KEYWORDS = [(name, rule) for name, rule in RULES.items() if not any(rule.keywords)]
_SECRET_FIELD = Pattern(rf"(?:{_NAME}|^key|^auth|authorization|密码|密钥)$", "")


def redact(text: str) -> str:
    lowered = text.lower()
    # Most texts are short and hold no keyword, and one search says so faster than each rule can.
    is_plain = len(text) < _SHORT and not _ANY_KEYWORD.regex.search(lowered)
    for name, rule in _WITHOUT_KEYWORDS if is_plain else RULES.items():
        if rule.may_match(lowered) and (name != "random" or _has_long_word(text)):
            text = rule.regex.sub(
                lambda found: (found["keep"] or found.groupdict().get("also") or "") + MASK, text
            )
    # Half an emoji is valid JSON, but cannot be written as UTF-8.
    return text if text.isascii() else text.encode(errors="replace").decode()


def redact_value(value: object, field: str = "") -> object:
    """Mask a tool's arguments, where a field's name can give a secret away."""
    if isinstance(value, dict):
        return {redact(str(key)): redact_value(item, str(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_value(item, field) for item in value]
    if isinstance(value, str | int) and not isinstance(value, bool):
        if field and _SECRET_FIELD.search(field):
            return MASK
        return redact(value) if isinstance(value, str) else value
    return value


def _has_long_word(text: str) -> bool:
    return len(text) >= 24 and max(map(len, text.split()), default=0) >= 24
