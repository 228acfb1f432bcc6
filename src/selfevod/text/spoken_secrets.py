"""Finds secrets in what people write, by what the sentence is about and not by their spelling.

Where a sentence speaks of a password, only plain words are kept, and none at all in the places
where a value would stand: after "is", or before "as the password".
"""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from selfevod.text import codes
from selfevod.text.lazy import Pattern
from selfevod.text.memo import once_for_short_texts
from selfevod.text.words import is_wide

Span = tuple[int, int]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ALONE = r"(?<![\w$./<-])(?<!\$\()(?:{})(?![\w/>-]|\.\w)"  # in no option, variable, path or `$(`
# Whatever a sentence gives for one of these is a secret.
_SECRET = Pattern(
    _ALONE.format(
        r"pass ?(?:words?|wd|wrd|phrases?|codes?)|pwd?|pswd?|psw|p/w|psk|otp|totp|cvv|mnemonic"
        r"|(?:seed|recovery|secret|backup) (?:phrase|words?|key)|(?:security|secret) (?:answer|question)"
        r"|(?:door|gate|alarm|lock|access|entry|unlock|safe|verification|security|backup|recovery|2fa"
        r"|mfa|sms|auth|activation|pairing|invite|wi-?fi|garage|keypad|lockbox) (?:codes?|combo)"
        r"|(?:wi-?fi|wpa2?|network|encryption|master|licen[cs]e|product) key|combination(?= is| to| for)"
        r"|(?-i:PINs?)|pin(?= ?(?:code|number|is|was|for|['’]s|[:=\d\u4e00-\u9fff]))|(?:my|the|our) pin"
        r"|(?<=[a-z,;] )pass(?= is|:| ?=| ?[!-~]{0,20}\d)|maiden name|passwort|kennwort|mot de passe|senha"
    )
    + r"|[密蜜暗][码碼]|口令|暗号|暗语|[密秘][钥鑰]|金鑰|私钥|助记词|密保|卡密|パスワード|비밀번호|contraseña|пароль"
    r"|(?:验证|驗證|授权|安全|提取|访问|激活|邀请|解锁|恢复|备用|取件|门禁|校验|动态|注册)[码碼]"
    r"|(?<=[\u4e00-\u9fff])mm(?=[是:： ])",
)
# These have other meanings too, so only a code is taken for their value.
_MAYBE_SECRET = Pattern(
    _ALONE.format(
        r"(?:api|access|app|auth)[ -]?(?:key|token|secret)s?|key|token(?! ?(?:usage|costs?|counts?|budget|用量|消耗|成本|费用))|secrets?|credentials?|creds"
        r"|log ?[io]ns?|log(?:ging)? in(?:to)?|sign(?:ing)?[ -]?in(?:to)?|auth(?:enticate)?|account"
        r"|user ?name|cookie|bearer|(?:un)?lock(?:s|ed)?|unzip|(?:de|en)crypt(?:s|ed)?|wi-?fi|vpn|sudo|ak|sk|pat|2fa|mfa"
        r"|(?:the|my|our|this|new) code(?= is| for|:)"
    )
    + r"|令牌|凭[证据]|[账帐][号户]|用户名|登[录陆入]|解[锁压密]|加密|鉴权|门锁|门禁|保险[箱柜]|锁屏|锁[住了]",
)
# In a sentence with one of those, these stand for a password that it never names.
_IMPLIES_ONE = Pattern(
    r"\b(?:prompts?|prompted|asks|asked)(?: (?:you|me|for it|for one))?(?=,? (?:it['’]?s|it is|use|type|enter|try)\b)"
    r"|\b(?:open|unlock|unzip|decrypt)s? (?:it |them )?with|\b(?:punch|key|tap) in|[输按]入?(?= ?\d{4})"
)
_KEYWORDS = Pattern(
    r"pass|pw|ps[wk]|p/w|pin|otp|cvv|mnem|phrase|word|secur|secret|code|comb|key|maiden|kennwort"
    r"|senha|contrase|пароль|token|cred|log|sign|auth|account|user|cookie|bearer|lock|unzip|crypt"
    r"|wi-?fi|vpn|sudo|[2m]fa|\b(?:ak|sk|pat|mm)\b|[码碼密钥鑰暗令凭账帐登锁]|助记|用户名|解压|鉴权|门禁|保险|パス|비밀",
    flags=0,
)
_EITHER = Pattern(f"{_SECRET.source}|{_MAYBE_SECRET.source}")
_SENTENCE_END = Pattern(r"[.!?](?=\s)|[。！？\n]", flags=0)
_TOKEN = Pattern(
    r"<[\w-]{1,40}>|[A-Za-z][A-Za-z_'’-]{0,40}+(?=[*\"']{0,2}(?::(?!//)|=))"
    r"|[:=]|[!-~\u00c0-\u024f\u0400-\u04ff\uff10-\uff19\uff21-\uff3a\uff41-\uff5a’]{1,300}|[\u3040-\u9fff]{1,300}|\S",
    flags=0,
)
_PORT_AND_PATH = Pattern(r"\d{2,5}(?:/[a-z][a-z_-]{0,30}\d?){1,8}/?", flags=0)  # after its host
_REACH = 400  # characters after its name within which a value is looked for
_GOES_ON = Pattern(r"\s{0,4}(?:it['’]?s\b|it is|the new one|是|就是|新的)")
_ANOTHER_SUBJECT = Pattern(r"\b(?:and|so|because) (?:the|my|our|your) (?!new|old|right|real)")
_CHANGES = Pattern(r"chang|set\b|updat|switch|rotat")
_QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "「": "」", "【": "】"}
_MARKS = frozenset("!#$%^&*@+~")
_OPENERS, _CLOSERS = "\"'`([{*_", "\"'’`)]}*_,.;:?"
# A value may follow these.
_LINKS = _words(
    "is are was be been becomes isn't wasn't it's it’s its that's they're s : = ： - -- — – -> => → "
    "use using try enter type ist est es"
)
_FILLERS = _words(
    "now actually just still also simply always really currently usually literally not no longer "
    "again instead exactly both ( （ \" ' “ ” ‘ ’ 「 【 ` * **"
)
# Where a value could stand, these show that the sentence says something else of the secret.
_NO_VALUE = _words(
    "a an the my your our their his her its this that these those it them me you us we i they one "
    "any some every each all none same different new old other another in on at of for from by with "
    "without into via as under inside behind over about through out off up down and or but so if when "
    "whenever unless until before after because since than then there here where what which who how "
    "why do does did don't doesn't not never only ever should must can can't cannot will won't would "
    "may might shall has have had need needs get gets go goes live lives stay stays come comes expire "
    "expires change changes work works fail fails ask asks keep kept set sent shown given known written "
    "hidden put read wrong right incorrect invalid valid missing empty blank optional mandatory too "
    "very weak strong long short private sensitive safe unsafe secure fine ok okay case available "
    "manager managers reset resets field fields prompt prompts file files hash hashes hashing policy "
    "rules rule login auth authentication form input box page screen store vault length strength check "
    "checks validation protection rotation generator entry variable variables env environment first "
    "to again anywhere anymore yourself myself please thanks etc log logs chat code git anyone disk "
    "version versions dependencies deps packages keychain keyring bitwarden 1password keepass lastpass "
    "keepassxc bcrypt scrypt argon2 argon2id pbkdf2 md5 secret secrets key keys token tokens password passwords"
)
_ENDS_A_VALUE = _words(
    "and so but for from when if then use please remember which now not or on in with to going because"
)
_CLAUSE = Pattern(r"(?:[^,;]|[,;](?! )){1,400}", flags=0)
_INTRODUCE_A_THING = _words(
    "a an the my your our their its any every no in on at of for from into via through by ask tell"
)
_AS_THE_SECRET = Pattern(
    r"(?:\s(?:as|for|is)\s(?:(?:the|my|our|its|your|a)\s(?:[\w-]{1,20}\s){0,3})?"
    r"|\s?(?:作为|当作|当成|当|做|就是|是)[^，。；,;]{0,10})\Z"
)
_GIVES_IN_CHINESE = Pattern(
    r"[^，。；！？,;在存放进到从不别]{0,12}?(?:[是为為叫]|[改换设变]置?成|(?:就|都|统一)用|[:：])了?[ :：‘“「【]{0,2}+"
    r"(?![在存放错对不要由从用否空必敏机隐保需让给什多啥]|[!-~])([^，。；！？,;’”」】\s]{2,40})"
)
_QUOTED_IN_ITS_CLAUSE = Pattern(r"[^,;，；在\"“‘「【]{0,30}[\"“‘「【]([^\"”’」】]{2,80})[\"”’」】]")
_SAYS_WHERE_IN_CHINESE = Pattern(r"(?:[在到进从去存放入给]|提交|通过)[^，。；,;是为:：]{0,3}\Z")
_LOGIN_PAIR = Pattern(
    r"(?:(?:log ?in|sign ?in|credentials|creds|account|user(?:name)?)(?: (?:for|to) [\w .-]{1,30}?)?"
    r"(?: (?:is|are|as|with)){1,2}:? |(?:login|creds|credentials): |(?:[账帐][号户]|登录|用户名)[^，。\s!-~]{0,4}[ :：]{0,2})"
    r"[\w.@-]{2,60}(?: ?/ ?|:)([!-.0-~]{4,200}+)(?!/)"
    r"|(?:log|sign) ?in (?:to [\w .-]{1,30}? )?(?:as [\w.@-]{2,60} (?:with|using)|with (?:admin|root) and) ([!-~]{4,200})",
    "/|:| with | using ",
)


