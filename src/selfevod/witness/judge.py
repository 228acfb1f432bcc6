"""Asks the model what has not been asked yet, newest first, within the day's tokens."""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import filelock
import msgspec
from msgspec import Struct

from selfevod.config import Settings
from selfevod.ledger import database, gates
from selfevod.ledger.evidence import Evidence, Verdict
from selfevod.ledger.store import Ledger
from selfevod.model.lesson import Lesson, day_of
from selfevod.model.signal import Kind
from selfevod.text.words import token_count
from selfevod.witness import questions, transport
from selfevod.witness.questions import Question

_FIRST_PAUSE, _LONGEST_PAUSE = 30.0, 3600.0
_MALFORMED_LIMIT = 5  # answers in a row, after which the message in the way is left to the rules
_GATHER_SECONDS = 5.0  # a task's last lines, and the next messages, are worth waiting for
_BACKLOG = 2000  # messages looked at in one go


class Spend(Struct):
    day: str = ""
    tokens: int = 0
    fault: str = ""
    retry_at: float = 0.0
    failures: int = 0
    malformed: int = 0


def read_spend(ledger: Ledger) -> Spend:
    spend = msgspec.json.decode(ledger.note("model") or "{}", type=Spend)
    if spend.day != (today := day_of(time.time())):
        spend.day, spend.tokens = today, 0
    return spend


def cost_of(question: Question) -> int:
    return token_count(question.prompt) + questions.TOKENS_AN_ANSWER * len(question.subjects)


def waiting(
    ledger: Ledger, settings: Settings, left_out: frozenset[str] = frozenset()
) -> Iterator[Question]:
    """The questions to ask, as far as today's tokens reach. Each is built when it is reached."""
    spend = read_spend(ledger)
    left = settings.model.daily_tokens - spend.tokens
    size = max(1, settings.model.batch >> spend.malformed)  # a small model may manage fewer
    backlog = [
        item for item in ledger.exchanges_without_verdict(_BACKLOG) if item[1] not in left_out
    ]
    evidence: dict[str, Evidence] = {}

    def lessons(project: str) -> list[Lesson]:
        found = evidence.setdefault(project, Evidence(ledger, project))
        with ledger.snapshot():
            found.refresh()
            return [lesson for lesson in gates.from_evidence(found, settings) if lesson.is_told]

    while backlog:
        project = backlog[0][1]
        batch = [(task, exchange) for task, owner, exchange in backlog if owner == project][:size]
        known = [lesson for lesson in lessons(project) if lesson.is_preference]
        while batch and cost_of(questions.about_messages(batch, known)) > left:
            batch.pop()
        if not batch:
            return
        question = questions.about_messages(batch, known)
        left -= cost_of(question)
        backlog = [item for item in backlog if item[0] not in question.subjects]
        yield question
    for project in evidence:
        judged = evidence[project].verdicts()
        routes = [
            x
            for x in lessons(project)
            if x.kind is Kind.COMPLEX_TASK and x.sessions > 1 and x.key not in judged
        ]
        if routes and cost_of(question := questions.about_routes(routes[:size])) <= left:
            left -= cost_of(question)
            yield question


def ask(
    state: Path,
    ledger: Ledger,
    settings: Settings,
    left_out: frozenset[str] = frozenset(),
    stop: threading.Event | None = None,
) -> int:
    """Ask until all is asked, the tokens are spent or the model fails. Gives the verdicts won."""
    won = 0
    with (
        contextlib.suppress(filelock.Timeout),
        filelock.FileLock(state / "model.lock", timeout=0, mode=0o600),
    ):
        for question in waiting(ledger, settings, left_out):
            spend = read_spend(ledger)
            # A clock that was set back must not silence the model for longer than a day.
            backing_off = 0 < spend.retry_at - time.time() <= 86400
            if (
                backing_off
                or spend.tokens + cost_of(question) > settings.model.daily_tokens
                or (stop and stop.is_set())
            ):
                break
            won += _ask_one(state, ledger, settings, question, spend)
    return won


def _ask_one(
    state: Path, ledger: Ledger, settings: Settings, question: Question, spend: Spend
) -> int:
    before, verdicts = spend.tokens, {}
    spend.tokens += cost_of(question)  # counted first, so that a kill cannot make it free
    _save(ledger, spend)
    try:
        answer = transport.send(
            settings.model,
            question.prompt,
            cost_of(question) - token_count(question.prompt),
            state / "model",
        )
        spend.tokens = before + (answer.tokens or token_count(question.prompt + answer.text))
        if answer.is_cut_off:
            raise ValueError("it was cut off")
        verdicts = questions.verdicts_in(answer.text, question)
        spend = Spend(spend.day, spend.tokens)
    except transport.ModelError as error:
        spend.tokens = spend.tokens if error.was_spent else before
        _back_off(spend, str(error), error.retry_after)
    except ValueError as error:
        spend.malformed += 1
        _back_off(spend, f"its answer was malformed: {error}")
        if spend.malformed >= _MALFORMED_LIMIT:
            verdicts, spend.malformed = {question.subjects[0]: Verdict()}, 0
    with database.transaction(ledger.connection):
        for subject, verdict in verdicts.items():
            ledger.query(
                "INSERT OR REPLACE INTO verdicts VALUES (?, ?)",
                subject,
                msgspec.json.encode(verdict),
            )
        for project in ledger.revisions() if any(v != Verdict() for v in verdicts.values()) else ():
            ledger.touch(project)
        _save(ledger, spend)
    return len(verdicts)


def _back_off(spend: Spend, fault: str, retry_after: float = 0.0) -> None:
    pause = min(_FIRST_PAUSE * 2 ** min(spend.failures, 10), _LONGEST_PAUSE)
    spend.fault, spend.failures = fault, spend.failures + 1
    spend.retry_at = time.time() + (min(retry_after, 86400) if retry_after > 0 else pause)


def _save(ledger: Ledger, spend: Spend) -> None:
    ledger.set_note("model", msgspec.json.encode(spend).decode())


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

    def _work(self) -> None:
        pause: float | None = None
        while self._has_work.wait(pause) or pause:
            if self._stopping.wait(_GATHER_SECONDS):
                return
            self._has_work.clear()
            pause = None
            try:
                with contextlib.closing(Ledger(database.connect(self._state))) as ledger:
                    if self._settings.model.is_set and ask(
                        self._state, ledger, self._settings, self._left_out, self._stopping
                    ):
                        self._on_verdicts.set()
                    if self._settings.model.is_set and (spend := read_spend(ledger)).fault:
                        pause = (
                            max(1.0, spend.retry_at - time.time())
                            if ledger.exchanges_without_verdict(1)
                            else None
                        )
            except (OSError, sqlite3.Error):
                pause = _FIRST_PAUSE
