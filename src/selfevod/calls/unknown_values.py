"""Finds the values that could be the secret which someone has spoken of.

`roles` knows a password by its option or its place, and no list has every program's. So where the
request or a program's own output speaks of a secret, the burden is turned round: a value of that
program's is kept only if something shows what else it is.
"""

import re
from collections.abc import Iterator, Sequence

from selfevod.calls import roles
from selfevod.calls.command import Command, is_a_verb, names, unquote
from selfevod.calls.shell import parse
from selfevod.text import codes
from selfevod.text.redact import redact
from selfevod.text.spoken_secrets import speaks_of_a_secret

VALUE = "<value>"
_HEARD = 300  # characters of a request or an output. What speaks of a secret later is data
_SHORTEST = 4
_PLAIN = re.compile(r"[^\s=:{}<>|$`]+|[\w ]+")  # anything else has parts that say what it is
_STAGES = names("prod production staging stage local main master origin default latest true false")


def in_calls(request: str, calls: Sequence[tuple[str, str]]) -> set[str]:
    """`calls` are a task's shell lines, each with its output."""
    is_asked = speaks_of_a_secret(request[:_HEARD])
    speaking = [line for line, output in calls if is_asked or speaks_of_a_secret(output[:_HEARD])]
    suspects = {c.action for line in speaking for c in parse(line) if not roles.is_familiar(c)}
    found: set[str] = set()
    shown = [request]
    for line, output in calls if suspects else ():
        for command in parse(line):
            if command.action in suspects:
                found.update(_values(command))
                shown.append(redact(output[:_HEARD]))
    # A program does not print its password, and one that was given in the request is gone by now.
    said = "\n".join(shown).lower()
    return {
        v for v in found if not re.search(rf"(?<![a-z\d]){re.escape(v.lower())}(?![a-z\d])", said)
    }


def _values(command: Command) -> Iterator[str]:
    action = command.action.split()
    for before, word in zip(["", *command.args], command.args, strict=False):
        option, _, value = word.partition("=") if word[0] == "-" else (before, "", word)
        value = unquote(value)
        is_explained = (
            value in action
            or value in _STAGES
            or is_a_verb(value)
            or "/" in value
            or codes.is_location(value)
            or codes.is_reference(value)
            or roles.names_a_setting(option)
        )
        if len(value) >= _SHORTEST and _PLAIN.fullmatch(value) and not is_explained:
            yield value