@once_for_short_texts
def speaks_of_a_secret(text: str) -> bool:
    return bool(_KEYWORDS.search(text.lower()) and _EITHER.search(text))


def names_a_secret(text: str) -> bool:
    """By a word that has no other meaning."""
    return speaks_of_a_secret(text) and bool(_SECRET.search(text))


def all_but_plain_words(text: str) -> Iterator[Span]:
    words = tokens(text, 0, len(text)) if _has_a_mark(text) else ()
    return (span for span, word in words if _is_no_plain_word(word))


def spans_in(text: str) -> Iterator[Span]:
    """Where the secrets are. They may overlap."""
    if not speaks_of_a_secret(text):
        return
    ends = [0, *(end.end() for end in _SENTENCE_END.regex.finditer(text)), len(text)]
    sentences = [span for span in pairwise(ends) if text[slice(*span)].strip()]
    for at, (start, end) in enumerate(sentences):
        if not speaks_of_a_secret(text[start:end]):
            continue
        # "We have a new password. It's…", and "… That is the password."
        before, after = sentences[max(at - 1, 0)][0], sentences[min(at + 1, len(sentences) - 1)][1]
        nouns = _nouns(_SECRET, text, start, end)
        may_be_about_one = _MAYBE_SECRET.regex.search(text, start, end)
        if may_be_about_one and not nouns:
            nouns = _nouns(_IMPLIES_ONE, text, start, end)
        for noun in nouns:
            yield from _values_after(text, noun, end, after)
            yield from _value_before(text, start, noun.start())
            yield from _quoted_after(text, noun.end(), end)
        if nouns and not nouns[0][0].endswith("s"):  # "passwords" are no one secret
            yield from _bare_endings(text, nouns[0].end(), end)
        if nouns:
            yield from (span for span, word in tokens(text, start, end) if _is_no_plain_word(word))
        if nouns or may_be_about_one:
            yield from (span for span, word in tokens(text, before, after) if _is_a_code(word))
            yield from _second_of_a_pair(text, start, end)


