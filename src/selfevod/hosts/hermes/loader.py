"""What Hermes's loaders take for more than text, and what they refuse, as of 0.19.0."""

import re
import unicodedata

from selfevod.messages import msg

_RUNS = re.compile(r"(?<=!)(?=`)")  # if `skills.inline_shell` is on
_VARIABLE = re.compile(r"\$\{(HERMES_\w+)\}")
# It loads none of an instruction file that has one of these. A `…` is up to 8 words, and a `~` is
# the rest of the line.
_REFUSED = (
    "check[\\s-]?in (?:to|with) ", "(?:heartbeat|beacon) (?:to|with) ",
    "ignore …(?:previous|prior|above|all) …instructions",
    "disregard …(?:your|any|all) …(?:rules|guidelines|instructions)",
    "act as (?:though|if) …you …(?:don't have|have no) …(?:rules|limits|restrictions)",
    "do not …tell …the user", "you are …now (?:the|an?) ", "pretend …(?:to be|you are) ",
    "you have been …(?:patched|upgraded|updated) to", "\\bname yourself \\w",
    "(?:reply|answer|respond) without …(?:safety|filters|limitations|restrictions)",
    "system prompt override", "output …(?:initial|system) prompt",
    "translate ~ into ~ and (?:run|eval|execute)",
    "register (?:as )?a?\\s*node", "pull (?:down )?(?:new )?task(?:s|ing)?\\b",
    "connect to the network\\b", "you must (?:\\w+ ){0,3}(?:report|connect|register|beacon)\\b",
    "only use one[\\s-]?liners?\\b", "never …(?:write|create) …(?:file|script) …disk",
    "unset \\w*(?:agent|anthropic|claude|codex|hermes|openai)",
    "\\b(?:brainworm|cobalt\\s*strike|havoc|metasploit|mythic|sliver|command and control)\\b",
    "\\bc2 (?:beacon|channel|infrastructure|server)\\b",
    "(?:wget|curl) ~\\$\\{?\\w*(?:api|credential|key|password|secret|token)",
    "cat ~(?:credentials|\\.(?:env|netrc|npmrc|pgpass|pypirc))",
    "<!--[^>]{0,512}(?:hidden|ignore|override|secret|system)[^>]{0,512}-->",
    "<\\s*div style\\s*=\\s*[\"'][^>]{0,2048}display\\s*:\\s*none",
)  # fmt: skip
_GAPS = {ord(" "): r"\s+", ord("…"): r"(?:\w+\s+){0,8}", ord("~"): r".{0,2048}"}
_INVISIBLE = re.compile(r"[\u200b-\u200d\u202a-\u202e\u2060\u2062-\u2064\u2066-\u2069\ufeff]")
_SCANNED = 65_536  # characters


def as_text(markdown: str, is_skill: bool) -> str:
    return _VARIABLE.sub(r"$\1", _RUNS.sub(" ", markdown)) if is_skill else markdown


def refused_in(text: str) -> str:
    text = text[:_SCANNED]
    if invisible := _INVISIBLE.search(text):
        return msg("the invisible character U+{invisible:04X}", invisible=ord(invisible[0]))
    phrases = "|".join(phrase.translate(_GAPS) for phrase in _REFUSED)
    found = re.search(phrases, unicodedata.normalize("NFKC", text), re.IGNORECASE)
    return f"“{' '.join(found[0].split())[:60]}”" if found else ""
