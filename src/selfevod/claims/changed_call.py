"""Finds how a failed call was changed when it next worked: a word, a variable, a script, a runner."""

import re

from msgspec.structs import replace
from rapidfuzz.distance import Prefix

from selfevod.calls import activity, causes, means
from selfevod.calls.command import names
from selfevod.calls.written_out import argument_text, name_as_typed
from selfevod.claims.compare import (
    added,
    changes_nothing,
    names_a_stage,
    new_after,
    runs_it_as_a_module,
    sourced_for,
    words_in,
)
from selfevod.claims.first_step import is_a_step
from selfevod.claims.fix import Form, Remedy
from selfevod.claims.paths import paths_of
from selfevod.model.episode import ENVIRONMENT, Attempt, Episode, Invocation, Sort, Trait
from selfevod.model.signal import Failure
from selfevod.text.codes import MASK

# Each is also a phrase.
FIRST, ADD, DROP, INSTEAD = "first", "add", "drop", "instead"
SOURCE, THROUGH = "source", "through"
IN_THE_ENVIRONMENT = {Sort.VARIABLE: "set", Sort.UNSET: "unset"}
_ENV = Trait(Sort.WRAPPER, "env")
_TERMINAL = Trait(Sort.OPTION, "-t")
_ASKS_FOR_A_TERMINAL = re.compile(r"--tty|-[a-z]{0,2}t[a-z]{0,2}")
# They wait longer, give up, mend the code, or leave out what was complained of.
_ANSWER_NO_ERROR = names(
    "--timeout --watch --abort --quit --fix --skip --ignore --exclude --disable --deselect"
)
_WHOLE_REMEDIES = names("sudo doas nohup")  # of the wrappers
_COMPILERS = names("cc gcc g++ c++ clang clang++")
_IMPORT_FAILED = ("attempted relative import", "No module named")
_MOST_VARIABLES = 6  # as a proxy takes, in both cases
_LONGEST_RUNNER = 6  # words


def as_a_module(failure: Failure, episode: Episode) -> tuple[str, Remedy] | None:
    """A script inside a package finds its own imports only when it is run with `-m`."""
    failed = episode.failed
    is_of_an_import = any(words in failure.error for words in _IMPORT_FAILED)
    for attempt, call in episode.working() if is_of_an_import else ():
        if call.activity == activity.EDIT or activity.installs(call.action):
            return None
        if runs_it_as_a_module(failed, call):
            is_the_script = f"{call.action[0].replace('.', '/')}.py" in paths_of(failed)
            if not is_the_script or added(failed, call, Sort.FOLDER, Sort.VARIABLE, Sort.SOURCED):
                return None
            use = name_as_typed(call.program, call.action, True)
            return INSTEAD, Remedy(use, Form(call.program, call.action), call, attempt)
    return None


def through_a_runner(failure: Failure, episode: Episode) -> tuple[str, Remedy] | None:
    """The very same command with words before it, and nothing else done."""
    failed = episode.failed
    for attempt, call in episode.working():
        if use := _runner_before(failed, call):
            has_more = added(failed, call, Sort.FOLDER, Sort.SOURCED, *ENVIRONMENT)
            if has_more or _may_be_chance(failure, use) or names_a_stage(use):
                return None
            return THROUGH, Remedy(use, Form(call.program, call.action[:1]), call, attempt)
        if call.activity == activity.EDIT or is_a_step(call):
            return None
    return None


def _runner_before(failed: Invocation, call: Invocation) -> str:
    at = len(call.arguments) - len(failed.arguments) - 1
    if not 0 <= at < _LONGEST_RUNNER or call.arguments[at + 1 :] != failed.arguments:
        return ""
    words = " ".join([call.program, *map(argument_text, call.arguments[:at])])
    is_before_it = call.arguments[at].value == failed.program
    return words if is_before_it and means.starts_with_a_runner(words) and "<" not in words else ""


def _may_be_chance(failure: Failure, use: str) -> bool:
    """The network may have come back by itself, or the call have been sent to another server."""
    return failure.cause in causes.PASS_BY_THEMSELVES and not means.leads_to_the_same_thing(use)


