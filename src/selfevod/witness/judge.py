"""Asks the owner's model about the packets that wait, within the day's tokens."""

import contextlib
import threading
from collections.abc import Iterator

import filelock

from selfevod.config import Model
from selfevod.text.words import token_count
from selfevod.witness import models, questions
from selfevod.witness.answer import ModelError
from selfevod.witness.docket import Docket, first_batch
from selfevod.witness.questions import Question
from selfevod.witness.spend import Spend, spend_on
from selfevod.witness.subjects import Subject

_MALFORMED_LIMIT = 5  # answers in a row, after which the packet in the way is left to the rules
_PUT_OFF = 50
_THINKING_TOKENS, _MOST_DOUBLINGS = 2000, 4  # a reasoning model's thoughts count as its answer


def planned(docket: Docket) -> Iterator[Question]:
    """What `ask` would send today. Lessons that its first answers add cannot be foreseen."""
    model = docket.settings.model
    spend, waiting = spend_on(model, docket.ledger), docket.waiting()
    while question := _next_question(docket, waiting, spend):
        spend.tokens += _cost(question, model)
        asked = {packet.subject.id for packet in question.packets.values()}
        waiting = [subject for subject in waiting if subject.id not in asked]
        yield question


def ask(docket: Docket, stop: threading.Event | None = None) -> int:
    """Ask until all is asked, the tokens are spent or the model fails. Gives the verdicts won."""
    won, model = 0, docket.settings.model
    lock = filelock.FileLock(docket.state / "model.lock", timeout=0, mode=0o600)
    with contextlib.suppress(filelock.Timeout), lock:  # or else another process is asking
        while not (stop and stop.is_set()):
            spend = spend_on(model, docket.ledger)
            is_resting = spend.seconds_to_wait or spend.tokens >= model.daily_tokens
            question = None if is_resting else _next_question(docket, docket.waiting(), spend)
            if not (answered := _ask_one(docket, question, spend) if question else 0):
                break
            won += answered
    return won


def _cost(question: Question, model: Model) -> int:
    return question.cost + models.overhead(model)


def _next_question(docket: Docket, waiting: list[Subject], spend: Spend) -> Question | None:
    model, turn = docket.settings.model, {id_: at for at, id_ in enumerate(spend.put_off)}
    waiting = sorted(waiting, key=lambda subject: turn.get(subject.id, -1))
    packets = docket.packets(first_batch(waiting, spend.batch or model.batch)) if waiting else []
    while packets:
        question = questions.about(packets)
        if spend.tokens + _cost(question, model) <= model.daily_tokens and models.can_carry(
            model, question.prompt
        ):
            return question
        packets.pop()
    return None


def _ask_one(docket: Docket, question: Question, spend: Spend) -> int:
    model, before, answered = docket.settings.model, spend.tokens, 0
    spend.tokens += _cost(question, model)  # counted first, so that a kill cannot make it free
    spend.save(docket.ledger)
    room = question.answer_tokens + _THINKING_TOKENS * 2 ** min(spend.cut_offs, _MOST_DOUBLINGS)
    half = max(1, len(question.packets) // 2)  # a small model may manage fewer
    try:
        answer = models.send(model, question.prompt, room, docket.state / "model")
        estimate = token_count(question.prompt + answer.text) + models.overhead(model)
        spend.tokens = before + (answer.tokens or estimate)
        if answer.is_cut_off:
            spend.cut_offs += 1
            first = next(iter(question.packets.values())).subject.id
            spend.put_off = [*(id_ for id_ in spend.put_off[-_PUT_OFF:] if id_ != first), first]
            raise ModelError("its answer was cut off", was_spent=True)
        if not (answered := len(docket.take(question, questions.answers_in(answer.text)))):
            raise ValueError("it answers nothing that was asked")
        spend.clear_fault()
        if answered < len(question.packets):  # what it skipped comes next
            spend.batch = max(answered, half)
    except ModelError as error:
        if error.was_spent:  # as at a timeout, which the same question would meet again
            spend.batch = half
        else:
            spend.tokens = before
        spend.back_off(str(error), error.retry_after)
    except ValueError as error:
        spend.back_off(f"its answer was malformed: {error}")
        spend.batch, spend.malformed = half, spend.malformed + 1
        if spend.malformed >= _MALFORMED_LIMIT:
            docket.pass_over(next(iter(question.packets.values())).subject)
            spend.malformed = 0
    spend.save(docket.ledger)
    return answered
