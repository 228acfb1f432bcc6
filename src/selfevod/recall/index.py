"""Prepares the index that the hook reads. What is not in it cannot be told."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import asdict

from selfevod import files
from selfevod.config import Settings
from selfevod.learnings.as_lessons import failure_keys
from selfevod.lessons.enforcement import Guard, guard_of
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import advice, steps_told
from selfevod.model.lesson import State
from selfevod.places import is_excluded
from selfevod.recall import lookup, opening
from selfevod.skillgen.survey import Survey
from selfevod.text import markdown
from selfevod.text.personal import without_home
from selfevod.text.phrases import say
from selfevod.text.words import terms, token_count

_SILENCED = (State.HELD, State.PAUSED, State.REJECTED, State.RETIRED)
_FORMAT = 2
_ROUTE_TOKENS = 140
# A request shares these with too many lessons for them to mean anything.
_EVERYDAY_TERMS = terms(
    "put keep add write run file thing work new good right say tell show 文件 东西 时候"
)


def update(
    state: Path,
    surveys: dict[str, Survey | None],
    settings: Settings,
    workspaces: dict[str, tuple[str, str]],
    only: str,
    salt: str,
    everywhere: dict[str, list[lookup.Json]],
) -> None:
    """Replace the lines of the surveyed projects. None drops a project.

    `everywhere` has, for each host, what holds in every project.
    """
    path = state / lookup.FILE_NAME
    before = files.read(path) if is_whole(state) else None
    lines = list(_lines_of_other_projects(before or b"", surveys))
    excluded = (w for w, names in workspaces.items() if is_excluded(settings.exclude, *names))
    general = {
        "format": _FORMAT,
        "tokens": settings.skills.max_tokens,
        "holdout": settings.holdout,
        "salt": salt,
        "workspaces": sorted(workspaces),
        "only": only,
        "excluded": [*settings.exclude, *excluded],
    }
    lines.append(_line(lookup.SETTINGS, "", "", general))
    lines += [
        _line(lookup.EVERYWHERE, host, "", {"all": found}) for host, found in everywhere.items()
    ]
    for project, found in surveys.items():
        if found:
            lines += [_line(kind, name, project, body) for kind, name, body in _entries(found)]
    guarding = lookup.line_start(lookup.GUARD, "")
    lines = [_with_reach(x, everywhere) if x.startswith(guarding) else x for x in lines]
    files.write(path, b"\n".join([*sorted(lines), b""]))


def _with_reach(line: bytes, everywhere: dict[str, list[lookup.Json]]) -> bytes:
    """A guard's reach changes with what other projects say, though its own is not surveyed."""
    start, _, body = line.rpartition(b"\t")
    guard = json.loads(body)
    wide = [x for found in everywhere.values() for x in found if guard["id"] in x["same"]]
    not_in = {project for x in wide for project in x["not_in"] if project not in x["learned_in"]}
    reach = {"travels": bool(wide), "not_in": sorted(not_in)}
    return start + b"\t" + json.dumps(guard | reach).encode()


def is_whole(state: Path) -> bool:
    try:
        found = lookup.Index(str(state))
        found.guards()
        return bool(found.settings.get("format") == _FORMAT)
    except (OSError, ValueError, IndexError):
        return False


def _line(kind: str, name: str, project: str, body: object) -> bytes:
    return lookup.line_start(kind, name, project) + json.dumps(body).encode()


def _lines_of_other_projects(index: bytes, projects: Iterable[str]) -> Iterator[bytes]:
    replaced = {json.dumps(project).encode() for project in projects}
    of_no_project = (lookup.SETTINGS.encode(), lookup.EVERYWHERE.encode())
    for line in index.split(b"\n"):
        parts = line.split(b"\t", 3)
        if len(parts) == 4 and parts[0] not in of_no_project and parts[2] not in replaced:
            yield line


