"""Takes out what points at a person: addresses, numbers, accounts, private sites and home folders."""

import os
import re

from selfevod.text import codes
from selfevod.text.lazy import Pattern
from selfevod.text.memo import once_for_short_texts

_ACCOUNT = r"[^/\s'\"`,;:)<>，。]{1,64}"
# Windows allows spaces in it.
_FULL_NAME = r"[A-Z][\w.-]{0,30}\\?(?: [A-Z][\w.-]{0,30}\\?){1,2}(?<!\\)(?=[\\/'\"])"
_HOME = Pattern(
    rf"(?<![\w.])(?:/[a-z]/Users/{_FULL_NAME}"
    rf"|(?:/mnt/[a-z]|/[a-z])?/(?:home|Users)/{_ACCOUNT}|/root(?![\w.-]))"
    rf"|\b[A-Z]:[\\/]{{1,2}}Users[\\/]{{1,2}}(?:{_FULL_NAME}"
    r"|[^\\/\s'\"`]{1,64}(?: [^\\/\s'\"`]{1,30}(?=\\))?)",
    "home|users|/root",
    flags=0,
)
# Under WSL, `~` is another folder.
_HOME_ON_WINDOWS = Pattern(rf"(?<![\w.])(/mnt/[a-z]/Users/)(?:{_FULL_NAME}|{_ACCOUNT})", "/mnt/", 0)
_IN_SINGLE_QUOTES = Pattern(r"(?<![^\s=])'(~[^'\"$`]{0,400})'", "'~")
_NOT_EXPANDED = Pattern(r"(?<=\")~|(?<=[\w-]=)~|(?<=[^;&|] )~(?=\\)", "~")
_HOMES = ("~/", "~\\", "$HOME/", "$HOME\\")
_URL = Pattern(
    r"\b(?P<scheme>[a-z][a-z0-9+]{1,12}://)(?P<account>[^\s/'\"`]{1,300}@)?(?P<site>[\w.-]{1,200})"
    r"(?P<rest>[!#-&*-_a-~]{0,2000}(?<![.,;:]))?",
    "://",
)
_PRIVATE_NAME = r"(?:[\w-]{1,60}\.){1,5}(?:internal|intranet|corp|lan|home\.arpa|ts\.net|ngrok(?:-free)?\.(?:io|app)|atlassian\.net|sharepoint\.com)"
_ADDRESS = r"(?!127\.|0\.|255\.|8\.8\.|1\.1\.1\.)(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}\d{1,3}"
_PRIVATE_SITE = Pattern(
    rf"{_PRIVATE_NAME}|{_ADDRESS}|.+\.(?:local|home)|(?:.+[.-])?(?:internal|intranet|corp)[.-].+"
    r"|(?!localhost$)[a-z][\w-]*"
)
_QUERY_VALUE = Pattern(r"(?<==)(?![$<{])[^&#]*[%@+][^&#]*", "=")
# Each is replaced by its name.
DETAILS = {
    "email": Pattern(
        r"(?<![\w.+/-])(?!git@)[\w.+-]{1,64}@(?:[a-z][\w-]{0,60}\.|\d{2,6}\.(?=com|net)){1,5}[a-z]{2,20}\b"
        # In a path, `name@version` is as common.
        r"|(?<=/)[\w.+-]{1,64}(?:@|%40)(?:[a-z\d][\w-]{0,60}\.){1,5}(?:com|net|org|edu|cn)\b",
        "@|%40",
    ),
    "account": Pattern(
        rf"(?:(?<![\w.+/-])(?!git@)[\w.-]{{1,64}}@(?:{_ADDRESS}|[a-z][\w-]{{1,60}}(?=:[~/]))"
        r"|(?<=/user:)(?<!\S/user:)[\w.\\@-]{1,80}"
        r"|\b(?:wxid|o[unc])_[a-z0-9]{10,40}\b|\b(?-i:[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?\d{1,3})?)\b)"
    ),
    "host": Pattern(rf"(?<![\w.=-])(?:{_PRIVATE_NAME}|{_ADDRESS})(?![\w-]|\.\w)", "."),
    "number": Pattern(
        r"(?<![\w.+])(?:\+\d{1,3}(?:[ -]?\(?\d{1,4}\)?){2,5}(?<=\d\d)|\(\d{3}\) ?\d{3}[ -]\d{4}"
        r"|\d{3,4}[ .-]\d{3,4}[ .-]\d{4}|0\d{2,4}[ -]\d{6,8}|\d{3}-\d\d-\d{4}|\d{9,19}(?<!0000)x?)(?![\w]|\.\d)"
        r"|(?:(?<=\blat=)|(?<=\bl[on][ng]=)|(?<=itude=))-?\d{1,3}\.\d{3,15}"
    ),
    "address": Pattern(
        r"(?-i:\b\d{1,5}[A-Za-z]? (?:[A-Z][a-z]{1,20} ){1,3}(?:Street|St|Road|Rd|Avenue|Ave|Lane|Drive|Blvd|Way|Court)\b)"
        r"|(?:[\u4e00-\u9fff]{2}[省市区县區縣]){0,3}[\u4e00-\u9fff]{2}(?:路|街|大道|巷|弄)(?:[一二三四五六七]段)? ?\d{1,5} ?[号號](?:[\d -]{1,6}(?:号楼|[栋棟幢楼樓室]|单元)){0,3}",
        " st| r| ave| lane| drive| blvd| way| court|号|號",
    ),
}
_ANY_DETAIL = Pattern("|".join(pattern.source for pattern in DETAILS.values()))  # only a screen
_MAY_HAVE_DETAILS = Pattern(r"[@\d]|\.[a-z]|wxid|/user:", flags=re.IGNORECASE)


