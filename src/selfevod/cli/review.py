"""review: one key for each lesson that is worth a glance."""

import contextlib
import sys
from collections.abc import Callable

import click

from selfevod.app import decide, enforce, excerpt, patches, review, undoing
from selfevod.app.learner import Learner, Synced
from selfevod.app.proof import facts
from selfevod.app.review import Item, Why
from selfevod.cli import output
from selfevod.cli.lessons import conversation
from selfevod.errors import UserError
from selfevod.ledger.decisions import standing_decisions
from selfevod.lessons import enforcement
from selfevod.messages import message_of, msg, plural
from selfevod.model.signal import Scope

_HEADINGS = {
    Why.HELD: msg("Held: it is not told unless you keep it"),
    Why.LIKELY: msg("To approve: it is not told unless you keep it"),
    Why.BROKEN: msg("It keeps happening, and could be enforced"),
    Why.NEW: msg("Newly told"),
    Why.DRAFT: msg("A draft: it is not told unless you keep it"),
}
_KEYS = {
    "k": msg("keep"),
    "d": msg("drop"),
    "r": msg("reword"),
    "m": msg("move"),
    "e": msg("enforce"),
    "v": msg("evidence"),
    "u": msg("undo"),
    "s": msg("skip"),
    "q": msg("quit"),
}
_SCOPES = {
    Scope.MACHINE: msg("every project on this machine"),
    Scope.HOST: msg("every project, in the hosts where it was seen"),
    Scope.OWNER: msg("every project of yours"),
    Scope.PROJECT: msg("only where it was learned"),
}
_SAME_AS = {"a": "k", "?": "v", "\r": "s", "\n": "s", " ": "s", "\x1b": "q", "": "q"}
_LISTED = 10  # of the newly told, and of the drafts, where nobody can be asked


@click.command("review")
@output.as_json
def review_command(as_json: bool) -> None:
    """Go through what waits and what is new, one key each.

    The keys are k to keep, d to drop, r to reword, m to move to another
    scope, e to enforce, v to see the evidence, u to undo, s to skip and q to
    quit. The JSON has only what waits.
    """
    surveys = Learner.open(writing=False).surveys()
    items = review.queue(surveys)
    proposed = [patch for survey in surveys for patch in patches.proposed(survey)]
    if as_json:
        waiting = [_as_json(item) for item in items if item.why is not Why.NEW]
        output.emit([*waiting, *map(_patch_as_json, proposed)])
    elif not (items or proposed):
        output.line(msg("Nothing waits for you."))
    elif not sys.stdin.isatty():
        _list(items, proposed)
    elif _ask_about(items):
        for patch in proposed:
            _show_patch(patch)
            if output.confirm(msg("  Apply it?")):
                patch.apply()


def _as_json(item: Item) -> facts.Facts:
    brief = facts.in_brief(item.lesson, item.survey)
    if item.suggestion is None:
        return brief
    guard, times = item.suggestion.guard, item.suggestion.times_broken
    return brief | {"state": "enforce", "denies": guard.denies, "broken": times}


def _patch_as_json(patch: patches.Patch) -> facts.Facts:
    return {"id": patch.lesson.id, "state": "patch", "skill": str(patch.path), "diff": patch.diff()}


def _list(items: list[Item], proposed: list[patches.Patch]) -> None:
    if not proposed and all(item.why is Why.NEW for item in items):
        output.line(msg("Nothing waits for you."))
    for why, heading in _HEADINGS.items():
        own = [item for item in items if item.why is why]
        shown = own[:_LISTED] if why in (Why.NEW, Why.DRAFT) else own
        if own:
            output.heading(heading)
        for item in shown:
            _show(item)
            if item.suggestion:
                output.line(
                    msg(
                        "selfevod enforce {id}   # or, to leave it as advice: --off",
                        id=item.lesson.id,
                    ),
                    2,
                )
        if len(own) > len(shown):
            output.line(msg("…and {count} more.", count=len(own) - len(shown)))
    for patch in proposed:
        _show_patch(patch)
    output.line(msg("Decide with `selfevod approve ID [--patch]` or `selfevod reject ID`."))


def _show(item: Item) -> None:
    output.lesson(facts.in_brief(item.lesson, item.survey), with_steps=True)
    if found := item.suggestion:
        output.line(
            plural(
                found.times_broken,
                "Broken {count} time after it was learned. Enforcing denies {denies}.",
                "Broken {count} times after it was learned. Enforcing denies {denies}.",
                denies=found.guard.denies,
            ),
            2,
        )


