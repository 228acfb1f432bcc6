"""A repository's main line has another name than the one that the agent takes for granted."""

import re

from selfevod.calls.keys import key_of
from selfevod.claims.fix import Fit, Fix, Form, Need, Remedy
from selfevod.model.episode import Episode, Invocation, Sort, Trait
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import say

_TAKEN_FOR_GRANTED = {"main", "master"}
# Alone or after `origin/`, and at either end of a range.
_MAIN_LINE = re.compile(r"(?:^|\.\.)(?:origin/)?(main|master|trunk|develop)(?=$|\.\.|[:~^])")
_NO_SUCH_BRANCH = re.compile(
    r"(?i)unknown revision|bad revision|pathspec .* did not match|find remote ref|src refspec|invalid (?:upstream|reference)"
    r"|not a valid object|not something we can merge|未知的版本|未匹配任何|无法找到远程引用|源引用规格|无效的?(?:上游|引用)"
)
_TAKE_A_BRANCH = ("branch", "checkout", "diff", "fetch", "log", "merge", "pull", "push", "rebase", "switch")  # fmt: skip
_MAKE_ONE = {"-b", "-B", "-c", "--orphan"}


class Branch(Fix, frozen=True):
    name = "branch"

    missing: str
    folder: str  # of the repository, if that is not the working directory

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | None:
        failed, folder = episode.failed, _folder_of(episode.failed)
        if failed.program != "git" or not _NO_SUCH_BRANCH.search(failure.error):
            return None
        named = _main_lines_in(failed) & _TAKEN_FOR_GRANTED
        missing = next((name for name in sorted(named) if name in failure.error), "")
        if not missing or "$" in folder or folder.startswith("/tmp/"):
            return None
        for attempt, call in episode.working():
            others = _main_lines_in(call) if call.program == "git" else set()
            if missing in others:  # it had only to be fetched, or has been made
                return None
            is_there = _folder_of(call) in (folder, "")  # a shell may stay where it went
            is_made = not _MAKE_ONE.isdisjoint(call.named(Sort.OPTION))
            if call.name == failed.name and len(others) == 1 and is_there and not is_made:
                (use,) = others
                remedy = Remedy(use, Form("git", has=(Trait(Sort.WORD, use),)), call, attempt)
                return cls(missing, folder, remedy=remedy, only_for=(missing,))
        return None

    @property
    def key(self) -> str:
        return key_of("shell", "branch", self.missing, self.folder)

    @property
    def subject(self) -> str:
        return "git"

    @property
    def fit(self) -> Fit:
        return Fit(within=self.folder or ".")

    @property
    def scope(self) -> Scope:
        return Scope.PROJECT

    @property
    def alone(self) -> Need | None:
        return None

    @property
    def failing(self) -> tuple[Form, ...]:
        place = (Trait(Sort.FOLDER, self.folder),)
        has, lacks = (place, ()) if self.folder else ((), place)
        named = (Trait(Sort.WORD, self.missing), *has)
        return tuple(Form("git", (verb,), named, lacks) for verb in _TAKE_A_BRANCH)

    def say(self, language: str, day: str) -> str:
        where = code(self.folder) if self.folder else say(language, "place.here")
        fact = say(language, "branch.missing", where=where, name=code(self.missing))
        return self.with_remedy(language, fact)


def _folder_of(call: Invocation) -> str:
    return "".join(call.named(Sort.FOLDER))


def _main_lines_in(call: Invocation) -> set[str]:
    return {name for argument in call.arguments for name in _MAIN_LINE.findall(argument.value)}
