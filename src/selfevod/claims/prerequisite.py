"""A failure that comes and goes has a remedy: a step first, a word added, or another program."""

import re
from collections.abc import Sequence
from typing import Self

from msgspec.structs import replace

from selfevod.calls import activity, causes
from selfevod.calls.command import Command, names
from selfevod.calls.fingerprint import message_slug
from selfevod.calls.keys import area_of, key_of
from selfevod.calls.written_out import argument_text, name_as_typed
from selfevod.claims.compare import (
    added,
    changes_nothing,
    is_local,
    only_checks,
    runs_it_as_a_module,
    scope_of,
    shared_action,
    stand_in,
    words_in,
)
from selfevod.claims.first_step import is_a_step, prepares, step_that_mended, was_started
from selfevod.claims.fix import Fit, Fix, Form, Need, Remedy, Silence
from selfevod.claims.particulars import (
    answers_nothing,
    does_another_job,
    is_a_merge_conflict,
    may_change_the_job,
)
from selfevod.claims.paths import paths_of
from selfevod.model.episode import ENVIRONMENT, Attempt, Episode, Invocation, Sort, Trait
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import listed, say

FIRST, ADD, DROP, INSTEAD = "first", "add", "drop", "instead"
_IN_THE_ENVIRONMENT = {Sort.VARIABLE: "set", Sort.UNSET: "unset"}  # phrases
_ENV = Trait(Sort.WRAPPER, "env")
_TERMINAL = Trait(Sort.OPTION, "-t")
_ONE_SITES_ANSWER = ("forbidden", "page-missing", "rate-limited", "server-error")
# They wait longer, give up, or leave out what was complained of.
_ANSWER_NO_ERROR = names("--timeout --abort --quit --skip --ignore --exclude --disable --deselect")
_WHOLE_REMEDIES = names("sudo doas nohup")  # of the wrappers
_BUILD_A_PROJECT = names("cargo go mvn gradle dotnet cmake tsc")
_IMPORT_FAILED = ("attempted relative import", "No module named")
_LONGEST_STEPS = 80  # characters; longer ones are named, and given whole as the example
_MOST_VARIABLES = 6  # as a proxy takes, in both cases
_PORT = re.compile(r"(?:\bport |(?:localhost|\.\d{1,3}|>):)(\d{2,5})\b")
_OPENING = re.compile(r"(?<![<\w])[^\W\d](?:[^\W\d]|[ .](?=[^\W\d])){3,60}")
_NOT_A_REFUSAL = ("timed out", "resolve", "ENOTFOUND", "EAI_AGAIN", "超时")
_NO_ERROR_TO_KNOW = ("", "error", "fatal", "错误")  # all that is left of one that gave an order