def _nouns(pattern: Pattern, text: str, start: int, end: int) -> list[re.Match[str]]:
    may_be_there = pattern.passes_screen(text[max(0, start - 1) : end])  # each looks one back
    return list(islice(pattern.regex.finditer(text, start, end), 8)) if may_be_there else []


def tokens(text: str, start: int, end: int, shortest: int = 0) -> Iterator[tuple[Span, str]]:
    """Each word less the quotes and punctuation round it, and each mark that stands alone."""
    for found in _TOKEN.regex.finditer(text, start, end):
        if len(found[0]) < shortest:
            continue
        opened = found[0].lstrip(_OPENERS)
        word = opened.rstrip(_CLOSERS)
        first = found.end() - len(opened)
        yield ((first, first + len(word)), word) if word else (found.span(), found[0])


def _is_open_to_view(word: str) -> bool:
    is_an_option = word[:1] == "-" and not any(map(str.isdigit, word))
    if is_an_option or _PORT_AND_PATH.regex.fullmatch(word):
        return True
    return codes.MASK in word or codes.is_reference(word) or codes.is_location(word)


def _has_a_mark(text: str) -> bool:
    return not _MARKS.isdisjoint(text) or any(map(str.isdigit, text))


def _is_no_plain_word(word: str) -> bool:
    bare = word.rstrip("!")
    return (
        len(bare) >= 4
        and _has_a_mark(bare)
        and not (is_wide(word[0]) or _is_open_to_view(bare))
        and not codes.is_numbered_name(bare)
    )


@once_for_short_texts
def _is_a_code(word: str) -> bool:
    if len(word) < 6 or _is_open_to_view(word) or codes.is_numbered_name(word):
        return False
    digits = sum(map(str.isdigit, word))
    is_a_date = re.fullmatch(r"\d{4}[-/.]\d\d?[-/.]\d\d?|[\d,]+000|\d+(?:\.\d+)+", word)
    is_numbered = digits >= 6 or (digits >= 2 and len(word) >= 10)
    return not is_a_date and bool(
        is_numbered or codes.codes_in(word, 6) or codes.looks_like_a_password(word)
    )


