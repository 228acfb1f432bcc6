"""Finds the values that could be the secret which someone has spoken of.

`roles` knows a password by its option or its place, and no list has every program's. So where the
request or a program's own output speaks of a secret, the burden is turned round: a value of that
program's is kept only if something shows what else it is.
"""

import re
from collections.abc import Iterator, Sequence

from selfevod.calls import roles
from selfevod.calls.command import Command, base_name, is_a_verb, names, unquote
from selfevod.calls.hazards import names_a_removal
from selfevod.calls.shell import parse
from selfevod.text import codes
from selfevod.text.lazy import Pattern
from selfevod.text.redact import redact
from selfevod.text.spoken_secrets import speaks_of_a_secret

VALUE = "<value>"
_HEARD = 300  # characters of a request or an output. What speaks of a secret later is data
_SHORTEST = 4
_PLAIN = re.compile(r"[^\s=:{}<>|$`]+|[\w ]+")  # anything else has parts that say what it is
_SUBCOMMAND = re.compile(r"[a-z]+(?:[_:-][a-z]+)?")
# To work on one is not to use it.
_A_FEATURE = Pattern(
    r"(?:log ?in|sign[ -]?in|auth|account|password[ -]reset) (?:page|form|screen|flow|button|module|service|tests?|bug)s?\b"
    r"|(?:登[录陆]|[账帐][号户])(?:页|界面|按钮|功能|模块|接口|流程)"
)
_STAGES = names("prod production staging stage local main master origin default latest true false")


def in_calls(request: str, calls: Sequence[tuple[str, str]]) -> set[str]:
    """`calls` are a task's shell lines, each with its output."""
    ran = [(command, output[:_HEARD]) for line, output in calls for command in parse(line)]
    ran_unfamiliar = [(command, heard) for command, heard in ran if not roles.is_familiar(command)]
    if not ran_unfamiliar:
        return set()
    is_about_one = speaks_of_a_secret(_A_FEATURE.sub("", request[:_HEARD]))
    suspects = {
        c.action for c, heard in ran_unfamiliar if is_about_one or speaks_of_a_secret(heard)
    }
    ran = [(command, heard) for command, heard in ran if command.action in suspects]
    found = {value for command, _ in ran for value in _values(command)}
    if not found:
        return found
    # A program does not print its password, and one that was given in the request is gone by now.
    said = "\n".join([request, *(redact(heard) for _, heard in ran)]).lower()
    return {value for value in found if not _is_a_word_of(said, value.lower())}


def _is_a_word_of(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<![a-z\d]){re.escape(word)}(?![a-z\d])", text))


def _values(command: Command) -> Iterator[str]:
    action = command.action.split()
    for before, word in zip(["", *command.args], command.args, strict=False):
        option, _, value = word.partition("=") if word[0] == "-" else (before, "", word)
        value = unquote(value)
        is_explained = (
            value in action
            or value in _STAGES
            or is_a_verb(value)
            # Masked, the subcommand would not be seen to be a hazard.
            or (
                base_name(before) in ("", *action)
                and _SUBCOMMAND.fullmatch(value)
                and names_a_removal(value)
            )
            or "/" in value
            or codes.is_location(value)
            or codes.is_reference(value)
            or roles.names_a_setting(option)
        )
        if len(value) >= _SHORTEST and _PLAIN.fullmatch(value) and not is_explained:
            yield value
