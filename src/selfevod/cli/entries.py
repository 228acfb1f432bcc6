"""learnings, reflect and insights."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO

import click

from selfevod.cli import output
from selfevod.control import notes
from selfevod.daemon.learner import Learner
from selfevod.detectors.feed import read_feed
from selfevod.errors import UserError
from selfevod.learnings import logbook, search, upkeep, vocabulary
from selfevod.model.lesson import day_of
from selfevod.model.task import identity

_folder = click.option(
    "--dir",
    "chosen",
    type=click.Path(file_okay=False, path_type=Path),
    help="The .learnings folder. By default, this project's.",
)
_STATUS = click.Choice([*vocabulary.STATUSES, *vocabulary.HEAL_STATUSES])
_PRIORITY = click.Choice(vocabulary.PRIORITIES)


@click.group("learnings")
def learnings_command() -> None:
    """List, add, change and tidy the entries in .learnings."""


@learnings_command.command("list")
@_folder
@click.option("--status", type=_STATUS, metavar="STATUS", help="pending, resolved, promoted…")
@click.option("--priority", type=_PRIORITY)
@click.option("--area", help="frontend, backend, infra, tests, docs, config…")
@click.option(
    "--kind", help="correction, knowledge_gap, best_practice, error, feature_request or heal."
)
@click.option("--days", type=click.IntRange(0), help="Logged within this many days.")
@click.option(
    "--older-than", type=click.IntRange(0), metavar="DAYS", help="Logged longer ago than this."
)
@click.option("--text", help="Words that the entry holds.")
@click.option("--count", is_flag=True, help="Print only how many, by status.")
@output.as_json
def _list(chosen: Path | None, count: bool, as_json: bool, **filters: Any) -> None:
    """List entries, by file name and then position."""
    if chosen and not chosen.is_dir():
        raise UserError(f"{chosen}: there is no such folder.")
    folder = notes.folder_for(Learner.open(writing=False), Path.cwd(), chosen)
    entries = search.matching(folder.entries(), search.Filters(**filters), day_of(time.time()))
    counts = dict(Counter(entry.status or "no status" for entry in entries))
    if as_json:
        return output.emit(
            {"total": len(entries), **counts} if count else [search.in_brief(e) for e in entries]
        )
    for entry in () if count else entries:
        output.line(
            f"{entry.id or entry.where}  {entry.status or '-'}  {entry.priority or '-'}  {entry.logged or '-'}"
        )
        output.line(entry.summary[:200], 2, dim=True)
    return output.line(
        f"{len(entries)} entries" + "".join(f", {n} {status}" for status, n in counts.items())
    )


@learnings_command.command("add")
@click.argument("summary")
@_folder
@click.option(
    "--kind",
    type=click.Choice(list(logbook.KINDS)),
    default="best_practice",
    metavar="KIND",
    help="correction, knowledge_gap, best_practice (the default), error, feature_request or heal.",
)
@click.option("--details", default="", help="What happened, and why.")
@click.option("--action", default="", help="What to do next time.")
@click.option("--error", default="", help="The error's line.")
@click.option("--command", default="", help="The command that failed.")
@click.option("--priority", type=_PRIORITY)
@click.option("--area", default="")
@click.option("--tags", default="", help="Separated by commas.")
@click.option("--files", default="", help="Related files, separated by commas.")
@click.option("--pattern-key", default="", help="An entry that has it already is counted again.")
@output.as_json
def _add(chosen: Path | None, as_json: bool, priority: str | None, **fields: str) -> None:
    """Log an entry, unless one says it already."""
    id_, is_new = notes.log(
        Learner.open(), Path.cwd(), logbook.Note(priority=priority or "", **fields), chosen
    )
    if as_json:
        return output.emit({"id": id_, "new": is_new})
    return output.line(
        f"Logged {id_}." if is_new else f"{id_} says this already, and was counted again."
    )


@learnings_command.command("set")
@click.argument("name", metavar="ID")
@_folder
@click.option(
    "--status", type=_STATUS, metavar="STATUS", help="pending, in_progress, resolved, wont_fix…"
)
@click.option("--priority", type=_PRIORITY)
@click.option("--area", default="")
@click.option("--notes", "remarks", default="", help="For the Resolution block.")
@click.option("--commit", default="", help="The commit or pull request that resolved it.")
@click.option("--promoted", default="", metavar="FILE", help="Where it was promoted to.")
@click.option("--skill-path", default="", help="The skill that was made of it.")
@click.option("--see-also", default="", metavar="IDS")
def _set(name: str, chosen: Path | None, remarks: str, commit: str, **fields: str | None) -> None:
    """Change one entry, named by its id or as FILE:LINE."""
    labels = {"see_also": "See Also", "skill_path": "Skill-Path"}
    changes = {labels.get(key, key.capitalize()): value for key, value in fields.items() if value}
    if not (changes or remarks or commit):
        raise UserError("Say what to change, as in --status resolved.")
    learner = Learner.open()
    folder = notes.folder_for(learner, Path.cwd(), chosen)
    with learner.writing():
        logbook.set_fields(folder, folder.find(name), time.time(), changes, remarks, commit)
        notes.refresh(learner, folder, Path.cwd())
    output.line(f"Changed {name}.")


@learnings_command.command("tidy")
@_folder
@click.option("--dry-run", is_flag=True, help="Say what would be done, and do nothing.")
@output.as_json
def _tidy(chosen: Path | None, dry_run: bool, as_json: bool) -> None:
    """Merge equal Pattern-Keys, mark stale entries, archive closed ones."""
    chores = notes.tidy(Learner.open(writing=not dry_run), Path.cwd(), chosen, dry_run)
    if as_json:
        return output.emit(
            [
                {"action": c.action, "id": c.entry.id, "other": c.other and c.other.id}
                for c in chores
            ]
        )
    for chore in chores:
        output.line(("would " if dry_run and chore.action != upkeep.SIMILAR else "") + str(chore))
    return None if chores else output.line("Nothing to tidy.")


@learnings_command.command("ingest")
@click.argument("feed", type=click.File("rb"), default="-", metavar="[FILE]")
@_folder
@output.as_json
def _ingest(feed: BinaryIO, chosen: Path | None, as_json: bool) -> None:
    """Log the candidates of a simplify-and-harden summary."""
    text = feed.read().decode("utf-8-sig", errors="replace")
    try:
        candidates = read_feed(text, default_task=identity(text)[:8])
    except ValueError as error:
        raise UserError(f"{feed.name}: {error}.") from None
    learner = Learner.open()
    folder = notes.folder_for(learner, Path.cwd(), chosen)
    with learner.writing():
        counts = logbook.ingest(folder, [(c, time.time()) for c in candidates], others_too=True)
        notes.refresh(learner, folder, Path.cwd())
    output.emit(counts) if as_json else output.line(
        "{new} new, {counted} counted again, {seen_before} seen before.".format(**counts)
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
    output.emit({"new": new, "aggregate": path}) if as_json else output.line(
        f"{new} new reflection(s) in {path}"
    )
    output.warn(faults)
    sys.exit(2 if faults else 0)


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
            click.echo(f"“{notes.set_proposal(project, *change)}” is now {change[1]}.", err=as_json)
    found = notes.insights_for(learner, project)
    if as_json:
        return output.emit(found)
    sections = {
        "What to do next": found.next_steps,
        "Top issues": [
            f"{i.get('pattern')} ({i.get('occurrences')}×, {i.get('severity')})"
            for i in found.top_issues
        ],
        "Best practices": [
            f"{i.get('strategy')} ({i.get('successes')} of {i.get('uses')})"
            for i in found.best_practices
        ],
        "Skill candidates": [
            f"{i.get('pattern')} ({i.get('frequency')}×)" for i in found.skill_candidates
        ],
        "Knowledge gaps": [str(i.get("finding")) for i in found.knowledge_gaps],
        "Open proposals": [
            f"{i.get('proposal')} ({i.get('occurrence_count')}×)" for i in found.proposals
        ],
    }
    for title, rows in sections.items():
        if rows:
            output.heading(title)
        for row in rows:
            output.line(f"- {row}", 2)
    return (
        None
        if any(sections.values())
        else output.line(f"Nothing stands out yet in {project.title}.")
    )
