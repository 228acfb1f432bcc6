"""What every kind of claim about a failure has: `explain`, `check`, `key` and `say`."""

import functools
import re
from collections.abc import Sequence
from enum import Enum, StrEnum
from typing import ClassVar, Self

from msgspec import Struct
from msgspec.structs import replace

from selfevod.calls import tools
from selfevod.model.episode import Argument, Attempt, Episode, Invocation, Result, Trait, Use
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import say

LONGEST = 240  # characters in a told sentence
_SPELLINGS = (
    (re.compile(r"^(-[^ =]*)="), r"\1 "),
    (re.compile(r"(?:^|(?<=; ))\. "), "source "),
    (re.compile(r"^(?:p?npm exec|bunx) "), "npx "),
    (re.compile(r"\$HOME/"), "~/"),
    (re.compile(r"127\.0\.0\.1"), "localhost"),
    (re.compile(r"(?i)^(?:(?:https?|all)_proxy ?){1,6}$"), "https_proxy"),
    (re.compile(r"^(?:(?:LANG|LC_ALL|LC_CTYPE) ?){1,3}$"), "LANG"),
)


class Silence(StrEnum):
    """Why a failure gives no claim."""

    SLIP = "a slip, a garbled call or a bug in the code being written"
    REPAIR = "a one-time repair"
    PASSING = "a passing fault"
    UNEXPLAINED = "no kind of claim explains it"


class Finding(Enum):
    """What one call shows of a claim."""

    IRRELEVANT = "irrelevant"
    OLD_WAY_WORKED = "the failing form worked"
    REMEDY_WORKED = "the remedy worked"
    REMEDY_FAILED = "the remedy failed"
    REPAIRED = "the cause was removed, at least for this session"
    RENEWED = "what it speaks of was installed or upgraded"


class Need(Struct, frozen=True):
    """What a claim needs to be told with no remedy."""

    sessions: int | None = None  # None: as many as the settings ask for
    never_worked: bool = False
    waits_if_it_worked: bool = False  # until it has failed in as many as the settings ask for
    fewer_after_a_repair: bool = False  # that did not last: as many as the settings ask for


AT_ONCE, IF_IT_RECURS = Need(1), Need()


class Form(Struct, frozen=True, gc=False):
    """A way of calling something, less its values."""

    program: str
    action: tuple[str, ...] = ()
    has: tuple[Trait, ...] = ()
    lacks: tuple[Trait, ...] = ()

    def matches(self, call: Invocation) -> bool:
        return (
            call.program == self.program
            and call.action[: len(self.action)] == self.action
            and all(map(call.has, self.has))
            and not any(map(call.has, self.lacks))
        )


class Fit(Struct, frozen=True):
    """Tells its failure from others with the same pattern key, by text alone, as the hook must."""

    error_has: tuple[str, ...] = ()  # one of these
    error_lacks: tuple[str, ...] = ()
    call_lacks: tuple[str, ...] = ()  # a call with one of these has taken the advice already
    folder: str = ""  # so has one that ran there
    line_has: tuple[str, ...] = ()  # one of these, in any of its commands
    line_lacks: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # ports or paths, one of which the call or the error has whole
    within: str = ""  # the folder that it speaks of, "." for the working directory
    pitfall: str = ""  # that the line has


class Remedy(Struct, frozen=True, gc=False):
    """A call of the agent's own that worked, and the part of it that is told."""

    use: str
    form: Form
    call: Invocation
    attempt: Attempt
    proven: bool = False  # it plainly answers the error; any other has to recur
    comes_first: bool = False  # the failed call then works as it was
    held: str = ""  # why it needs the owner's approval

    @property
    def gist(self) -> str:
        """Equal remedies have the same, however they are spelt."""
        return _as_usually_spelt(self.use)

    def as_told(self) -> "Remedy":
        """Less the calls' details, which only weighing it needs. Numbers may be told by name."""
        numbers = tuple(argument for argument in self.call.arguments if argument.shape == "number")
        attempt = Attempt(self.attempt.line, self.attempt.time, ())
        return replace(self, call=_bare_call(numbers, self.call.is_tool), attempt=attempt)


@functools.lru_cache(maxsize=256)
def _as_usually_spelt(use: str) -> str:
    for spelling, usual in _SPELLINGS:
        use = spelling.sub(usual, use)
    return use


@functools.lru_cache(maxsize=64)
def _bare_call(arguments: tuple[Argument, ...], is_tool: bool) -> Invocation:
    return Invocation("", Result.WORKED, arguments=arguments, is_tool=is_tool)


