"""A failure that comes and goes has a remedy: a step first, a word added, or another program."""

import re
from collections.abc import Sequence
from typing import Self

from msgspec.structs import replace

from selfevod.calls import activity, causes, means
from selfevod.calls.command import names
from selfevod.calls.written_out import name_as_typed
from selfevod.claims.changed_call import (
    ADD,
    FIRST,
    IN_THE_ENVIRONMENT,
    INSTEAD,
    THROUGH,
    as_a_module,
    has_only_options_more,
    through_a_runner,
    variables_in,
    with_a_script_sourced,
    with_a_word_added,
    without_a_terminal,
)
from selfevod.claims.compare import (
    added,
    is_local,
    is_local_path,
    less_its_verbosity,
    only_checks,
    scope_of,
    shared_action,
    stand_in,
)
from selfevod.claims.first_step import (
    calls_that_may_have_worked,
    is_a_step,
    may_bear_on,
    package_of,
    prepares,
    step_that_mended,
    was_started,
)
from selfevod.claims.fix import Fit, Fix, Form, Need, Remedy, Silence
from selfevod.claims.particulars import (
    answers_nothing,
    does_another_job,
    is_a_merge_conflict,
    may_change_the_job,
)
from selfevod.claims.quoted_error import ports_in
from selfevod.claims.wider_keys import wider_key
from selfevod.model.episode import ENVIRONMENT, Attempt, Episode, Invocation, Sort, Trait
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import listed, say

_ONE_SITES_ANSWER = ("forbidden", "page-missing", "rate-limited", "server-error")
_BUILD_A_PROJECT = names("cargo go mvn gradle dotnet cmake tsc terraform")
_BY_ANOTHER_PROGRAM = (FIRST, INSTEAD, THROUGH)  # the remedy's form is not the failed call's
_LONGEST_STEPS = 80  # characters; longer ones are named, and given whole as the example
_OPENING = re.compile(r"(?<![<\w])[^\W\d](?:[^\W\d]|[ .](?=[^\W\d])){3,60}")
_NOT_A_REFUSAL = ("timed out", "resolve", "ENOTFOUND", "EAI_AGAIN", "超时")
# Any failure of that program would fit the lesson. One that gave an order may have no word left.
_SAYS_ONLY_THAT_IT_FAILED = re.compile(
    r"(?i)\W*|error|fatal|错误|[\s=]*(?:Tests: +)?\d+ (?:failed|failing).*|FAILED|FAIL +\S+(?: \[ \S+ \]| \[build failed\])?|(?:\W?\w+\W? )?(?:build|command) fail\w+(?: in [\d.]+\w*.{0,9}| with (?:an exception|exit code \d+|errors?))?"
    r"|make\S*: \*\*\* .* Error \d+|npm \S+ Lifecycle script .*|(?:构建|编译|执行|命令执行)?失败"
)
_END_OF_OPTIONS = "--"
_MOST_PROGRAMS = 3


class Prerequisite(Fix, frozen=True):
    name = "prerequisite"
    stands = False

    call: Form
    how: str
    where: Scope
    fact: str = ""  # a phrase that states the cause, so that the step is taken before the failure
    in_place_of: str = ""  # the option that the remedy's replaces
    wider_key: str = ""  # where the pattern keys name a program or subcommand that does not matter
    others: tuple[Form, ...] = ()  # programs that met the same error, and had the same remedy
    ran_modules: tuple[str, ...] = ()  # those of the programs whose action is a module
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
            _SAYS_ONLY_THAT_IT_FAILED.fullmatch(failure.error.strip(" :."))
            or not failed.program
            or episode.authored
            or failed.activity == activity.EDIT
            or (only_looks and not _may_need_a_step(failed))
        ):
            return None
        found = through_a_runner(failure, episode) or _mended(failure, cause, episode)
        if (
            found is None
            and not only_looks
            and (cause.nature in (causes.LASTING, causes.UNKNOWN) or cause.name == "script-policy")
            and (other := stand_in(episode))
        ):
            found = INSTEAD, Remedy(other.use, other.form, other.call, other.attempt)
        if not (found := found or as_a_module(failure, episode)):
            return None
        how, remedy = found
        where = Scope.PROJECT if _is_the_projects(failed, how, remedy) else scope_of(failed)
        is_plain_fact = how == FIRST and cause.name == "identity-unset"
        fact = cause.name if is_plain_fact else ""
        dropped = added(remedy.call, failed, Sort.OPTION) if how == ADD else []
        later = (call for _, call in episode.working() if call.name == failed.name)
        if dropped and any(call.has(dropped[0]) for call in later):
            return None  # the call without it was only a look at what to give it
        return cls(
            Form(failed.program, failed.action),
            how,
            where,
            fact,
            dropped[0].name if len(dropped) == 1 else "",
            wider_key(failure, cause, failed, how, remedy),
            starts_a_service=how == FIRST and cause.name == "unreachable",
            remedy=remedy,
        )

    @property
    def key(self) -> str:
        """It claims no more than that this answers that error."""
        return self.wider_key or self.keys[0]

    @property
    def subject(self) -> str:
        return next((word for word in self.call.action if "." in word), self.call.program)

    @property
    def fit(self) -> Fit:
        """One key covers every way of not connecting, and each port has another service."""
        ports = ports_in(self.error)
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
        calls = (self.call, *self.others)
        return tuple(Form(call.program, call.action, mended.lacks, mended.has) for call in calls)

    @property
    def working(self) -> tuple[Form, ...]:
        forms = super().working
        others = self.others if self.how not in _BY_ANOTHER_PROGRAM else ()
        return (
            *forms,
            *(replace(f, program=c.program, action=c.action) for f in forms for c in others),
        )

    def merged(self, earlier: Sequence[Self]) -> Self:
        """Met under several subcommands of a program, it is told of what they have in common."""
        claims = [self, *reversed(earlier)]
        programs = list(dict.fromkeys(claim.call.program for claim in claims))[:_MOST_PROGRAMS]
        call, *others = (
            Form(name, shared_action(c.call.action for c in claims if c.call.program == name))
            for name in sorted(programs)
        )
        remedy = self.remedy
        if remedy and self.how not in _BY_ANOTHER_PROGRAM:
            # An option before a subcommand hides that.
            is_its_own = remedy.form.program == call.program
            action = shared_action([call.action, remedy.form.action]) if is_its_own else call.action
            remedy = replace(remedy, form=replace(remedy.form, program=call.program, action=action))
        is_the_projects = others and any(claim.where is Scope.PROJECT for claim in claims)
        where = Scope.PROJECT if is_the_projects else self.where
        modules = tuple({claim.call.program: None for claim in claims if claim.by_module})
        return replace(
            self, call=call, others=tuple(others), ran_modules=modules, where=where, remedy=remedy
        )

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
        commands = (
            name_as_typed(call.program, call.action, call.program in self.ran_modules)
            for call in (self.call, *self.others)
        )
        command = listed(language, map(code, commands), "either")
        phrase = "swap" if self.in_place_of else self.fact or self.how
        if self.remedy and self.remedy.use == _END_OF_OPTIONS:
            phrase = "pass-on"
        if self.how in IN_THE_ENVIRONMENT.values() and self.remedy:
            variables = variables_in(self.remedy.form)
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
    is_its_own = is_local(remedy.use) or is_local_path(remedy) or how == THROUGH
    return is_a_step or is_its_own or (how == ADD and works_on_code)


