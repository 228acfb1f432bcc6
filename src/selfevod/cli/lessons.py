"""list and show."""

import click

from selfevod.cli import output
from selfevod.control import decide
from selfevod.daemon.learner import Learner
from selfevod.model.lesson import State
from selfevod.proof import facts

_SHOWN = 25


@click.command("list")
@click.option("--all", "everything", is_flag=True, help=f"Not only each project's first {_SHOWN}.")
@click.option(
    "--state",
    type=click.Choice([state.value for state in State]),
    metavar="STATE",
    help="Only live, held, waiting, retired…",
)
@output.as_json
def list_command(everything: bool, state: str | None, as_json: bool) -> None:
    """List the lessons, and why each is or is not told."""
    order = list(State)
    listed = {
        found.project.title: [
            facts.in_brief(lesson, found)
            for lesson in sorted(
                found.lessons, key=lambda x: (order.index(x.state), -x.sessions, -x.last_seen)
            )
            if state in (None, lesson.state)
        ]
        for found in Learner.open(writing=False).surveys()
    }
    if as_json:
        return output.emit([lesson for lessons in listed.values() for lesson in lessons])
    for project, lessons in listed.items():
        if lessons:
            click.secho(project, bold=True)
        for lesson in lessons[: None if everything else _SHOWN]:
            output.lesson(lesson)
        if len(lessons) > _SHOWN and not everything:
            output.line(f"…and {len(lessons) - _SHOWN} more: selfevod list --all")
    return None if any(listed.values()) else output.line("No lessons yet. Run `selfevod scan`.")


@click.command("show")
@click.argument("name", metavar="ID")
@output.as_json
def show_command(name: str, as_json: bool) -> None:
    """Show one lesson with its evidence and its effect."""
    learner = Learner.open(writing=False)
    lesson, found = decide.find(learner, name)
    known = facts.in_full(lesson, found, facts.read_deliveries(learner.state).get(lesson.id, []))
    if as_json:
        return output.emit(known)
    output.lesson(known)
    for label in ("why", "key", "project", "error", "skill", "rule"):
        if known[label]:
            output.line(f"{label.capitalize()}: {known[label]}")
    sections = {
        "Steps": known["steps"],
        "Entries": known["entries"],
        "Evidence": [f"{e['date']} {e['source']}:{e['line']}" for e in known["evidence"]],
        "Effect": facts.effect_in_words(known["effect"]),
    }
    for title, rows in sections.items():
        if rows:
            output.heading(title)
        for row in rows:
            output.line(row, 2)
    return None
