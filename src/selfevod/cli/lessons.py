"""list and show."""

import click

from selfevod.app import decide, excerpt, review
from selfevod.app.learner import Learner
from selfevod.app.proof import facts, holdout, phrases
from selfevod.cli import output
from selfevod.messages import as_message, msg, series
from selfevod.model.lesson import State

_SHOWN = 25
_SPEAKERS = {
    excerpt.OWNER: msg("You:"),
    excerpt.OTHER: msg("Request:"),
    excerpt.AGENT: msg("Agent:"),
    excerpt.CALL: "$",
    excerpt.RESULT: "→",
}


@click.command("list")
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Not only each project's first 25.")
@click.option(
    "--state",
    type=click.Choice([state.value for state in State]),
    metavar="STATE",
    help="Only live, held, waiting, retired…",
)
@output.as_json
def list_command(
    words: tuple[str, ...], everything: bool, state: str | None, as_json: bool
) -> None:
    """List the lessons, or search them for some words."""
    text = " ".join(words)
    listed = {
        found.project.title: [
            facts.in_brief(lesson, found)
            for lesson in sorted(found.lessons, key=facts.rank)
            if state in (None, lesson.state) and review.matches(text, lesson, found)
        ]
        for found in Learner.open(writing=False).surveys()
    }
    if as_json:
        output.emit([lesson for lessons in listed.values() for lesson in lessons])
    elif any(listed.values()):
        for project, lessons in listed.items():
            _print_project(project, lessons, len(lessons) if everything else _SHOWN)
    elif text:
        output.line(msg("No lesson has “{text}”.", text=text))
    elif state:
        output.line(msg("No lesson is in the state {state}.", state=as_message(state)))
    else:
        output.line(msg("No lessons yet. Run `selfevod setup`."))


def _print_project(project: str, lessons: list[facts.Facts], most: int) -> None:
    if lessons:
        output.heading(project)
    for lesson in lessons[:most]:
        output.lesson(lesson)
    if len(lessons) > most:
        output.line(msg("…and {count} more: selfevod list --all", count=len(lessons) - most))


@click.command("show")
@click.argument("name", metavar="ID")
@output.as_json
def show_command(name: str, as_json: bool) -> None:
    """Show one lesson with its evidence and its effect."""
    learner = Learner.open(writing=False)
    lesson, found = decide.find(learner, name)
    known = facts.in_full(lesson, found, holdout.read_deliveries(learner.state)[lesson.id])
    if as_json:
        output.emit(known)
    else:
        _print_in_full(known, excerpt.excerpt(learner, lesson))


def _print_in_full(known: facts.Facts, lines: list[tuple[str, str]]) -> None:
    output.lesson(known)
    scope: str = as_message(known["scope"])
    if known["hosts"]:
        scope = msg("{scope} ({hosts})", scope=scope, hosts=series(known["hosts"]))
    for name, row in {
        "why": msg("Why: {why}", why=known["why"]),
        "key": msg("Key: {key}", key=known["key"]),
        "scope": msg("Scope: {scope}", scope=scope),
        "project": msg("Project: {project}", project=known["project"]),
        "error": msg("Error: {error}", error=known["error"]),
        "skill": msg("Skill: {skill}", skill=known["skill"]),
        "rule": msg("Rule: {rule}", rule=known["rule"]),
    }.items():
        if known[name]:
            output.line(row)
    if known["reworded"]:
        output.line(msg("For the learned wording: selfevod edit {id} --reset", id=known["id"]))
    if known["worded_by"]:
        output.line(
            msg(
                "Worded by: a model ({worded_by}), from the evidence below",
                worded_by=known["worded_by"],
            )
        )
    if known["owners_words"]:
        output.line(msg("Your words: {owners_words}", owners_words=known["owners_words"]))
    sections = {
        msg("Steps"): known["steps"],
        msg("The conversation"): conversation(lines),
        msg("Entries"): known["entries"],
        msg("Evidence"): [_where(seen) for seen in known["evidence"]],
        msg("Effect"): phrases.effect_in_words(known["effect"], output.language()),
    }
    for title, rows in sections.items():
        if rows:
            output.heading(title)
        for row in rows:
            output.line(row, 2)


def conversation(lines: list[tuple[str, str]]) -> list[str]:
    return [f"{output.say(_SPEAKERS[who])} {text}" for who, text in lines]


def _where(seen: facts.Facts) -> str:
    """A database holds many sessions, and each counts its rows from 1."""
    day = output.local_time(seen["date"]) if seen["session"] else seen["date"]
    place = f"{day} {seen['source']}:{seen['line']}"
    in_a_database = seen["session"] and ".jsonl" not in seen["source"]
    return (
        msg("{place} of session {session}", place=place, session=seen["session"].partition("@")[0])
        if in_a_database
        else place
    )
