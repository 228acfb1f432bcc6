"""A tool does not work here at all: it has no key, does not exist, or needs rights we lack."""

import re
from collections.abc import Iterator, Sequence
from typing import Self

from msgspec.structs import replace

from selfevod.calls import activity, causes, tools
from selfevod.calls.command import Command, is_a_well_known_program, names
from selfevod.calls.keys import key_of
from selfevod.claims.attribution import was_typed
from selfevod.claims.compare import calls_it_invalid, is_typo, names_it, only_speaks_of, words_in
from selfevod.claims.fix import AT_ONCE, IF_IT_RECURS, Finding, Fix, Form, Need, Remedy, Silence
from selfevod.claims.particulars import is_of_one_record
from selfevod.claims.tool_change import MAY_NAME_SOMEONE
from selfevod.model.episode import Episode, Invocation, Sort, Trait, Use, renewal_of
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import say

_STATED = ("key-missing", "tool-missing", "no-browser", "tool-disabled")  # by the error itself
_NO_SITE_CHECK = "no-site-check"
_OF_THE_MACHINE = {
    "needs-password": ("sudo",),
    "needs-root": causes.GIVEN_BY["needs-root"],
    "no-systemd": causes.GIVEN_BY["no-systemd"],
}
_REFUSALS = ("unauthorized", "forbidden")
_MAY_BE_OF_A_RECORD = ("page-missing", "permission-denied")
# These could be about one call. They count only for a tool that has never once worked.
_UNSTATED = (*_REFUSALS, *_MAY_BE_OF_A_RECORD, "quota-spent", "unreachable", "bad-arguments", "component-missing", "error")  # fmt: skip
_EVERY_HOST_HAS = (tools.READ, tools.EDIT, tools.POLL, tools.KILL, tools.SKILL)
_A_SHELL_TOOL = "bash"  # as many hosts call theirs, so models ask for it where it has another name
_TOOL_NAME = re.compile(r"[\w.:/-]{1,80}", re.ASCII)
ASKS_HOW_IT_IS = ("status", "profiles", "tabs", "list", "help", "stop", "close")
_NAME_NO_RECORD = names("query q prompt count limit maxResults minScore")
_DO_NO_JOB = activity.HOUSEKEEPING | names("ls file wc ping dig nslookup message")
_SUBSTITUTE_WITHIN = 4  # calls
_SHORT_NAME = 4  # letters: `readfile` is a guess at a name, and not `read` garbled
# Of a tool that has worked, one such error is more often about one account, model or feature.
_AT_ONCE_IF_IT_NEVER_WORKED = Need(1, waits_if_it_worked=True)
_HTTP_STATUS = re.compile(r"\b[45]\d\d\b")
_OF_WHAT_IT_WAS_GIVEN = re.compile(
    r"(?i)already|duplicate|validation|only for|已存在|重复|敏感|违规"
)
_OF_A_WHOLE_TOOL = re.compile(
    r"(?i)\b(?:tool|service|server|plugin|model|provider|backend|integration|config)|工具|功能|服务|插件|模型"
)
_OF_A_HOLDER = re.compile(r"\b(?:for|on|by) (?:the|an?) ")
_OUTAGE_SESSIONS = 3  # a service may well be out of reach in two


