"""A repository's main line has another name than the one that the agent takes for granted."""

import re
from collections.abc import Sequence
from typing import Self

from msgspec.structs import replace

from selfevod.calls.keys import key_of
from selfevod.claims.compare import as_run_in, is_temporary
from selfevod.claims.fix import Fit, Fix, Form, Need, Remedy
from selfevod.model.episode import Episode, Invocation, Sort, Trait
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import say

_TAKEN_FOR_GRANTED, _MAIN_LINES = ("main", "master"), ("main", "master", "trunk", "develop")
# Alone, or in a range whose other end is sure to be there.
_MAIN_LINE = re.compile(
    rf"(?:HEAD\.\.\.?)?(origin/)?({'|'.join(_MAIN_LINES)})(?:\.\.\.?(?:HEAD)?)?"
)
_NO_SUCH_BRANCH = re.compile(
    r"(?i)unknown revision|bad revision|pathspec .* did not match|find remote ref|src refspec|invalid (?:upstream|reference)"
    r"|not a valid object|not something we can merge|未知的版本|未匹配任何|无法找到远程引用|源引用规格|无效的?(?:上游|引用)"
)
_ASK_A_REMOTE = ("fetch", "pull", "push")
_TAKE_A_BRANCH = ("branch", "checkout", "diff", "log", "merge", "rebase", "switch")


class Branch(Fix, frozen=True):
    name = "branch"

    missing: str
    folder: str  # of the repository, if that is not the working directory
    is_origins: bool  # only the remote is known to lack it

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | None:
        failed, folder = episode.failed, episode.failed.folder
        if failed.program != "git" or not _NO_SUCH_BRANCH.search(failure.error):
            return None
        named = list(filter(None, map(_MAIN_LINE.fullmatch, _words_of(failed))))
        if len(named) != 1 or "$" in folder or is_temporary(folder):
            return None
        word, origin, missing = named[0].group(0, 1, 2)
        asks_a_remote = "".join(failed.action) in _ASK_A_REMOTE
        if missing not in _TAKEN_FOR_GRANTED or not re.search(
            rf"[ '\"/.]{missing}(?![\w/-]|\.\w)", failure.error
        ):
            return None
        if asks_a_remote and "origin" not in _words_of(failed):
            return None
        for attempt, call in episode.working():
            if missing in _words_of(call):  # it had only to be fetched, or has been made
                return None
            is_there = call.folder in (folder, "")  # a shell may stay where it went
            for use in _MAIN_LINES if call.name == failed.name and is_there else ():
                renamed = [w.replace(missing, use) if w == word else w for w in _words_of(failed)]
                if use != missing and renamed == _words_of(call):
                    remedy = Remedy(use, Form("git", has=(Trait(Sort.WORD, use),)), call, attempt)
                    is_origins = bool(origin) or asks_a_remote
                    return cls(missing, folder, is_origins, remedy=remedy, only_for=(missing,))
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
        named = (Trait(Sort.WORD, self.missing),)
        verbs = _ASK_A_REMOTE if self.is_origins else (*_ASK_A_REMOTE, *_TAKE_A_BRANCH)
        return tuple(as_run_in(self.folder, Form("git", (verb,), named)) for verb in verbs)

    def merged(self, earlier: Sequence[Self]) -> Self:
        return replace(self, is_origins=all(claim.is_origins for claim in (self, *earlier)))

    def say(self, language: str, day: str) -> str:
        return say(
            language,
            "branch.at-origin" if self.is_origins else "branch.missing",
            where=code(self.folder) if self.folder else say(language, "place.here"),
            name=code(self.missing),
            use=code(self.remedy.use if self.remedy else ""),
        )


def _words_of(call: Invocation) -> list[str]:
    """Less the options that only change what is shown."""
    words = (argument.name or argument.value for argument in call.arguments)
    return [word for word in words if word not in ("-q", "--quiet", "--stat", "--oneline")]
