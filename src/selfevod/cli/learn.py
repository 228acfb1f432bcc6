"""demo, scan and inspect."""

import os
import tempfile
from importlib import resources
from pathlib import Path

import click

from selfevod.app import inspection, model, scan
from selfevod.app.learner import Learner
from selfevod.app.proof import facts
from selfevod.cli import output
from selfevod.cli.model import show_questions
from selfevod.hosts import registry

_TOP = 8
paths_argument = click.argument(
    "paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]..."
)


@click.command("scan")
@paths_argument
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Make this folder the one project and root, with a ledger of its own.",
)
@click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")
@click.option("--from-now", is_flag=True, help="Skip the past: learn only from what comes next.")
@output.as_json
def scan_command(
    paths: tuple[Path, ...], out: Path | None, dry_run: bool, from_now: bool, as_json: bool
) -> None:
    """Read what is new, learn from it and write it down.

    With no PATH, it reads every host that it finds.
    """
    learner = scan.learner_for(out, dry_run)
    with output.progress() as progress:
        scanned = scan.scan(learner, paths, dry_run, from_now, progress)
    output.warn(scanned.faults)
    if not scanned.stores:
        looked = paths or [host.home() for host in registry.every_host()]
        click.echo(
            "No transcripts found. Looked in:" + "".join(f"\n  {p}" for p in looked), err=as_json
        )
        click.echo("Name a folder with `selfevod scan PATH`, or try `selfevod demo`.", err=as_json)
    if scanned.withdrawn is not None:
        _show_withdrawn(scanned.withdrawn, dry_run, as_json)
        scanned.totals["withdrawn"] = sum(scanned.withdrawn.values())
    if as_json:
        output.emit(scanned.totals)
    elif dry_run:
        click.echo("".join(scanned.diffs) or "Nothing would change.")
        show_questions(learner)
    elif scanned.stores:
        _show(scanned)
        home = f"--home {learner.state} " if out else ""
        click.echo(f"\nSee all: selfevod {home}list\nTake one back: selfevod {home}undo ID")
    output.exit_unless_whole(scanned.synced)


def _show_withdrawn(reasons: dict[str, int], dry_run: bool, to_stderr: bool) -> None:
    lessons = output.counted(sum(reasons.values()), "lesson")
    lines = [
        f"The upgrade {'would withdraw' if dry_run else 'withdrew'} {lessons}{':' if reasons else '.'}"
    ]
    lines += [f"  {count}: {why}" for why, count in reasons.items()]
    click.echo("\n".join([*lines, ""]), err=to_stderr)


def _show(scanned: scan.Scanned) -> None:
    sessions, tasks, calls, lessons, skills = (
        output.counted(scanned.totals[f"{noun}s"], noun)
        for noun in ("session", "task", "call", "lesson", "skill")
    )
    failed = scanned.totals["failures"]
    output.line(f"{sessions}, {tasks}, {calls}, {failed} failed: {lessons}, {skills}.")
    told = [(x, s) for s in scanned.synced.surveys for x in s.lessons if x.is_told]
    for lesson, survey in sorted(told, key=lambda pair: (-pair[0].sessions, -pair[0].last_seen))[
        :_TOP
    ]:
        brief = facts.in_brief(lesson, survey)
        click.echo()
        output.lesson(brief)
        for place in filter(None, (brief["skill"], brief["rule"])):
            click.secho(f"  in {os.path.relpath(place, survey.project.root)}", dim=True)
    roots = {
        s.project.root
        for s in scanned.synced.surveys
        for w in scanned.synced.writes
        if w.project == s.project.path
    }
    otherwise = "No file had to change." if scanned.synced.is_whole else "Nothing was written."
    click.echo("\n" + ("\n".join(f"Written under {root}" for root in sorted(roots)) or otherwise))


@click.command("demo")
@click.option("--language", type=click.Choice(["en", "zh"]), default="en", help="Of the history.")
@output.as_json
def demo_command(language: str, as_json: bool) -> None:
    """See it work on a small bundled history, in a temporary folder."""
    out = Path(tempfile.mkdtemp(prefix="selfevod-demo-"))
    learner = scan.demo_learner(out)
    with resources.as_file(resources.files("selfevod") / "demo" / f"{language}.jsonl") as history:
        scanned = scan.scan(learner, (history,), False, False, None)
    if as_json:
        return output.emit(scanned.totals | {"folder": str(out)})
    _show(scanned)
    click.echo(f"Look around: selfevod --home {learner.state} list")
    return click.echo("Then, for your own history: selfevod setup")


@click.command("inspect")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH..."
)
@click.option(
    "--model", "with_model", is_flag=True, help="Also ask the model that the config names."
)
@output.as_json
def inspect_command(paths: tuple[Path, ...], with_model: bool, as_json: bool) -> None:
    """Show what the detectors see, and why. Stores nothing."""
    learner = Learner.rehearsal(with_history=False)
    if with_model:
        model.require(learner)
    found = scan.find(learner, paths)
    signals, faults = inspection.inspect(learner, found.stores, with_model)
    output.warn([*found.faults, *faults, *model.faults(learner)])
    last = None
    for source, s in signals:
        if as_json:
            output.emit(
                {
                    "source": source,
                    "line": s.line,
                    "kind": s.kind,
                    "lasting": s.lasting,
                    "fix_lines": s.fix_lines,
                    "why": s.why,
                    "key": s.key,
                    "words": s.words,
                }
            )
            continue
        if source != last:
            click.secho(last := source, bold=True)
        said = f"“{s.words}” " if s.words and not s.steps else ""
        output.line(f"{s.line}: {s.kind}{', lasting' * s.lasting}: {said}{s.why}", 2)
