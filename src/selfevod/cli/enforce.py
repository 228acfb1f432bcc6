"""enforce."""

import click

from selfevod.app import decide, enforce
from selfevod.app.learner import Learner
from selfevod.app.proof import facts
from selfevod.cli import output
from selfevod.lessons.enforcement import guard_of
from selfevod.messages import msg, series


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
            output.line(
                msg(
                    "In force on {hosts}. A running session may need a restart.",
                    hosts=series(denying),
                )
            )
        elif off:
            output.line(msg("It is not enforced."))
    output.warn(faults)
    output.shortfalls(synced)
    output.exit_unless_whole(synced)
