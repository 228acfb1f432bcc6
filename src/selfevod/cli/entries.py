"""learnings, reflect and insights."""

import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, BinaryIO

import click

from selfevod.app import notes
from selfevod.app.learner import Learner
from selfevod.cli import output
from selfevod.detectors.feed import read_feed
from selfevod.errors import UserError
from selfevod.learnings import feed, logbook, search, upkeep, vocabulary
from selfevod.learnings.entry import Entry
from selfevod.learnings.reflecting.insights import Insights
from selfevod.messages import as_message, msg, plural, series
from selfevod.model.lesson import day_of
from selfevod.model.task import identity
from selfevod.text.encodings import Saved

_FOLDER_HELP = msg("The .learnings folder. By default, this project's.")
_any_folder = click.option(
    "--dir", "chosen", type=click.Path(file_okay=False, path_type=Path), help=_FOLDER_HELP
)
_existing_folder = click.option(
    "--dir",
    "chosen",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help=_FOLDER_HELP,
)
_status = click.option(
    "--status",
    type=click.Choice([*vocabulary.STATUSES, *vocabulary.HEAL_STATUSES]),
    metavar="STATUS",
    help="pending, in_progress, resolved, wont_fix, promoted…",
)
_priority = click.option("--priority", type=click.Choice(vocabulary.PRIORITIES))
_area = click.option("--area", help="frontend, backend, infra, tests, docs, config…")
_KINDS_HELP = msg("correction, knowledge_gap, best_practice, error, feature_request or heal.")
_LABELS = {"see_also": "See Also", "skill_path": "Skill-Path"}


@click.group("learnings")
def learnings_command() -> None:
    """List, add, change and tidy the entries in .learnings."""


@learnings_command.command("list")
@_existing_folder
@_status
@_priority
@_area
@click.option("--kind", help=_KINDS_HELP)
@click.option("--days", type=click.IntRange(0), metavar="DAYS", help="Logged this lately.")
@click.option("--older-than", type=click.IntRange(0), metavar="DAYS", help="Logged longer ago.")
@click.option("--text", help="Words that the entry holds.")
@click.option("--count", is_flag=True, help="Print only how many, by status.")
@output.as_json
def _list(chosen: Path | None, count: bool, as_json: bool, **filters: Any) -> None:
    """List entries, by file name and then position."""
    folder = notes.folder_for(Learner.open(writing=False), Path.cwd(), chosen)
    entries = search.matching(folder.entries(), search.Filters(**filters), day_of(time.time()))
    output.warn(folder.unread())
    counts = Counter(entry.status or "no status" for entry in entries)
    if as_json and count:
        output.emit({"total": len(entries), **counts})
    elif as_json:
        output.emit([search.in_brief(entry) for entry in entries])
    else:
        for entry in () if count else entries:
            _show_entry(entry)
        total = plural(len(entries), "{count} entry", "{count} entries")
        output.line(
            series(
                [
                    total,
                    *(
                        msg("{count} {status}", count=n, status=as_message(status))
                        for status, n in counts.items()
                    ),
                ]
            )
        )


@learnings_command.command("add")
@click.argument("summary")
@_any_folder
@click.option(
    "--kind",
    type=click.Choice(list(vocabulary.KINDS)),
    default="best_practice",
    show_default=True,
    metavar="KIND",
    help=_KINDS_HELP,
)
@click.option("--details", help="What happened, and why.")
@click.option("--action", help="What to do next time.")
@click.option("--error", help="The error's line.")
@click.option("--command", help="The command that failed.")
@click.option("--reproducible", type=click.Choice(["yes", "no", "unknown"]))
@click.option("--complexity", type=click.Choice(["simple", "medium", "complex"]))
@click.option("--related-features", help="For a feature request.")
@_priority
@_area
@click.option("--tags", help="Separated by commas.")
@click.option("--files", help="Related files, separated by commas.")
@click.option("--pattern-key", help="An entry that has it already is counted again.")
@output.as_json
def _add(chosen: Path | None, as_json: bool, **fields: str | None) -> None:
    """Log an entry, unless one says it already."""
    note = logbook.NewEntry(**{name: value or "" for name, value in fields.items()})
    with notes.changing(Learner.open(), Path.cwd(), chosen) as folder:
        id_, is_new = logbook.add(folder, note, time.time())
    if as_json:
        output.emit({"id": id_, "new": is_new})
    elif is_new:
        output.line(msg("Logged {id} in {path}", id=id_, path=folder.path))
    else:
        output.line(
            msg(
                "{id} is about this already. It was counted again, and any new text was added to it.",
                id=id_,
            )
        )


@learnings_command.command("set")
@click.argument("name", metavar="ID")
@_existing_folder
@_status
@_priority
@_area
@click.option("--notes", "remarks", default="", help="For the Resolution block.")
@click.option("--commit", default="", help="The commit or pull request that resolved it.")
@click.option("--promoted", metavar="FILE", help="Where it was promoted to.")
@click.option("--skill-path", help="The skill that was made of it.")
@click.option("--see-also", metavar="IDS", help="Entries to link it to.")
@output.as_json
def _set(
    name: str, chosen: Path | None, remarks: str, commit: str, as_json: bool, **fields: str | None
) -> None:
    """Change one entry, named by its id or as FILE:LINE."""
    changes = {_LABELS.get(key, key.capitalize()): value for key, value in fields.items() if value}
    if not (changes or remarks or commit):
        raise UserError(msg("Say what to change, as in --status resolved."))
    with notes.changing(Learner.open(), Path.cwd(), chosen) as folder:
        entry = folder.find(name)
        logbook.set_fields(folder, entry, time.time(), changes, remarks, commit)
    if as_json:
        output.emit({"id": entry.id, "file": entry.file, "line": entry.line, "set": changes})
    else:
        output.line(msg("Changed {entry}.", entry=entry.name))