def _entries(found: Survey) -> Iterator[tuple[str, str, object]]:
    by_term: defaultdict[str, list[str]] = defaultdict(list)
    for lesson in found.lessons:
        keys = _failure_keys(lesson, found)
        if guard := guard_of(lesson, found.evidence):
            yield lookup.GUARD, "", _guard(lesson, guard, found.language)
        if lesson.state in _SILENCED and lesson.fix:
            yield from ((lookup.FAILURE, key, {}) for key in keys)  # keeps other projects' out
        # That a file says it already is no reason to let the agent fail in silence.
        if not lesson.is_told and not (lesson.state is State.KNOWN and keys):
            continue
        body, words = _prepared(lesson, found)
        body = body | {"hosts": lesson.hosts}
        scope = {"travels": lesson.travels, "only": lesson.fix.only_for if lesson.fix else ()}
        yield from ((lookup.FAILURE, key, body | scope) for key in keys)
        is_in_a_file = found.project.is_loaded and lesson.id not in found.kept_out
        if words and lesson.is_told and not (lesson.is_rule and is_in_a_file):
            size = lookup.word_count(set(words))
            shape = {"words": size, "fix": bool(lesson.fix), "route": bool(lesson.steps)}
            yield lookup.LESSON, lesson.id, body | shape
            for term in words:
                by_term[term].append(lesson.id)
    yield from ((lookup.TERM, term, ids) for term, ids in by_term.items())
    yield lookup.START, "", opening.of_project(found)


def _guard(lesson: Lesson, guard: Guard, language: str) -> dict[str, object]:
    line = advice(lesson, language)
    return asdict(guard) | {
        "id": lesson.id,
        "text": _say("denied-once", language, advice=line) if guard.is_a_claim else line,
    }


def _failure_keys(lesson: Lesson, found: Survey) -> list[str]:
    keys = failure_keys(found.notes[lesson.id]) if lesson.id in found.notes else []
    return list(dict.fromkeys([*keys, *lesson.fix.keys] if lesson.fix else keys))


def _prepared(lesson: Lesson, found: Survey) -> tuple[dict[str, object], list[str]]:
    """What is told of a lesson, and its terms. They are worked out again only after a change."""
    depends_on = (
        lesson.claim, lesson.wording, lesson.occurrences,
        lesson.last_seen, found.language, found.skill_paths.get(lesson.id),
    )  # fmt: skip
    return found.evidence.remember(("recall", lesson.id), depends_on, _prepare, lesson, found)


def _prepare(lesson: Lesson, found: Survey) -> tuple[dict[str, object], list[str]]:
    return {"id": lesson.id, "text": _text(lesson, found), "rank": lesson.sessions}, _terms(lesson)


def _say(phrase: str, language: str, **values: object) -> str:
    return say(language, f"recall.{phrase}", **values)


def _text(lesson: Lesson, found: Survey) -> str:
    line = advice(lesson, found.language)
    if lesson.fix:
        text = _say("fix", found.language, times=lesson.occurrences, advice=line)
        if lesson.wording or all(step in line for step in lesson.fix.steps):
            return text
        steps = " → ".join(map(markdown.command, lesson.fix.steps))
        return f"{text}\n{_say('worked', found.language, steps=steps)}"
    return _route(lesson, found) if lesson.steps else line


def _route(lesson: Lesson, found: Survey) -> str:
    """Its steps, or the way to them if they would crowd out all else."""
    opening = _say("route", found.language, route=advice(lesson, found.language))
    calls = steps_told(lesson, found.language)
    steps = "\n".join(f"{number}. {call}" for number, call in enumerate(calls, 1))
    if token_count(steps) <= _ROUTE_TOKENS:
        return f"{opening}\n{steps}"
    skill = found.skill_paths.get(lesson.id)
    where = (
        without_home(str(found.project.root / skill)) if skill else f"`selfevod show {lesson.id}`"
    )
    return f"{opening} {_say('skill', found.language, path=where)}"


def _terms(lesson: Lesson) -> list[str]:
    if lesson.fix:
        return sorted(terms(lesson.fix.subject))
    own = lesson.words.partition(" → ")[0]
    text = " ".join(word for word in f"{own} {lesson.wording}".split() if not word.startswith("<"))
    return sorted(terms(text) - _EVERYDAY_TERMS)