@once_for_short_texts
def without_home(text: str) -> str:
    """Paths with `~` for the home folder, whose name is nobody else's business."""
    if "/" not in text and "\\" not in text:
        return text
    if text.count(os.sep) > 1:
        own = os.path.expanduser("~")  # which need not be where homes usually are
        if own.count(os.sep) > 1 and own in text:
            text = re.sub(rf"(?<![\w.]){re.escape(own)}(?![\w.-])", "~", text)
    return _HOME.sub("~", _HOME_ON_WINDOWS.sub(r"\1<account>", text))


def with_home_for_a_shell(line: str) -> str:
    """The same, with `$HOME` wherever a shell would leave a `~` as it is."""
    line = without_home(line.replace("~", "\0"))  # those that were typed have worked as they are
    return _NOT_EXPANDED.sub("$HOME", _IN_SINGLE_QUOTES.sub(r'"\1"', line)).replace("\0", "~")


def is_private_site(site: str) -> bool:
    return bool(_PRIVATE_SITE.regex.fullmatch(site))


@once_for_short_texts
def impersonal(text: str) -> str:
    """With a parameter in the place of each personal detail."""
    text = without_home(text)
    if "://" in text:
        text = _URL.regex.sub(_public_part, text)
    if _MAY_HAVE_DETAILS.regex.search(text) and _ANY_DETAIL.passes_screen(text):
        for name, pattern in DETAILS.items():
            text = pattern.sub(f"<{name}>", text)
    return text


def is_personal(text: str) -> bool:
    """Whether it has such a detail, or a path in a home folder."""
    return impersonal(text) != text or any(home in text for home in _HOMES)


def _public_part(url: re.Match[str]) -> str:
    """An address that only its holder could guess is a key to what is behind it."""
    rest = _QUERY_VALUE.sub("<value>", url["rest"] or "")
    for code in codes.codes_in(rest):
        rest = rest.replace(code, "<id>")
    rest = re.sub(r"(?:[\w-]{0,40}<id>[\w-]{0,40})+", "<id>", rest)
    if is_private_site(url["site"]):
        return "<url>"
    account = url["account"] or ""
    account = account if account in ("", "git@") or account[0] in "$<" else "<account>@"
    return f"{url['scheme']}{account}{url['site']}{rest}"
