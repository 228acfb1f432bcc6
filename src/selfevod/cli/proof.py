"""replay, report, export, import and hub."""

import functools
import os
import sys
from pathlib import Path

import click
from click.core import ParameterSource

from selfevod.app import hub, notes, projects, scan
from selfevod.app.learner import Learner
from selfevod.app.proof import replay, report
from selfevod.cli import output
from selfevod.cli.learn import paths_argument
from selfevod.errors import UserError
from selfevod.lessons import sharing
from selfevod.lessons.lesson import Lesson
from selfevod.messages import as_message, cause_of, msg, plural
from selfevod.text.translation import ENGLISH

_file = click.Path(dir_okay=False, path_type=Path)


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
    language = ENGLISH if as_json else output.language()
    result = replay.replay(learner.ledger, learner.settings, language)
    if as_json:
        output.emit(result)
    elif found.stores:
        _print_replay(result)
    else:
        output.line(msg("No transcripts found. Name a folder with `selfevod replay PATH`."))


def _print_replay(result: replay.Replay) -> None:
    for count, meaning in (
        (result.failures, msg("failed calls")),
        (result.repeats, msg("repeated a failure of an earlier session")),
        (result.answered, msg("of those selfevod would have answered with a fix")),
        (result.confirmed, msg("of its answers were what then worked")),
        (result.refuted, msg("were tried and failed")),
        (result.bypassed, msg("were not tried, and something else worked")),
        (result.unresolved, msg("were not tried, and nothing worked")),
        (result.warned, msg("more repeats it would have warned of, with no fix")),
    ):
        click.echo(f"{count:>7,}  {output.say(meaning)}")
    for mistake in result.mistakes:
        click.echo()
        output.heading(mistake.error)
        times = plural(mistake.repeats, "{count:,} time", "{count:,} times")
        calls, tokens = plural(mistake.calls, "{count:,} call", "{count:,} calls"), mistake.tokens
        output.line(
            msg(
                "Repeated {times}, costing {calls} and {tokens:,} tokens.",
                times=times,
                calls=calls,
                tokens=tokens,
            )
            if tokens
            else msg("Repeated {times}, costing {calls}.", times=times, calls=calls),
            2,
        )
        if mistake.fix:
            later = plural(
                mistake.answered + mistake.warned,
                "{count:,} later failure",
                "{count:,} later failures",
            )
            output.line(
                msg(
                    "Learned {learned}, would have answered {later}: {fix}",
                    learned=mistake.learned,
                    later=later,
                    fix=mistake.fix,
                ),
                2,
            )
        else:
            output.line(msg("It would have had no fix to give."), 2, dim=True)


@click.command("report")
@click.option("--out", type=_file, default="selfevod-report.html", show_default=True)
@click.option("--language", type=click.Choice(["en", "zh"]), help="By default, yours.")
@click.option("--serve", is_flag=True, help="Serve it on this machine, with buttons to decide.")
@click.option("--port", type=click.IntRange(1, 65535), help="For --serve. By default, a free one.")
@output.as_json
def report_command(
    out: Path, language: str | None, serve: bool, port: int | None, as_json: bool
) -> None:
    """Write one HTML page on the lessons, their effect and their cost."""
    has_out = click.get_current_context().get_parameter_source("out") is not ParameterSource.DEFAULT
    if has_out if serve else port:
        raise UserError(msg("Use --out to save the page, or --serve and --port to serve it."))
    if serve:
        _serve(language, port or 0, as_json)
    else:
        _write_report(out, language, as_json)


def _write_report(out: Path, language: str | None, as_json: bool) -> None:
    page = report.render(Learner.open(writing=False), language)
    _save(out, page.encode(errors="replace"), mode=0o600)  # it quotes the owner
    if as_json:
        output.emit({"file": out.absolute()})
    else:
        output.line(msg("Wrote {out}", out=out.absolute()))


def _serve(language: str | None, port: int, as_json: bool) -> None:
    from selfevod.app.proof import serve  # no other command needs a web server

    def announce(link: str) -> None:
        if as_json:
            output.emit({"url": link})
        else:
            output.echo(msg("Open this link. Ctrl+C stops the page."))
            click.echo(link)

    serve.serve(language, port, announce)


@click.command("export")
@click.option("--out", type=_file, help="By default, stdout.")
def export_command(out: Path | None) -> None:
    """Write the live lessons as a file for another machine."""
    learner = Learner.open()
    exported = sharing.export(learner.state, _every_lesson(learner))
    if out:
        _save(out, exported, mode=0o644)
    else:
        click.echo(exported, nl=False)


def _every_lesson(learner: Learner) -> list[Lesson]:
    return [lesson for found in learner.surveys() for lesson in found.lessons]


def _save(out: Path, content: bytes, mode: int) -> None:
    """Written in place, as the owner may name a symlink or a device such as /dev/stdout."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with open(out, "wb", opener=functools.partial(os.open, mode=mode)) as file:
            file.write(content)
    except OSError as error:
        raise UserError(
            msg("{out} cannot be written: {cause}.", out=out, cause=cause_of(error))
        ) from None


@click.command("import")
@click.argument("file", type=_file)
@output.as_json
def import_command(file: Path, as_json: bool) -> None:
    """Take in exported lessons. They wait for your approval."""
    new = projects.import_lessons(Learner.open(), file, Path.cwd())
    if as_json:
        output.emit({"new": new})
    elif new:
        output.line(
            plural(
                new,
                "Took in {count:,} lesson. See what waits: selfevod review",
                "Took in {count:,} lessons. See what waits: selfevod review",
            )
        )
    else:
        output.line(msg("Nothing in it is new here."))


@click.group("hub")
def hub_command() -> None:
    """Find and install other people's skills."""


@hub_command.command("search")
@click.argument("words", nargs=-1)
@click.option("--limit", default=10, type=click.IntRange(1, 100))
@output.as_json
def _search(words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Search ClawHub. With no WORDS, suggest some and send nothing."""
    if words:
        _print_results(" ".join(words), limit, as_json)
        return
    suggestions = hub.suggested_queries(_every_lesson(Learner.open(writing=False)))
    if as_json:
        output.emit({"suggestions": suggestions})
    elif picked := _pick(suggestions):
        _print_results(picked, limit, as_json)
    else:
        output.line(msg("Nothing was sent. To search: selfevod hub search WORDS"))


def _pick(suggestions: list[str]) -> str | None:
    for number, suggestion in enumerate(suggestions, 1):
        output.line(f"{number}. {suggestion}")
    if not suggestions or not sys.stdin.isatty():
        return None
    choices = click.IntRange(0, len(suggestions))
    picked: int = click.prompt(output.say(msg("Search for (0: none)")), type=choices, default=0)
    return suggestions[picked - 1] if picked else None


def _print_results(query: str, limit: int, as_json: bool) -> None:
    results = hub.search(query, limit)
    if as_json:
        output.emit({"results": results})
        return
    for result in results:
        output.heading(f"{result['ref']}  {result.get('displayName') or ''}")
        if result["warning"]:
            output.line(as_message(result["warning"]), 2, fg="yellow")
        output.line(str(result.get("summary") or ""), 2)
    output.line(
        msg("To install one: selfevod hub install NAME") if results else msg("Nothing was found.")
    )


@hub_command.command("install")
@click.argument("source")
def _install(source: str) -> None:
    """Install from ClawHub by name, or from a folder or a git URL."""
    project = notes.reflecting_project(Learner.open(writing=False), Path.cwd())
    output.echo(hub.install(source, hub.skills_folder(project)))
