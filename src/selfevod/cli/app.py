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
    "Every day": {"scan": "learn", "list": "lessons", "show": "lessons", "review": "decisions", "status": "daemon"},
    "Setting up": {"setup": "setup", "demo": "learn", "connect": "delivery", "disconnect": "delivery", "init": "delivery", "service": "daemon", "doctor": "daemon"},
    "The daemon": dict.fromkeys(("start", "stop", "restart", "run", "logs"), "daemon"),
    "Your decisions": dict.fromkeys(("approve", "reject", "edit", "promote", "extract", "undo", "purge"), "decisions") | {"enforce": "enforce"},
    "Proof and sharing": dict.fromkeys(("replay", "report", "export", "import", "hub"), "proof"),
    "Entries": dict.fromkeys(("learnings", "reflect", "insights"), "entries"),
    "For agents and tuning": {"recall": "delivery", "hook": "delivery", "mcp": "delivery", "inspect": "learn", "model": "model"},
}  # fmt: skip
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
        for heading, names in GROUPS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{n:<10}", c.get_short_help_str(64)) for n, c in commands if c]
                )


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "terminal_width": 80}
)
@click.version_option(package_name="selfevod")
@click.option("--home", metavar="DIR", help="selfevod's own folder, as SELFEVOD_HOME.")
@click.option("--config", metavar="FILE", help="The settings, as SELFEVOD_CONFIG.")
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
