"""A program is not installed here, or not on PATH."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Self

from msgspec.structs import replace

from selfevod.calls import activity, tools
from selfevod.calls.command import names, program_name, unversioned
from selfevod.calls.keys import key_of
from selfevod.calls.packages import programs_in
from selfevod.calls.remote import runs_remotely
from selfevod.calls.written_out import argument_text, program_as_typed
from selfevod.claims.attribution import is_missed_by_another
from selfevod.claims.compare import (
    ACTIVATES,
    ELSEWHERE,
    PUT_IT_ON_PATH,
    has_a_passing_path,
    is_local,
    is_local_path,
    is_typo,
    only_checks,
    only_speaks_of,
    set_up_for,
    sourced_for,
    stand_in,
)
from selfevod.claims.fix import Fit, Fix, Form, Remedy, Silence
from selfevod.claims.paths import paths_of
from selfevod.model.episode import Attempt, Episode, Invocation, Sort, Trait, renewal_of
from selfevod.model.signal import Failure, Scope

_NAME = re.compile(r"[a-z0-9][\w.+-]{0,40}", re.ASCII)
_STORE_STUB = "was not found"  # Windows' stand-in calls itself Python, by whatever name it is run
_FOR_SHORT_SCRIPTS = names("python py node ruby perl pwsh powershell")
_OF_AN_ENVIRONMENT = names("pip pytest")
_IN_NODE_MODULES = names("eslint tsc prettier biome jest vitest mocha")
_VIEWERS, _SHELLS = names("cat ls head tail"), names("sh bash zsh")


class ProgramAbsent(Fix, frozen=True):
    name = "program-absent"

    program: str
    is_chat_command: bool = False  # such as /approve, which the agent took for a program
    is_off_path: bool = False  # it has been seen to work, by some other way than its bare name

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        failed, program = episode.failed, failure.subject
        if failure.cause != "command-not-found" or is_missed_by_another(failure, episode):
            return None
        if _STORE_STUB in failure.error and unversioned(failed.program) == program:
            program = failed.program
        if program in failed.named(Sort.WRAPPER):
            remedy = _other_wrapper(program, episode)
        elif program != failed.program:  # some script called it
            return None
        elif spelling := failed.named(Sort.SPELLING):
            return cls(program, True) if spelling == [f"/{program}"] else None
        elif _had_another_path(failed):
            return None
        else:
            remedy = stand_in(episode) or _once_on_path(episode) or _other_for_the_job(episode)
        later = [call for _, call in episode.working()]
        by_name = (call for call in later if not call.named(Sort.SPELLING))  # ./mvnw is no typo
        is_mistyped = any(is_typo(program, c.program) and c.shares >= 50 for c in by_name)
        if is_mistyped or not _NAME.fullmatch(program):
            return Silence.SLIP
        packages = (w for c in later if activity.installs(c.action) for w in c.named(Sort.WORD))
        installed = any(program in programs_in(package) for package in packages)
        is_there = _names(remedy, program) or _is_there(program, later)
        is_off_path = not installed and (is_there or _may_be_a_dependency(program, later))
        return cls(program, is_off_path=is_off_path, remedy=remedy, was_repaired=installed)

    @property
    def key(self) -> str:
        return key_of("shell", "command-not-found", self.program)

    @property
    def subject(self) -> str:
        return self.program

    @property
    def fit(self) -> Fit:
        """One that is not found at some path, or in some environment, says nothing of PATH."""
        by_path = (f"/{self.program}:", f"/{self.program} ", f"\\{self.program}")
        return Fit(
            error_lacks=() if self.is_chat_command else by_path,
            line_lacks=ACTIVATES if self.program in _OF_AN_ENVIRONMENT else (),
        )

    @property
    def scope(self) -> Scope:
        remedy = self.remedy
        is_own = remedy and (is_local_path(remedy) if self._set_up else is_local(remedy.use))
        return Scope.PROJECT if is_own else Scope.MACHINE

    @property
    def _set_up(self) -> Sort | None:
        """How its remedy puts it on PATH, if it does."""
        sorts = (trait.sort for trait in self.remedy.form.has) if self.remedy else ()
        return next((sort for sort in sorts if sort in PUT_IT_ON_PATH), None)

    @property
    def failing(self) -> tuple[Form, ...]:
        return (Form(self.program, lacks=ELSEWHERE),)

    @property
    def renewals(self) -> tuple[str, ...]:
        return (renewal_of(self.program),)

    @property
    def swap(self) -> tuple[str, str] | None:
        return (self.program, self.remedy.use) if self.remedy and self.remedy.proven else None

    def merged(self, earlier: Sequence[Self]) -> Self:
        return replace(self, is_off_path=any(claim.is_off_path for claim in (self, *earlier)))

    def say(self, language: str, day: str) -> str:
        if self.is_chat_command:
            return self.words(language, "chat-command", program=f"/{self.program}")
        names_it = _names(self.remedy, self.program)
        # Where another program stands in, it does not matter that some environment has this one.
        is_off_path = (self._set_up or names_it) if self.remedy else self.is_off_path
        phrase = "off-path" if is_off_path else "absent"
        fact = self.words(language, phrase, program=self.program)
        by_script = (
            self.remedy and not self.remedy.proven and _runs_scripts(self.remedy.form.program)
        )
        return self.with_remedy(
            language, fact, self._set_up or ("by-script" if by_script else "use")
        )


def _names(remedy: Remedy | None, program: str) -> bool:
    """It runs that very program, by a path or through another."""
    words = remedy.use.replace('"', "").split() if remedy else []
    return program in map(program_name, words)


def _runs_scripts(program: str) -> bool:
    return unversioned(program) in _FOR_SHORT_SCRIPTS


def _had_another_path(failed: Invocation) -> bool:
    """`sudo` and an environment have their own, so what they do not find may well be there."""
    is_wrapped = not {"sudo", "doas"}.isdisjoint(failed.named(Sort.WRAPPER))
    has_lost_it = failed.has(Trait(Sort.VARIABLE, "PATH")) and not failed.has(Trait(Sort.SEARCHED))
    has_lost_it |= any(name in ("PATH", "") for name in failed.named(Sort.UNSET))
    is_an_environments = failed.has(Trait(Sort.SOURCED)) and failed.program in _OF_AN_ENVIRONMENT
    return is_wrapped or has_lost_it or is_an_environments


def _is_there(program: str, later: list[Invocation]) -> bool:
    by_login_shell = (c for c in later if c.program in _SHELLS and c.has(Trait(Sort.OPTION, "-l")))
    by_name = (c for c in later if c.program == program and any(map(c.has, ELSEWHERE)))
    return any(by_name) or any(call.shares >= 50 for call in by_login_shell)


def _may_be_a_dependency(program: str, later: list[Invocation]) -> bool:
    """`npm run lint` finds an `eslint` that the shell does not."""
    checks = (call for call in later if call.activity == activity.TEST)
    return program in _IN_NODE_MODULES and any(is_local(call.program) for call in checks)


def _once_on_path(episode: Episode) -> Remedy | None:
    """It has to recur, as an installer's own script is needed only in the shell that ran it."""
    failed = episode.failed
    for attempt, call in episode.working():
        is_by_name = call.name == failed.name and not call.named(Sort.SPELLING)
        if is_by_name and (set_up := set_up_for(failed, call, *PUT_IT_ON_PATH)):
            form = Form(call.program, has=(set_up,))
            if set_up.sort is Sort.SEARCHED:
                return Remedy(set_up.name, form, call, attempt)
            if script := sourced_for(failed, attempt, call):
                return replace(script, form=form)
    return None


