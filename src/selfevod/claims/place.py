"""A command needs another folder or a variable, or a file is not where the agent looks for it."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Self

from msgspec.structs import replace

from selfevod.calls import activity, causes, tools
from selfevod.calls.command import Command, names
from selfevod.calls.keys import key_of
from selfevod.calls.traits import NAME_A_FOLDER
from selfevod.calls.written_out import name_as_typed
from selfevod.claims.attribution import is_said_by, may_be_remote
from selfevod.claims.changed_call import through_a_runner
from selfevod.claims.compare import (
    added,
    as_run_in,
    is_local_path,
    retries,
    scope_of,
    sourced_for,
)
from selfevod.claims.fix import IF_IT_RECURS, Finding, Fit, Fix, Form, Need, Remedy, Silence
from selfevod.claims.paths import difference, moved, parts_of, paths_of
from selfevod.model.episode import Argument, Episode, Invocation, Result, Sort, Trait, Use
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import listed, say

FOLDER, VARIABLE, PATH, REPOSITORY = "folder", "variable", "path", "repository"
_NEED_A_REPOSITORY = ("status", "add", "commit", "log", "diff")
_ANOTHER_REPOSITORY = (
    Trait(Sort.OPTION, "-C"),
    Trait(Sort.OPTION, "--git-dir"),
    Trait(Sort.OPTION, "--no-index"),
    Trait(Sort.VARIABLE, "GIT_DIR"),
)
_OF_A_FOLDER = names(
    "path-missing no-repository no-project module-missing command-not-found unknown-subcommand "
    "component-missing variable-unset key-missing option-missing"
)
_LACKS_SOMETHING = re.compile(
    r"(?i)\b(?:no|not|missing|find|locate|open|resolve|outside|inside|root|directory|folder|requires?)\b|找不到|未找到|没有|不存在|缺少|目录"
)
_NOT_FOUND_FROM_HERE = re.compile(r"ImportError|resolve|No .{1,40} found")
_GOT_UNDER_WAY = re.compile(r"ImportError|No module named|Cannot find module|resolve|needed by")
_TAKE_ANY_FILE = activity.VIEWERS | names("ls find wc stat du cp mv rm")
_MOST_FILES, _MOST_COMMANDS = 12, 3


class Place(Fix, frozen=True):
    name = "place"

    fault: str
    command: str  # that needs it; for a path, the tool that reads it
    what: str  # the variable, or the folder or path that is wrong
    wrong: Form
    where: Scope = Scope.PROJECT
    others: tuple[tuple[str, ...], ...] = ()  # its program's other subcommands that need it
    unfound: tuple[str, ...] = ()  # its script, if that is what the wrong folder lacked
    script: str = ""  # the path by which the right folder has it

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        failed = episode.failed
        here = failed.folder
        if "$" in here and not here.startswith("$HOME"):
            return None
        if may_be_remote(episode):  # only the folder that it starts in is of this machine
            remedy = _in_another_folder(failure, episode)
            return (
                cls(
                    FOLDER,
                    failed.name,
                    here,
                    as_run_in(here, Form(failed.program, failed.action)),
                    remedy=remedy,
                )
                if remedy
                else None
            )
        may_need_it = not (failed.is_tool or episode.authored or _serves_any_job(failed))
        if failure.cause == "variable-unset" and may_need_it:
            variable = Trait(Sort.VARIABLE, failure.subject)
            wrong = Form(
                failed.program,
                failed.action,
                lacks=(variable, Trait(Sort.SOURCED), Trait(Sort.HELP)),
            )
            remedy = _with_variable(variable, episode)
            is_own = failed.program in ("cargo", "cmake") or (remedy and is_local_path(remedy))
            if not remedy and through_a_runner(failure, episode):
                return None  # which is the better lesson
            # The shell speaks of the line's own words, and any dictionary can lack a key.
            if episode.shell or (failure.error.startswith("KeyError") and not remedy):
                return None
            return cls(
                VARIABLE,
                failed.name,
                variable.name,
                wrong,
                Scope.PROJECT if is_own else scope_of(failed),
                remedy=remedy,
            )
        wrong = as_run_in(here, Form(failed.program, failed.action))
        remedy = None if failed.is_tool else _in_another_folder(failure, episode)
        if failure.cause == "no-repository" and _looks_in_its_folder(failed):
            made = any(call.name == "git init" for _, call in episode.working())
            return cls(
                REPOSITORY, "git", here, wrong, remedy=None if made else remedy, was_repaired=made
            )
        if remedy:
            unfound = _unfound_script(failure, failed)
            script = next(
                (p for p in paths_of(failed) if p.endswith(unfound) and p[0].isalpha()), ""
            )
            return cls(
                FOLDER, failed.name, here, wrong, unfound=unfound, script=script, remedy=remedy
            )
        return cls._other_path(failure, episode) if failure.cause == "path-missing" else None

    @classmethod
    def _other_path(cls, failure: Failure, episode: Episode) -> Self | None:
        paths = (path for path in paths_of(episode.failed) if parts_of(path)[-1] in failure.error)
        missing = max(paths, key=lambda path: (path in failure.error, len(path)), default="")
        if is_said_by(missing, failure.error) or episode.then_wrote(missing):
            return None  # it is there, or it is by now
        for attempt, call in episode.working() if missing else ():
            does_the_same = call.program in (episode.failed.program, tools.READ, *activity.VIEWERS)
            for path in paths_of(call) if does_the_same else ():
                if path not in paths_of(episode.failed) and (pair := difference(missing, path)):
                    form = Form(call.program, has=(Trait(Sort.PATH, path),))
                    remedy = Remedy(pair[1], form, call, attempt)
                    wrong = Form(tools.READ, has=(Trait(Sort.PATH, missing),))
                    return cls(PATH, tools.READ, pair[0], wrong, remedy=remedy, only_for=(missing,))
        return None

    @property
    def key(self) -> str:
        what = self.what if self.fault != PATH else self.what.strip("/") or "root"
        # Two scripts may need two folders, but a variable is the same to both.
        is_a_script = Command([self.wrong.program]).is_interpreter
        is_by_program = self.fault == VARIABLE or (self.fault == FOLDER and not is_a_script)
        command = self.wrong.program if is_by_program else self.command
        there = self.remedy.use if self.remedy and self.fault == FOLDER else ""
        return key_of("shell", self.fault, "" if self.fault == PATH else command, what, there)

    @property
    def _is_sourced(self) -> bool:
        return self.fault == VARIABLE and self.remedy is not None and self.remedy.use != self.what

    @property
    def subject(self) -> str:
        words = self.command.split() or [""]
        return "paths" if self.fault == PATH else next((w for w in words[1:] if "." in w), words[0])

    @property
    def fit(self) -> Fit:
        if self.fault == REPOSITORY:
            return Fit(within=self.what or ".")
        if self.fault == FOLDER:
            return Fit(error_has=self.unfound, folder=self.remedy.use if self.remedy else "")
        return Fit(names=self.only_for)

    @property
    def applies_when(self) -> str:
        return "by-path" if self.fault == PATH else super().applies_when

    @property
    def scope(self) -> Scope:
        return self.where

    @property
    def alone(self) -> Need | None:
        return IF_IT_RECURS if self.fault in (VARIABLE, REPOSITORY) else None

    @property
    def failing(self) -> tuple[Form, ...]:
        if self.fault == REPOSITORY:
            elsewhere = (*self.wrong.lacks, *_ANOTHER_REPOSITORY)
            return tuple(
                Form("git", (verb,), self.wrong.has, elsewhere) for verb in _NEED_A_REPOSITORY
            )
        if self.fault == PATH:
            return tuple(Form(tools.READ, has=(Trait(Sort.PATH, path),)) for path in self.only_for)
        return (self.wrong, *(replace(self.wrong, action=action) for action in self.others))

    @property
    def working(self) -> tuple[Form, ...]:
        forms = super().working
        return (*forms, *(replace(f, action=action) for f in forms for action in self.others))

    @property
    def repairs(self) -> tuple[Form, ...]:
        return (Form("git", ("init",)),) if self.fault == REPOSITORY else ()

    def check(self, use: Use) -> Finding:
        if self.fault != PATH or self.remedy is None or not use.call.has(Trait(Sort.PATH)):
            return super().check(use)
        mended = (moved(path, self.what, self.remedy.use) for path in self.only_for)
        if use.call.result is Result.WORKED and any(
            use.call.has(Trait(Sort.PATH, p)) for p in mended
        ):
            return Finding.REMEDY_WORKED
        return super().check(use)

    def merged(self, earlier: Sequence[Self]) -> Self:
        paths = dict.fromkeys(
            path for claim in (self, *reversed(earlier)) for path in claim.only_for
        )
        # With and without its leading slash it is one mistake, and the shorter covers both.
        what = min((claim.what for claim in (self, *earlier)), key=len)
        actions = dict.fromkeys(c.wrong.action for c in (self, *reversed(earlier)))
        return replace(
            self,
            what=what,
            only_for=tuple(sorted(list(paths)[:_MOST_FILES])),
            unfound=self.unfound if all(claim.unfound for claim in earlier) else (),
            others=tuple(actions)[1:_MOST_COMMANDS],
        )

    def say(self, language: str, day: str) -> str:
        use = self.remedy.use if self.remedy else ""
        if self.fault == PATH and len(self.only_for) == 1:
            (path,) = self.only_for
            return self.words(language, "file", what=path, use=moved(path, self.what, use))
        if self.fault == PATH:
            phrase = "moved" if use else "prefix"
            example = min(self.only_for, key=len)
            return self.words(
                language,
                phrase,
                what=self.what,
                use=use,
                wrong=example,
                right=moved(example, self.what, use),
            )
        here = code(self.what) if self.what else say(language, "place.here")
        there = code(use) if use else say(language, "place.here")
        phrase = (
            f"place.{self.fault}{'-elsewhere' if self.fault == REPOSITORY and self.remedy else ''}"
        )
        every = sorted([self.wrong.action, *self.others])
        actions = every if every[0] else every[:1]  # the bare program stands for them all
        actions = [(self.script,)] if self.script and actions == [self.unfound] else actions
        phrase += "-sourced" if self._is_sourced else ""
        phrase += "-several" if self.fault == VARIABLE and actions[1:] else ""
        names = (name_as_typed(self.wrong.program, action, self.by_module) for action in actions)
        commands = listed(language, map(code, names))
        sentence = say(language, phrase, command=commands, what=here, use=there)
        return sentence[0].upper() + sentence[1:]


def _unfound_script(failure: Failure, failed: Invocation) -> tuple[str, ...]:
    """A script that is found, and then misses its input, gives the same pattern key."""
    files = (parts_of(path)[-1] for path in paths_of(failed))
    scripts = (name for name in files if name in failed.action and name in failure.error)
    return tuple(scripts) if failure.cause == "path-missing" else ()


def _looks_in_its_folder(call: Invocation) -> bool:
    is_sent_elsewhere = any(map(call.has, _ANOTHER_REPOSITORY))
    return call.program in causes.GIVEN_BY["no-repository"] and not is_sent_elsewhere


def _with_variable(variable: Trait, episode: Episode) -> Remedy | None:
    for attempt, call in retries(episode, shares=0):
        if call.has(variable):
            return Remedy(
                variable.name, Form(call.program, call.action, (variable,)), call, attempt
            )
        remedy = sourced_for(episode.failed, attempt, call)
        if remedy and not remedy.form.has[0].name.endswith("activate"):
            return remedy
    return None


def _may_be_the_folder(failure: Failure) -> bool:
    """Tests that fail in one folder and pass in the next are two suites."""
    if failure.cause in ("code-error", "test-failed"):
        return bool(_NOT_FOUND_FROM_HERE.search(failure.error))
    if failure.cause in (causes.OTHER.name, "bad-arguments"):
        return bool(_LACKS_SOMETHING.search(failure.error))
    return failure.cause in _OF_A_FOLDER


def _serves_any_job(call: Invocation) -> bool:
    """Where `cat` or `python -c` has to run depends on what it is given that time."""
    is_a_one_off_script = Command([call.program]).is_interpreter and not call.action
    return is_a_one_off_script or call.program in _TAKE_ANY_FILE


def _is_another_package(failure: Failure, failed: Invocation, folder: str) -> bool:
    """Of two side by side, the first may only be broken. Its error shows that it got under way."""
    one, other = PurePosixPath(failed.folder), PurePosixPath(folder)
    are_siblings = not (one.is_relative_to(other) or other.is_relative_to(one))
    lacks_its_script = any(parts_of(path)[-1] in failure.error for path in paths_of(failed))
    return are_siblings and not lacks_its_script and bool(_GOT_UNDER_WAY.search(failure.error))


def _less_folder(call: Invocation) -> tuple[Argument, ...]:
    """Its arguments, less an option such as `-C site`."""
    option, arguments = NAME_A_FOLDER.get(call.program), call.arguments
    at = next((at for at, argument in enumerate(arguments) if argument.name == option), None)
    return arguments if at is None else arguments[:at] + arguments[at + 2 :]


def _in_another_folder(failure: Failure, episode: Episode) -> Remedy | None:
    failed = episode.failed
    if not _may_be_the_folder(failure) or _serves_any_job(failed):
        return None
    for attempt, call in retries(episode):
        folder = call.folder
        if folder == failed.folder or _less_folder(call) != failed.arguments:
            return None
        may_have_stayed = not folder and bool(added(failed, call, Sort.VARIABLE))
        if may_have_stayed or _is_another_package(failure, failed, folder):
            return None
        has = tuple(added(failed, call, Sort.FOLDER))
        before = (other for done, other in episode.working() if done.line < attempt.line)
        if has and any(c.activity > activity.EDIT and c.has(has[0]) for c in before):
            return None  # the shell may only have stayed where the real remedy was run
        return Remedy(
            folder,
            Form(call.program, call.action, has, () if has else (Trait(Sort.FOLDER),)),
            call,
            attempt,
        )
    return None
