"""review, and the owner's decisions."""

import sys
from pathlib import Path

import click

from selfevod.app import decide, enforce, extract, patches, projects
from selfevod.app.learner import Learner, Synced
from selfevod.app.proof import facts
from selfevod.cli import output
from selfevod.cli.enforce import suggest, suggestion_as_json
from selfevod.errors import UserError
from selfevod.ledger.decisions import Action
from selfevod.model.lesson import State
from selfevod.model.signal import Scope
from selfevod.service import process

_AT_ONCE = 7  # decisions in one review
_lesson_id = click.argument("name", metavar="ID")


def _report(learner: Learner, name: str, synced: Synced, as_json: bool = False) -> None:
    brief = facts.in_brief(*decide.find(learner, name))
    if as_json:
        output.emit(brief)
        output.shortfalls(synced)
    else:
        output.lesson(brief)
        output.writes(synced)
    output.exit_unless_whole(synced)


@click.command("review")
@output.as_json
def review_command(as_json: bool) -> None:
    """Go through the few things that wait for you."""
    learner = Learner.open(writing=False)
    surveys = learner.surveys()
    waiting = [(x, s) for s in surveys for x in s.lessons if x.state in (State.HELD, State.REVIEW)]
    waiting.sort(key=lambda pair: -pair[0].sessions)
    proposed = [patch for survey in surveys for patch in patches.proposed(survey)]
    broken = sorted(enforce.suggestions(surveys), key=lambda each: -each.times_broken)
    if as_json:
        diffs = [
            {"id": p.lesson.id, "state": "patch", "skill": str(p.path), "diff": p.diff()}
            for p in proposed
        ]
        briefs = [facts.in_brief(*pair) for pair in waiting]
        return output.emit([*briefs, *diffs, *map(suggestion_as_json, broken)])
    asking = sys.stdin.isatty()
    for lesson, found in waiting[: _AT_ONCE if asking else None]:
        output.lesson(facts.in_brief(lesson, found))
        choice = (
            click.prompt(
                "  [a]pprove, [r]eject or [s]kip",
                type=click.Choice("ars"),
                default="s",
                show_choices=False,
            )
            if asking
            else "s"
        )
        if choice != "s":
            output.writes(
                (decide.approve if choice == "a" else decide.reject)(Learner.open(), lesson.id)
            )
    for patch in proposed:
        output.heading(f"{patch.lesson.id}: your skill failed in use. A proposed change:")
        click.echo(patch.diff())
        if asking and click.confirm("  Apply it?"):
            patch.apply()
    for suggestion in broken[: _AT_ONCE if asking else None]:
        suggest(suggestion, asking)
    if not (waiting or proposed):
        return None if broken else output.line("Nothing waits for you.")
    return (
        None
        if asking
        else output.line("Decide with `selfevod approve ID [--patch]` or `selfevod reject ID`.")
    )


@click.command("approve")
@_lesson_id
@click.option(
    "--patch", is_flag=True, help="Apply the change that `review` proposes to your own skill."
)
@output.as_json
def approve_command(name: str, patch: bool, as_json: bool) -> None:
    """Let a held, waiting or paused lesson be told."""
    learner = Learner.open()
    if not patch:
        return _report(learner, name, decide.approve(learner, name), as_json)
    lesson, found = decide.find(learner, name)
    proposal = next((p for p in patches.proposed(found) if p.lesson is lesson), None)
    if proposal is None:
        raise UserError(f"No change to a skill is proposed for {lesson.id}. See `selfevod review`.")
    proposal.apply()
    click.echo(proposal.diff(), err=as_json)
    return _report(learner, name, learner.sync([lesson.project]), as_json)


@click.command("reject")
@_lesson_id
@output.as_json
def reject_command(name: str, as_json: bool) -> None:
    """Remove a lesson for good, whatever evidence comes."""
    learner = Learner.open()
    _report(learner, name, decide.reject(learner, name), as_json)


@click.command("edit")
@_lesson_id
@click.argument("text", required=False)
@click.option(
    "--scope",
    type=click.Choice([scope.value for scope in Scope]),
    help="Tell it in every project (machine, owner), in every project of the hosts that it was seen in (host), or only where it was learned (project).",
)
@output.as_json
def edit_command(name: str, text: str | None, scope: str | None, as_json: bool) -> None:
    """Reword a lesson, or move it. With neither, your editor opens."""
    learner, synced = Learner.open(), Synced()
    if text is not None or scope is None:
        current = str(facts.in_brief(*decide.find(learner, name))["summary"])
        synced = decide.reword(learner, name, text or click.edit(current) or "")
    if scope:
        reworded, synced = synced.writes, decide.move(learner, name, Scope(scope))
        synced.writes[:0] = reworded
    _report(learner, name, synced, as_json)


@click.command("promote")
@_lesson_id
@output.as_json
def promote_command(name: str, as_json: bool) -> None:
    """Make a lesson a rule in the instruction file now."""
    learner = Learner.open()
    _report(learner, name, decide.promote(learner, name), as_json)


@click.command("extract")
@click.argument("name")
@click.option(
    "--from", "lesson_id", metavar="ID", help="The lesson. By default, the one that NAME fits best."
)
@click.option("--dry-run", is_flag=True, help="Print the skill, and write nothing.")
def extract_command(name: str, lesson_id: str | None, dry_run: bool) -> None:
    """Give one lesson a skill of its own, called NAME."""
    learner = Learner.open(writing=not dry_run)
    lesson, found = extract.choose(learner, name, lesson_id, learner.project_at(Path.cwd()).path)
    skill = extract.preview(lesson, found, name)
    output.line(f"{lesson.id} qualifies: {', '.join(extract.criteria(lesson, found))}.")
    if dry_run:
        click.echo(f"Would write {found.project.root / skill.path}:\n{skill.text}")
    else:
        output.writes(decide.decide(learner, lesson, Action.EXTRACT, name))


@click.command("undo")
@click.argument("name", metavar="[ID]", required=False)
def undo_command(name: str | None) -> None:
    """Take back a lesson's writes, or the last write or decision."""
    said, synced = decide.undo(Learner.open(), name)
    output.line(said)
    output.writes(synced)


@click.command("purge")
@click.argument("project", required=False, type=click.Path(path_type=Path))
@click.option(
    "--all", "everything", is_flag=True, help="Every project, every connection and the ledger."
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def purge_command(project: Path | None, everything: bool, yes: bool) -> None:
    """Remove what selfevod wrote and stored. Your edits stay."""
    if bool(project) == everything:
        raise UserError("Name a PROJECT's folder, or pass --all.")
    if not yes and not (
        sys.stdin.isatty()
        and click.confirm(f"Remove all that was learned in {project or 'every project'}?")
    ):
        raise UserError("Nothing was removed. Pass --yes to go ahead without being asked.")
    learner = Learner.open()
    if everything:
        process.stop(learner.state)
    done = (
        projects.purge_project(learner, learner.project_at(project).path)
        if project
        else projects.purge_everything(learner)
    )
    output.writes(done)
    if done.all_faults:
        raise UserError("Some files could not be restored. Mend them, and purge again.")
    output.line("Purged, but for what is named above." if done.left else "Purged.")
