"""enforce, and its part of review."""

import click

from selfevod.app import decide, enforce
from selfevod.app.learner import Learner
from selfevod.app.proof import facts
from selfevod.cli import output
from selfevod.lessons.enforcement import guard_of


@click.command("enforce")
@click.argument("name", metavar="ID")
@click.option("--off", is_flag=True, help="Stop denying its calls, and stop suggesting it.")
@output.as_json
def enforce_command(name: str, off: bool, as_json: bool) -> None:
    """Have the hosts deny the calls that a lesson rules out."""
    learner = Learner.open()
    synced = (enforce.lift if off else enforce.enforce)(learner, name)
    lesson, found = decide.find(learner, name)
    guard = guard_of(lesson, found.evidence)
    denying, faults = enforce.standing_on_hosts(learner, guard) if guard else ([], [])
    if as_json:
        output.emit(facts.in_brief(lesson, found))
    else:
        output.lesson(facts.in_brief(lesson, found))
        if denying:
            output.line(f"In force on {', '.join(denying)}. A running session may need a restart.")
        elif off:
            output.line("It is not enforced.")
    output.warn(faults)
    output.shortfalls(synced)
    output.exit_unless_whole(synced)


def suggestion_as_json(suggestion: enforce.Suggestion) -> facts.Facts:
    return facts.in_brief(suggestion.lesson, suggestion.survey) | {
        "state": "enforce",
        "denies": suggestion.guard.denies,
        "broken": suggestion.times_broken,
    }


def suggest(suggestion: enforce.Suggestion, asking: bool) -> None:
    lesson = suggestion.lesson
    output.lesson(facts.in_brief(lesson, suggestion.survey))
    times = output.counted(suggestion.times_broken, "time")
    output.line(f"Broken {times} since it was told. Enforcing denies {suggestion.guard.denies}.", 2)
    if not asking:
        output.line(f"selfevod enforce {lesson.id}   # or, to leave it as advice: --off", 2)
        return
    question = "  [e]nforce, [l]eave as advice or [s]kip"
    choice = click.prompt(question, type=click.Choice("els"), default="s", show_choices=False)
    if choice != "s":
        context = click.get_current_context()
        context.invoke(enforce_command, name=lesson.id, off=choice == "l", as_json=False)