def _other_wrapper(wrapper: str, episode: Episode) -> Remedy | None:
    for attempt, call in episode.working():
        for other in call.named(Sort.WRAPPER):
            if wrapper in other and wrapper != other and call.name == episode.failed.name:
                return Remedy(other, Form(other), call, attempt, proven=True)
    return None


def _other_for_the_job(episode: Episode) -> Remedy | None:
    """A program of the same family, or one that was given the same data in its own way."""
    failed, is_prepared = episode.failed, False
    for attempt, call in episode.working():
        is_the_same = call.program == failed.program and not call.named(Sort.SPELLING)
        is_elsewhere = call.is_tool or runs_remotely(call.name) or has_a_passing_path(call)
        if is_the_same or is_elsewhere or call.shares < 50:
            continue
        is_a_version = unversioned(call.program) == unversioned(failed.program)
        is_family = is_a_version or activity.do_the_same_job(failed.program, call.program)
        is_special = (
            call.activity == activity.NOTABLE
            and "." not in call.name
            and failed.arguments
            and not only_speaks_of(failed, call)
        )
        is_a_script = _runs_scripts(call.program) and not call.has(Trait(Sort.WORD, "install"))
        is_other_means = (is_special or is_a_script) and not (
            only_checks(failed) or _runs_a_kept_script(failed, call)
        )
        if is_special and not (is_family or is_a_script) and _only_prepares(attempt, call, episode):
            is_prepared = True
            continue
        if is_prepared and failed.program not in call.program:
            continue  # it may be the job's next step, as well as the one that was missing
        if (is_family and call.program not in _VIEWERS) or is_other_means:
            use = " ".join([program_as_typed(call), *_words_for_its_name(failed.program, call)])
            return Remedy(use, Form(call.program), call, attempt, proven=is_family)
    return None


def _only_prepares(attempt: Attempt, call: Invocation, episode: Episode) -> bool:
    """As `ffmpeg` does, if a transcriber is then given what it has made."""
    files = paths_of(episode.failed)
    if len(files) > 1 and set(files) <= set(paths_of(call)):
        return False  # it has made the very file that was wanted
    later = (c for done, c in episode.working() if done.line > attempt.line and c.shares >= 50)
    return any(
        c.program != call.program and (c.activity == activity.NOTABLE or c.program == tools.IMAGE)
        for c in later
    )


def _runs_a_kept_script(failed: Invocation, call: Invocation) -> bool:
    """The failed call's own, or a skill's: "write a short script" would be wrong advice."""
    scripts = [path for path in paths_of(call) if call.action and path.endswith(call.action[0])]
    return any(path in paths_of(failed) or "skills/" in path for path in scripts)


def _words_for_its_name(absent: str, call: Invocation) -> list[str]:
    """What the absent program's name said has to be spelt out, as in `shasum -a 256`."""
    options = takewhile(lambda a: a.name or a.shape == "number", call.arguments[:3])
    words = [argument_text(argument) for argument in options]
    saying = [at for at, word in enumerate(words) if len(word) > 2 and word.lstrip("-") in absent]
    return words[: saying[0] + 1] if saying else []
