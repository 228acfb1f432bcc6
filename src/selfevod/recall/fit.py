"""The parts of a `claims.fix.Fit` that take more than a search for some text."""

import os
import posixpath
from itertools import pairwise

from selfevod.calls.command import unquote
from selfevod.calls.pitfalls import pitfalls_in
from selfevod.calls.shell import parse
from selfevod.calls.traits import CHANGE_FOLDER, folder_entered_by, folder_named_by
from selfevod.recall.lookup import Json


def fits_closely(lesson: Json, call: Json, error: str, cwd: str, project: str) -> bool:
    line, tops = str(call.get("command") or ""), [_plain(top) for top in (cwd, project) if top]
    if names := lesson.get("names"):
        text = _plain(" ".join(map(str, [*call.values(), error])))
        if not any(_has_whole(text, _plain(name), tops) for name in names):
            return False
    if "pitfall" in lesson and lesson["pitfall"] not in pitfalls_in(line):
        return False
    places = _places(line, _entered(_plain(cwd or project), str(call.get("workdir") or "")))
    if "folder" in lesson and all(_is_at(lesson["folder"], place) for place in places):
        return False
    return "within" not in lesson or any(_is_within(lesson["within"], p, tops) for p in places)


def _plain(text: str) -> str:
    home = os.path.expanduser("~")
    return text.replace("$HOME", home).replace("~/", f"{home}/").replace("\\", "/")


def _has_whole(text: str, name: str, tops: list[str]) -> bool:
    """Not as 5432 is in 54322, or a/b.yaml in web/a/b.yaml."""
    for before, after in pairwise(text.split(name)):
        starts = (before.removesuffix(f"{top}/") for top in ("", ".", *tops))
        ends = not _continues(after.removeprefix(".")[:1])  # a full stop may end the sentence
        if ends and not all(_continues(start[-1:]) for start in starts):
            return True
    return False


def _continues(letter: str) -> bool:
    return letter.isalnum() or letter in ("/", ".", "_", "-")


def _entered(place: str, folder: str) -> str:
    path = _plain(f"{unquote(folder)}/") if folder else ""
    return posixpath.normpath(path if path[1:2] == ":" else posixpath.join(place, path))


def _places(line: str, place: str) -> list[str]:
    """Where its commands ran, any of which may be the one that failed."""
    places = []
    for command in parse(line):
        if command.program in CHANGE_FOLDER:
            place = _entered(place, folder_entered_by(command) or "~")
        elif not command.is_incidental:
            places.append(_entered(place, folder_named_by(command)))
    return places or [place]


def _is_at(folder: str, place: str) -> bool:
    is_the_top = os.path.exists(os.path.join(place, ".git"))  # which may have the folder's name
    return not is_the_top and place.endswith("/" + folder.replace("\\", "/").lstrip("~./"))


def _is_within(folder: str, place: str, tops: list[str]) -> bool:
    """Or below it, as git and npm look upwards. A session may itself have moved to that folder."""
    meant = [_entered(top, folder) for top in tops] + [t for t in tops if _is_at(folder, t)]
    return any(f"{place}/".startswith(f"{path.rstrip('/')}/") for path in meant)
