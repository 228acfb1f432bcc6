"""Looks things up in the index. Standard library only, for the hook.

The index is one file of sorted lines, `kind TAB name TAB project TAB JSON`, searched in place. It
is replaced whole, so a reader needs no lock and never waits for the daemon or the ledger.
"""

import mmap
import os

from selfevod import places
from selfevod.calls.output import TAG
from selfevod.text import quick_json

FILE_NAME = "recall.index"
EVERYWHERE, FAILURE, LESSON, SETTINGS, START, TERM = "E", "F", "L", "C", "S", "T"
MAX_LESSONS, MAX_TOKENS = 3, 200
GUARD = "G"
IS_A_GUESS = "is_a_guess"  # among the arguments of a call that was made up to go with an error
_ABOUT_THE_LINE = ("line_has", "pitfall", "within")
COMMON = 200  # a term in more lessons than this says nothing

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]


class Index:
    def __init__(self, state: str, host: str = "") -> None:
        """With no host, what holds for any of them is found."""
        self.host = host
        with open(os.path.join(state, FILE_NAME), "rb") as file:
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.settings: Json = self.find(SETTINGS, "")[0][1]

    def project_of(self, cwd: str) -> str:
        return str(self.settings["only"] or places.project_of(cwd, self.settings["workspaces"]))

    def is_excluded(self, cwd: str) -> bool:
        patterns = self.settings["excluded"]
        return bool(patterns) and places.is_excluded(
            patterns, os.path.realpath(cwd), self.project_of(cwd)
        )

    def for_failure(self, project: str, key: str, call: Json, error: str, cwd: str) -> list[Json]:
        found = [pair for pair in self.find(FAILURE, key) if self.is_for_this_host(pair[1])]
        here = [lesson for owner, lesson in found if owner == project]
        elsewhere = [lesson for _, lesson in found if lesson.get("travels")]
        # What this project has retired or rejected is not brought in again from another.
        is_settled = any(not (x.get("is_bare") and x["travels"]) for x in here)
        lacks_a_remedy = all(lesson.get("is_bare") for lesson in elsewhere)
        is_own = bool(here) and (is_settled or lacks_a_remedy)
        known = here if is_own else elsewhere
        fitting = [x for x in known if x and _fits(x, call, error, cwd, project)]
        return sorted(fitting, key=lambda x: ("is_bare" in x, -x["rank"]))[: 2 if is_own else 1]

    def has_a_key_from(self, beginning: str) -> bool:
        """Whether any project knows a failure whose key begins so."""
        return self._has_a_line(_start_of_keys(beginning))

    def keys_from(self, beginning: str) -> list[str]:
        start, end = span_of(self._data, _start_of_keys(beginning))
        names = {line.split(b"\t", 2)[1] for line in self._data[start:end].splitlines()}
        return sorted(map(quick_json.loads, names))

    def is_for_this_host(self, lesson: Json) -> bool:
        return not (self.host and lesson.get("hosts")) or self.host in lesson["hosts"]

    def has_project(self, project: str) -> bool:
        return self._has_a_line(line_start(START, "", project))

    def _has_a_line(self, prefix: bytes) -> bool:
        start = _place_of(self._data, prefix)
        return self._data[start : start + len(prefix)] == prefix

    def guards(self) -> list[tuple[str, Json]]:
        """Each enforced lesson, with its project."""
        return self.find(GUARD, "")

    def find(self, kind: str, name: str, project: str | None = None) -> list[tuple[str, Json]]:
        start, end = span_of(self._data, line_start(kind, name, project))
        lines = (line.split(b"\t", 3) for line in self._data[start:end].splitlines())
        return [(quick_json.loads(owner), quick_json.loads(body)) for _, _, owner, body in lines]


def line_start(kind: str, name: str, project: str | None = None) -> bytes:
    owner = "" if project is None else quick_json.dumps(project) + "\t"
    return f"{kind}\t{quick_json.dumps(name)}\t{owner}".encode()


def _start_of_keys(beginning: str) -> bytes:
    return line_start(FAILURE, beginning).removesuffix(b'"\t')


def span_of(data: mmap.mmap, prefix: bytes) -> tuple[int, int]:
    """Where the lines that start with `prefix` are, or would be."""
    start = end = _place_of(data, prefix)
    while data[end : end + len(prefix)] == prefix:
        end = data.find(b"\n", end) + 1 or len(data)
    return start, end


def _place_of(data: mmap.mmap, prefix: bytes) -> int:
    low, high = 0, len(data)
    while low < high:
        start = data.rfind(b"\n", 0, (low + high) // 2) + 1
        end = data.find(b"\n", start) + 1 or len(data)
        low, high = (end, high) if data[start : start + len(prefix)] < prefix else (low, start)
    return low


def _fits(lesson: Json, call: Json, error: str, cwd: str, project: str) -> bool:
    """A pattern key is wider than most lessons. The fields are those of `claims.fix.Fit`."""
    command = str(call.get("command") or "")
    if lesson["only"] and not any(text in f"{call} {error}" for text in lesson["only"]):
        return False
    if call.get(IS_A_GUESS) or not any(call.values()):  # then only the error can be judged
        lesson = {name: value for name, value in lesson.items() if name not in _ABOUT_THE_LINE}
    if "names" in lesson or "folder" in lesson or "within" in lesson or "pitfall" in lesson:
        from selfevod.recall.fit import fits_closely  # few lessons need it

        if not fits_closely(lesson, call, error, cwd, project):
            return False
    last = command.replace(";", "&&").rpartition("&&")[2]
    return (
        any(text in error for text in lesson.get("error_has", [""]))
        and any(text in command for text in lesson.get("line_has", [""]))
        and not any(text in error for text in lesson.get("error_lacks", ()))
        and not any(text in command for text in lesson.get("line_lacks", ()))
        and not any(text in last for text in lesson.get("call_lacks", ()))
    )


def within_budget(lessons: list[Json]) -> list[Json]:
    """Each lesson once. The first always fits, as half a command is worse than a long one."""
    if len(lessons) < 2:
        return lessons
    from selfevod.text.words import token_count  # most failures have one lesson, or none

    kept: dict[str, Json] = {}
    room = MAX_TOKENS
    for lesson in lessons:
        tokens = token_count(lesson["text"])
        if lesson["id"] not in kept and (tokens <= room or not kept):
            kept[lesson["id"]] = lesson
            room -= tokens
    return list(kept.values())[:MAX_LESSONS]


def tagged(lessons: list[Json]) -> str:
    text = "\n".join(lesson["text"] for lesson in lessons)
    return f"<{TAG}>\n{text.replace(f'{TAG}>', f'{TAG}&gt;')}\n</{TAG}>" if text else ""
