"""The end-of-session summary: what the latest sessions taught."""

from collections import defaultdict

from msgspec import Struct

from selfevod.ledger.wording import advice
from selfevod.model.lesson import Lesson, State, moment_of
from selfevod.model.signal import Kind

PATH = "memory/selfevod.md"
_SESSIONS, _LINES = 5, 5
_PHRASES = {
    "en": (
        "# What recent sessions taught (selfevod)",
        "{new} new, {closed} closed, {ready} ready to promote",
    ),
    "zh": ("# 最近的会话学到了什么（selfevod）", "新增 {new}，关闭 {closed}，可晋升 {ready}"),
}


class Session(Struct):
    time: float = 0.0
    new: list[Lesson] = []
    closed: list[Lesson] = []
    ready: list[Lesson] = []  # told, seen again, and not yet a rule

    def counts(self, language: str = "en") -> str:
        return _PHRASES[language][1].format(
            new=len(self.new), closed=len(self.closed), ready=len(self.ready)
        )


def sessions(lessons: list[Lesson]) -> list[Session]:
    """The latest that taught anything, newest first."""
    found: defaultdict[str, Session] = defaultdict(Session)
    for lesson in lessons:
        if (
            lesson.kind is Kind.NOTE
            or not lesson.evidence
            or not (lesson.is_told or lesson.state is State.LOGGED)
        ):
            continue
        first, last = lesson.evidence[0], lesson.evidence[-1]
        found[first.session].new.append(lesson)
        found[first.session].time = max(found[first.session].time, first.time)
        if lesson.was_unfixed:
            found[first.session].closed.append(lesson)
        if lesson.is_told and not lesson.is_rule and not lesson.steps and lesson.sessions > 1:
            found[last.session].ready.append(lesson)
            found[last.session].time = max(found[last.session].time, last.time)
    return sorted(found.values(), key=lambda session: -session.time)[:_SESSIONS]


def summary(lessons: list[Lesson], language: str) -> str:
    lines = []
    for session in sessions(lessons):
        lines += [
            "",
            f"## {moment_of(session.time)[:16].replace('T', ' ')} UTC: {session.counts(language)}",
        ]
        lines += [f"- {advice(lesson, language)}" for lesson in session.new if lesson.is_told][
            :_LINES
        ]
    return "\n".join([_PHRASES[language][0], *lines, ""]) if lines else ""
