"""setup."""

import sys

import click

from selfevod.app import model, scan, setup
from selfevod.app.learner import Learner
from selfevod.cli import output
from selfevod.cli.learn import show_withdrawn
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.lessons.wording import advice
from selfevod.messages import message_of, msg, series
from selfevod.service import manager, process

_TOP = 5


@click.command("setup")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@click.option("--dry-run", is_flag=True, help="Say what it would do, and change nothing.")
def setup_command(yes: bool, dry_run: bool) -> None:
    """Learn from your history, connect your agents and keep running.

    It shows what it would do and asks once. It can be run again, as after
    installing another agent.
    """
    _progress(msg("Reading your agents' history…"))
    with output.progress() as progress:
        found = setup.preview(progress)
    if not found.hosts:
        looked = series(host.home() for host in registry.every_host())
        output.warn(
            [msg("No agent was found, so nothing was set up. Looked in: {looked}", looked=looked)]
        )
        output.line(
            msg("Run `selfevod setup` again once you have used one, or try `selfevod demo`.")
        )
        return
    _show_lessons(found)
    _show_plan(found)
    _offer_a_model(found)
    if dry_run:
        output.line(msg("Nothing was changed."))
    elif yes or _agrees():
        sys.exit(0 if _carry_out(found) else 1)
    else:
        output.line(msg("Nothing was changed."))


def _progress(text: str) -> None:
    output.echo(text, err=True, dim=True)


def _agrees() -> bool:
    if not sys.stdin.isatty():
        raise UserError(msg("Nothing was changed. Pass --yes to go ahead without being asked."))
    return output.confirm(msg("Go ahead?"), default=True)


def _show_lessons(found: setup.Preview) -> None:
    sessions = output.sessions(found.scanned.totals["sessions"])
    output.heading(
        msg(
            "Found {hosts}, with {sessions}.",
            hosts=series(host.title for host in found.hosts),
            sessions=sessions,
        )
    )
    told = [(x, s.language) for s in found.scanned.synced.surveys for x in s.lessons if x.is_told]
    told.sort(key=lambda pair: (-pair[0].sessions, -pair[0].last_seen))
    sentences = list(dict.fromkeys(advice(*pair) for pair in told))
    output.heading(
        msg("Your agents would be told:") if told else msg("There is nothing to tell them yet.")
    )
    for sentence in sentences[:_TOP]:
        output.line(f"- {sentence}", 2)
    if sentences[_TOP:]:
        output.line(msg("…and {count} more.", count=len(sentences) - _TOP), 2)


def _show_plan(found: setup.Preview) -> None:
    state = found.rehearsal.state
    output.heading(msg("selfevod will:"))
    output.line(msg("keep what it learns in {state}", state=state), 2)
    for path in found.files:
        output.line(msg("write {path}", path=path), 2)
    for host in found.hosts:
        steps = found.steps.get(host.name)
        if steps is None:
            output.line(
                msg("not connect {host}: {fault}", host=host.title, fault=found.faults[host.name]),
                2,
                fg="yellow",
            )
        else:
            output.line(
                msg("connect {host}:", host=host.title)
                if steps
                else msg("keep {host} connected", host=host.title),
                2,
            )
        for step in steps or ():
            output.echo(step, 4)
    service = manager.describe(None, state)
    if manager.is_available(service):
        output.line(msg("run from login on, by {file}", file=service.file), 2)
    else:
        output.line(
            msg("run in the background until you restart, as there is no service manager"), 2
        )
    output.line(msg("It writes nothing in a repository until you run `selfevod init` there."))


def _offer_a_model(found: setup.Preview) -> None:
    """It costs tokens and sends text, so a yes to the rest is no yes to this."""
    host = next((host for host in found.hosts if model.can_be_offered(host.name)), None)
    if host and not found.rehearsal.settings.model.is_set:
        output.heading(
            msg("Optional, and off until you run: selfevod model --use {host}", host=host.name)
        )
        output.line(
            msg("{host}'s own model can word the lessons that rules miss.", host=host.title), 2
        )
        for line in model.offer(found.rehearsal, host.name):
            output.line(line, 2)


def _carry_out(found: setup.Preview) -> bool:
    """Gives whether all went well. One host's fault does not stop the rest."""
    learner = setup.take_over(found)
    faults: list[str] = []
    next_steps: list[str] = []
    _progress(msg("Connecting…"))
    for host, fault, next_step in setup.connect(learner, found.hosts):
        if fault:
            faults.append(msg("{host} was not connected: {fault}", host=host.title, fault=fault))
        else:
            next_steps.append(
                msg("{host} is connected. {next_step}", host=host.title, next_step=next_step)
            )
    _progress(msg("Writing the lessons…"))
    with output.progress() as progress:
        scanned = scan.scan(learner, (), dry_run=False, from_now=False, progress=progress)
    _progress(msg("Starting…"))
    try:
        next_steps.append(_keep_running(learner))
    except UserError as error:
        faults.append(message_of(error))
    output.warn([*scanned.faults, *faults])
    click.echo()
    if scanned.withdrawn is not None:
        show_withdrawn(scanned.withdrawn, dry_run=False, to_stderr=False)
    for line in next_steps:
        output.line(line)
    output.line(msg("See the lessons: selfevod list"))
    output.line(msg("To leave, with your agents' files as they were:"))
    click.echo("  selfevod service uninstall\n  selfevod purge --all")
    return scanned.synced.is_whole and not faults


def _keep_running(learner: Learner) -> str:
    learner.ledger.close()
    service = manager.describe(None, learner.state)
    if manager.is_available(service):
        manager.install(service, learner.state)
        return msg("It runs now, and from every login. {hint}", hint=service.hint)
    process.start(learner.state)
    return msg("It runs now. After a restart, run: selfevod start")
