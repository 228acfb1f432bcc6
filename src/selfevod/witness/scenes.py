"""The parts of a conversation that a packet shows, masked and cut short."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from selfevod.calls import activity, masking, tools
from selfevod.calls.command import base_name
from selfevod.calls.errors import before_any_order
from selfevod.calls.output import output_lines
from selfevod.config import Settings
from selfevod.detectors import calls, sieve, speech
from selfevod.detectors.cue_tables import Cues
from selfevod.detectors.dictation import is_dictation
from selfevod.detectors.earnest import is_in_earnest
from selfevod.hosts import registry
from selfevod.ledger.store import Ledger
from selfevod.model.record import Exchange
from selfevod.model.task import Call, Outcome, Task
from selfevod.text.personal import impersonal, without_home
from selfevod.text.redact import redact_message
from selfevod.text.spoken_secrets import names_a_secret
from selfevod.text.words import one_line

# In characters. An owner who agreed to messages only was promised the shorter limit.
MESSAGE_LIMIT, _WHOLE_MESSAGE = 400, 1500
_ANSWER, ASIDE, _CALL = 240, 160, 200
_ERROR_LINES = 3  # on each side of the one that states it
_LOADED = {base_name(path) for path in registry.INSTRUCTION_FILES} | {"TOOLS.md", "IDENTITY.md"}


class Turn(Struct):
    """A task as its transcript has it, unmasked."""

    task: Task
    following: Task | None = None  # the owner's next


Reread = Callable[[Ledger, Settings, Iterable[str]], dict[str, Turn]]


class Scene(Struct):
    said: Exchange
    own_words: str  # the message less what was pasted, quoted, dictated or said in play
    asked_before: str = ""  # the owner's previous message
    next_message: str = ""
    saved: dict[str, str] = {}  # the text that the agent added to each file that it always loads


def scene_of(turn: Turn, cues: Cues, is_whole: bool) -> Scene:
    task = sieve.without_secrets(turn.task)
    # What was said in another folder may belong to a project that is excluded.
    before, following = (
        t if t and t.cwd == task.cwd else None for t in (task.previous, turn.following)
    )
    said = Exchange(
        before=one_line(_masked(before.answer[-2000:])[-_ANSWER:]) if before else "",
        message=one_line(without_home(task.request), _WHOLE_MESSAGE if is_whole else MESSAGE_LIMIT),
        after=one_line(_masked(task.answer[:2000]), _ANSWER),
    )
    words = speech.own_words(without_home(task.request), cues)
    is_own = is_in_earnest(task, words, cues) and not is_dictation(words, task, cues)
    edits = (call for call in task.calls if call.tool == tools.EDIT and call.outcome is Outcome.OK)
    return Scene(
        said,
        one_line(words, _WHOLE_MESSAGE) if is_own else "",
        aside(before.request) if before and before.origin is task.origin else "",
        aside(sieve.without_secrets(following).request) if following else "",
        {
            base_name(call.path): aside(str(call.args.get("text") or "")[-2000:])
            for call in edits
            if base_name(call.path) in _LOADED
        },
    )


def scene_from_the_ledger(said: Exchange, cues: Cues) -> Scene:
    """For when the transcript is gone."""
    return Scene(said, speech.own_words(said.message, cues))


def calls_in(turn: Turn) -> list[Call]:
    return sieve.without_secrets(turn.task).calls


def call_shown(call: Call) -> str:
    return one_line(impersonal(masking.masked_call(calls.text_of(call))), _CALL)


def result_sent(call: Call, turn: Turn, error: str = "") -> str:
    """Not what was read, nor any result near a secret: one that is a plain word would get through."""
    was_read = call.outcome is Outcome.OK and calls.activity_of(call) == activity.LOOK
    is_near_a_secret = names_a_secret(turn.task.request[:_WHOLE_MESSAGE])
    return "" if was_read or is_near_a_secret else result_shown(call, error)


def result_shown(call: Call, error: str = "") -> str:
    """The start of its output, or the lines round `error`. Each is cut where it gives an order."""
    lines = output_lines(call.output)
    end = error[-20:]
    at = next((at for at, line in enumerate(lines) if end and end in line), None)
    near = lines[:_ERROR_LINES] if at is None else lines[max(0, at - 1) : at + 1 + _ERROR_LINES]
    withheld = masking.withheld_from(call.tool, call.args)
    kept = (before_any_order(_masked(masking.masked_error(line, withheld))) for line in near)
    return one_line(
        " | ".join(one_line(line, ASIDE) for line in kept if line), 2 * _CALL if error else ASIDE
    )


def _masked(text: str) -> str:
    return impersonal(redact_message(text))


def aside(text: str) -> str:
    return one_line(_masked(text[:2000]), ASIDE)
