"""Reads the entries that people and agents wrote as lessons, to be gated like any other."""

import re
from collections import defaultdict

from msgspec.structs import replace

from selfevod.calls import causes, tools
from selfevod.calls.fingerprint import fingerprint
from selfevod.calls.hazards import hazard
from selfevod.claims.others import Note
from selfevod.learnings.dates import date_in, start_of
from selfevod.learnings.entry import Entry
from selfevod.learnings.feed import tasks_seen
from selfevod.learnings.vocabulary import FILES
from selfevod.lessons.lesson import Lesson, Reason, Ruling, lesson_of
from selfevod.model.lesson import Sighting
from selfevod.model.signal import Kind
from selfevod.model.task import identity
from selfevod.text.negation import forbids
from selfevod.text.redact import redact
from selfevod.text.words import one_line

_GIVEN_UP = ("wont_fix", "abandoned", "stale")
_COUNT_LIMIT = 50
_UNDATED = "1970-01-01"
_CODE_SPAN = re.compile(r"`([^`\n]{2,300})`")
_FENCE_LINE = re.compile(r"(?m)^\s*(?:`{3,}|~{3,})\w*$")
_RESOLUTION_NOTES = re.compile(r"Notes[*:： ]+(.*)")


def lessons_from(entries: list[Entry], project: str) -> list[tuple[Lesson, Entry]]:
    """One lesson for each Pattern-Key, or else for each entry, with its newest entry."""
    groups: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.logged or ""):
        if entry.summary:
            groups[_key(entry)].append(entry)
    return [(_lesson(key, group, project), group[-1]) for key, group in groups.items()]


def failure_keys(entry: Entry) -> list[str]:
    """The keys under which the hook would meet the failure that an entry describes."""
    keys = [key for key in entry.pattern_keys if key.startswith(("shell.", "tool."))]
    if error := _unfenced(entry.text("error")):
        named = _CODE_SPAN.findall(f"{entry.text('details')}\n{error}")
        command = named[0] if named else entry.title.replace("_", " ")
        found = fingerprint(tools.SHELL, {"command": command}, error.replace("`", ""))
        if found.error and (named or found.cause.keyed_by == causes.SUBJECT):
            keys.append(found.key)
    return keys


def _key(entry: Entry) -> str:
    if entry.problem_keys:
        return f"note.{redact(entry.problem_keys[0])}"
    title = entry.title if entry.id else entry.summary  # a dated heading alone tells none apart
    return f"entry.{identity(entry.id, entry.file, title, entry.logged)[:8]}"


def _lesson(key: str, group: list[Entry], project: str) -> Lesson:
    entry = group[-1]
    evidence = sorted((s for e in group for s in _sightings(e, key)), key=lambda s: s.time)
    fix = next(filter(None, map(_fix, reversed(group))), "")
    summary = one_line(redact(entry.summary), 160)
    note = Note(summary, one_line(redact(fix), 320))
    return replace(
        lesson_of(note, key, project, evidence, _ruling(entry, fix)),
        occurrences=sum(member.count for member in group),
        source=entry.name,
        learned=evidence[0].time,
        held=hazard(note.words) if fix or not forbids(summary) else "",
    )


def _ruling(entry: Entry, fix: str) -> Ruling:
    if entry.status in _GIVEN_UP:
        return Reason.GIVEN_UP(entry.status)
    if entry.file == FILES["FEAT"]:
        return Reason.WISH()
    if entry.file == FILES["ERR"] and not fix and not entry.is_one_line:
        return Reason.GIVES_NO_FIX()
    return Reason.WRITTEN(entry.where)


def _fix(entry: Entry) -> str:
    notes = _RESOLUTION_NOTES.search(entry.text("resolution"))
    fix = _unfenced(entry.text("fix") or entry.text("lesson")) or (notes[1] if notes else "")
    return "" if fix == entry.summary else fix


def _unfenced(text: str) -> str:
    return _FENCE_LINE.sub("", text).strip()


def _sightings(entry: Entry, key: str) -> list[Sighting]:
    """An entry keeps a count and two dates, from which its occurrences are spread out again."""
    first = date_in(entry.value("first_seen")) or entry.logged or _UNDATED
    last = date_in(entry.value("last_seen")) or first
    seen = [(task, date_in(day) or first) for task, day in tasks_seen(entry)[-_COUNT_LIMIT:]]
    for number in range(min(entry.count, _COUNT_LIMIT) - len(seen)):
        # Another day is another task, and so is a linked entry.
        day, is_linked = (last, bool(entry.see_also)) if number else (first, False)
        seen.append((f"{entry.name} {day} {is_linked}", day))
    return [
        Sighting(0, identity(key, entry.id, n), Kind.NOTE, key, start_of(day), task, task, True, 1)
        for n, (task, day) in enumerate(seen)
    ]