class Prerequisite(Fix, frozen=True):
    name = "prerequisite"
    stands = False

    call: Form
    how: str
    where: Scope
    fact: str = ""  # a phrase that states the cause, so that the step is taken before the failure
    in_place_of: str = ""  # the option that the remedy's replaces
    under_any_action: str = ""  # its key, where the pattern keys name a subcommand
    starts_a_service: bool = False

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        failed, cause = episode.failed, causes.BY_NAME.get(failure.cause, causes.OTHER)
        if cause.name in _ONE_SITES_ANSWER:
            return Silence.PASSING
        if is_a_merge_conflict(failed.program, failure.error):
            return Silence.REPAIR
        only_looks = failed.activity == activity.LOOK
        if (
            failure.error.lower().strip(" :") in _NO_ERROR_TO_KNOW
            or not failed.program
            or episode.authored
            or failed.activity == activity.EDIT
            or (only_looks and not _may_need_a_step(failed))
        ):
            return None
        found = _mended(failure, cause, episode)
        if (
            found is None
            and not only_looks
            and (cause.nature in (causes.LASTING, causes.UNKNOWN) or cause.name == "script-policy")
            and (other := stand_in(episode))
        ):
            found = INSTEAD, Remedy(other.use, other.form, other.call, other.attempt)
        if not (found := found or _as_a_module(failure, episode)):
            return None
        how, remedy = found
        where = Scope.PROJECT if _is_the_projects(failed, how, remedy) else scope_of(failed)
        is_plain_fact = how == FIRST and cause.name == "identity-unset"
        fact = cause.name if is_plain_fact else ""
        dropped = added(remedy.call, failed, Sort.OPTION) if how == ADD else []
        return cls(
            Form(failed.program, failed.action),
            how,
            where,
            fact,
            dropped[0].name if len(dropped) == 1 else "",
            _key_under_any_action(failure, cause, failed),
            how == FIRST and cause.name == "unreachable",
            remedy=remedy,
        )

    @property
    def key(self) -> str:
        """It claims no more than that this answers that error."""
        return self.under_any_action or self.keys[0]

    @property
    def subject(self) -> str:
        return next((word for word in self.call.action if "." in word), self.call.program)

    @property
    def fit(self) -> Fit:
        """One key covers every way of not connecting, and each port has another service."""
        ports = tuple(_PORT.findall(self.error))
        if not self.starts_a_service:
            return Fit(error_has=ports, names=ports)
        # With no port to go by, the error's opening words say whose client it is.
        opening = _OPENING.findall(self.error)[:1]
        others = tuple(words for words in _NOT_A_REFUSAL if words not in self.error)
        return Fit(error_has=ports or tuple(opening), error_lacks=others, names=ports)

    @property
    def scope(self) -> Scope:
        return self.where

    @property
    def alone(self) -> Need | None:
        return None

    @property
    def failing(self) -> tuple[Form, ...]:
        mended = self.remedy.form if self.remedy and self.how != FIRST else Form("")
        return (Form(self.call.program, self.call.action, mended.lacks, mended.has),)

    def merged(self, earlier: Sequence[Self]) -> Self:
        """Met under several subcommands, it is told of what they have in common."""
        action = shared_action(claim.call.action for claim in (self, *earlier))
        remedy = self.remedy
        if remedy and self.how not in (FIRST, INSTEAD):
            remedy = replace(remedy, form=replace(remedy.form, action=action))
        return replace(self, call=replace(self.call, action=action), remedy=remedy)

    def say(self, language: str, day: str) -> str:
        use = code(self.remedy.use if self.remedy else "")
        # What a step was given in two sessions belongs to it, as the package does to an install.
        if (
            self.how == FIRST
            and self.remedy
            and not self.remedy.call.is_tool
            and 0 < len("".join(self.steps)) <= _LONGEST_STEPS
            and "<value>" not in "".join(self.steps)
        ):
            use = listed(language, map(code, self.steps))
        command = code(name_as_typed(self.call.program, self.call.action, self.by_module))
        phrase = "swap" if self.in_place_of else self.fact or self.how
        if self.how in _IN_THE_ENVIRONMENT.values() and self.remedy:
            variables = _variables_in(self.remedy.form)
            phrase += "-several" if variables[1:] else ""
            use = listed(language, map(code, variables))
        return say(
            language,
            f"{self.name}.{phrase}",
            command=command,
            error=code(self.error),
            use=use,
            old=code(self.in_place_of),
        )


def _is_the_projects(failed: Invocation, how: str, remedy: Remedy) -> bool:
    """What a build or a check has to be given depends on the code that it is run on."""
    works_on_code = failed.program in _BUILD_A_PROJECT or only_checks(failed)
    is_a_step = how == FIRST and not failed.is_tool
    return is_a_step or is_local(remedy.use) or (how == ADD and works_on_code)


def _as_a_module(failure: Failure, episode: Episode) -> tuple[str, Remedy] | None:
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


def _may_need_a_step(look: Invocation) -> bool:
    """`docker ps` and a plugin's `db__query` may. `cat` and a host's own tools do not."""
    return "__" in look.program if look.is_tool else bool(look.action)


