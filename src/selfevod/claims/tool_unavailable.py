"""A tool does not work here at all: it has no key, does not exist, or needs rights we lack."""

import re
from collections.abc import Sequence
from typing import Self

from msgspec.structs import replace

from selfevod.calls import activity, causes, tools
from selfevod.calls.command import Command
from selfevod.calls.keys import key_of
from selfevod.claims.compare import names_it, only_speaks_of
from selfevod.claims.fix import AT_ONCE, IF_IT_RECURS, Finding, Fix, Form, Need, Remedy, Silence
from selfevod.model.episode import Episode, Invocation, Sort, Trait, Use
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import say

_STATED = ("key-missing", "tool-missing", "no-browser", "tool-disabled")  # by the error itself
_RIGHTS = ("needs-password", "needs-root")
# These could be about one call. They count only for a tool that has never once worked.
_UNSTATED = ("unauthorized", "forbidden", "bad-arguments", "component-missing", "error")
_EVERY_HOST_HAS = (tools.READ, tools.EDIT, tools.POLL, tools.KILL, tools.SKILL)
_TOOL_NAME = re.compile(r"[\w.:/-]{1,80}", re.ASCII)
ASKS_HOW_IT_IS = ("status", "profiles", "tabs", "list", "help", "stop", "close")
_SUBSTITUTE_WITHIN = 4  # calls


class ToolUnavailable(Fix, frozen=True):
    name = "tool-unavailable"

    tool: str
    cause: str
    action: tuple[str, ...] = ()  # if only this one is turned off
    is_refused_outright: bool = False  # by its own service, in a call that names no record

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        failed, cause = episode.failed, failure.cause
        if not failed.is_tool:
            tool = "sudo" if cause == "needs-password" else failed.program
            return cls(tool, cause) if cause in _RIGHTS and tool else None
        if not _TOOL_NAME.fullmatch(failed.program):
            return Silence.SLIP
        names_a_site = any(a.shape == "url" and a.value[:5] != "file:" for a in failed.arguments)
        quotes_the_call = any(
            len(a.value) > 3 and a.value in failure.error
            for a in failed.arguments
            if a.name != "action"
        )
        works = any(
            call.program == failed.program and not call.name.endswith(ASKS_HOW_IT_IS)
            for _, call in episode.working()
        )
        may_be_the_tool = (
            cause in _UNSTATED and failure.error and not (names_a_site or quotes_the_call or works)
        )
        if cause == "tool-disabled" and failed.action and names_it(failure.error, failed.action[0]):
            return cls(failed.program, cause, failed.action)  # a substitute would get round it
        if cause in _STATED or (may_be_the_tool and failed.program not in _EVERY_HOST_HAS):
            is_local = all(a.shape in ("path", "file", "text") for a in failed.arguments)
            outright = is_local and causes.BY_NAME[cause].keyed_by == causes.SITE
            return cls(failed.program, cause, (), outright, remedy=_substitute(episode))
        return None

    @property
    def key(self) -> str:
        return key_of("tool", "unavailable", " ".join([self.tool, *self.action]))

    @property
    def subject(self) -> str:
        return self.tool

    @property
    def scope(self) -> Scope:
        return Scope.MACHINE if self.cause in _RIGHTS else Scope.HOST

    @property
    def alone(self) -> Need:
        if self.cause in _UNSTATED:
            return Need(1 if self.is_refused_outright else None, never_worked=True)
        return IF_IT_RECURS if self.cause == "needs-root" else AT_ONCE

    @property
    def lapses(self) -> bool:
        return True

    @property
    def failing(self) -> tuple[Form, ...]:
        if self.cause == "needs-root":
            as_it_is = (Trait(Sort.WRAPPER, "sudo"), Trait(Sort.HELP))
            return tuple(Form(self.tool, (verb,), lacks=as_it_is) for verb in ("install", "update"))
        return (Form(self.tool, self.action),)

    def check(self, use: Use) -> Finding:
        # A browser that cannot start still says how it is.
        if use.call.program == self.tool and use.call.name.endswith(ASKS_HOW_IT_IS):
            return Finding.IRRELEVANT
        return super().check(use)

    def merged(self, earlier: Sequence[Self]) -> Self:
        stated = [claim for claim in (*earlier, self) if claim.cause not in _UNSTATED]
        return replace(self, cause=stated[-1].cause) if stated else self

    def say(self, language: str, day: str) -> str:
        is_refused = causes.BY_NAME[self.cause].keyed_by == causes.SITE
        phrase = "refused" if is_refused else "fails" if self.cause in _UNSTATED else self.cause
        phrase = "action-disabled" if self.action else phrase
        tool = " ".join([self.tool, *self.action])
        values = {"tool": code(tool), "error": code(self.error), "day": day}
        fact = say(language, f"{self.name}.{phrase}", **values)
        return self.with_remedy(language, fact, "for-text" if self.cause == "no-browser" else "use")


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
    is_a_glance = call.program in activity.HOUSEKEEPING or call.program in ("ls", "file", "wc")
    is_beside_the_job = is_general or is_a_glance or only_speaks_of(failed, call)
    return call.worked and call.program != failed.program and not is_beside_the_job
