"""Prepares the index that the hook reads. What is not in it cannot be told."""

import json
import os.path
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from selfevod import files
from selfevod.config import Settings
from selfevod.learnings.as_lessons import failure_keys
from selfevod.ledger.wording import advice
from selfevod.model.lesson import Lesson, State
from selfevod.model.signal import Kind
from selfevod.recall import lookup
from selfevod.skillgen.survey import Survey
from selfevod.text import markdown
from selfevod.text.redact import redact
from selfevod.text.words import one_line, terms, token_count

_SILENCED = (State.HELD, State.PAUSED, State.REJECTED, State.RETIRED)
_RECENT_ENTRIES = 3
# A request shares these with too many lessons for them to mean anything.
_EVERYDAY_TERMS = terms(
    "put keep add write run file thing work new good right say tell show 文件 东西 时候"
)
_PHRASES = {
    "fix": ("Known failure, fixed before ({times}×): {advice}", "已知问题，之前解决过 {times} 次：{advice}"),
    "worked": ("What worked: {steps}", "当时奏效的做法：{steps}"),
    "route": ("A route that has worked for “{request}”:", "“{request}”有现成的流程："),
    "skill": ("see {path}", "见 {path}"),
    "counts": (".learnings has {pending} pending entries, {urgent} of high priority.", ".learnings 有 {pending} 条待处理，其中 {urgent} 条高优先级。"),
    "recently": ("Logged in the last 7 days: ", "最近 7 天记录："),
}  # fmt: skip


def update(
    state: Path,
    surveys: dict[str, Survey | None],
    settings: Settings,
    workspaces: Iterable[str],
    only: str,
    salt: str,
) -> None:
    """Replace the lines of the surveyed projects. None drops a project."""
    path = state / lookup.FILE_NAME
    replaced = {json.dumps(project).encode() for project in surveys}
    kept = (line for line in (files.read(path) or b"").split(b"\n") if line.count(b"\t") >= 3)
    lines = [line for line in kept if line.split(b"\t", 3)[2] not in replaced and line[:1] != b"C"]
    excluded = [
        os.path.realpath(p) for p in map(os.path.expanduser, settings.exclude) if os.path.isabs(p)
    ]
    general = {
        "holdout": settings.holdout,
        "salt": salt,
        "workspaces": sorted(workspaces),
        "only": only,
        "excluded": excluded,
    }
    lines.append(_line(lookup.SETTINGS, "", "", general))
    for project, found in surveys.items():
        lines += (
            [_line(kind, name, project, body) for kind, name, body in _entries(found)]
            if found
            else []
        )
    files.write(path, b"\n".join([*sorted(lines), b""]))


def is_whole(state: Path) -> bool:
    try:
        lookup.Index(str(state))
    except (OSError, ValueError, IndexError):
        return False
    return True


def _line(kind: str, name: str, project: str, body: object) -> bytes:
    return lookup.line_start(kind, name, project) + json.dumps(body).encode()


def _entries(found: Survey) -> Iterator[tuple[str, str, object]]:
    by_term: defaultdict[str, list[str]] = defaultdict(list)
    rules = []
    for lesson in found.lessons:
        on_failure = failure_keys(found.notes[lesson.id]) if lesson.id in found.notes else []
        on_failure += [lesson.key] if lesson.fix else []
        if lesson.state in _SILENCED and lesson.fix:
            yield lookup.FAILURE, lesson.key, {}
        # That a file says it already is no reason to let the agent fail in silence.
        if not lesson.is_told and not (lesson.state is State.KNOWN and on_failure):
            continue
        body, words = found.evidence.remember(
            ("recall", lesson.id),
            (
                lesson.fix,
                lesson.steps,
                lesson.words,
                lesson.wording,
                lesson.occurrences,
                lesson.last_seen,
                found.language,
                found.skill_paths.get(lesson.id),
            ),
            _prepared,
            lesson,
            found,
        )
        for key in dict.fromkeys(on_failure):
            yield (
                lookup.FAILURE,
                key,
                body
                | {"travels": lesson.travels, "only": lesson.fix.only_for if lesson.fix else ""},
            )
        if lesson.is_rule and not found.project.is_loaded:
            rules.append({"id": lesson.id, "text": advice(lesson, found.language)})
        if words and lesson.is_told and not (lesson.is_rule and found.project.is_loaded):
            yield (
                lookup.LESSON,
                lesson.id,
                body | {"terms": len(words), "fix": bool(lesson.fix), "route": bool(lesson.steps)},
            )
            for term in words:
                by_term[term].append(lesson.id)
    for term, ids in by_term.items():
        yield lookup.TERM, term, ids
    yield lookup.START, "", _review(found) | {"rules": rules}


def _prepared(lesson: Lesson, found: Survey) -> tuple[dict[str, object], list[str]]:
    return {"id": lesson.id, "text": _text(lesson, found), "rank": lesson.sessions}, _terms(lesson)


def _say(phrase: str, language: str, **values: object) -> str:
    return _PHRASES[phrase][language == "zh"].format(**values)


def _text(lesson: Lesson, found: Survey) -> str:
    language = found.language
    line = advice(lesson, language)
    if lesson.fix:
        text = _say("fix", language, times=lesson.occurrences, advice=line)
        if all(step in line for step in lesson.fix.steps):
            return text
        return f"{text}\n{_say('worked', language, steps=' → '.join(map(markdown.command, lesson.fix.steps)))}"
    if lesson.kind is not Kind.COMPLEX_TASK:
        return line
    opening = _say("route", language, request=markdown.prose(lesson.wording or lesson.words, 100))
    steps = "\n".join(
        f"{n}. {markdown.command(step.call)}" for n, step in enumerate(lesson.steps, 1)
    )
    if token_count(steps) > lookup.MAX_TOKENS * 0.7 and lesson.id in found.skill_paths:
        return f"{opening} {_say('skill', language, path=found.project.root / found.skill_paths[lesson.id])}"
    return f"{opening}\n{steps}"


def _terms(lesson: Lesson) -> list[str]:
    if lesson.failure:
        return sorted(
            terms(
                lesson.failure.subject
                if lesson.failure.cause == "command-not-found"
                else lesson.failure.action
            )
        )
    own = lesson.words.partition(" → ")[0]
    text = " ".join(word for word in f"{own} {lesson.wording}".split() if not word.startswith("<"))
    return sorted(terms(text) - _EVERYDAY_TERMS)


def _review(found: Survey) -> dict[str, object]:
    """What is open in `.learnings`. Only ids and titles, and none of a silenced lesson."""
    silenced = {lesson.source for lesson in found.lessons if lesson.state in _SILENCED}
    open_ = [
        e
        for e in found.project.learnings.entries()
        if e.status in ("pending", "in_progress") and e.priority != "low"
    ]
    urgent = sum(entry.priority in ("high", "critical") for entry in open_)
    dated = sorted(
        (e for e in open_ if e.logged and e.id and e.id not in silenced),
        key=lambda e: e.logged or "",
    )
    pending = sum(entry.status == "pending" for entry in found.project.learnings.entries())
    return {
        "pending": len(open_),
        "urgent": urgent,
        "counts": _say("counts", found.language, pending=pending, urgent=urgent),
        "recently": _say("recently", found.language),
        "recent": [
            (e.logged, markdown.prose(redact(f"{e.id} {one_line(e.title, 40)}")))
            for e in dated[-_RECENT_ENTRIES:]
        ],
    }
