"""Writes the index that the hook reads. What is not in it cannot be told."""

import heapq
import json
import mmap
from collections.abc import Iterable, Iterator
from pathlib import Path
from weakref import WeakValueDictionary

from selfevod import files
from selfevod.config import Settings
from selfevod.places import is_excluded
from selfevod.recall import lookup
from selfevod.recall.lines import Lines, guards_of
from selfevod.skillgen.survey import Survey

_FORMAT = 5
Groups = dict[bytes, list[bytes]]  # by the start that they share, the rest of some lines


class Writer:
    """As long as nobody else has written the index, only the lines that change are worked out."""

    def __init__(self, state: Path) -> None:
        self._state, self._path = state, state / lookup.FILE_NAME
        self._stamp = ""
        self._in_the_file: WeakValueDictionary[str, Lines] = WeakValueDictionary()  # by project

    def update(
        self,
        surveys: dict[str, Survey | None],
        general: lookup.Json,
        everywhere: dict[str, list[lookup.Json]],
    ) -> None:
        """Replace the lines of the surveyed projects. None drops a project.

        `everywhere` has, for each host, what holds in every project.
        """
        if files.full_stamp(self._path) != self._stamp:
            self._in_the_file.clear()
        self._stamp, is_there = "", is_whole(self._state)
        groups = self._guards(surveys, everywhere, is_there)
        groups[lookup.line_start(lookup.SETTINGS, "", "")] = [_encoded(general)]
        for host, wide in everywhere.items():
            groups[lookup.line_start(lookup.EVERYWHERE, host, "")] = [_encoded({"all": wide})]
        anew: dict[str, Survey | None] = {}
        for path, found in surveys.items():
            if found and (lines := found.keeper(Lines)) is self._in_the_file.get(path):
                changed = lines.changed(found)
                groups |= {lookup.line_start(kind, name, path): b for kind, name, b in changed}
            elif found or (is_there and lookup.Index(str(self._state)).has_project(path)):
                anew[path] = found
        if is_there and not anew:
            files.write_parts(self._path, lambda: _spliced(self._path, groups))
        else:
            self._write_whole(anew, groups, is_there)
        self._stamp = files.full_stamp(self._path)

    def _guards(
        self,
        surveys: dict[str, Survey | None],
        everywhere: dict[str, list[lookup.Json]],
        is_there: bool,
    ) -> Groups:
        """A guard's reach changes with what other projects say, though its own is not surveyed."""
        by_project: dict[str, list[lookup.Json]] = {}
        for path, guard in lookup.Index(str(self._state)).guards() if is_there else ():
            by_project.setdefault(path, []).append(guard)
        by_project |= {path: guards_of(found) if found else [] for path, found in surveys.items()}
        return {
            lookup.line_start(lookup.GUARD, "", path): [_with_reach(g, everywhere) for g in guards]
            for path, guards in by_project.items()
        }

    def _write_whole(self, anew: dict[str, Survey | None], groups: Groups, is_there: bool) -> None:
        def lines() -> Iterator[bytes]:
            return heapq.merge(
                _lines_that_stay(self._path, anew, groups) if is_there else (),
                sorted(start + body + b"\n" for start, bodies in groups.items() for body in bodies),
                *(_lines_of(path, found) for path, found in anew.items() if found),
            )

        files.write_parts(self._path, lines)
        for path, found in anew.items():
            self._in_the_file.pop(path, None)
            self._in_the_file.update({path: found.keeper(Lines)} if found else {})


def general_settings(
    settings: Settings, workspaces: dict[str, tuple[str, str]], only: str, salt: str
) -> lookup.Json:
    excluded = (w for w, names in workspaces.items() if is_excluded(settings.exclude, *names))
    return {
        "format": _FORMAT,
        "tokens": settings.skills.max_tokens,
        "holdout": settings.holdout,
        "salt": salt,
        "workspaces": sorted(workspaces),
        "only": only,
        "excluded": [*settings.exclude, *excluded],
    }


def is_whole(state: Path) -> bool:
    try:
        found = lookup.Index(str(state))
        found.guards()
        return bool(found.settings.get("format") == _FORMAT)
    except (OSError, ValueError, IndexError):
        return False


def _encoded(body: object) -> bytes:
    return json.dumps(body).encode()


def _with_reach(guard: lookup.Json, everywhere: dict[str, list[lookup.Json]]) -> bytes:
    wide = [x for found in everywhere.values() for x in found if guard["id"] in x["same"]]
    not_in = {project for x in wide for project in x["not_in"] if project not in x["learned_in"]}
    return _encoded(guard | {"travels": bool(wide), "not_in": sorted(not_in)})


def _lines_of(project: str, found: Survey) -> Iterator[bytes]:
    for kind, name, bodies in found.keeper(Lines).every(found):
        yield from (lookup.line_start(kind, name, project) + body + b"\n" for body in bodies)


def _lines_that_stay(index: Path, projects: Iterable[str], groups: Groups) -> Iterator[bytes]:
    replaced = set(map(_encoded, projects))
    with index.open("rb") as file:
        for line in file:
            parts = line.split(b"\t", 3)
            is_sound = len(parts) == 4 and line.endswith(b"\n")
            if is_sound and parts[2] not in replaced and line[: -len(parts[3])] not in groups:
                yield line


def _spliced(index: Path, groups: Groups) -> Iterator[bytes]:
    """With each group's lines in place of those that start alike. The rest is copied in pieces."""
    with index.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for opening in sorted(groups):
            start, end = lookup.span_of(data, opening)
            yield from files.pieces_of(file, start)
            yield from (opening + body + b"\n" for body in sorted(groups[opening]))
            file.seek(end)
        yield from files.pieces_of(file, len(data))
