"""`selfevod mcp`: recall, show, log, reword and review, for hosts that speak MCP. It cannot approve."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from selfevod import places
from selfevod.app import conversation, decide, notes
from selfevod.app.learner import Learner
from selfevod.app.proof import facts
from selfevod.errors import UserError
from selfevod.learnings.logbook import NewEntry
from selfevod.mcp_stdio import StdioServer
from selfevod.model.lesson import State
from selfevod.recall import ask
from selfevod.recall.lookup import tagged

_WITHHELD = (State.HELD, State.REVIEW, State.PAUSED, State.RETIRED, State.REJECTED)
_READ_ONLY = ToolAnnotations(read_only_hint=True)

# Some hosts send the model only the instructions, and some only the tools' descriptions.
server = StdioServer(
    "selfevod",
    instructions="Lessons from earlier sessions. Call recall before a big task or after a failure,"
    " and log_entry when you are corrected or learn a lasting fact.",
)


@contextlib.contextmanager
def _learner(writing: bool) -> Iterator[Learner]:
    try:
        learner = Learner.open(writing=writing)
        with contextlib.closing(learner.ledger):
            yield learner
    except UserError as error:
        raise ToolError(str(error)) from None


@server.tool(annotations=_READ_ONLY)
def recall(
    query: str = "",
    tool: str = "",
    arguments: dict[str, Any] | None = None,
    error: str = "",
    cwd: str = "",
) -> str:
    """Lessons for a task that you are about to do (query), or for a failed call (tool, arguments, error)."""
    state, folder = Path(places.state_folder()), Path(cwd).absolute()
    notes.catch_up(state, folder)
    found = ask.recall(state, str(folder), query, tool, json.dumps(arguments or {}), error)
    with_ids = [{"text": f"{lesson['text']} [{lesson['id']}]"} for lesson in found]
    return tagged(with_ids) or "Nothing is known about this."


@server.tool(annotations=_READ_ONLY)
def show(id: str) -> str:  # noqa: A002 - the name that clients see
    """One lesson with its evidence, by its id."""
    with _learner(writing=False) as learner:
        lesson, found = decide.find(learner, id)
        if lesson.state in _WITHHELD or (lesson.held and not lesson.is_told):
            return f"{lesson.id} is {lesson.state}, so only the owner can see it."
        return tagged([{"text": json.dumps(facts.in_full(lesson, found, []), ensure_ascii=False)}])


@server.tool()
def log_entry(
    summary: str,
    kind: Literal[
        "correction", "knowledge_gap", "best_practice", "error", "feature_request"
    ] = "best_practice",
    details: str = "",
    pattern_key: str = "",
    cwd: str = "",
    action: str = "",
) -> str:
    """Log a correction, a fact or a better way, as one line that says what to do next time. An error needs its remedy in action."""
    note = NewEntry(kind, summary, details, action, pattern_key=pattern_key)
    with _learner(writing=True) as learner:
        id_, is_new = notes.log(learner, Path(cwd).absolute(), note)
    if is_new:
        return f"Logged {id_}."
    return f"{id_} is about this already. It was counted again, and any new text was added to it."


@server.tool()
def reword(id: str, wording: str) -> str:  # noqa: A002 - the name that clients see
    """Say a lesson more clearly. The wording cannot add a command, path or URL."""
    with _learner(writing=True) as learner:
        decide.reword(learner, id, wording, by_owner=False)
    return f"Reworded {id}."


@server.tool()
def packets(cwd: str = "") -> str:
    """When asked to review your lessons: the evidence that waits for a judgement, and how to answer."""
    with _learner(writing=True) as learner:
        question, left = conversation.next_question(learner, Path(cwd).absolute())
    return conversation.as_text(question, left, "the tool `answer_packets`")


@server.tool()
def answer_packets(answers: list[dict[str, Any]], cwd: str = "") -> str:
    """Answer what `packets` gave. Each answer is checked against its evidence, and approves nothing."""
    with _learner(writing=True) as learner:
        outcomes, _ = conversation.answer(learner, Path(cwd).absolute(), list(answers))
    return "\n".join(f"{id_}: {outcome}" for id_, outcome in outcomes.items())