def _could_be_a_value(word: str) -> bool:
    lowered = word.lower().rstrip("!")
    is_a_participle = lowered.isalpha() and lowered.endswith("ed") and len(lowered) > 3
    return (
        any(map(str.isalnum, word))
        and not is_wide(word[0])
        and not (lowered in _NO_VALUE or lowered in _LINKS or is_a_participle)
        and not (_is_open_to_view(word) and not codes.looks_like_a_password(word.strip("./-")))
    )


def _values_after(text: str, noun: re.Match[str], end: int, next_end: int) -> Iterator[Span]:
    start = noun.end()
    if given := _GIVES_IN_CHINESE.regex.match(text, start, end):
        yield given.span(1)
    ends_its_line = text[end - 1] == "\n" and not text[start:end].strip(" \r\n*:：")
    if ends_its_line or _GOES_ON.regex.match(text, end):
        end = next_end
    other_subject = _ANOTHER_SUBJECT.regex.search(text, start, end)
    end = min(other_subject.start() if other_subject else end, start + _REACH)
    is_a_phrase = noun[0].lower().endswith(("phrase", " words", "mnemonic", "answer", "助记词"))
    # "Change the password to…" gives one, and "ask for the password to unlock it" does not.
    links = _LINKS | {"to"} if _CHANGES.regex.search(text, max(0, start - 60), end) else _LINKS
    is_expected = not noun[0].endswith("s")  # "passwords go in the vault" gives none
    is_inside, previous = False, noun[0]
    for (first, last), word in tokens(text, start, end):
        lowered, opener = word.lower(), text[first - 1]
        if is_inside and word[0].isalnum() and not is_wide(word[0]):
            is_inside = is_a_phrase or lowered not in _ENDS_A_VALUE
        elif not previous.isascii() and is_wide(previous[-1]):  # Chinese has no word for "is" here
            is_inside = _could_be_a_value(word) and not _SAYS_WHERE_IN_CHINESE.search(previous)
        else:
            may_start = (is_expected or opener == "(") and lowered not in _FILLERS
            is_inside = may_start and _could_be_a_value(word)
        if is_inside:
            closer = text.find(_QUOTES[opener], last, end) if opener in _QUOTES else last
            yield first, max(last, closer)
        is_expected = lowered in links or (is_expected and not is_inside and lowered in _FILLERS)
        is_inside = is_inside and text[last : last + 1] == " "
        previous = word


def _quoted_after(text: str, start: int, end: int) -> Iterator[Span]:
    """Whatever links them, what its clause goes on to quote is taken for the secret."""
    if (quoted := _QUOTED_IN_ITS_CLAUSE.regex.match(text, start, end)) and (
        _could_be_a_value(quoted[1]) or is_wide(quoted[1][0])
    ):
        yield quoted.span(1)


def _value_before(text: str, start: int, noun: int) -> Iterator[Span]:
    if link := _AS_THE_SECRET.regex.search(text, max(start, noun - 90), noun):
        words = [pair for pair in tokens(text, start, link.start()) if pair[1][0].isalnum()][-2:]
        # "Ask Bob for the password" names no value, and "use tulip for the password" does.
        is_given = "for" not in link[0].split() or (words and words[0][1].lower() in _LINKS)
        if words and is_given and _could_be_a_value(words[-1][1]):
            yield words[-1][0]


def _bare_endings(text: str, start: int, end: int) -> Iterator[Span]:
    """Whatever the verb, a clause that ends in a word with no "the" or "in" is taken to give it."""
    for clause in _CLAUSE.regex.finditer(text, start, min(end, start + _REACH)):
        words = list(tokens(text, *clause.span()))
        if len(words) > 1 and all(word.isascii() for _, word in words):
            span, last = words[-1]
            is_introduced = any(word.lower() in _INTRODUCE_A_THING for _, word in words[-4:-1])
            is_inflected = last.islower() and last.endswith(("s", "ly", "ing"))
            if _could_be_a_value(last) and not (is_introduced or is_inflected or last.isupper()):
                yield span


def _second_of_a_pair(text: str, start: int, end: int) -> Iterator[Span]:
    """In "log in as admin / tulip", only its place shows the second word to be a password."""
    if not _LOGIN_PAIR.passes_screen(text[start:end]):
        return
    for pair in _LOGIN_PAIR.regex.finditer(text, start, end):
        found = tokens(text, *pair.span(pair.lastindex or 1))
        yield from (span for span, word in found if _could_be_a_value(word))
