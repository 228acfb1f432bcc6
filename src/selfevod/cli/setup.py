"""setup."""

import sys

import click

from selfevod.app import model, scan, setup
from selfevod.app.learner import Learner
from selfevod.cli import output
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.lessons.wording import advice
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
    _progress("Reading your agents' history…")
    with output.progress() as progress:
        found = setup.preview(progress)
    if not found.hosts:
        looked = ", ".join(str(host.home()) for host in registry.every_host())
        output.warn([f"No agent was found, so nothing was set up. Looked in: {looked}"])
        output.line("Run `selfevod setup` again once you have used one, or try `selfevod demo`.")
        return
    _show_lessons(found)
    _show_plan(found)
    _offer_a_model(found)
    if dry_run:
        output.line("Nothing was changed.")
    elif yes or _agrees():
        sys.exit(0 if _carry_out(found) else 1)
    else:
        output.line("Nothing was changed.")


def _progress(text: str) -> None:
    click.secho(text, err=True, dim=True)


def _agrees() -> bool:
    if not sys.stdin.isatty():
        raise UserError("Nothing was changed. Pass --yes to go ahead without being asked.")
    return click.confirm("Go ahead?", default=True)


def _show_lessons(found: setup.Preview) -> None:
    sessions = output.counted(found.scanned.totals["sessions"], "session")
    output.heading(f"Found {', '.join(host.title for host in found.hosts)}, with {sessions}.")
    told = [(x, s.language) for s in found.scanned.synced.surveys for x in s.lessons if x.is_told]
    told.sort(key=lambda pair: (-pair[0].sessions, -pair[0].last_seen))
    sentences = list(dict.fromkeys(advice(*pair) for pair in told))
    output.heading("Your agents would be told:" if told else "There is nothing to tell them yet.")
    for sentence in sentences[:_TOP]:
        output.line(f"- {sentence}", 2)
    if sentences[_TOP:]:
        output.line(f"…and {len(sentences) - _TOP} more.", 2)


def _show_plan(found: setup.Preview) -> None:
    state = found.rehearsal.state
    output.heading("selfevod will:")
    output.line(f"keep what it learns in {state}", 2)
    for path in found.files:
        output.line(f"write {path}", 2)
    for host in found.hosts:
        steps = found.steps.get(host.name)
        if steps is None:
            output.line(f"not connect {host.title}: {found.faults[host.name]}", 2, fg="yellow")
        else:
            output.line(f"connect {host.title}:" if steps else f"keep {host.title} connected", 2)
        for step in steps or ():
            click.echo(f"    {step}")
    service = manager.describe(None, state)
    if manager.is_available(service):
        output.line(f"run from login on, by {service.file}", 2)
    else:
        output.line("run in the background until you restart, as there is no service manager", 2)
    output.line("It writes nothing in a repository until you run `selfevod init` there.")


def _offer_a_model(found: setup.Preview) -> None:
    """It costs tokens and sends text, so a yes to the rest is no yes to this."""
    host = next((host for host in found.hosts if model.can_be_offered(host.name)), None)
    if host and not found.rehearsal.settings.model.is_set:
        output.heading(f"Optional, and off until you run: selfevod model --use {host.name}")
        output.line(f"{host.title}'s own model can word the lessons that rules miss.", 2)
        for line in model.offer(found.rehearsal, host.name):
            output.line(line, 2)


def _carry_out(found: setup.Preview) -> bool:
    """Gives whether all went well. One host's fault does not stop the rest."""
    learner, faults, next_steps = setup.take_over(found), [], []
    _progress("Connecting…")
    for host, fault, next_step in setup.connect(learner, found.hosts):
        faults += [f"{host.title} was not connected: {fault}"] if fault else []
        next_steps += [] if fault else [f"{host.title} is connected. {next_step}"]
    _progress("Writing the lessons…")
    with output.progress() as progress:
        scanned = scan.scan(learner, (), dry_run=False, from_now=False, progress=progress)
    _progress("Starting…")
    try:
        next_steps.append(_keep_running(learner))
    except UserError as error:
        faults.append(str(error))
    output.warn([*scanned.faults, *faults])
    click.echo()
    for line in next_steps:
        output.line(line)
    output.line("See the lessons: selfevod list")
    output.line("To leave, with your agents' files as they were:")
    click.echo("  selfevod service uninstall\n  selfevod purge --all")
    return scanned.synced.is_whole and not faults


def _keep_running(learner: Learner) -> str:
    learner.ledger.close()
    service = manager.describe(None, learner.state)
    if manager.is_available(service):
        manager.install(service, learner.state)
        return f"It runs now, and from every login. {service.hint}"
    process.start(learner.state)
    return "It runs now. After a restart, run: selfevod start"
