"""The one way from an answer to a verdict, whoever gave it."""

from collections.abc import Iterator

from msgspec import Struct
from pydantic import ValidationError

from selfevod.detectors.cue_tables import Cues
from selfevod.model.verdict import Topic, Verdict
from selfevod.witness.checks.check import Check, InventedError, Reply, UnfitError
from selfevod.witness.checks.failure import OnAFailure
from selfevod.witness.checks.lesson import OnALesson
from selfevod.witness.checks.message import OnAMessage
from selfevod.witness.packets import Packet
from selfevod.witness.questions import Question

_CHECKS: dict[Topic, type[Check]] = {Topic.MESSAGE: OnAMessage, Topic.FAILURE: OnAFailure}


class Checked(Struct):
    packet: Packet
    verdict: Verdict
    is_a_claim: bool  # as opposed to a refusal
    is_invented: bool = False


def checked(
    answers: list[object], question: Question, cues: Cues, witness: str
) -> dict[str, Checked]:
    """By packet id, for each that has an answer in the schema. The first answer to one counts."""
    found: dict[str, Checked] = {}
    for reply in _replies(answers):
        packet = question.packets.get(reply.id)
        needs_a_kind = packet and packet.subject.topic in _CHECKS
        if packet and reply.id not in found and (reply.kind or reply.veto or not needs_a_kind):
            links = {id_: link for id_, link in question.links.items() if id_ != reply.id}
            check = _CHECKS.get(packet.subject.topic, OnALesson)
            found[reply.id] = _result(check(reply, packet, links, cues, Verdict(witness)))
    return found


def _replies(answers: list[object]) -> Iterator[Reply]:
    for answer in answers:
        try:
            given = answer.items() if isinstance(answer, dict) else ()
            yield Reply.model_validate({name: value for name, value in given if value})
        except ValidationError:
            continue


def _result(check: Check) -> Checked:
    try:
        check.run()
    except UnfitError as fault:
        check.accept(doubt=str(fault))
        return Checked(check.packet, check.verdict, True, isinstance(fault, InventedError))
    verdict = check.verdict
    return Checked(check.packet, verdict, bool(verdict.rule or verdict.use or verdict.lasting))
