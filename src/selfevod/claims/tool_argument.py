"""A tool that is no shell needs a key, refuses one, or wants its value in another shape."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from selfevod.calls import tools
from selfevod.calls.keys import key_of
from selfevod.claims.compare import retries
from selfevod.claims.fix import IF_IT_RECURS, Fix, Form, Need, Silence
from selfevod.claims.tool_change import NEEDS, PROFILE, TYPE, Change
from selfevod.claims.tool_unavailable import ASKS_HOW_IT_IS
from selfevod.model.episode import Episode
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import listed, say

_ABOUT_ARGUMENTS = ("bad-arguments", "unknown-option", "unknown-field", "option-missing", "stale-reference", "tool-disabled", "error")  # fmt: skip
_LISTED_BY_ITS_SCHEMA = ("schema", "parameter-missing")  # a note would tell the agent nothing new
_TYPES = {"string": "string", "number": "number", "integer": "number", "boolean": "flag"}
_WRONG_TYPE = re.compile(rf"- ([\w.]{{1,60}}): must be ({'|'.join(_TYPES)})$")
_MOST_SCHEMES = 3


class ToolArgument(Fix, frozen=True):
    name = "tool-argument"

    tool: str
    action: tuple[str, ...]
    fault: str
    argument: str
    wrong: Form | None  # None if no trait shows what was wrong
    choice: str = ""  # the value that it needs
    schemes: tuple[str, ...] = ()  # what its value starts with
    form: str = ""  # of its value, as the error spells it out
    fields: tuple[str, ...] = ()  # of the object that it needs
    shape: str = ""
    refused: str = ""  # the choice that it does not take
    when: str = ""  # the key or choice under which it holds
    only_on_its_error: bool = False  # which gives a condition that no argument shows

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        failed, is_about_them = episode.failed, failure.cause in _ABOUT_ARGUMENTS
        if not failed.is_tool:
            return None
        is_garbled = any(
            "<" in a.name + a.value
            for a in failed.arguments
            if a.shape != "secret" and not a.digest
        )
        if failure.cause == "schema" and (typed := _WRONG_TYPE.match(failure.error)):
            return cls(failed.program, failed.action, TYPE, typed[1], None, shape=_TYPES[typed[2]])
        if failure.cause in _LISTED_BY_ITS_SCHEMA or (is_garbled and is_about_them):
            return Silence.SLIP
        if failed.program in (tools.READ, tools.EDIT, tools.POLL):
            return None
        if retry := next(retries(episode, shares=0), None):
            change = Change(cls, failure, failed, *retry)
            if change.is_of_this_call:
                return None
            named = change.named_by_the_error() if is_about_them else None
            return named or change.of_one_choice() or change.of_one_key()
        # A profile that one action needs, the tool's other actions need too.
        others = (
            Change(cls, failure, failed, attempt, call).of_one_choice()
            for attempt, call in episode.working()
            if call.program == failed.program and not call.name.endswith(ASKS_HOW_IT_IS)
        )
        claim = next(others, None)
        return claim if claim and claim.argument == PROFILE else None

    @property
    def key(self) -> str:
        return key_of("tool", "argument", self.tool, self.argument)

    @property
    def subject(self) -> str:
        return self.tool

    @property
    def scope(self) -> Scope:
        return Scope.HOST

    @property
    def alone(self) -> Need | None:
        return IF_IT_RECURS if self.fault == TYPE else None  # once, it is a slip

    @property
    def failing(self) -> tuple[Form, ...]:
        return (self.wrong,) if self.wrong else ()

    def merged(self, earlier: Sequence["ToolArgument"]) -> "ToolArgument":
        """Only what held every time is told, and under any condition that an error gave."""
        every = (self, *earlier)
        alike = [claim for claim in earlier if claim.fault == self.fault]
        schemes = sorted({scheme for claim in every for scheme in claim.schemes})
        has_a_form = all(claim.schemes for claim in every) and len(schemes) <= _MOST_SCHEMES
        return replace(
            self,
            only_on_its_error=all(claim.only_on_its_error for claim in every),
            when=next((c.when for c in every if c.when and c.fault == self.fault), ""),
            action=self.action if all(c.action == self.action for c in earlier) else (),
            choice=self.choice if all(c.choice == self.choice for c in alike) else "",
            schemes=tuple(schemes) if has_a_form else (),
        )

    def say(self, language: str, day: str) -> str:
        details = {
            "choice": self.choice and code(self.choice),
            "scheme": listed(language, (code(f"{scheme}…") for scheme in self.schemes), "either"),
            "form": self.form and code(self.form),
            "fields": listed(language, map(code, self.fields)),
            "shape": self.shape and say(language, f"{self.name}.{self.shape}"),
        }
        detail = next((f"-{name}" for name, text in details.items() if text), "")
        is_a_list = self.fault == NEEDS and self.argument.endswith("[]") and not detail
        phrase = f"{NEEDS if self.fault == TYPE else self.fault}{'-list' if is_a_list else detail}"
        use = self.remedy.use if self.remedy else ""
        if self.only_on_its_error:
            phrase = f"{self.fault}-sometimes"
            use = f"{self.argument}={use}"
        sentence = say(
            language,
            f"{self.name}.{'file-shape' if self.tool == tools.EDIT else phrase}",
            tool=code(" ".join([self.tool, *self.action])),
            key=code(self.refused or self.argument.removesuffix("[]")),
            refused=code(self.refused),
            error=code(self.error),
            use=code(use),
            **details,
        )
        return (
            say(language, f"{self.name}.when", when=code(self.when), sentence=sentence)
            if self.when
            else sentence
        )