def _key_under_any_action(failure: Failure, cause: causes.Cause, failed: Invocation) -> str:
    """`restic backup` and `restic snapshots` meet one fault. Two scripts are two programs."""
    if cause.keyed_by == causes.SUBJECT or Command([failed.program]).is_interpreter:
        return ""
    message = failure.subject or message_slug(failure.error, failed.name)
    return key_of(area_of(failure.tool), cause.name, failed.program, message)


def _mended(failure: Failure, cause: causes.Cause, episode: Episode) -> tuple[str, Remedy] | None:
    """What was different when the same call next worked."""
    failed = episode.failed
    # A cause that lies in the machine is the same whatever the data, and no edit mends it.
    is_general = cause.nature == causes.LASTING and cause.keyed_by == causes.SUBJECT
    tried_already = {call.name for call in (failed, *episode.beside)}
    steps: list[tuple[Attempt, Invocation]] = []
    for attempt, call in episode.working():
        if call.name == failed.name and (call.shares >= 80 or is_general):
            new = added(failed, call, Sort.OPTION, Sort.WRAPPER, *ENVIRONMENT)
            if new and is_general:  # that may be what mended it, whatever else was done
                steps = [step for step in steps if prepares(step[1])]
            given = [a for a in call.arguments if a not in failed.arguments]
            if any(does_another_job(trait.name, given, failure.error) for trait in new):
                return None
            if any(
                may_change_the_job(t, call, failure.error) for t in new if t.sort in ENVIRONMENT
            ):
                return None
            if without := _without_a_terminal(failure, failed, attempt, call):
                return without
            if new and not steps:
                if all(answers_nothing(trait, failed, call, failure) for trait in new):
                    return None
                return _with_a_word_added(cause, failed, new, attempt, call)
            is_the_same = call.arguments == failed.arguments if call.is_tool else not new
            was_down = not call.is_tool and was_started(failure, steps)  # whatever its options
            is_mended = is_the_same or is_general or was_down
            first = step_that_mended(failure, cause, failed, steps) if is_mended else None
            return (FIRST, first) if first else None
        if call.activity == activity.EDIT and not is_general:
            return None
        if is_a_step(call) and call.name not in tried_already:
            steps.append((attempt, call))
    return None


def _without_a_terminal(
    failure: Failure, failed: Invocation, attempt: Attempt, call: Invocation
) -> tuple[str, Remedy] | None:
    """An agent's shell has none. To drop any other option may be to drop a check."""
    if "tty" not in words_in(failure.error) or _TERMINAL not in set(failed.traits) - {*call.traits}:
        return None
    return DROP, Remedy("-t", Form(call.program, call.action, lacks=(_TERMINAL,)), call, attempt)


def _with_a_word_added(
    cause: causes.Cause, failed: Invocation, new: list[Trait], attempt: Attempt, call: Invocation
) -> tuple[str, Remedy] | None:
    new = [trait for trait in new if trait != _ENV] or new
    if any(trait.sort is Sort.WRAPPER and trait.name not in _WHOLE_REMEDIES for trait in new):
        return None  # `nice` answers no error
    sort = new[0].sort
    is_a_mistake = cause.nature == causes.SLIP and sort not in ENVIRONMENT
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
        how, variables = _IN_THE_ENVIRONMENT[sort], _variables_in(form)
        # A variable that was set in one session and cleared in another makes two remedies.
        use = " ".join(variables if sort is Sort.VARIABLE else [how, *variables])
        return how, Remedy(use, form, call, attempt)
    # An option's value, such as a mirror, is part of the remedy, and so has to recur with it.
    words = [argument_text(a) for a in call.arguments if a not in failed.arguments]
    if words.count(new[0].name) > 1:
        return None  # it is given several times, and would say nothing without its values
    use = " ".join(words) if len(words) == 2 or (words and "=" in words[0]) else new[0].name
    lacks_its_value = use.endswith(("<text>", "<value>"))
    return None if lacks_its_value else (ADD, Remedy(use, form, call, attempt))


def _variables_in(form: Form) -> list[str]:
    values = {trait.name: trait.value for trait in form.has}  # a choice comes after its variable
    return sorted(f"{name}={value}" if value else name for name, value in values.items())
