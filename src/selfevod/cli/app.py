"""The command group, its grouped help, and how faults become exit codes."""

import copy
import functools
import importlib
import io
import os
import sqlite3
import sys
from typing import Any

import click

from selfevod.cli import output
from selfevod.cli.help import translate_click, translated
from selfevod.errors import UserError
from selfevod.messages import msg

# Each heading's commands, with the module that defines them. A module is imported only when
# one of its commands runs.
GROUPS = {
    msg("Start here"): {"setup": "setup", "status": "health"},
    msg("Your lessons"): {"review": "review", "list": "lessons", "show": "lessons", "report": "proof"},
    msg("Your decisions"): {**dict.fromkeys(("approve", "reject", "edit"), "decisions"), "enforce": "enforce", "undo": "decisions"},
    msg("Setting up by hand"): {"demo": "learn", "scan": "learn", "connect": "delivery", "disconnect": "delivery", "init": "delivery", "model": "model", "doctor": "health", "purge": "decisions"},
    msg("The daemon"): dict.fromkeys(("service", "start", "stop", "restart", "run", "logs"), "daemon"),
    msg("Skills, proof and sharing"): {"promote": "decisions", "extract": "decisions", **dict.fromkeys(("replay", "export", "import", "hub"), "proof")},
    msg("Entries"): dict.fromkeys(("learnings", "reflect", "insights"), "entries"),
    msg("For agents and tuning"): {"recall": "delivery", "hook": "delivery", "mcp": "delivery", "inspect": "learn"},
}  # fmt: skip
_EVERYDAY = 3  # the groups that `--help` describes; it only names the commands of the others
_MODULES = {name: module for commands in GROUPS.values() for name, module in commands.items()}


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        output.language.cache_clear()
        translate_click()
        # On a copy, as click keeps the --help option that it makes, words and all.
        return click.Group.main(copy.copy(self), *arguments, **options)

    def get_help(self, ctx: click.Context) -> str:
        """Translated only now, as --home and --config may have changed the language."""
        own = translated(self)
        own_context = own.context_class(own, info_name=ctx.info_name, **own.context_settings)
        own_context.meta.update(ctx.meta)
        return click.Group.get_help(own, own_context)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        defined = vars(importlib.import_module(f"selfevod.cli.{_MODULES[cmd_name]}"))
        command: click.Command = defined[f"{cmd_name}_command"]
        return translated(command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = list(GROUPS.items())
        shown = len(groups) if ctx.meta.get("every_command") else _EVERYDAY
        for heading, names in groups[:shown]:
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(output.say(heading)):
                formatter.write_dl(
                    [(f"{n:<10}", c.get_short_help_str(64)) for n, c in commands if c]
                )
        if others := [name for _, names in groups[shown:] for name in names]:
            with formatter.section(output.say(msg("More, which --help-all describes"))):
                formatter.write_text(", ".join(others))


def _help_all(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        ctx.meta["every_command"] = True
        click.echo(ctx.get_help())
        ctx.exit()


def _locate(_: click.Context, option: click.Parameter, path: str | None) -> None:
    if path:
        os.environ[f"SELFEVOD_{option.name}".upper()] = os.path.abspath(path)
        output.language.cache_clear()


_place = functools.partial(click.option, is_eager=True, expose_value=False, callback=_locate)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "terminal_width": 80}
)
@click.version_option(package_name="selfevod", help="Show the version and exit.")
@_place("--home", metavar="DIR", help="selfevod's own folder, as SELFEVOD_HOME.")
@_place("--config", metavar="FILE", help="The settings, as SELFEVOD_CONFIG.")
@click.option(
    "--help-all", is_flag=True, is_eager=True, expose_value=False, callback=_help_all,
    help="Describe every command.",
)  # fmt: skip
def selfevod() -> None:
    """Learn from your agents' transcripts, so that no mistake is made twice.

    New here? Try `selfevod demo`, then `selfevod setup`.
    """


def run_cli() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(
            stream, io.TextIOWrapper
        ):  # a pipe's reader expects UTF-8, whatever the locale
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        sys.exit(selfevod(prog_name="selfevod", standalone_mode=False))
    except click.ClickException as error:
        error.show(shown := io.StringIO())
        is_help = isinstance(error, click.exceptions.NoArgsIsHelpError)  # which is wrapped already
        (click.echo if is_help else output.echo)(shown.getvalue().removesuffix("\n"), err=True)
        sys.exit(error.exit_code)
    except click.Abort:
        output.echo(msg("Aborted!"), err=True)
        sys.exit(1)
    except UserError as error:
        output.complain(error)
        sys.exit(2)
    except sqlite3.Error as error:
        output.complain(
            msg(
                "the ledger cannot be used: {error}. If it is damaged, `selfevod scan` rebuilds it.",
                error=error,
            )
        )
        sys.exit(1)
    except OSError as error:
        output.complain(error)
        sys.exit(1)