def _may_need_a_step(look: Invocation) -> bool:
    """`docker ps` and a plugin's `db__query` may. `cat` and a host's own tools do not."""
    return "__" in look.program if look.is_tool else bool(look.action)


def _mended(failure: Failure, cause: causes.Cause, episode: Episode) -> tuple[str, Remedy] | None:
    """What was different when the same call next worked."""
    failed = episode.failed
    is_general = _is_general(cause)
    tried_already = set(map(_job_of, (failed, *episode.beside)))
    steps: list[tuple[Attempt, Invocation]] = []
    for attempt, call in calls_that_may_have_worked(episode):
        is_alike = _job_of(call) == _job_of(failed) and (call.shares >= 80 or is_general)
        if call.worked and (is_alike or has_only_options_more(failed, call)):
            seen = [step for step in steps if step[1].worked]
            return _what_changed(failure, cause, failed, (attempt, call), seen or steps)
        if call.activity == activity.EDIT and not is_general:
            return None
        if is_a_step(call) and _job_of(call) not in tried_already:
            steps.append((attempt, call))
    return None


def _job_of(call: Invocation) -> tuple[str, str]:
    return call.name, package_of(call)


def _is_general(cause: causes.Cause) -> bool:
    """A cause that lies in the machine is the same whatever the data, and no edit mends it."""
    return cause.nature == causes.LASTING and cause.keyed_by == causes.SUBJECT


def _what_changed(
    failure: Failure,
    cause: causes.Cause,
    failed: Invocation,
    retry: tuple[Attempt, Invocation],
    steps: list[tuple[Attempt, Invocation]],
) -> tuple[str, Remedy] | None:
    """Either the call or a step before it. If both are new, neither is known to be the remedy."""
    attempt, call, error = retry[0], less_its_verbosity(failed, retry[1]), failure.error
    new = added(failed, call, Sort.OPTION, Sort.WRAPPER, *ENVIRONMENT)
    if new and _is_general(cause):
        steps = [step for step in steps if prepares(step[1])]
    elif new and all(means.is_a_means(trait.name, error) for trait in new):
        steps = [step for step in steps if may_bear_on(failed, step[1])]
    given = [a for a in call.arguments if a not in failed.arguments]
    if any(does_another_job(trait.name, given, error) for trait in new):
        return None
    if any(may_change_the_job(t, call, error) for t in new if t.sort in ENVIRONMENT):
        return None
    if without := without_a_terminal(failure, failed, attempt, call):
        return without
    if steps:
        is_the_same = call.arguments == failed.arguments if call.is_tool else not new
        was_down = not call.is_tool and was_started(failure, steps)  # whatever its options
        is_mended = is_the_same or _is_general(cause) or was_down
        first = step_that_mended(failure, cause, failed, steps) if is_mended else None
        return (FIRST, first) if first else None
    lacks_its_subject = Trait(Sort.WORD, failure.subject) in added(call, failed, Sort.WORD)
    runs_another = lacks_its_subject and cause.name == "command-not-found"
    if runs_another or added(failed, call, Sort.FOLDER):
        return None
    if not new:
        return with_a_script_sourced(failure, failed, attempt, call)
    if any(answers_nothing(trait, failed, call, failure) for trait in new):
        return None
    return with_a_word_added(cause, failed, new, attempt, call)
