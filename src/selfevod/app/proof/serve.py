"""The report with buttons. Each request opens the ledger anew, so nothing is held in between."""

import contextlib
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from typing import Literal, get_args

import msgspec
from msgspec import Struct
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from selfevod.app import decide, enforce, excerpt, review, undoing
from selfevod.app.learner import Learner, Synced
from selfevod.app.proof import cards, loopback, phrases, report
from selfevod.errors import UserError
from selfevod.lessons.enforcement import guard_of
from selfevod.messages import message_of
from selfevod.model.signal import Scope
from selfevod.text.translation import ENGLISH, translate

Language = Literal["en", "zh"]


class Choice(Struct):
    lesson: str
    action: Literal["keep", "drop", "reword", "move", "enforce", "lift", "undo"]
    version: str = ""  # of the lesson that the owner was looking at
    text: str = ""
    scope: Scope = Scope.PROJECT
    language: Language = "en"


def serve(language: str | None, port: int, announce: Callable[[str], None]) -> None:
    with _learner():  # a bad config is named now, and not in the browser
        nonce = secrets.token_urlsafe(16)

    def page(request: Request) -> Response:
        with _learner() as learner:
            markup = report.render(learner, _language(request) or language, nonce)
        return HTMLResponse(markup.encode(errors="replace"))

    app = Starlette(
        routes=[
            Route("/", page),
            Route("/search", _search),
            Route("/excerpt", _excerpt),
            Route("/decide", _decide, methods=["POST"]),
        ],
        exception_handlers=dict.fromkeys(
            (UserError, msgspec.DecodeError, UnicodeError, sqlite3.Error, OSError), _explain
        ),
    )
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}';"
        " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    loopback.run(app, port, policy, announce)


@contextlib.contextmanager
def _learner() -> Iterator[Learner]:
    """With no ledger there is no lesson to decide on, so none is ever created."""
    learner = Learner.open(writing=False)
    with contextlib.closing(learner.ledger):
        yield learner


def _explain(request: Request, error: Exception) -> Response:
    status = 500 if isinstance(error, sqlite3.Error | OSError) else 400
    text = translate(message_of(error), _language(request) or ENGLISH)
    return PlainTextResponse(text.encode(errors="replace"), status)


def _language(request: Request) -> str | None:
    asked = request.query_params.get("language")
    return asked if asked in get_args(Language) else None


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")


def _search(request: Request) -> Response:
    words = request.query_params.get("words", "")
    with _learner() as learner:
        surveys = learner.surveys()
        return _json([x.id for s in surveys for x in s.lessons if review.matches(words, x, s)])


def _excerpt(request: Request) -> Response:
    language = _language(request) or ENGLISH
    with _learner() as learner:
        lesson, _ = decide.find(learner, request.query_params.get("lesson", ""))
        lines = excerpt.excerpt(learner, lesson)
    return _json([(phrases.say(language, f"from-{speaker}"), text) for speaker, text in lines])


async def _decide(request: Request) -> Response:
    choice = msgspec.json.decode(await request.body(), type=Choice)
    return _json(await run_in_threadpool(_carry_out, choice))


def _carry_out(choice: Choice) -> list[str]:
    """Gives what the owner should know of: whatever could not be done in full."""
    with _learner() as learner, learner.writing():
        # The daemon may have changed the advice since the page was drawn.
        is_consent = choice.action in ("keep", "enforce")
        if is_consent and choice.version != cards.version(*decide.find(learner, choice.lesson)):
            raise UserError(phrases.say(choice.language, "changed", id=choice.lesson))
        synced = _apply(learner, choice)
        left = [phrases.say(choice.language, "left", path=path) for path in synced.left]
        unguarded = _unguarded(learner, choice.lesson) if choice.action == "enforce" else []
        return [translate(x, choice.language) for x in (*synced.all_faults, *left, *unguarded)]


def _apply(learner: Learner, choice: Choice) -> Synced:
    if choice.action == "reword":
        return decide.reword(learner, choice.lesson, choice.text)
    if choice.action == "move":
        return decide.move(learner, choice.lesson, choice.scope)
    return {
        "keep": review.keep,
        "drop": decide.reject,
        "enforce": enforce.enforce,
        "lift": enforce.lift,
        "undo": undoing.last_decision_on,
    }[choice.action](learner, choice.lesson)


def _unguarded(learner: Learner, name: str) -> list[str]:
    lesson, found = decide.find(learner, name)
    guard = guard_of(lesson, found.evidence)
    return enforce.standing_on_hosts(learner, guard)[1] if guard else []
