"""Masks the secrets in a text. Commands and tools' arguments have `calls.masking` as well."""

from collections.abc import Callable, Iterable

from selfevod.text import codes, spoken_secrets
from selfevod.text.codes import MASK
from selfevod.text.lazy import Pattern
from selfevod.text.memo import once_for_short_texts
from selfevod.text.script import simplified
from selfevod.text.secret_patterns import mask_patterns
from selfevod.text.spoken_secrets import Span
from selfevod.text.words import evenly_spaced

__all__ = [
    "MASK",
    "redact",
    "redact_message",
    "redact_rewording",
    "redact_value",
    "secrets_given",
    "strike_out",
]
_ASKED = "The password is: "  # stands for the question that a bare answer replies to
# By their shapes: a bank card, a Chinese or American identity number, a keypad's code, a login.
_UNLABELLED = Pattern(
    r"(?<![\w.-])(?:(?<!\bports )(?<!端口)(?<!端口 )[3-6]\d{3}(?:[ -]\d{4}){3}(?:[ -]?\d{1,3})?"
    r"|(?:4\d|5[1-5]|62)\d{14,17}"
    r"|\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dx]|\d{3}-\d\d-\d{4}|\d{4,8}#)(?![\w-])"
    r"|\b(?:admin|root) ?(?:and|和) ?([a-z]{1,20}\d{2,20})\b"
)
_BARE_ANSWER = 3  # words
_ONE_SUBJECT = 400  # characters; a longer message can name a password and be about much else


@once_for_short_texts
def redact(text: str) -> str:
    """For any text: what its sentences give as a secret, and what has a secret's shape."""
    return _redacted(text, spoken_secrets.spans_in)


def redact_message(text: str, question: str = "", answer: str = "") -> str:
    """For a person's own words, where a password may come with nothing to name it."""
    return _redacted(text, lambda even: _in_message(even, question, answer))


def redact_rewording(text: str, old: str) -> str:
    """What the old wording had has passed already, and beside a word like "key" would not again."""
    return _redacted(
        text, lambda even: (s for s in _in_message(even, "", "") if even[slice(*s)] not in old)
    )


def redact_value(value: object) -> object:
    """Every text in a value that came as JSON."""
    if isinstance(value, dict):
        return {redact(str(key)): redact_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(redact_value, value))
    return redact(value) if isinstance(value, str) else value


def secrets_given(text: str, question: str = "", answer: str = "") -> set[str]:
    """The words of a message that are to be struck out wherever else they turn up."""
    forms = {text, evenly_spaced(text)}
    return {form[start:end] for form in forms for start, end in _given(form, question, answer)}


def strike_out(text: str, secrets: Iterable[str], mask: str = MASK) -> str:
    """Each where it is a word of its own, or follows a one-letter option."""
    for secret in sorted(secrets, key=lambda secret: (-len(secret), secret)):
        spans, at = [], text.find(secret)
        while at >= 0 and secret:
            end, before = at + len(secret), text[max(0, at - 2) : at]
            is_joined = _is_in_a_word(before[-1:]) and not (len(before) == 2 and before[0] == "-")
            if not (is_joined or _is_in_a_word(text[end : end + 1]) or before[-1:] == "<"):
                spans.append((at, end))
            at = text.find(secret, end)
        text = _masked(text, spans, mask)
    return text


def _redacted(text: str, secrets_in: Callable[[str], Iterable[Span]]) -> str:
    """The patterns expect plain spaces, so a text with anything to mask is left with those."""
    even = evenly_spaced(text)
    masked = mask_patterns(_masked(even, secrets_in(even)))
    return text if masked == even else masked


def _is_in_a_word(character: str) -> bool:
    return character.isascii() and character.isalnum()


def _in_message(text: str, question: str, answer: str) -> list[Span]:
    words = spoken_secrets.tokens(text, 0, len(text), codes.SHORTEST_PASSWORD)
    unnamed = (span for span, word in words if codes.looks_like_a_password(word))
    return [*_given(text, question, answer), *unnamed]


def _given(text: str, question: str, answer: str) -> list[Span]:
    """The agent's question before a message, and its answer, can show what the message gives."""
    text, question, answer = map(simplified, (text, question, answer[:_ONE_SUBJECT]))
    spans = list(spoken_secrets.spans_in(text))
    if _UNLABELLED.search(text):
        spans += (found.span(found.lastindex or 0) for found in _UNLABELLED.regex.finditer(text))
    odd = list(spoken_secrets.all_but_plain_words(text)) if len(text) <= _ONE_SUBJECT else []
    if odd and any(map(spoken_secrets.names_a_secret, (text, answer))):
        spans += odd
    if spoken_secrets.speaks_of_a_secret(question):
        lead = _ASKED if len(text.split()) <= _BARE_ANSWER and text.isascii() else "The password, "
        found = spoken_secrets.spans_in(lead + text)
        spans += [(start - len(lead), end - len(lead)) for start, end in found]
    return spans


def _masked(text: str, spans: Iterable[Span], mask: str = MASK) -> str:
    """Neighbours become one mask, which says nothing of how many words there were."""
    parts: list[str] = []
    at = 0
    for start, end in sorted(spans):
        if not parts or (start > at and text[at:start] != " "):
            parts += [text[at:start], mask]
        at = max(at, end)
    return "".join([*parts, text[at:]])
