"""Printing: within 80 columns, lined up with Chinese text, and plain in a pipe."""

import contextlib
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

import click
import msgspec
from rich.cells import cell_len, chop_cells

from selfevod.app.learner import Synced

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def emit(value: object) -> None:
    click.echo(msgspec.json.encode(value, enc_hook=str).decode())


def width() -> int:
    return max(40, shutil.get_terminal_size().columns) if sys.stdout.isatty() else 80


def line(text: str = "", indent: int = 0, **style: Any) -> None:
    """Wrapped by the cells that characters take. A path is never broken."""
    room, current = width() - indent - 2, ""
    rows = []
    for word in "".join(c if c.isprintable() else " " for c in text).split(" "):
        for piece in [word] if "/" in word or "\\" in word else chop_cells(word, room) or [""]:
            if current.strip() and cell_len(f"{current} {piece}") > room:
                rows.append(current)
                current = piece
            else:
                current = f"{current} {piece}" if current else piece
    for number, row in enumerate([*rows, current]):
        click.secho((" " * (indent + 2 * bool(number)) + row).rstrip(), **style)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def local_time(moment: str | None) -> str:
    """`moment` is as the JSON has it."""
    return (
        datetime.fromisoformat(moment).astimezone().strftime("%Y-%m-%d %H:%M")
        if moment
        else "never"
    )


def heading(text: str) -> None:
    line(text, bold=True)


def warn(faults: Iterable[str]) -> None:
    for fault in faults:
        click.secho(f"selfevod: {fault}", err=True, fg="yellow")


def lesson(facts: dict[str, Any], with_steps: bool = False) -> None:
    """Its id and standing, and the sentence that the agent is, or would be, given."""
    colour = {"live": "green", "trial": "green", "held": "yellow", "review": "yellow"}.get(
        facts["state"]
    )
    counts = f"{facts['occurrences']}× in {counted(facts['sessions'], 'session')}"
    line(f"{facts['id']}  {facts['state']}  {facts['scope']}  {counts}", fg=colour)
    for row in facts["told"].split("\n")[: None if with_steps else 1]:
        line(row, 2)
    if facts["enforced"]:
        line(f"Enforced: denies {facts['denies']}.", 2)
    if facts["state"] != "live":
        line(f"({facts['why']})", 2, dim=True)


def writes(synced: Synced) -> None:
    for write in synced.writes:
        line(f"{write.action} {write.path}")
    shortfalls(synced)


def shortfalls(synced: Synced) -> None:
    warn(synced.all_faults)
    warn(
        f"Left in {path}: text that was edited, or is not on record as selfevod's."
        for path in synced.left
    )


def exit_unless_whole(synced: Synced) -> None:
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
        "Reading", BarColumn(), DownloadColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
