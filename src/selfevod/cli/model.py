"""model: choose the optional model, ask it, or answer in its place."""

import sys
from pathlib import Path
from typing import BinaryIO

import click

from selfevod.app import conversation, model, scan
from selfevod.app.learner import Learner
from selfevod.cli import output
from selfevod.config import OFF
from selfevod.errors import UserError
from selfevod.hosts import NAMES
from selfevod.messages import msg
from selfevod.text.encodings import Saved
from selfevod.witness import judge, questions
from selfevod.witness.answer import ANSWER_LIMIT
from selfevod.witness.spend import read_spend, spend_on


@click.command("model")
@click.option(
    "--use",
    type=click.Choice([*NAMES, OFF]),
    metavar="HOST|off",
    help="From now on, ask this host's own model, or none.",
)
@click.option(
    "--send-calls/--no-send-calls",
    default=None,
    help="From now on, also send calls and the start of their results, or only messages.",
)
@click.option("--packets", is_flag=True, help="For an agent: print this project's waiting packets.")
@click.option(
    "--answer",
    type=click.File("rb"),
    metavar="FILE",
    help="For an agent: check and keep its answers to those. - is stdin.",
)
@click.option("--dry-run", is_flag=True, help="Print exactly what would be sent, and send nothing.")
@output.as_json
def model_command(
    use: str | None,
    send_calls: bool | None,
    packets: bool,
    answer: BinaryIO | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Ask the optional model about what the rules cannot judge.

    With --use or --send-calls, it changes the config and asks nothing yet.
    """
    is_choosing = bool(use) or send_calls is not None
    if sum((is_choosing, packets, answer is not None, dry_run)) > 1:
        raise UserError(
            msg("Give only one of --use (or --send-calls), --packets, --answer and --dry-run.")
        )
    if is_choosing:
        _choose(use, send_calls, as_json)
    elif packets:
        _show_packets(as_json)
    elif answer:
        _take_answers(Saved(answer.read(ANSWER_LIMIT)).text, as_json)
    else:
        _ask(dry_run, as_json)


def _choose(use: str | None, send_calls: bool | None, as_json: bool) -> None:
    learner = Learner.open()
    if use == OFF:
        model.turn_off(learner)
    elif use:
        model.use(learner, use)
    if send_calls is not None and use != OFF:
        model.require(learner)
        model.allow_calls(learner, send_calls)
    chosen = learner.settings.model
    if not chosen.is_set:
        lines: list[str] = [msg("No model is asked. The lessons that one has worded stay.")]
    else:
        lines = model.offer(learner, chosen.use) if chosen.use in NAMES else []
        lines += model.hints(learner) or [msg("Calls and the start of their results are sent.")] * (
            not lines
        )
        lines.append(
            msg("`selfevod model --dry-run` shows the prompts, and `selfevod model` asks now.")
        )
    if as_json:
        return output.emit(
            {"use": use or chosen.use, "send_calls": chosen.send_calls, "notes": lines}
        )
    for line in lines:
        output.line(line)
    return None


def _show_packets(as_json: bool) -> None:
    question, left = conversation.next_question(Learner.open(writing=False), Path.cwd())
    if as_json:
        ids, prompt = (list(question.packets), question.prompt) if question else ([], None)
        output.emit({"prompt": prompt, "packets": ids, "left": left})
    else:
        click.echo(conversation.as_text(question, left, "`selfevod model --answer -`"))


def _take_answers(text: str, as_json: bool) -> None:
    try:
        answers = questions.answers_in(text)
    except ValueError:
        raise UserError(
            msg("The answer is not the JSON that was asked for. See `selfevod model --packets`.")
        ) from None
    outcomes, synced = conversation.answer(Learner.open(), Path.cwd(), answers)
    if as_json:
        output.emit(outcomes)
    else:
        for id_, outcome in outcomes.items():
            output.line(f"{id_}: {outcome}")
    output.shortfalls(synced)
    output.exit_unless_whole(synced)


def _ask(dry_run: bool, as_json: bool) -> None:
    learner = scan.learner_for(None, dry_run)
    model.require(learner)
    scanned = scan.scan(learner, (), dry_run, False, None)
    output.warn([*scanned.faults, *model.hints(learner)])
    spend = read_spend(learner.ledger)
    if dry_run:
        show_questions(learner)
        return
    if as_json:
        output.emit(spend)
    else:
        cap = learner.settings.model.daily_tokens
        output.line(
            msg("{tokens} of today's {cap} tokens are spent.", tokens=spend.tokens, cap=cap)
        )
    if spend_on(learner.settings.model, learner.ledger).fault:
        sys.exit(1)
    output.exit_unless_whole(scanned.synced)


def show_questions(learner: Learner) -> None:
    for question in judge.planned(model.docket(learner)) if learner.settings.model.is_set else ():
        output.echo(msg("--- Would send to the model:"))
        click.echo(question.prompt)