def _show_patch(patch: patches.Patch) -> None:
    output.heading(msg("{id}: your skill failed in use. A proposed change:", id=patch.lesson.id))
    click.echo(patch.diff())


def _ask_about(items: list[Item]) -> bool:
    """Gives whether the owner went on to the end."""
    learner, at, key = Learner.open(), 0, ""
    made: list[int] = []  # for each decision, the place of its item
    while at < len(items) and key != "q":
        item, before = items[at], len(standing_decisions(learner.state))
        click.echo()
        output.heading(f"{at + 1}/{len(items)}  {output.say(_HEADINGS[item.why])}")
        output.line(item.survey.project.title, dim=True)
        _show(item)
        if item.why is Why.HELD:  # what is risky may be in the calls alone
            _show_evidence(learner, item)
        key = _decide_on(learner, item, can_undo=bool(made))
        made += [at] * (len(standing_decisions(learner.state)) - before)
        if key == "u":
            at = made[-1]
            while made[-1:] == [at]:
                output.shortfalls(undoing.last_decision_on(learner, items[made.pop()].lesson.id))
        else:
            at += 1
    output.line(
        msg("Decided: {count}. To take the last decision back: selfevod undo", count=len(set(made)))
    )
    return key != "q"


def _show_evidence(learner: Learner, item: Item) -> None:
    rows = conversation(excerpt.excerpt(learner, item.lesson))
    for row in rows or [msg("Its transcript is gone.")]:
        output.line(row, 4, dim=True)


def _decide_on(learner: Learner, item: Item, can_undo: bool) -> str:
    """Gives the last key. What is not told is still to be kept or dropped after a rewording."""
    name = item.lesson.id
    actions: dict[str, Callable[[], Synced]] = {
        "k": lambda: review.keep(learner, name),
        "d": lambda: decide.reject(learner, name),
        "r": lambda: decide.reword(learner, name, _new_wording(learner, name)),
        "m": lambda: decide.move(learner, name, _new_scope()),
        "e": lambda: _enforce(learner, name),
    }
    while (key := _key(_keys_for(learner, name, can_undo))) not in "usq":
        if key == "v":
            _show_evidence(learner, item)
            continue
        try:
            output.shortfalls(actions[key]())
        except UserError as error:
            output.warn([message_of(error)])
            continue
        lesson, found = decide.find(learner, name)
        if key in "rme":
            output.lesson(facts.in_brief(lesson, found), with_steps=True)
        if key in "kde" or lesson.is_told:
            break
    return key


def _keys_for(learner: Learner, name: str, can_undo: bool) -> dict[str, str]:
    lesson, found = decide.find(learner, name)
    guard = enforcement.possible_guard(lesson, found.evidence, enforcement.terms_of(lesson))
    is_offered = {"e": guard is not None, "u": can_undo}
    return {key: word for key, word in _KEYS.items() if is_offered.get(key, True)}


def _key(choices: dict[str, str], new_rows: str = "v") -> str:
    """Each key in `new_rows` starts a row."""
    gaps = {key: "\n  " if key in new_rows else "  " for key in choices}
    menu = "".join(f"{gaps[key]}[{key}] {output.say(word)}" for key, word in choices.items())
    click.echo(menu.lstrip("\n") + " ", nl=False)
    while True:
        pressed = click.getchar().lower()
        if (key := _SAME_AS.get(pressed, pressed)) in choices:
            click.secho(f"→ {output.say(choices[key])}", bold=True)
            return key


def _enforce(learner: Learner, name: str) -> Synced:
    if not decide.find(learner, name)[0].is_told:
        decide.approve(learner, name)
    return enforce.enforce(learner, name)


def _new_wording(learner: Learner, name: str) -> str:
    text = decide.editable(*decide.find(learner, name))
    if "\n" in text:
        return click.edit(text) or ""
    with contextlib.suppress(ImportError):  # as on Windows, whose console edits a line by itself
        import readline

        readline.set_startup_hook(lambda: readline.insert_text(text))
    return input(f"{output.say(msg('  New wording'))}: ")


def _new_scope() -> Scope:
    choices: dict[str, str] = {scope[0]: words for scope, words in _SCOPES.items()}
    key = _key(choices | {"q": msg("back")}, new_rows="mhopq")
    if key == "q":
        raise UserError(msg("It was not moved."))
    return next(scope for scope in Scope if scope[0] == key)
