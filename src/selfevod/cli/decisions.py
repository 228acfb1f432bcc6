"""The owner's decisions."""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from selfevod.app import decide, extract, patches, projects, undoing
from selfevod.app.learner import Learner, Synced
from selfevod.app.proof import facts
from selfevod.cli import output
from selfevod.errors import UserError
from selfevod.ledger.decisions import Action
from selfevod.lessons.wording import advice
from selfevod.messages import as_message, msg, series
from selfevod.model.signal import Scope
from selfevod.service import manager, process

Decide = Callable[[Learner, str], Synced]
_lesson_id = click.argument("name", metavar="ID")
_lesson_ids = click.argument("names", metavar="ID...", nargs=-1, required=True)


def _report(learner: Learner, names: list[str], synced: Synced, as_json: bool) -> None:
    for name in names:
        brief = facts.in_brief(*decide.find(learner, name))
        if as_json:
            output.emit(brief)
        else:
            output.lesson(brief, with_steps=True)
    (output.shortfalls if as_json else output.writes)(synced)
    output.exit_unless_whole(synced)


def _report_each(learner: Learner, names: tuple[str, ...], decided: Decide, as_json: bool) -> None:
    """Nothing is decided unless every id is right. The JSON is one line for each."""
    ids = dict.fromkeys(decide.find(learner, name)[0].id for name in names)
    done = Synced()
    for id_ in ids:
        done.add(decided(learner, id_))
    _report(learner, list(ids), done, as_json)


@click.command("approve")
@_lesson_ids
@click.option(
    "--patch", is_flag=True, help="Apply the change that `review` proposes to your own skill."
)
@output.as_json
def approve_command(names: tuple[str, ...], patch: bool, as_json: bool) -> None:
    """Let held, waiting or paused lessons be told."""

    def apply_its_patch(learner: Learner, name: str) -> Synced:
        lesson, found = decide.find(learner, name)
        proposal = next((p for p in patches.proposed(found) if p.lesson is lesson), None)
        if proposal is None:
            raise UserError(
                msg(
                    "No change to a skill is proposed for {name}. See `selfevod review`.", name=name
                )
            )
        proposal.apply()
        click.echo(proposal.diff(), err=as_json)
        return learner.sync([lesson.project])

    _report_each(Learner.open(), names, apply_its_patch if patch else decide.approve, as_json)


@click.command("reject")
@_lesson_ids
@output.as_json
def reject_command(names: tuple[str, ...], as_json: bool) -> None:
    """Drop lessons. No new evidence brings them back."""
    _report_each(Learner.open(), names, decide.reject, as_json)
    if not as_json:
        output.line(msg("To take one back: selfevod undo ID"))


@click.command("edit")
@_lesson_id
@click.argument("text", required=False)
@click.option(
    "--scope",
    type=click.Choice([scope.value for scope in Scope]),
    help="Tell it in every project (machine, owner), in every project of the hosts that it was seen in (host), or only where it was learned (project).",
)
@click.option("--reset", is_flag=True, help="Bring back the wording that was learned.")
@output.as_json
def edit_command(
    name: str, text: str | None, scope: str | None, reset: bool, as_json: bool
) -> None:
    """Reword a lesson, or move it to another scope.

    With neither TEXT nor --scope, your editor opens. The new words replace
    the old sentence and its example. For a route, lines after the first
    replace its steps.
    """
    if reset and text:
        raise UserError(msg("Give TEXT or --reset, and not both."))
    learner, done = Learner.open(), Synced()
    if reset:
        done.add(decide.restore_wording(learner, name))
    elif text is not None or scope is None:
        current = decide.editable(*decide.find(learner, name))
        done.add(decide.reword(learner, name, text or click.edit(current) or ""))
    if scope:
        done.add(decide.move(learner, name, Scope(scope)))
    _report(learner, [name], done, as_json)


@click.command("promote")
@_lesson_id
@output.as_json
def promote_command(name: str, as_json: bool) -> None:
    """Make a lesson a rule in the instruction file now."""
    learner = Learner.open()
    _report(learner, [name], decide.promote(learner, name), as_json)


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
    output.line(
        msg(
            "{id} qualifies: {criteria}.",
            id=lesson.id,
            criteria=series(extract.criteria(lesson, found)),
        )
    )
    if dry_run:
        output.echo(msg("Would write {path}:", path=found.project.root / skill.path))
        click.echo(skill.text)
    else:
        output.writes(decide.decide(learner, lesson, Action.EXTRACT, name))


@click.command("undo")
@click.argument("name", metavar="[ID]", required=False)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def undo_command(name: str | None, yes: bool) -> None:
    """Take back the last decision or write, or one lesson.

    With an ID, a rejected lesson comes back, and any other is paused.
    """
    learner = Learner.open()
    plan = undoing.of_lesson(learner, name) if name else undoing.of_the_latest(learner)
    if plan.decision:
        output.heading(
            msg(
                "This takes back “{action} {lesson}”:",
                action=as_message(plan.decision.action),
                lesson=plan.decision.lesson,
            )
        )
    else:
        output.heading(msg("This pauses, and takes back what was written for:"))
    for lesson, found in plan.lessons:
        output.line(f"{lesson.id}  {output.say(found.project.title)}", 2)
        output.line(advice(lesson, found.language), 2)
    if not (name or yes) and sys.stdin.isatty() and not output.confirm(msg("Go ahead?")):
        output.line(msg("Nothing was changed."))
        return
    synced = undoing.carry_out(learner, plan)
    output.writes(synced)
    ids = " ".join(lesson.id for lesson, _ in plan.lessons)
    output.line(
        msg("Undone.")
        if plan.decision
        else msg("Undone. To have it told again: selfevod approve {ids}", ids=ids)
    )
    for lesson, _ in plan.lessons if name and not plan.decision else ():
        if lesson.is_reworded:
            output.line(msg("For the learned wording: selfevod edit {id} --reset", id=lesson.id))


@click.command("purge")
@click.argument("project", required=False, type=click.Path(path_type=Path))
@click.option(
    "--all", "everything", is_flag=True, help="Every project, every connection and the ledger."
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def purge_command(project: Path | None, everything: bool, yes: bool) -> None:
    """Remove what selfevod wrote and stored. Your edits stay."""
    if bool(project) == everything:
        raise UserError(msg("Name a PROJECT's folder, or pass --all."))
    question = (
        msg("Remove all that was learned in {project}?", project=project)
        if project
        else msg("Remove all that was learned in every project?")
    )
    if not yes and not (sys.stdin.isatty() and output.confirm(question)):
        raise UserError(msg("Nothing was removed. Pass --yes to go ahead without being asked."))
    learner = Learner.open()
    service = manager.describe(None, learner.state)
    if everything:
        if service.file.is_relative_to(learner.state):  # it would lose its file, and start again
            manager.uninstall(service)
        process.stop(learner.state)
    done = (
        projects.purge_project(learner, learner.project_at(project).path)
        if project
        else projects.purge_everything(learner)
    )
    output.writes(done)
    if done.all_faults:
        raise UserError(msg("Some files could not be restored. Mend them, and purge again."))
    output.line(msg("Purged, but for what is named above.") if done.left else msg("Purged."))
    if everything and service.file.exists():
        output.line(
            msg("The service would start learning again. To end it: selfevod service uninstall")
        )
