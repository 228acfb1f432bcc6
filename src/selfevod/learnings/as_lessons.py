"""Reads the entries that people and agents wrote as lessons, to be gated like any other."""

import re
from collections import defaultdict
from datetime import UTC, datetime

from selfevod.learnings import vocabulary
from selfevod.learnings.logbook import tasks_seen
from selfevod.learnings.parser import Entry
from selfevod.model.lesson import Lesson, Sighting, State, lesson_of
from selfevod.model.signal import Kind
from selfevod.model.task import identity
from selfevod.text import causes, tools
from selfevod.text.fingerprint import fingerprint
from selfevod.text.hazards import hazard
from selfevod.text.redact import redact
from selfevod.text.words import one_line

_GIVEN_UP = ("wont_fix", "abandoned", "stale")
_COUNT_LIMIT = 50
_CODE_SPAN = re.compile(r"`([^`\n]{2,300})`")
_FORBIDS = re.compile(r"(?i)\b(?:never|don'?t|do not|avoid)\b|不要|禁止|别用|严禁")


def lessons_from(entries: list[Entry], project: str) -> list[tuple[Lesson, Entry]]:
    """One lesson for each Pattern-Key, or else for each entry, with its newest entry."""
    groups: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.summary:
            keys = [key for key in entry.pattern_keys if key and not key.startswith("runtime.")]
            own = f"entry.{identity(entry.id, entry.file, entry.title, entry.logged)[:8]}"
            groups[f"note.{redact(keys[0])}" if keys else own].append(entry)
    return [(_lesson(key, group, project), group[-1]) for key, group in groups.items()]


def failure_keys(entry: Entry) -> list[str]:
    """The keys under which the hook would meet the failure that an entry describes."""
    keys = [key for key in entry.pattern_keys if key.startswith(("shell.", "tool."))]
    error = entry.text("error").replace("```", "")
    if error:
        named = _CODE_SPAN.findall(f"{entry.text('details')}\n{entry.text('error')}")
        command = named[0] if named else entry.title.replace("_", " ")
        found = fingerprint(tools.SHELL, {"command": command}, error.replace("`", ""))
        if found.error and (named or found.cause.keyed_by == causes.SUBJECT):
            keys.append(found.key)
    return keys


def _lesson(key: str, group: list[Entry], project: str) -> Lesson:
    entry = group[-1]
    evidence = sorted((s for e in group for s in _sightings(e, key)), key=lambda s: s.time)
    lesson = lesson_of(Kind.NOTE, key, project, evidence)
    lesson.occurrences = sum(member.count for member in group)
    lesson.source, lesson.learned, lesson.lasting = entry.id or entry.where, lesson.first_seen, True
    fix = entry.text("fix").replace("```", " ") or _resolution_notes(entry)
    fix = "" if fix.strip() == entry.summary else fix
    lesson.words = one_line(
        redact(" → ".join(filter(None, [one_line(entry.summary, 160), fix]))), 320
    )
    lesson.held = "" if _FORBIDS.search(lesson.words) and not fix else hazard(lesson.words)
    if entry.status in _GIVEN_UP:
        lesson.set(State.RETIRED, f"its entry is {entry.status}")
    elif entry.file == vocabulary.FILES["FEAT"]:
        lesson.set(State.LOGGED, "a wish: it is logged for the owner, not told to the agent")
    elif entry.file == vocabulary.FILES["ERR"] and not fix and not entry.is_one_line:
        lesson.set(State.LOGGED, "its entry gives no fix")
    else:
        lesson.set(State.LIVE, f"written in {entry.where}, and in reach of recall")
    return lesson


def _resolution_notes(entry: Entry) -> str:
    return entry.text("resolution").partition("Notes**:")[2].partition("\n")[0].strip()


def _sightings(entry: Entry, key: str) -> list[Sighting]:
    """An entry keeps a count and two dates, from which its occurrences are spread out again."""
    first = vocabulary.date_in(entry.value("first_seen")) or entry.logged or "1970-01-01"
    last = vocabulary.date_in(entry.value("last_seen")) or first
    seen = tasks_seen(entry)[-_COUNT_LIMIT:]
    for number in range(min(entry.count, _COUNT_LIMIT) - len(seen)):
        day = last if number else first
        # Another day is another task, and so is a linked entry.
        seen.append((f"{entry.id} {day} {bool(number and entry.see_also)}", day))
    return [
        Sighting(
            0, identity(key, entry.id, number), Kind.NOTE, key, _time(day), task, task, True, 1
        )
        for number, (task, day) in enumerate(seen)
    ]


def _time(day: str) -> float:
    date = vocabulary.date_in(day) or "1970-01-01"
    return max(0.0, datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp())