@learnings_command.command("tidy")
@_existing_folder
@click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")
@output.as_json
def _tidy(chosen: Path | None, dry_run: bool, as_json: bool) -> None:
    """Merge equal Pattern-Keys, mark stale entries, archive closed ones."""
    chores = notes.tidy(Learner.open(writing=not dry_run), Path.cwd(), chosen, dry_run)
    if as_json:
        rows = [(c.action, c.entry.name, c.other.name if c.other else None) for c in chores]
        output.emit([{"action": action, "id": id_, "other": other} for action, id_, other in rows])
    elif not chores:
        output.line(msg("Nothing to tidy."))
    else:
        for chore in chores:
            is_pending = dry_run and chore.action is not upkeep.Action.SIMILAR
            output.line(
                msg("would {chore}", chore=chore.in_words) if is_pending else chore.in_words
            )


@learnings_command.command("ingest")
@click.argument("source", type=click.File("rb"), default="-", metavar="[FILE]")
@_any_folder
@output.as_json
def _ingest(source: BinaryIO, chosen: Path | None, as_json: bool) -> None:
    """Log the candidates of a simplify-and-harden summary."""
    text, now = Saved(source.read()).text, time.time()
    try:
        candidates = read_feed(text, default_task=identity(text)[:8])
    except ValueError as error:
        raise UserError(msg("The feed cannot be read: {error}.", error=error)) from None
    with notes.changing(Learner.open(), Path.cwd(), chosen) as folder:
        counts = feed.ingest(folder, [(c, now) for c in candidates], others_too=True)
    if as_json:
        output.emit(counts)
    else:
        output.line(
            msg(
                "{new} new, {counted} counted again, {seen_before} seen before.",
                new=counts.new,
                counted=counts.counted,
                seen_before=counts.seen_before,
            )
        )


@click.command("reflect")
@click.argument(
    "paths",
    nargs=-1,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="[FILE]...",
)
@output.as_json
def reflect_command(paths: tuple[Path, ...], as_json: bool) -> None:
    """Sum memory/reflections, and any FILE, into the aggregate."""
    new, faults, path = notes.reflect(Learner.open(), Path.cwd(), list(paths))
    if as_json:
        output.emit({"new": new, "aggregate": path})
    else:
        output.line(
            plural(
                new,
                "{count} new reflection for {path}",
                "{count} new reflections for {path}",
                path=path,
            )
        )
    output.warn(faults)
    if faults:
        sys.exit(2)


@click.command("insights")
@click.option(
    "--set",
    "change",
    nargs=2,
    metavar="WORDS STATUS",
    help="Set the status of the proposal with these words in it.",
)
@output.as_json
def insights_command(change: tuple[str, str] | None, as_json: bool) -> None:
    """Say what many tasks add up to, and what to do next."""
    learner = Learner.open(writing=bool(change))
    project = notes.reflecting_project(learner, Path.cwd())
    if change:
        with learner.writing():
            proposal = notes.set_proposal(project, *change)
        output.echo(
            msg("“{proposal}” is now {status}.", proposal=proposal, status=change[1]), err=as_json
        )
    found = notes.insights_for(learner, project)
    sections = {title: rows for title, rows in _sections(found).items() if rows}
    if as_json:
        output.emit(found)
    elif not sections:
        output.line(msg("Nothing stands out yet in {project}.", project=project.title))
    else:
        for title, rows in sections.items():
            output.heading(title)
            for row in rows:
                output.line(f"- {output.say(row)}", 2)


def _show_entry(entry: Entry) -> None:
    columns = (entry.name, entry.status, entry.priority, entry.logged)
    output.line("  ".join(column or "-" for column in columns))
    output.line(entry.summary[:200], 2, dim=True)


def _sections(found: Insights) -> dict[str, list[str]]:
    def each(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [defaultdict(lambda: "?", item) for item in items]

    def times(items: list[dict[str, Any]], what: str, count: str) -> list[str]:
        return [msg("{what} ({count}×)", what=x[what], count=x[count]) for x in each(items)]

    return {
        msg("What to do next"): found.next_steps,
        msg("Top issues"): [
            msg(
                "{pattern} ({count}×, {severity})",
                pattern=x["pattern"],
                count=x["occurrences"],
                severity=x["severity"],
            )
            for x in each(found.top_issues)
        ],
        msg("Best practices"): [
            msg(
                "{strategy} ({successes} of {uses})",
                strategy=x["strategy"],
                successes=x["successes"],
                uses=x["uses"],
            )
            for x in each(found.best_practices)
        ],
        msg("Skill candidates"): times(found.skill_candidates, "pattern", "frequency"),
        msg("Knowledge gaps"): [str(x["finding"]) for x in each(found.knowledge_gaps)],
        msg("Open proposals"): times(found.proposals, "proposal", "occurrence_count"),
        msg("Bottlenecks"): times(found.bottlenecks, "location", "frequency"),
    }
