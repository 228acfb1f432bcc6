"""demo, scan and inspect."""

import tempfile
from importlib import resources
from pathlib import Path

import click

from selfevod.app import scan
from selfevod.app.learner import Learner
from selfevod.cli import output
from selfevod.hosts import registry
from selfevod.messages import msg, plural
from selfevod.text.translation import ENGLISH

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
        output.echo(msg("No transcripts found. Looked in:"), err=as_json)
        click.echo("\n".join(f"  {path}" for path in looked), err=as_json)
        output.echo(
            msg("Name a folder with `selfevod scan PATH`, or try `selfevod demo`."), err=as_json
        )
    if scanned.withdrawn is not None:
        show_withdrawn(scanned.withdrawn, dry_run, as_json)
        scanned.totals["withdrawn"] = sum(scanned.withdrawn.values())
    if as_json:
        output.emit(scanned.totals)
    elif dry_run:
        from selfevod.cli.model import show_questions  # slow to load

        click.echo(
            "".join(map(output.say, scanned.diffs)) or output.say(msg("Nothing would change."))
        )
        show_questions(learner)
    elif scanned.stores:
        _show(scanned)
        home = f"--home {learner.state} " if out else ""
        click.echo()
        click.echo(output.say(msg("See all: selfevod {home}list", home=home)))
        click.echo(output.say(msg("Take one back: selfevod {home}undo ID", home=home)))
    output.exit_unless_whole(scanned.synced)


def show_withdrawn(reasons: dict[str, int], dry_run: bool, to_stderr: bool) -> None:
    lessons = _lessons(sum(reasons.values()))
    if not reasons:
        heading = (
            msg("The upgrade would withdraw 0 lessons.")
            if dry_run
            else msg("The upgrade withdrew 0 lessons.")
        )
    else:
        heading = (
            msg("The upgrade would withdraw {lessons}:", lessons=lessons)
            if dry_run
            else msg("The upgrade withdrew {lessons}:", lessons=lessons)
        )
    output.echo(heading, err=to_stderr)
    for why, count in reasons.items():
        output.echo(f"{count}: {output.say(why)}", 2, err=to_stderr)
    click.echo(err=to_stderr)


def _lessons(count: int) -> str:
    return plural(count, "{count} lesson", "{count} lessons")


def _show(scanned: scan.Scanned) -> None:
    totals = scanned.totals
    output.line(
        msg(
            "{sessions}, {tasks}, {calls}, {failed} failed: {lessons}, {skills}.",
            sessions=output.sessions(totals["sessions"]),
            tasks=plural(totals["tasks"], "{count} task", "{count} tasks"),
            calls=plural(totals["calls"], "{count} call", "{count} calls"),
            failed=totals["failures"],
            lessons=_lessons(totals["lessons"]),
            skills=plural(totals["skills"], "{count} skill", "{count} skills"),
        )
    )
    for highlight in scanned.top:
        click.echo()
        output.lesson(highlight.brief)
        for place in highlight.places:
            click.secho(f"  {output.say(msg('in {path}', path=place))}", dim=True)
    roots = {
        s.project.root
        for s in scanned.synced.surveys
        for w in scanned.synced.writes
        if w.project == s.project.path
    }
    click.echo()
    for root in sorted(roots):
        output.echo(msg("Written under {root}", root=root))
    if not roots:
        output.echo(
            msg("No file had to change.")
            if scanned.synced.is_whole
            else msg("Nothing was written.")
        )


@click.command("demo")
@click.option(
    "--language", type=click.Choice(["en", "zh"]), help="Of the history. By default, yours."
)
@output.as_json
def demo_command(language: str | None, as_json: bool) -> None:
    """See it work on a small bundled history, in a temporary folder."""
    language = language or (ENGLISH if as_json else output.language())
    out = Path(tempfile.mkdtemp(prefix="selfevod-demo-"))
    learner = scan.demo_learner(out)
    with resources.as_file(resources.files("selfevod") / "demo" / f"{language}.jsonl") as history:
        scanned = scan.scan(learner, (history,), False, False, None)
    if as_json:
        return output.emit(scanned.totals | {"folder": str(out)})
    _show(scanned)
    click.echo(output.say(msg("Look around: selfevod --home {state} list", state=learner.state)))
    return output.echo(msg("Then, for your own history: selfevod setup"))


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
    from selfevod.app import inspection, model  # slow to load, and `scan` needs neither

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
