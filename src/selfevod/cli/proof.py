"""replay, report, export, import and hub."""

import sys
from pathlib import Path

import click

from selfevod import files
from selfevod.cli import output
from selfevod.cli.learn import paths_argument
from selfevod.control import hub, notes, projects
from selfevod.daemon import scan
from selfevod.daemon.learner import Learner
from selfevod.ledger import sharing
from selfevod.proof import replay, report

_out = click.Path(dir_okay=False, path_type=Path)


@click.command("replay")
@paths_argument
@output.as_json
def replay_command(paths: tuple[Path, ...], as_json: bool) -> None:
    """Ask what it would have done for you. Stores nothing."""
    learner = Learner.rehearsal(with_history=False)
    found = scan.find(learner, paths)
    with output.progress() as progress:
        learner.read(found.stores, progress)
    output.warn(found.faults)
    result = replay.replay(learner)
    if as_json:
        return output.emit(result)
    output.line(
        f"Of {result.failures} failed calls, {result.repeats} repeated a failure of an earlier session. selfevod"
        f" would have answered {result.answered} with a fix: {result.confirmed} times it is what then worked, and"
        f" {result.refuted} times it was tried and failed."
    )
    for mistake in result.mistakes:
        click.echo()
        output.heading(mistake.error)
        output.line(
            f"Repeated {mistake.repeats}×, costing {mistake.calls} calls and {mistake.tokens:,} tokens.",
            2,
        )
        learned = f"Learned {mistake.learned}, would have answered {mistake.answered} later failure(s): {mistake.fix}"
        output.line(learned if mistake.answered else "No fix was known in time.", 2)
    return None


@click.command("report")
@click.option("--out", type=_out, default="selfevod-report.html", show_default=True)
@click.option("--language", type=click.Choice(["en", "zh"]), help="By default, yours.")
def report_command(out: Path, language: str | None) -> None:
    """Write one HTML page on the lessons, their effect and their cost."""
    files.write(out, report.render(Learner.open(writing=False), language).encode())
    output.line(f"Wrote {out.absolute()}")


@click.command("export")
@click.option("--out", type=_out, help="By default, stdout.")
def export_command(out: Path | None) -> None:
    """Write the live lessons as a file for another machine."""
    learner = Learner.open()
    text = sharing.export(learner.state, [x for found in learner.surveys() for x in found.lessons])
    files.write(out, text, mode=0o644) if out else click.echo(text, nl=False)


@click.command("import")
@click.argument("file", type=_out)
@output.as_json
def import_command(file: Path, as_json: bool) -> None:
    """Take in exported lessons. They wait for your approval."""
    new = projects.import_lessons(Learner.open(), file, Path.cwd())
    output.emit({"new": new}) if as_json else output.line(
        f"{new} new lesson(s). See them: selfevod review"
    )


@click.group("hub")
def hub_command() -> None:
    """Find and install other people's skills."""


@hub_command.command("search")
@click.argument("words", nargs=-1)
@click.option("--limit", default=10, type=click.IntRange(1, 100))
@output.as_json
def _search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search ClawHub. With no WORDS, suggest some and send nothing."""
    query = " ".join(words)
    if not query:
        queries = hub.suggested_queries(
            [x for s in Learner.open(writing=False).surveys() for x in s.lessons]
        )
        if as_json:
            return output.emit({"suggestions": queries})
        for number, suggestion in enumerate(queries, 1):
            output.line(f"{number}. {suggestion}")
        asking = queries and sys.stdin.isatty()
        picked = (
            click.prompt("Search for (0: none)", type=click.IntRange(0, len(queries)), default=0)
            if asking
            else 0
        )
        if not picked:
            return output.line("Nothing was sent. To search: selfevod hub search WORDS")
        query = queries[picked - 1]
    results = hub.search(query, limit)
    if as_json:
        return output.emit({"results": results})
    for result in results:
        output.heading(f"{result['ref']}  {result.get('displayName') or ''}")
        output.line(str(result.get("summary") or ""), 2)
    return output.line(
        "To install one: selfevod hub install NAME" if results else "Nothing was found."
    )


@hub_command.command("install")
@click.argument("source")
def _install(source: str) -> None:
    """Install from ClawHub by name, or from a folder or a git URL."""
    project = notes.reflecting_project(Learner.open(writing=False), Path.cwd())
    click.echo(hub.install(source, project.root / "skills"))
