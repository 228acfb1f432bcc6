"""Asks the model what has not been asked yet, newest first, within the day's tokens."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

import filelock

from selfevod.config import Model, Settings
from selfevod.ledger import database
from selfevod.ledger.evidence import Evidence, Verdict
from selfevod.ledger.store import Ledger
from selfevod.lessons import derive
from selfevod.lessons.lesson import Lesson
from selfevod.model.signal import Kind
from selfevod.text.words import token_count
from selfevod.witness import command, questions
from selfevod.witness.answer import Answer, ModelError
from selfevod.witness.questions import Question
from selfevod.witness.spend import FIRST_PAUSE, read_spend, spend_on

__all__ = ["Judge", "ask", "read_spend", "waiting"]

GATHER_SECONDS = 3.0  # a task's last lines, and the next messages, are worth waiting for
_MALFORMED_LIMIT = 5  # answers in a row, after which the message in the way is left to the rules
_BACKLOG = 2000  # messages looked at in one go


def waiting(
    ledger: Ledger, settings: Settings, left_out: frozenset[str] = frozenset()
) -> Iterator[Question]:
    """The questions to ask, as far as today's tokens reach.

    Each is built when it is reached, so it shows the lessons that earlier answers gave.
    """
    spend = spend_on(settings.model, ledger)
    left, size = settings.model.daily_tokens - spend.tokens, spend.batch or settings.model.batch
    backlog = [
        (task, project, exchange)
        for task, project, exchange in ledger.exchanges_without_verdict(_BACKLOG)
        if project not in left_out and ledger.source_of(task)[0] not in settings.exclude
    ]
    projects = {project: Evidence(ledger, project) for _, project, _ in backlog}
    while backlog:
        newest = backlog[0][1]  # one project a batch, as each has lessons of its own
        batch = [(task, said) for task, project, said in backlog if project == newest][:size]
        known = [lesson for lesson in _told(projects[newest], settings) if lesson.is_preference]
        while (question := questions.about_messages(batch, known)).cost > left:
            batch.pop()
            if not batch:
                return
        left -= question.cost
        asked = {task for task, _ in batch}
        backlog = [item for item in backlog if item[0] not in asked]
        yield question
    for evidence in projects.values():
        routes = _unnamed_routes(evidence, settings)[:size]
        if routes and (question := questions.about_routes(routes)).cost <= left:
            left -= question.cost
            yield question


def _told(evidence: Evidence, settings: Settings) -> list[Lesson]:
    with evidence.ledger.snapshot():
        evidence.refresh()
        return [lesson for lesson in derive.from_evidence(evidence, settings) if lesson.is_told]


def _unnamed_routes(evidence: Evidence, settings: Settings) -> list[Lesson]:
    """A route on trial is not worth the tokens until it recurs."""
    judged = evidence.verdicts()
    routes = (lesson for lesson in _told(evidence, settings) if lesson.kind is Kind.COMPLEX_TASK)
    return [route for route in routes if route.sessions > 1 and route.key not in judged]


def ask(
    state: Path,
    ledger: Ledger,
    settings: Settings,
    left_out: frozenset[str] = frozenset(),
    stop: threading.Event | None = None,
) -> int:
    """Ask until all is asked, the tokens are spent or the model fails. Gives the verdicts won."""
    won = 0
    lock = filelock.FileLock(state / "model.lock", timeout=0, mode=0o600)
    with contextlib.suppress(filelock.Timeout), lock:  # or else another process is asking
        to_ask = waiting(ledger, settings, left_out)
        while question := next(to_ask, None):
            spend = spend_on(settings.model, ledger)
            is_over_cap = spend.tokens + question.cost > settings.model.daily_tokens
            if spend.seconds_to_wait or is_over_cap or (stop and stop.is_set()):
                break
            answered = _ask_one(state, ledger, settings.model, question)
            if not answered:
                break
            won += answered
            if answered < len(question.subjects):  # what it skipped comes next, in a smaller batch
                to_ask = waiting(ledger, settings, left_out)
    return won


def _ask_one(state: Path, ledger: Ledger, model: Model, question: Question) -> int:
    spend = spend_on(model, ledger)
    before, verdicts = spend.tokens, {}
    spend.tokens += question.cost  # counted first, so that a kill cannot make it free
    spend.save(ledger)
    try:
        answer = _send(state, model, question)
        spend.tokens = before + (answer.tokens or token_count(question.prompt + answer.text))
        if answer.is_cut_off:
            raise ValueError("it was cut off")
        verdicts = questions.verdicts_in(answer.text, question)
        spend.clear_fault()
        if len(verdicts) < len(question.subjects):
            spend.batch = max(len(verdicts), len(question.subjects) // 2)
    except ModelError as error:
        spend.tokens = spend.tokens if error.was_spent else before
        spend.back_off(str(error), error.retry_after)
    except ValueError as error:
        spend.back_off(f"its answer was malformed: {error}")
        spend.batch = max(1, len(question.subjects) // 2)  # a small model may manage fewer
        spend.malformed += 1
        if spend.malformed >= _MALFORMED_LIMIT:
            in_the_way = next(iter(question.subjects.values()))
            verdicts, spend.malformed = {in_the_way.name: Verdict()}, 0
    with database.transaction(ledger.connection):
        _store(ledger, verdicts)
        spend.save(ledger)
    return len(verdicts)


def _send(state: Path, model: Model, question: Question) -> Answer:
    if model.command:
        return command.ask(model, question.prompt, state / "model")
    from selfevod.witness import endpoint  # so that no networking code is loaded without a url

    return endpoint.ask(model, question.prompt, question.answer_tokens)


def _store(ledger: Ledger, verdicts: dict[str, Verdict]) -> None:
    for subject, verdict in verdicts.items():
        ledger.put_verdict(subject, verdict)
    if any(verdict != Verdict() for verdict in verdicts.values()):
        for project in ledger.revisions():
            ledger.touch(project)


class Judge:
    """Asks on a thread of its own, so that a slow model never holds up the follow loop."""

    def __init__(self, state: Path, on_verdicts: threading.Event) -> None:
        self._state, self._on_verdicts = state, on_verdicts
        self._has_work, self._stopping = threading.Event(), threading.Event()
        self._settings, self._left_out = Settings(), frozenset[str]()
        self._thread = threading.Thread(target=self._work, daemon=True)

    def consider(self, settings: Settings, left_out: frozenset[str]) -> None:
        self._settings, self._left_out = settings, left_out
        if settings.model.is_set:
            self._has_work.set()
            if self._thread.ident is None:
                self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._has_work.set()

    def _work(self) -> None:
        pause = None  # with none, only new work wakes it
        while True:
            self._has_work.wait(pause)
            if self._stopping.wait(GATHER_SECONDS):
                return
            self._has_work.clear()
            try:
                pause = self._ask_what_waits()
            except (OSError, sqlite3.Error):
                pause = FIRST_PAUSE

    def _ask_what_waits(self) -> float | None:
        """Gives the seconds after which to try again, if the model has failed."""
        settings = self._settings
        if not settings.model.is_set:
            return None
        with contextlib.closing(Ledger(database.connect(self._state))) as ledger:
            if ask(self._state, ledger, settings, self._left_out, self._stopping):
                self._on_verdicts.set()
            return read_spend(ledger).seconds_to_wait or None
