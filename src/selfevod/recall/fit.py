"""The parts of a `claims.fix.Fit` that take more than a search for some text."""

import os
import posixpath
from itertools import pairwise

from selfevod.calls.command import unquote
from selfevod.calls.pitfalls import pitfalls_in
from selfevod.calls.shell import parse
from selfevod.calls.traits import CHANGE_FOLDER, GO_BACK, folder_entered_by, folder_named_by
from selfevod.places import project_of
from selfevod.recall.lookup import Json
from selfevod.text.lazy import Pattern

_DRIVE = Pattern(r"(?<![^\s'\"])(?:[a-z]:|(?:/mnt)?/[a-z])(?=/)", "/")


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
    if "within" not in lesson or _may_be_anywhere(line, lesson["within"]):
        return True
    return any(_is_within(lesson["within"], place, tops) for place in places)


def _plain(text: str) -> str:
    """With one spelling of the home folder and of the separator, and with no drive."""
    home = os.path.expanduser("~")
    text = text.replace("$HOME", home).replace("~/", f"{home}/").replace("\\", "/")
    return _DRIVE.sub("", text)


def _has_whole(text: str, name: str, tops: list[str]) -> bool:
    """Not as 5432 is in 54322, or a/b.yaml in web/a/b.yaml."""
    for before, after in pairwise(text.split(name)):
        starts = (before.removesuffix(f"{top}/") for top in ("", ".", *tops))
        ends = not _continues(after.removeprefix(".")[:1])  # a full stop may end the sentence
        if ends and not all(_continues(start[-1:]) for start in starts):
            return True
        folder = before.rpartition(" ")[2].lstrip("'\"")
        is_from_afar = folder[:1] == "/" and not folder.startswith(tuple(tops))  # as in a worktree
        if ends and folder.endswith("/") and (is_from_afar or folder.endswith("../")):
            return True
    return False


def _continues(letter: str) -> bool:
    return (letter.isascii() and letter.isalnum()) or letter in ("/", ".", "_", "-")


def _entered(place: str, folder: str) -> str:
    path = _plain(f"{unquote(folder)}/") if folder else ""
    return posixpath.normpath(posixpath.join(place, path))


def _places(line: str, place: str) -> list[str]:
    """Where its commands ran, any of which may be the one that failed."""
    places, shells = [], {0: place}
    for command in parse(line):
        here = shells.get(command.subshell, shells[0])
        if command.program in CHANGE_FOLDER:
            shells[command.subshell] = _entered(here, folder_entered_by(command) or "~")
        elif not command.is_incidental:
            places.append(_entered(here, folder_named_by(command)))
    return places or [shells[0]]


def _may_be_anywhere(line: str, folder: str) -> bool:
    """It moves in a way that is not followed, or gives the folder to an option, as `npm -w` does."""
    for command in parse(line):
        target = folder_entered_by(command) if command.program in CHANGE_FOLDER else ""
        if command.program in GO_BACK or target == "-" or "$" in _plain(target):
            return True
        if not target and any(word.rpartition("=")[2] == folder != "." for word in command.args):
            return True
    return False


def _is_at(folder: str, place: str) -> bool:
    is_the_top = os.path.exists(os.path.join(place, ".git"))  # which may have the folder's name
    return not is_the_top and place.endswith("/" + folder.replace("\\", "/").lstrip("~./"))


def _is_within(folder: str, place: str, tops: list[str]) -> bool:
    """Or below it, as git and npm look upwards. It may be in another checkout of the project."""
    if folder == ".":
        is_below = any(f"{place}/".startswith(f"{top.rstrip('/')}/") for top in tops)
        return is_below or project_of(place) in tops
    home = _plain("~/")
    # A masked part, or a home that was another system's, could be anything.
    rest = _plain(f"{folder}/").removeprefix(home).rpartition(">")[2].lstrip("./")
    return f"/{rest}" in f"{place}/" if rest else f"{place}/" == home
