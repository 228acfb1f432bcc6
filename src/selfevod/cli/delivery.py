"""init, connect, disconnect, recall, hook and mcp."""

import os
from pathlib import Path

import click

from selfevod import hosts, places
from selfevod.app import notes, repository
from selfevod.app.learner import Learner
from selfevod.cli import output
from selfevod.connect import wiring
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.messages import msg, series
from selfevod.recall import ask
from selfevod.recall.lookup import tagged
from selfevod.skillgen.project import PRIVATE

_host = click.argument("host", type=click.Choice(hosts.NAMES), metavar="HOST")
_HOSTS = msg("HOST is one of: {hosts}.", hosts=series(hosts.NAMES))


@click.command("init")
@click.option("--private", is_flag=True, help="Link the skills in, and let git see nothing.")
@click.option(
    "--gitignore",
    type=click.Choice(list(repository.GITIGNORE)),
    help="Ignore .learnings (local), track it (shared, the default), or track only the empty folder (mixed).",
)
@click.option("--dry-run", is_flag=True, help="List the files, and change nothing.")
def init_command(private: bool, gitignore: str | None, dry_run: bool) -> None:
    """Keep this repository's skills and rules in it, for your team.

    What is about you or this machine stays out of its files.
    """
    if private and gitignore:
        raise UserError(
            msg("With --private, .learnings is not in the repository: leave --gitignore out.")
        )
    learner = Learner.open(writing=not dry_run)
    plan = repository.plan(learner, Path.cwd(), PRIVATE if private else gitignore or "shared")
    output.line(_where_lessons_go(plan.root, private, dry_run))
    for path, action in plan.files.items():
        output.line(output.change(action, os.path.relpath(path, plan.root)), 2)
    for host in plan.unconnected:
        title = registry.named(host).title
        output.line(
            msg(
                "{title} loads no skill from here until you run: selfevod connect {host}",
                title=title,
                host=host,
            )
        )
    if dry_run:
        output.line(msg("Nothing was changed."))
        return
    synced = repository.carry_out(learner, plan)
    output.shortfalls(synced)
    output.exit_unless_whole(synced)


def _where_lessons_go(root: Path, private: bool, dry_run: bool) -> str:
    if private:
        return (
            msg("What is learned here would be linked into {root}", root=root)
            if dry_run
            else msg("What is learned here is now linked into {root}", root=root)
        )
    return (
        msg("What is learned here would be written under {root}", root=root)
        if dry_run
        else msg("What is learned here is now written under {root}", root=root)
    )


@click.command("connect", epilog=_HOSTS)
@_host
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
def connect_command(host: str, dry_run: bool) -> None:
    """Have a host ask selfevod whenever a call fails."""
    learner = Learner.open(writing=not dry_run)
    plan = wiring.Plan(learner.state, registry.named(host))
    steps = list(plan.describe())
    title = plan.host.title
    output.heading(
        msg("To connect {title}, selfevod will:", title=title)
        if steps
        else msg("{title} is connected already.", title=title)
    )
    for step in steps:
        output.echo(step, 2)
    if dry_run:
        output.line(msg("Nothing was changed."))
        return
    with learner.writing():
        plan.carry_out()
        output.warn(learner.sync().all_faults)
    if steps:
        output.line(msg("Connected. {next_step}", next_step=plan.wiring.next_step))


@click.command("disconnect", epilog=_HOSTS)
@_host
def disconnect_command(host: str) -> None:
    """Undo `connect`, leaving the host's files as they were."""
    learner = Learner.open()
    with learner.writing():
        done = wiring.disconnect(learner.state, registry.named(host))
    for step in done:
        output.echo(step, 2)
    output.line(msg("Disconnected.") if done else msg("It was not connected."))


@click.command("recall")
@click.argument("text", nargs=-1)
@click.option("--tool", default="", help="The failed call's tool, as any host names it.")
@click.option("--input", "call", default="", metavar="JSON", help="Its arguments.")
@click.option("--error", default="", help="Its output.")
@output.as_json
def recall_command(text: tuple[str, ...], tool: str, call: str, error: str, as_json: bool) -> None:
    """Print what the agent would be told here, or nothing."""
    if not (text or error or tool):
        raise UserError(
            msg("Give the request as TEXT, or a failure with --tool, --input and --error.")
        )
    state, cwd = Path(places.state_folder()), Path.cwd()
    notes.catch_up(state, cwd)
    found = ask.recall(state, str(cwd), " ".join(text), tool, call, error)
    if as_json:
        output.emit([{"id": lesson["id"], "text": lesson["text"]} for lesson in found])
    elif found:
        click.echo(tagged(found))


@click.command("hook", epilog=_HOSTS)
@_host
def hook_command(host: str) -> None:
    """Answer a host's event on stdin. `connect` sets this up."""
    from selfevod.recall.hook import run_hook

    run_hook([host])


@click.command("mcp")
def mcp_command() -> None:
    """Serve the lessons and the waiting packets over MCP, on stdio."""
    try:
        from selfevod.mcp_server import server
    except ImportError:
        raise UserError(
            msg("The MCP SDK is not installed. Install selfevod with its `mcp` extra.")
        ) from None
    server.run()
