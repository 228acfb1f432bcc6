"""The shell reads something in another way than bash does. Each fact is well known, and has a phrase.

One sighting may be a slip, so a pitfall is told only when the agent has fallen into it again.
"""

import re

from msgspec import Struct

from selfevod.calls import tools
from selfevod.calls.command import names
from selfevod.calls.keys import key_of
from selfevod.calls.pitfalls import IN_THE_LINE
from selfevod.claims.attribution import is_from_another_shell, may_be_remote, voices_other_than
from selfevod.claims.fix import Fit, Fix, Silence
from selfevod.model.episode import Episode, Sort
from selfevod.model.signal import Failure


class Pitfall(Struct, frozen=True):
    shell: str
    causes: tuple[str, ...]  # of the errors that it gives


_PARSE, _LOST = ("powershell-syntax",), ("command-not-found",)
_PITFALLS = {
    "expanded-pipeline-variable": Pitfall("powershell", (*_PARSE, *_LOST)),
    "loop-into-pipe": Pitfall("powershell", _PARSE),
    "input-redirection": Pitfall("powershell", _PARSE),
    "variable-before-colon": Pitfall("powershell", _PARSE),
    "escaped-quote": Pitfall("powershell", _PARSE),
    "bare-parentheses": Pitfall("powershell", _LOST),
    "reserved-variable": Pitfall("powershell", ("reserved-variable",)),
    "unexpanded-wildcard": Pitfall("powershell", ("unexpanded-wildcard",)),
    "not-an-executable": Pitfall("powershell", ("not-an-executable",)),
    "read-only-variable": Pitfall("zsh", ("read-only-variable",)),
    "path-variable": Pitfall("zsh", _LOST),
    "equals-expansion": Pitfall("zsh", ("equals-expansion",)),
}
_OF_A_PARAMETER = re.compile(r"(?i)matches parameter name|NamedParameter|参数名称")
_NODES_SCRIPTS = names("npm npx pnpm yarn")


class ShellPitfall(Fix, frozen=True):
    name = "shell-pitfall"

    pitfall: str
    variable: str = ""  # that may not be set

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        if failure.tool != tools.SHELL or may_be_remote(episode):
            return None
        for name, pitfall in _PITFALLS.items():
            if failure.cause in pitfall.causes and _is_met(name, failure, episode):
                return cls(name, "" if name in IN_THE_LINE else failure.subject)
        return None

    @property
    def key(self) -> str:
        return key_of("shell", "pitfall", self.pitfall, self.variable)

    @property
    def subject(self) -> str:
        return _PITFALLS[self.pitfall].shell

    @property
    def fit(self) -> Fit:
        in_the_line = self.pitfall if self.pitfall in IN_THE_LINE else ""
        return Fit(error_lacks=voices_other_than(self.subject), pitfall=in_the_line)

    @property
    def applies_when(self) -> str:
        return "in-the-shell"

    def say(self, language: str, day: str) -> str:
        return self.words(language, self.pitfall, variable=self.variable)


def _is_met(name: str, failure: Failure, episode: Episode) -> bool:
    shell, failed = _PITFALLS[name].shell, episode.failed
    if shell == "zsh" and is_from_another_shell(episode, shell):
        return False  # those phrases say what the shell is
    if name == "not-an-executable":
        starts_a_script = not _NODES_SCRIPTS.isdisjoint(failed.named(Sort.WORD))
        return failed.program == "start-process" and starts_a_script
    if name not in IN_THE_LINE:
        return True  # its cause is enough
    is_of_a_parameter = _OF_A_PARAMETER.search(failure.error)
    is_a_real_program = name == "bare-parentheses" and failure.subject == failed.program
    is_another_fault = is_of_a_parameter or is_a_real_program
    return name in episode.pitfalls and episode.shell == shell and not is_another_fault
