"""The daemon and its service."""

import os
import time
from pathlib import Path

import click

from selfevod import files, memory, places
from selfevod.app.learner import Learner
from selfevod.cli import output
from selfevod.daemon import instance
from selfevod.messages import msg
from selfevod.service import manager, process

_kind = click.option(
    "--kind", type=click.Choice(manager.KINDS), help="By default, this platform's."
)


def _state() -> Path:
    return Path(places.state_folder())


def _checked_state() -> Path:
    """A bad config or ledger is named here, where the user can see it."""
    learner = Learner.open()
    learner.reading().context()
    learner.ledger.close()
    if learner.set_aside:
        output.warn(
            [
                msg(
                    "The ledger was corrupt, and is kept as {set_aside}.",
                    set_aside=learner.set_aside,
                )
            ]
        )
    return learner.state


@click.command("run")
@click.option("--quiet", is_flag=True, help="Log to the file alone, not to stderr too.")
@click.option(
    "--env", "variables", multiple=True, metavar="NAME=VALUE", help="Set a variable first."
)
@click.option("--detach", is_flag=True, hidden=True)
def run_command(quiet: bool, variables: tuple[str, ...], detach: bool) -> None:
    """Run the daemon in the foreground."""
    with memory.without_optional_imports():
        import structlog  # noqa: F401
    from selfevod.daemon.loop import run_daemon  # watchdog and structlog are slow to import

    if wrong := [text for text in variables if text.find("=") < 1]:
        raise click.BadParameter(
            output.say(msg("{wrong!r} is not NAME=VALUE.", wrong=wrong[0])), param_hint="--env"
        )
    os.environ.update(variable.partition("=")[::2] for variable in variables)
    if not detach:
        return run_daemon(_state(), echo=not quiet)
    with process.detached():
        return run_daemon(_state(), echo=False)


@click.command("start")
def start_command() -> None:
    """Start the daemon in the background."""
    pid, started = process.start(_checked_state())
    output.line(
        msg("Started (pid {pid}).", pid=pid)
        if started
        else msg("Running already (pid {pid}).", pid=pid)
    )


@click.command("stop")
def stop_command() -> None:
    """Stop the daemon."""
    output.line(msg("Stopped.") if process.stop(_state()) else msg("It was not running."))


@click.command("restart")
def restart_command() -> None:
    """Stop the daemon and start it again."""
    state = _checked_state()
    process.stop(state)
    output.line(msg("Started (pid {pid}).", pid=process.start(state)[0]))


@click.command("logs")
@click.option(
    "--lines", "-n", default=40, type=click.IntRange(1), help="How many of the last lines."
)
@click.option("--follow", "-f", is_flag=True, help="Keep printing new lines.")
def logs_command(lines: int, follow: bool) -> None:
    """Print the daemon's log, one JSON object a line."""
    path = _state() / instance.LOG
    seen = files.read(path) or b""
    if not seen:
        output.echo(msg("There is no log yet. To start the daemon: selfevod start"), err=True)
    click.echo(b"".join(seen.splitlines(keepends=True)[-lines:]), nl=False)
    while follow:
        time.sleep(0.5)
        now = files.read(path) or b""
        click.echo(now.removeprefix(seen), nl=False)
        seen = now


@click.group("service")
def service_command() -> None:
    """Start the daemon at login."""


@service_command.command("install")
@_kind
def _install(kind: str | None) -> None:
    """Install the service and start it."""
    service = manager.describe(kind, _state())
    manager.install(service, _checked_state())
    output.line(msg("Installed {file}. {hint}", file=service.file, hint=service.hint))


@service_command.command("uninstall")
@_kind
def _uninstall(kind: str | None) -> None:
    """Stop the service and remove it."""
    service = manager.describe(kind, _state())
    output.line(
        msg("Removed {file}.", file=service.file)
        if manager.uninstall(service)
        else msg("It was not installed.")
    )


@service_command.command("print")
@_kind
def _print(kind: str | None) -> None:
    """Print the service's definition."""
    click.echo(manager.describe(kind, _state()).text, nl=False)