def has_only_options_more(failed: Invocation, call: Invocation) -> bool:
    """Wherever they stand: in `uv run --extra test pytest`, one hides the subcommand."""
    same = Prefix.similarity(failed.arguments, call.arguments)
    rest, more = failed.arguments[same:], len(call.arguments) - len(failed.arguments)
    return (
        call.program == failed.program
        and not call.is_tool
        and more in (1, 2)
        and bool(call.arguments[same].name)
        and call.arguments[same + more :] == rest
    )


def with_a_script_sourced(
    failure: Failure, failed: Invocation, attempt: Attempt, call: Invocation
) -> tuple[str, Remedy] | None:
    remedy = sourced_for(failed, attempt, call)
    return (SOURCE, remedy) if remedy and not _may_be_chance(failure, remedy.use) else None


def without_a_terminal(
    failure: Failure, failed: Invocation, attempt: Attempt, call: Invocation
) -> tuple[str, Remedy] | None:
    """An agent's shell has none. To drop any other option may be to drop a check."""
    # The command that it runs may have a `-t` of its own.
    had, has = (
        sum(bool(_ASKS_FOR_A_TERMINAL.fullmatch(a.name)) for a in one.arguments)
        for one in (failed, call)
    )
    if "tty" not in words_in(failure.error) or has >= had:
        return None
    return DROP, Remedy("-t", Form(call.program, call.action, lacks=(_TERMINAL,)), call, attempt)


def with_a_word_added(
    cause: causes.Cause, failed: Invocation, new: list[Trait], attempt: Attempt, call: Invocation
) -> tuple[str, Remedy] | None:
    new = [trait for trait in new if trait != _ENV] or new
    if any(trait.sort is Sort.WRAPPER and trait.name not in _WHOLE_REMEDIES for trait in new):
        return None  # `nice` answers no error
    typed = [a for a in call.arguments if a not in failed.arguments]
    if typed and typed[0].name and not typed[1:] and len(call.arguments) > len(failed.arguments):
        # One word is one option, though Maven's `-am` was taken for `-a` and `-m` too.
        new = [t for t in new if t.sort is not Sort.OPTION] + [Trait(Sort.OPTION, typed[0].name)]
    sort = new[0].sort
    is_of_the_environment = sort in ENVIRONMENT or new[0].name == "--env-file"
    # Sound code fails too under the wrong standard.
    is_of_the_build = failed.program in _COMPILERS and new[0].name == "-std"
    is_a_mistake = cause.nature == causes.SLIP and not (is_of_the_environment or is_of_the_build)
    are_variables = sort in ENVIRONMENT and all(trait.sort is sort for trait in new)
    if are_variables and any(t.name == t.name.lower() and "_" not in t.name for t in new):
        return None  # the line's own, which no program reads, or all of them
    if (
        len(new) > (_MOST_VARIABLES if are_variables else 1)
        or call.is_tool
        or is_a_mistake
        or new[0].name in _ANSWER_NO_ERROR
        or all(map(changes_nothing, new))
        or cause.name == "busy"
    ):
        return None
    form = Form(call.program, call.action, tuple(new))
    if are_variables:
        choices = (Trait(Sort.CHOICE, t.name, call.choice(t.name)) for t in new)
        form = replace(form, has=(*new, *(choice for choice in choices if choice.value)))
        how, variables = IN_THE_ENVIRONMENT[sort], variables_in(form)
        # A variable that was set in one session and cleared in another makes two remedies.
        use = " ".join(variables if sort is Sort.VARIABLE else [how, *variables])
        return how, Remedy(use, form, call, attempt)
    # An option's value, such as a mirror, is part of the remedy, and so has to recur with it.
    words = list(map(argument_text, typed))
    if words.count(new[0].name) > 1:
        return None  # it is given several times, and would say nothing without its values
    use = " ".join(words) if len(words) == 2 or (words and "=" in words[0]) else new[0].name
    has_a_value = any(after.shape for after in new_after({use}, failed, call))
    lacks_its_value = has_a_value or use.endswith(("<text>", "<value>"))
    # What only looked like a password is not one that the agent could supply.
    lacks_its_value |= use.endswith(MASK) and cause.name != "unauthorized"
    return None if lacks_its_value else (ADD, Remedy(use, form, call, attempt))


def variables_in(form: Form) -> list[str]:
    values = {trait.name: trait.value for trait in form.has}  # a choice comes after its variable
    return sorted(f"{name}={value}" if value else name for name, value in values.items())
