"""Printing: in the owner's language, within 80 columns, and plain in a pipe."""

import contextlib
import functools
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from selfevod import places
from selfevod.app.language import chosen
from selfevod.config import Settings, config_file, load_settings
from selfevod.errors import UserError
from selfevod.messages import as_message, msg, plural
from selfevod.text import wrapping
from selfevod.text.translation import ENGLISH, translate

if TYPE_CHECKING:  # it is slow to import, and a wrong call has no need of it
    from selfevod.app.learner import Synced

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@functools.cache
def language() -> str:
    try:
        settings = load_settings(config_file(Path(places.state_folder())))
    except UserError:  # the command that needs the settings says what is wrong with them
        settings = Settings()
    return chosen(settings) or ENGLISH


def say(text: str) -> str:
    return translate(text, language())


def emit(value: object) -> None:
    click.echo(msgspec.json.encode(value, enc_hook=str).decode())


def width() -> int:
    return max(40, shutil.get_terminal_size().columns) if sys.stdout.isatty() else 80


def line(text: str = "", indent: int = 0, **style: Any) -> None:
    text = "".join(c if c.isprintable() else " " for c in say(text))
    for number, row in enumerate(wrapping.rows(text, width() - indent - 2)):
        click.secho((" " * (indent + 2 * bool(number)) + row).rstrip(), **style)


def echo(text: str, indent: int = 0, **style: Any) -> None:
    """Keeps the text's own lines. English is left for the terminal to wrap, and for grep."""
    for own in say(text).split("\n"):
        margin = " " * (indent + len(own) - len(own.lstrip(" ")))
        rows = wrapping.rows(own, width() - len(margin) - 2)
        click.secho(
            " " * indent + own if language() == ENGLISH else margin + f"\n  {margin}".join(rows),
            **style,
        )


def confirm(question: str, default: bool = False) -> bool:
    return click.confirm(say(question), default)


def sessions(count: int) -> str:
    return plural(count, "{count} session", "{count} sessions")


def local_time(moment: str | None) -> str:
    """`moment` is as the JSON has it."""
    return (
        datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M")
        if moment
        else msg("never")
    )


def heading(text: str) -> None:
    line(text, bold=True)


def complain(fault: object, **style: Any) -> None:
    echo(msg("selfevod: {fault}", fault=fault), err=True, **style)


def warn(faults: Iterable[str]) -> None:
    for fault in faults:
        complain(fault, fg="yellow")


def lesson(facts: dict[str, Any], with_steps: bool = False) -> None:
    """Its id and standing, and the sentence that the agent is, or would be, given."""
    colour = {"live": "green", "trial": "green", "held": "yellow", "review": "yellow"}.get(
        facts["state"]
    )
    counts = msg(
        "{times}× in {sessions}", times=facts["occurrences"], sessions=sessions(facts["sessions"])
    )
    columns = (facts["id"], as_message(facts["state"]), as_message(facts["scope"]), counts)
    marks = [msg("reworded")] if facts["reworded"] else []
    line("  ".join(map(say, (*columns, *marks))), fg=colour)
    for row in facts["told"].split("\n")[: None if with_steps else 1]:
        line(row, 2)
    if facts["enforced"]:
        line(msg("Enforced: denies {denies}.", denies=facts["denies"]), 2)
    if facts["state"] != "live":
        line(msg("({why})", why=facts["why"]), 2, dim=True)


def change(action: str, path: object) -> str:
    return f"{say(as_message(action))} {path}"


def writes(synced: "Synced") -> None:
    for row in dict.fromkeys(change(write.action, write.path) for write in synced.writes):
        line(row)
    shortfalls(synced)


def shortfalls(synced: "Synced") -> None:
    warn(synced.all_faults)
    warn(
        msg("Left in {path}: text that was edited, or is not on record as selfevod's.", path=path)
        for path in synced.left
    )


def exit_unless_whole(synced: "Synced") -> None:
    if not synced.is_whole:
        sys.exit(1)


@contextlib.contextmanager
def progress() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress

    with Progress(
        say(msg("Reading")),
        BarColumn(),
        DownloadColumn(),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
