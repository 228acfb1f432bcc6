"""Lets the agent answer its own project's packets in conversation, with no model set up."""

from pathlib import Path

from selfevod.app import rereading
from selfevod.app.learner import Learner, Synced
from selfevod.errors import UserError
from selfevod.lessons import verdicts
from selfevod.messages import msg
from selfevod.model.verdict import Topic, Verdict
from selfevod.witness import questions
from selfevod.witness.docket import Docket, first_batch
from selfevod.witness.questions import Question

_WITNESS = "the agent, in conversation"


def _docket(learner: Learner, folder: Path) -> Docket:
    project = learner.project_at(folder).path
    projects = [] if learner.is_excluded(project) else [project]
    return Docket(
        learner.state,
        learner.ledger,
        learner.settings,
        projects,
        rereading.turns,
        _WITNESS,
        with_calls=True,
    )


def next_question(learner: Learner, folder: Path) -> tuple[Question | None, int]:
    """One batch, and how many packets wait behind it."""
    docket = _docket(learner, folder)
    if not (waiting := docket.waiting()):
        return None, 0
    batch = first_batch(waiting, learner.settings.model.batch)
    return questions.about(docket.packets(batch), lasting_ids=True), len(waiting) - len(batch)


def as_text(question: Question | None, left: int, answer_with: str) -> str:
    if question is None:
        return "Nothing waits for review here."
    more = f" Then ask again: {left} more wait." if left else ""
    return f"{question.prompt}\nGive that array to {answer_with}.{more}"


def answer(learner: Learner, folder: Path, answers: list[object]) -> tuple[dict[str, str], Synced]:
    """What came of each answer, by its packet's id."""
    ids = [str(given["id"]) for given in answers if isinstance(given, dict) and "id" in given]
    if not ids:
        raise UserError(
            msg('No answer names a packet. Give a JSON array of objects, each with its "id".')
        )
    docket = _docket(learner, folder)
    outcomes = dict.fromkeys(ids, "no such packet waits")
    named = [subject for subject in docket.waiting() if subject.id in outcomes]
    for batch in filter(None, ([s for s in named if s.topic is topic] for topic in Topic)):
        question = questions.about(docket.packets(batch), lasting_ids=True)
        outcomes |= dict.fromkeys(question.packets, "not in the form that was asked for")
        outcomes |= {id_: _outcome(x.verdict) for id_, x in docket.take(question, answers).items()}
    if why := verdicts.distrusted(learner.ledger).get(_WITNESS):
        outcomes = {
            id_: f"{said}; but the agent is not believed, as {why}"
            if said.startswith("accepted")
            else said
            for id_, said in outcomes.items()
        }
    return outcomes, learner.sync(docket.projects)


def _outcome(verdict: Verdict) -> str:
    if verdict.doubt:
        return f"refused: {verdict.doubt}"
    is_empty = verdict == Verdict(_WITNESS, sessions=verdict.sessions)
    return "nothing to change" if is_empty else "accepted, and passed to the gate"
