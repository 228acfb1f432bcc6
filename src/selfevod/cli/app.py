"""The command group, its grouped help, and how faults become exit codes."""

import importlib
import io
import os
import sqlite3
import sys

import click

from selfevod.errors import UserError

# Each heading's commands, with the module that defines them. A module is imported only when
# one of its commands runs.
GROUPS = {
    "Start here": {"setup": "setup", "status": "daemon"},
    "Your lessons": {"review": "review", "list": "lessons", "show": "lessons", "report": "proof"},
    "Your decisions": {**dict.fromkeys(("approve", "reject", "edit"), "decisions"), "enforce": "enforce", "undo": "decisions"},
    "Setting up by hand": {"demo": "learn", "scan": "learn", "connect": "delivery", "disconnect": "delivery", "init": "delivery", "model": "model", "doctor": "daemon", "purge": "decisions"},
    "The daemon": dict.fromkeys(("service", "start", "stop", "restart", "run", "logs"), "daemon"),
    "Skills, proof and sharing": {"promote": "decisions", "extract": "decisions", **dict.fromkeys(("replay", "export", "import", "hub"), "proof")},
    "Entries": dict.fromkeys(("learnings", "reflect", "insights"), "entries"),
    "For agents and tuning": {"recall": "delivery", "hook": "delivery", "mcp": "delivery", "inspect": "learn"},
}  # fmt: skip
_EVERYDAY = 3  # the groups that `--help` describes; it only names the commands of the others
_MODULES = {name: module for commands in GROUPS.values() for name, module in commands.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        defined = vars(importlib.import_module(f"selfevod.cli.{_MODULES[cmd_name]}"))
        command: click.Command = defined[f"{cmd_name}_command"]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = list(GROUPS.items())
        shown = len(groups) if ctx.meta.get("every_command") else _EVERYDAY
        for heading, names in groups[:shown]:
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{n:<10}", c.get_short_help_str(64)) for n, c in commands if c]
                )
        if others := [name for _, names in groups[shown:] for name in names]:
            with formatter.section("More, which --help-all describes"):
                formatter.write_text(", ".join(others))


def _help_all(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        ctx.meta["every_command"] = True
        click.echo(ctx.get_help())
        ctx.exit()


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "terminal_width": 80}
)
@click.version_option(package_name="selfevod")
@click.option("--home", metavar="DIR", help="selfevod's own folder, as SELFEVOD_HOME.")
@click.option("--config", metavar="FILE", help="The settings, as SELFEVOD_CONFIG.")
@click.option(
    "--help-all", is_flag=True, is_eager=True, expose_value=False, callback=_help_all,
    help="Describe every command.",
)  # fmt: skip
def selfevod(home: str | None, config: str | None) -> None:
    """Learn from your agents' transcripts, so that no mistake is made twice.

    New here? Try `selfevod demo`, then `selfevod setup`.
    """
    chosen = {"SELFEVOD_HOME": home, "SELFEVOD_CONFIG": config}
    os.environ.update({name: os.path.abspath(value) for name, value in chosen.items() if value})


def run_cli() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(
            stream, io.TextIOWrapper
        ):  # a pipe's reader expects UTF-8, whatever the locale
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        selfevod(prog_name="selfevod")
    except UserError as error:
        click.echo(f"selfevod: {error}", err=True)
        sys.exit(2)
    except sqlite3.Error as error:
        click.echo(
            f"selfevod: the ledger cannot be used: {error}. If it is damaged, `selfevod scan` rebuilds it.",
            err=True,
        )
        sys.exit(1)
    except OSError as error:
        click.echo(f"selfevod: {error}", err=True)
        sys.exit(1)