class ToolUnavailable(Fix, frozen=True):
    name = "tool-unavailable"

    tool: str
    cause: str
    action: tuple[str, ...] = ()  # if only this one is turned off
    is_refused_outright: bool = False  # by its own service, in a call that names no record
    was_only_asked: bool = False  # how it is, so an answer to that refutes it
    choice: Trait | None = None  # with which alone its action fails

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        failed, cause = episode.failed, failure.cause
        if not failed.is_tool and cause == "tool-missing" and failure.subject == _A_SHELL_TOOL:
            return cls(failure.subject, cause, only_for=(failure.subject,))
        if not failed.is_tool:
            tool = "sudo" if cause == "needs-password" else failed.program
            is_its_own = tool in _OF_THE_MACHINE.get(cause, ()) and was_typed(tool, episode)
            return cls(tool, cause) if is_its_own else None
        if not _TOOL_NAME.fullmatch(failed.program):
            return Silence.SLIP
        if cause == _NO_SITE_CHECK:  # a substitute would get round that check
            return cls(failed.program, cause)
        if cause == "tool-missing":
            return cls._by_its_name(failure, episode)
        if is_of_one_record(failure.error) or (
            cause in _STATED and _is_of_this_call(failure, failed)
        ):
            return None
        names_its_action = words_in(" ".join(failed.action)) & words_in(failure.error)
        if cause == "tool-disabled" and names_its_action:
            return cls(failed.program, cause, failed.action)  # a substitute would get round it
        if (
            cause in _UNSTATED
            and failed.action
            and _is_unsupported(failed.action[0], failure.error)
        ):
            choice = next(_choices_named(failure.error, failed), None)
            is_of_someone = choice and choice.name in MAY_NAME_SOMEONE
            return (
                None if is_of_someone else cls(failed.program, cause, failed.action, choice=choice)
            )
        if cause not in _STATED and not _may_be_the_tool(failure, episode):
            return None
        is_local = all(
            a.shape in ("path", "file") or (a.shape == "text" and not a.name.endswith("ql"))
            for a in failed.arguments
        )
        outright = is_local and cause in _REFUSALS and not names_it(failure.error, "expired")
        asked = cause not in _STATED and failed.name.endswith(ASKS_HOW_IT_IS)
        was_set_up = cause in _STATED and any(_configures(call) for _, call in episode.working())
        was_set_up |= cause == "no-browser" and any(_installs(c) for _, c in episode.working())
        remedy = _substitute(episode)
        return cls(
            failed.program, cause, (), outright, asked, remedy=remedy, was_repaired=was_set_up
        )

    @classmethod
    def _by_its_name(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        """The call may have a name that every host shares, or have passed another on."""
        program, named = episode.failed.program, failure.subject
        if _is_garbled(program, episode):
            return Silence.SLIP
        if "subagent" in failure.error.lower():
            return None
        if program in _EVERY_HOST_HAS:
            return cls(named, failure.cause, only_for=(named,)) if named else None
        is_another = named and named.lower() not in program.lower()
        return None if is_another else cls(program, failure.cause, remedy=_substitute(episode))

    @property
    def key(self) -> str:
        return key_of("tool", "unavailable", " ".join([self.tool, *self.action]))

    @property
    def subject(self) -> str:
        return self.tool

    @property
    def scope(self) -> Scope:
        return Scope.MACHINE if self.cause in _OF_THE_MACHINE else Scope.HOST

    @property
    def alone(self) -> Need:
        if self.cause == "unreachable":
            return Need(_OUTAGE_SESSIONS, never_worked=True)
        if self.cause in (*_UNSTATED, _NO_SITE_CHECK):
            return Need(1 if self.is_refused_outright else None, never_worked=True)
        if self.cause in ("key-missing", "tool-disabled"):
            return _AT_ONCE_IF_IT_NEVER_WORKED
        return IF_IT_RECURS if self.cause == "needs-root" else AT_ONCE

    @property
    def lapses(self) -> bool:
        return True

    @property
    def failing(self) -> tuple[Form, ...]:
        if self.cause == "needs-root":
            as_it_is = (Trait(Sort.WRAPPER, "sudo"), Trait(Sort.HELP))
            return tuple(Form(self.tool, (verb,), lacks=as_it_is) for verb in ("install", "update"))
        return (Form(self.tool, self.action, (self.choice,) if self.choice else ()),)

    @property
    def renewals(self) -> tuple[str, ...]:
        return () if self.cause in _OF_THE_MACHINE else (renewal_of(self.tool),)

    def check(self, use: Use) -> Finding:
        # A browser that cannot start still says how it is.
        asks = use.call.program == self.tool and use.call.name.endswith(ASKS_HOW_IT_IS)
        if asks and not self.was_only_asked:
            return Finding.IRRELEVANT
        return super().check(use)

    def merged(self, earlier: Sequence[Self]) -> Self:
        stated = [claim for claim in (*earlier, self) if claim.cause not in _UNSTATED]
        # The arguments that an edit does not keep could not be taken out of its error.
        error = "" if self.only_for else self.error
        cause = stated[-1].cause if stated else self.cause
        asked = all(claim.was_only_asked for claim in (*earlier, self))
        return replace(self, cause=cause, error=error, was_only_asked=asked)

    def say(self, language: str, day: str) -> str:
        phrase = "fails" if self.cause in _UNSTATED and self.cause != "quota-spent" else self.cause
        phrase = "refused" if self.cause in _REFUSALS else phrase
        if self.action:
            phrase = "action-fails" if self.cause in _UNSTATED else "action-disabled"
        choice = [f"{self.choice.name}={self.choice.value}"] if self.choice else []
        tool = " ".join([self.tool, *self.action, *choice])
        values = {"tool": code(tool), "error": code(self.error), "day": day}
        fact = say(language, f"{self.name}.{phrase}", **values)
        return self.with_remedy(language, fact, "for-text" if self.cause == "no-browser" else "use")


def _configures(call: Invocation) -> bool:
    """An agent that is then told to avoid the tool would never find that it works."""
    is_a_change = activity.changes_a_config(" ".join(call.action))
    return is_a_change and not is_a_well_known_program(call.program)


def _installs(call: Invocation) -> bool:
    words = words_in(" ".join([call.name, *call.named(Sort.WORD)]))
    return "install" in words and not words.isdisjoint(
        ("browser", "chrome", "chromium", "playwright")
    )


def _is_of_this_call(failure: Failure, failed: Invocation) -> bool:
    """The error says what is lacking, but of one channel, page or record, or of code that it ran."""
    error, given = failure.error, [a for a in failed.arguments if a.name != "action"]
    if failed.program in _EVERY_HOST_HAS or _names_a_choice(error, failed):
        return True
    records = [
        a for a in given if a.name not in _NAME_NO_RECORD and a.shape not in ("flag", "number")
    ]
    if any(len(a.value) > 3 and a.value in error for a in records):
        return True
    opens_a_page = any(argument.shape == "url" for argument in given)
    if (opens_a_page and _HTTP_STATUS.search(error)) or any(
        a.name == "code" and a.shape == "text" for a in given
    ):
        return failure.cause != "no-browser"
    if failure.cause != "tool-disabled" or names_it(error, failed.program):
        return False
    is_of_a_record = bool(records) and not _OF_A_WHOLE_TOOL.search(error)
    is_of_a_switch = any(a.shape == "flag" and names_it(error, a.name) for a in given)
    is_named = words_in(failed.name) & words_in(error) and not _OF_A_HOLDER.search(error)
    return (is_of_a_record or is_of_a_switch) and not is_named


def _may_be_the_tool(failure: Failure, episode: Episode) -> bool:
    """Nothing shows the fault to be that of this one call."""
    failed = episode.failed
    if failure.cause not in _UNSTATED or not failure.error or failed.program in _EVERY_HOST_HAS:
        return False
    given = [a for a in failed.arguments if a.name != "action"]
    names_a_site = any(a.shape == "url" and a.value[:5] != "file:" for a in given)
    names_a_record = failure.cause in _MAY_BE_OF_A_RECORD and any(
        a.name not in _NAME_NO_RECORD and a.shape != "flag" for a in given
    )
    quotes_the_call = any(len(a.value) > 3 and a.value in failure.error for a in given)
    quotes_the_call |= _names_a_choice(failure.error, failed)
    faults_a_value = any(
        calls_it_invalid(failure.error, a.name) or _is_of_this_one(failure.error, a.name)
        for a in given
    ) or bool(_OF_WHAT_IT_WAS_GIVEN.search(failure.error))
    works = any(
        call.name == failed.name
        or (call.program == failed.program and not call.name.endswith(ASKS_HOW_IT_IS))
        for _, call in episode.working()
    )
    return not (names_a_site or names_a_record or quotes_the_call or faults_a_value or works)


def _is_of_this_one(error: str, key: str) -> bool:
    """As "disabled for this video" is, where the call gives a `video_id`, or "node is offline"."""
    opening = (
        "" if _OF_A_WHOLE_TOOL.match(error.partition(" ")[2]) else error.lower().partition(" ")[0]
    )
    phrases = (f"{lead} {word}" for lead in ("this", "not find") for word in words_in(key))
    return f".{key.lower()}".endswith(f".{opening}") or any(p in error.lower() for p in phrases)


def _is_unsupported(action: str, error: str) -> bool:
    """The action itself, and not what it was given, as in "cannot open: this is not available"."""
    name = "[._ ]".join(map(re.escape, action.split("_")))
    lacking = "(?:is )?(?:not supported|unsupported|not available)"
    return bool(
        re.search(rf"(?i)\b{name}(?::\w+)?\W? {lacking}|(?:not support|不支持) ?\W?{name}\b", error)
    )


def _choices_named(error: str, call: Invocation) -> Iterator[Trait]:
    choices = (t for t in call.traits if t.sort is Sort.CHOICE and t.name != "action")
    return (choice for choice in choices if names_it(error, choice.value))


def _names_a_choice(error: str, call: Invocation) -> bool:
    providers = (a.value.partition("/")[0] for a in call.arguments if a.name == "model")
    return any(_choices_named(error, call)) or any(names_it(error, name) for name in providers)


def _is_garbled(name: str, episode: Episode) -> bool:
    """It is another tool's name misspelt, or run together with something."""
    others = {call.program for _, call in episode.working() if call.is_tool} - {name}
    glued = (other for other in others if len(other) > _SHORT_NAME and name.startswith(other))
    return any(is_typo(name, other) or name == other * 2 for other in others) or any(
        name[len(other)].isalnum() for other in glued
    )


def _substitute(episode: Episode) -> Remedy | None:
    failed = episode.failed
    searches_the_web = "web" in failed.program.lower() and "search" in failed.program.lower()
    for attempt in episode.following[:_SUBSTITUTE_WITHIN]:
        for call in attempt.invocations:
            opens_a_page = any(argument.shape == "url" for argument in call.arguments)
            has_its_data = call.shares >= 30 and any(a.name != "action" for a in failed.arguments)
            if _may_substitute(failed, call) and (
                opens_a_page if searches_the_web else has_its_data
            ):
                return Remedy(call.program, Form(call.program), call, attempt)
    return None


def _may_substitute(failed: Invocation, call: Invocation) -> bool:
    is_general = call.activity == activity.EDIT or Command([call.program]).is_interpreter
    is_a_chore = call.program in _DO_NO_JOB or activity.installs(call.action)
    looks_elsewhere = "memory" in failed.program and not _may_search_notes(call)
    is_beside_the_job = is_general or is_a_chore or looks_elsewhere or only_speaks_of(failed, call)
    return call.worked and call.program != failed.program and not is_beside_the_job


def _may_search_notes(call: Invocation) -> bool:
    """The job that a search was made for has its words too, and is no substitute."""
    words = words_in(" ".join([call.name, *call.named(Sort.WORD)]))
    searches = call.activity == activity.LOOK or not words.isdisjoint(("search", "query", "memory"))
    return searches and "web" not in call.program.lower()
