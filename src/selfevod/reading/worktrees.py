"""Finds the repository of a worktree that has been removed, from what is left of it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from msgspec import Struct

from selfevod import places
from selfevod.hosts.base import State
from selfevod.hosts.entries import string

# Unrelated repositories have these in common, so they show nothing.
_TRUNKS = ("", "HEAD", "main", "master", "trunk", "develop", "development", "dev", "staging")
_SIGNS_NEEDED = 2
_FILE_LIMIT = 2**20  # bytes read from the end of one of git's files


class Clues(Struct, frozen=True):
    """What a host recorded of the checkout."""

    branch: str = ""
    repository: str = ""  # the main checkout
    is_worktree: bool = False

    @classmethod
    def left_in(cls, state: State) -> Self:
        branch, repository = string(state.get("branch")), string(state.get("repository"))
        return cls(branch, repository, bool(state.get("is_worktree")))


def repository_of(gone: str, clues: Clues) -> str:
    """The one repository that the evidence points to, or ""."""
    if clues.repository:
        return places.project_of(clues.repository)
    path = Path(gone)
    left = next((folder for folder in path.parents if os.path.isdir(folder)), None)
    if left is None or left == left.parent:
        return ""
    names = (left.name, *path.relative_to(left).parts[:2])
    neighbours = {places.project_of(str(folder)) for folder in _checkouts_near(left, names)}
    # Of `shop` and `shop-admin`, the longer name says more about `shop-admin-login`.
    ranked = sorted(
        (_signs(found, path, names, clues), len(found.name) * _is_named_after(found, names), found)
        for found in map(Path, neighbours - {places.NO_PROJECT})
    )
    is_tied = len(ranked) > 1 and ranked[-1][:2] == ranked[-2][:2]
    return str(ranked[-1][2]) if ranked and ranked[-1][0] >= _SIGNS_NEEDED and not is_tied else ""


def _checkouts_near(left: Path, names: tuple[str, ...]) -> Iterator[Path]:
    """Beside it, beside a folder such as `shop.worktrees`, or as in `worktrees/ID/shop`."""
    folders = _children(left)
    if places.project_of(str(left)) == places.NO_PROJECT:  # macOS asks before a look in Documents
        folders = [folder for folder in folders if _is_named_after(folder, names)]
    if "worktrees" in left.name:
        folders += [folder / names[-1] for folder in folders]
        folders += [folder for folder in _children(left.parent) if _is_named_after(folder, names)]
    elif "worktrees" in left.parent.name:
        folders += [folder / names[1] for folder in _children(left.parent)]
    return (folder for folder in folders if os.path.exists(folder / ".git"))


def _signs(repository: Path, gone: Path, names: tuple[str, ...], clues: Clues) -> int:
    git = repository / ".git" if os.path.isdir(repository / ".git") else repository
    for listed in _children(git / "worktrees"):  # it was deleted, and git has not pruned it yet
        target = _text(listed / "gitdir").strip()
        if target and gone.is_relative_to(Path(os.path.normpath(listed / target)).parent):
            return _SIGNS_NEEDED * 2
    branch = "" if clues.branch in _TRUNKS else clues.branch
    topic = branch.rpartition("/")[2]
    looks_like_one = (
        clues.is_worktree
        or any("worktrees" in part for part in gone.parts)
        or any(topic and name.endswith(topic) for name in names[1:])
    )
    signs = looks_like_one + _is_named_after(repository, names)
    return signs + bool(signs and branch and _has_had(git, branch))


def _is_named_after(repository: Path, names: tuple[str, ...]) -> bool:
    own = repository.name.removesuffix(".git")
    return any(name == own or name.startswith((f"{own}-", f"{own}.", f"{own}_")) for name in names)


def _has_had(git: Path, branch: str) -> bool:
    """A branch that was merged and deleted is still in the log."""
    if any(os.path.isfile(git / "refs" / kind / branch) for kind in ("heads", "remotes/origin")):
        return True
    named = re.compile(rf"(?:refs/heads/|origin/|\tmerge ){re.escape(branch)}(?::|$)", re.MULTILINE)
    return any(named.search(_text(git / name)) for name in ("packed-refs", "logs/HEAD"))


def _children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _FILE_LIMIT))
            return file.read().decode(errors="replace")
    except OSError:
        return ""
