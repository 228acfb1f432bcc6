"""What stands between a transcript and the ledger, whatever a detector makes of a task.

`without_secrets` comes before the detectors, so that none can build a key or a word from what the
owner gave as a secret. `sifted` comes after them, and goes through every field of a signal.
"""

import functools
import hashlib
import re
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple, replace

from selfevod.calls import causes, safety_checks, tools, unknown_values
from selfevod.calls.command import Command
from selfevod.calls.hazards import hazard
from selfevod.calls.masking import masked_call
from selfevod.calls.unknown_values import VALUE
from selfevod.detectors.aims import is_unchanged
from selfevod.model.episode import Episode, Invocation
from selfevod.model.signal import Kind, Signal
from selfevod.model.task import Task
from selfevod.text.personal import impersonal, without_home
from selfevod.text.redact import MASK, redact, redact_message, secrets_given, strike_out

Value = TypeVar("Value")
_MESSAGE_LIMIT = 4000  # characters; a longer text is a brief or a document, full of codes
_QUESTION = 200  # characters at the end of the agent's last answer
_SHORTEST_SECRET = 4
_OWN_ID = re.compile(r"[0-9a-f]{8}|[0-9a-f]{16}")
_NO_TEXT, _COLLECTIONS = (int, float, Enum), (list, tuple, set, frozenset)
# Made by `calls.masking` already, or of words that were: masked again, they would no longer match.
_AS_THEY_ARE = ("key", "pattern_key", "task", "held", "name")


def without_secrets(task: Task) -> Task:
    """The secrets in its request and those just before it are gone from its calls and answers too."""
    turns = [task, *task.earlier]
    said = [
        _message(turn.request, _question_before(turns, at), turn.answer)
        for at, turn in enumerate(turns)
    ]
    if any(text != turn.request for turn, (text, _) in zip(turns, said, strict=True)):
        secrets = frozenset().union(*(given for _, given in said))
        clean = [
            _struck(replace(turn, request=text, earlier=[]), secrets)
            for turn, (text, _) in zip(turns, said, strict=True)
        ]
        task = replace(clean[0], earlier=clean[1:])
    return _without_unexplained_values(task)


def _without_unexplained_values(task: Task) -> Task:
    lines = [(call.command, call.output) for call in task.calls if call.tool == tools.SHELL]
    values = frozenset(unknown_values.in_calls(task.request, lines)) if lines else frozenset()
    if not values:
        return task
    return replace(_struck(replace(task, earlier=[]), values, VALUE), earlier=task.earlier)


def _question_before(turns: list[Task], at: int) -> str:
    answer = turns[at + 1].answer[-_QUESTION:] if at + 1 < len(turns) else ""
    return answer if "?" in answer or "？" in answer else ""


@functools.lru_cache(maxsize=64)  # each is met again as the earlier task of the next few
def _message(request: str, question: str, answer: str) -> tuple[str, frozenset[str]]:
    if len(request) > _MESSAGE_LIMIT:
        return redact(request), frozenset()
    masked = redact_message(request, question, answer)
    given = secrets_given(request, question, answer) if masked != request else ()
    return masked, frozenset(secret for secret in given if len(secret) >= _SHORTEST_SECRET)


def _struck(turn: Task, secrets: frozenset[str], mask: str = MASK) -> Task:
    def strike(field: str, text: str) -> str:
        is_a_name = field in ("id", "session", "cwd", "tool", "sender")
        return text if is_a_name else strike_out(text, secrets, mask)

    return mapped(turn, strike) if secrets else turn


def sifted(signal: Signal, key: bytes) -> Signal:
    """`key` is what digests are made with, so that a guess at a value cannot be checked."""
    if signal.episode:  # its detector keeps no text but what `calls.masking` has passed
        return replace(signal, episode=keyed(signal.episode, key))
    is_an_order = signal.lasting and signal.kind in (Kind.CORRECTION, Kind.KNOWLEDGE_GAP)

    def sift(field: str, text: str) -> str:
        if field == "digest":
            return _keyed(text, key)
        if field in _AS_THEY_ARE or _OWN_ID.fullmatch(text):
            return text
        if field in ("call", "variants"):
            return masked_call(text)
        # An address can be the very point of an order: "send the invoices to…".
        is_told = is_an_order and field != "agreed"
        return without_home(redact(text)) if is_told else impersonal(redact(text))

    held = signal.held or hazard("\n".join(step.call for step in signal.steps))
    return replace(mapped(signal, sift), held=held)


def with_holds(signals: list[Signal]) -> list[Signal]:
    """A call that got past a check is held as a step of a route, as it is as a remedy."""
    if not any(signal.steps for signal in signals):
        return signals
    ways_round = dict(pair for signal in signals for pair in _ways_round(signal))

    def reason(signal: Signal) -> str:
        names = (name for name in ways_round for s in signal.steps if s.name.startswith(name))
        return ways_round.get(next(names, ""), "")

    return [replace(s, held=s.held or reason(s)) for s in signals] if ways_round else signals


def _ways_round(signal: Signal) -> Iterator[tuple[str, str]]:
    failure, episode = signal.failure, signal.episode
    if failure is None or episode is None:
        return
    cause = causes.BY_NAME.get(failure.cause, causes.OTHER)
    for attempt, call in episode.working():
        if attempt.line > episode.reached or is_unchanged(episode.failed, call, cause):
            continue
        if reason := safety_checks.met_by(failure, episode, call):
            yield call.name, reason
            # A step has its script's name, and not its interpreter's.
            if call.action and Command([call.program]).is_interpreter:
                yield " ".join(call.action), reason


def keyed(episode: Episode, key: bytes) -> Episode:
    def of_call(call: Invocation) -> Invocation:
        if not any(argument.digest for argument in call.arguments):
            return call
        arguments = (replace(a, digest=_keyed(a.digest, key)) for a in call.arguments)
        return replace(call, arguments=tuple(arguments))

    following = (
        replace(attempt, invocations=tuple(map(of_call, attempt.invocations)))
        for attempt in episode.following
    )
    return replace(
        episode,
        failed=of_call(episode.failed),
        beside=tuple(map(of_call, episode.beside)),
        following=tuple(following),
    )


def _keyed(digest: str, key: bytes) -> str:
    return digest and hashlib.blake2b(digest.encode(), key=key, digest_size=4).hexdigest()


def mapped(value: Value, change: Callable[[str, str], str], field: str = "") -> Value:
    """With each text in it changed. `change` is given the name of the text's field too."""
    if not value or isinstance(value, _NO_TEXT):
        return value
    new: Any = value
    if isinstance(value, str):
        new = change(field, value)
    elif isinstance(value, Struct):
        fields = zip(value.__struct_fields__, astuple(value), strict=True)
        new = type(value)(*[item and mapped(item, change, name) for name, item in fields])
    elif isinstance(value, dict):
        new = {name: mapped(item, change, field) for name, item in value.items()}
    elif isinstance(value, _COLLECTIONS):
        new = type(value)(mapped(item, change, field) for item in value)
    return new  # type: ignore[no-any-return]