class Fix(Struct, frozen=True, kw_only=True):
    """A kind's own fields are what it claims. Those here are filled in from the evidence."""

    name: ClassVar[str]  # also its table in the phrase catalogue
    # True if a success of the failing form refutes it. Otherwise the failure comes and goes.
    stands: ClassVar[bool] = True

    remedy: Remedy | None = None
    keys: tuple[str, ...] = ()  # the pattern keys of the failures that it answers
    only_for: tuple[str, ...] = ()  # if the key is too wide: texts, one of which the call has
    was_repaired: bool = False  # the task went on to remove the cause
    by_module: bool = False  # the failed call's action is a module that Python ran
    error: str = ""  # less the values of any one call
    failed: str = ""  # the call that failed and the calls that worked, as examples
    steps: tuple[str, ...] = ()

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> "Fix | Silence | None":
        """None leaves the failure to the next kind."""
        raise NotImplementedError

    @property
    def key(self) -> str:
        raise NotImplementedError

    def say(self, language: str, day: str) -> str:
        """One sentence of Markdown. `day` is that of the latest failure."""
        raise NotImplementedError

    def check(self, use: Use) -> Finding:
        call = use.call
        if call.program in self.renewals:
            return Finding.RENEWED
        is_old_way = any(form.matches(call) for form in self.failing)
        if call.result is Result.FAILED:
            taken = (form for form in self.working if form.matches(call) and not is_old_way)
            is_blamed = any(self._is_blamed(form, use) for form in taken)
            return Finding.REMEDY_FAILED if is_blamed else Finding.IRRELEVANT
        has_worked = is_old_way and call.result is Result.WORKED
        if has_worked and not (self.comes_first and self._is_remedy(call)):
            return Finding.OLD_WAY_WORKED
        if self._is_remedy(call):
            return Finding.REMEDY_WORKED
        is_repair = any(form.matches(call) for form in self.repairs)
        return Finding.REPAIRED if is_repair else Finding.IRRELEVANT

    def foretells(self, failure: Failure) -> bool:
        """Whether it answers this failure, which has one of its pattern keys."""
        return not self.only_for or any(
            text in f"{failure.call} {failure.error}" for text in self.only_for
        )

    def _is_remedy(self, call: Invocation) -> bool:
        return call.worked and any(form.matches(call) for form in self.working)

    def _is_blamed(self, form: Form, use: Use) -> bool:
        """A script that crashes under python3 says nothing against using python3."""
        words = (form.program, *form.action, *(trait.name.lstrip("-") for trait in form.has))
        # With no failing form to tell them apart, the old mistake would look like the remedy.
        is_same_failure = use.failure_key in self.keys and bool(self.failing) and not self.only_for
        return is_same_failure or (bool(use.subject) and use.subject.lstrip("-") in words)

    @property
    def subject(self) -> str:
        """The program, tool or shell whose skill tells it."""
        raise NotImplementedError

    @property
    def fit(self) -> Fit:
        return Fit()

    @property
    def applies_when(self) -> str:
        """A phrase of the skill's. Not every subject is something that an agent calls by name."""
        return "in-the-shell" if self.subject == tools.SHELL else "using"

    @property
    def scope(self) -> Scope:
        return Scope.MACHINE

    @property
    def alone(self) -> Need | None:
        """None if it says nothing without a remedy."""
        return IF_IT_RECURS

    @property
    def failing(self) -> tuple[Form, ...]:
        return ()

    @property
    def working(self) -> tuple[Form, ...]:
        return (self.remedy.form,) if self.remedy else ()

    @property
    def repairs(self) -> tuple[Form, ...]:
        """Calls that remove the cause, though it may be back in the next session."""
        return ()

    @property
    def renewals(self) -> tuple[str, ...]:
        """After a use of one of these it may be false, and an agent that obeys would never find out."""
        return ()

    @property
    def comes_first(self) -> bool:
        return self.remedy is not None and self.remedy.comes_first

    @property
    def lapses(self) -> bool:
        """Whether an agent that follows it would never see it become false."""
        return False

    @property
    def swap(self) -> tuple[str, str] | None:
        """The word to take out of a command and the one to put in, if that is all there is to it."""
        return None

    @property
    def change(self) -> str:
        """What its remedy changes, as exports and the aggregate name it."""
        same = {form.program for form in self.failing} & {form.program for form in self.working}
        return "prerequisite" if self.comes_first else "arguments" if same else "program"

    def merged(self, earlier: Sequence[Self]) -> Self:
        """This claim, widened by earlier ones with the same key."""
        return self

    def with_exceptions(self) -> Self:
        """As it is told if the failing form has also worked, unrepaired, before its last failure."""
        return self

    def words(self, language: str, phrase: str, **values: str) -> str:
        """A phrase of this kind's, with each value as code."""
        quoted = {name: code(value) for name, value in values.items()}
        return say(language, f"{self.name}.{phrase}", **quoted)

    def with_remedy(self, language: str, fact: str, phrase: str = "use") -> str:
        if self.remedy is None:
            return say(language, "fix.alone", fact=fact)
        return say(language, f"fix.{phrase}", fact=fact, use=code(self.remedy.use))
