"""A tool works, within a limit: a rate, a size, some folders or files, or a kind of command."""

import re
from collections.abc import Sequence
from typing import Self

from msgspec.structs import replace

from selfevod.calls import activity, tools
from selfevod.calls.command import names, unversioned
from selfevod.calls.keys import key_of
from selfevod.claims.compare import added, retries
from selfevod.claims.fix import Fix, Form, Remedy, Silence
from selfevod.model.episode import Episode, Sort, Trait
from selfevod.model.signal import Failure, Scope
from selfevod.text.markdown import code
from selfevod.text.phrases import listed, say

RATE, SIZE, FOLDERS, PREFLIGHT = "rate-limited", "too-large", "outside-folders", "preflight"
SCHEME, UNREAD = "unsupported-scheme", "file-unread"
_SIZE = re.compile(
    r"(?i)exceeds (?:(?!by )[a-z]{1,9} ){0,4}\(?(\d[\d.,]{0,9} ?(?:[KMG]i?B|bytes|tokens))"
)
_UNIT_THEN_SIZE = re.compile(
    r"(?i)exceeds (?:[a-z]{1,9} ){0,4}(bytes|tokens|lines|pages) \((\d[\d,]{0,11})\)"
)
_NOT_OF_A_FILE = re.compile(
    r"(?i)\b(?:response|message|prompt|text|query|input|context)\b|消息|文本"
)
_PACE = re.compile(r"(?i)sec(?:ond)?s?\b|min(?:ute)?s?\b|/s\b|[秒分]")
_QUOTA = re.compile(r"(?i)\b(?:per (?:day|month)|daily|monthly)\b|[每今当本][天日月]")
_MESSENGERS = names("telegram discord whatsapp slack signal imessage matrix feishu wecom dingtalk")
_COMPOUND = (Trait(Sort.SYNTAX), Trait(Sort.SPELLING), Trait(Sort.OPTION, "-c"))


class Limit(Fix, frozen=True):
    name = "limit"
    stands = False  # most calls are within it

    tool: str
    cause: str
    bound: str = ""  # the size or the scheme that the error gives
    channel: str = ""  # each has a size of its own

    @classmethod
    def explain(cls, failure: Failure, episode: Episode) -> Fix | Silence | None:
        failed = episode.failed
        if failure.cause == PREFLIGHT:
            return cls(tools.SHELL, PREFLIGHT, remedy=_plain_script(episode))
        if failure.cause == SCHEME and failed.is_tool:
            return cls(failed.program, SCHEME, f"{failure.subject}:")
        if not failed.is_tool or failure.cause not in (RATE, SIZE, FOLDERS, UNREAD):
            return None
        if failure.cause == RATE and any(argument.shape == "url" for argument in failed.arguments):
            return Silence.PASSING  # one site's limit, not the tool's
        is_only_a_quota = _QUOTA.search(failure.error) and not _PACE.search(failure.error)
        if failure.cause == RATE and is_only_a_quota:
            return Silence.PASSING  # no pace keeps within it
        if failure.cause != SIZE:
            return cls(failed.program, failure.cause)
        if _NOT_OF_A_FILE.search(failure.error):
            return None
        channel = "".join(
            t.value for t in failed.traits if t.name == "channel" and t.value in _MESSENGERS
        )
        size = _size_in(failure.error)
        return cls(failed.program, SIZE, size, channel, remedy=_in_parts(episode))

    @property
    def key(self) -> str:
        return key_of(
            "tool", self.cause, self.tool, self.bound if self.cause == SCHEME else self.channel
        )

    @property
    def subject(self) -> str:
        return self.tool

    @property
    def scope(self) -> Scope:
        return Scope.HOST

    def merged(self, earlier: Sequence[Self]) -> Self:
        """A size is told only if it has always been the same."""
        return self if all(c.bound == self.bound for c in earlier) else replace(self, bound="")

    def say(self, language: str, day: str) -> str:
        phrase = "over-size" if self.cause == SIZE and self.bound else self.cause
        fact = self.words(language, phrase, tool=self.tool, bound=self.bound)
        if self.cause != SIZE:
            return fact
        if self.channel:
            fact = say(
                language, "tool-argument.when", when=code(f"channel={self.channel}"), sentence=fact
            )
        if self.remedy is None or self.remedy.form.program != self.tool:
            return self.with_remedy(language, fact, "search-with")
        keys = (code(a.name) for a in self.remedy.call.arguments if a.shape == "number")
        return say(
            language, "fix.in-parts", fact=fact, use=listed(language, keys) or code(self.remedy.use)
        )


def _size_in(error: str) -> str:
    if found := _UNIT_THEN_SIZE.search(error):
        return f"{found[2]} {found[1]}"
    return found[1] if (found := _SIZE.search(error)) else ""


def _plain_script(episode: Episode) -> Remedy | None:
    """What the guard itself asks for. Giving the interpreter by its path only gets round it."""
    for attempt, call in episode.working():
        form = Form(call.program, lacks=_COMPOUND)
        if unversioned(call.program) in ("python", "node") and form.matches(call) and call.action:
            return Remedy(call.program, form, call, attempt)
    return None


def _in_parts(episode: Episode) -> Remedy | None:
    for attempt, call in episode.working():
        if call.program in activity.SEARCHERS and call.shares >= 50:
            return Remedy(call.program, Form(call.program), call, attempt)
        if (attempt, call) in retries(episode) and (
            keys := added(episode.failed, call, Sort.OPTION)
        ):
            key = min(keys, key=lambda trait: trait.name)
            return Remedy(key.name, Form(call.program, has=(key,)), call, attempt)
    return None
