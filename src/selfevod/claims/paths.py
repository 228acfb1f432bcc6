"""Tells whether a path that was found is the one that was looked for, and how the two differ."""

import re

from rapidfuzz import fuzz
from rapidfuzz.distance import Postfix

from selfevod.calls.command import names
from selfevod.claims.compare import words_in
from selfevod.model.episode import Invocation

# Any folder may have one, so the one that was found is not the one that was looked for.
_IN_MANY_FOLDERS = re.compile(
    r"(?i)(?:index|main|__init__|readme|mod|skill)\.\w{1,4}|package\.json|(?:make|docker)file|(?:cargo|pyproject)\.toml"
)
_HOLD_MEMBERS = names(
    "services packages apps modules crates plugins projects envs environments overlays locales"
)
_HOME = re.compile(r"^\$(?:HOME|\{HOME\})")
_DATED = re.compile(r"\d{4}-?\d\d")


def paths_of(call: Invocation) -> list[str]:
    return [a.value for a in call.arguments if a.shape in ("path", "file") and parts_of(a.value)]


def parts_of(path: str) -> list[str]:
    return [part for part in re.findall(r"[^/\\]*[/\\]|[^/\\]+", path) if part != "./"]


def difference(wrong: str, right: str) -> tuple[str, str] | None:
    """The folders before a file's name that differ, or the whole paths if the name was corrected."""
    mine, theirs = parts_of(wrong), parts_of(right)
    if _HOME.sub("~", wrong) == _HOME.sub("~", right):
        return None
    same = Postfix.similarity(mine, theirs)
    if (
        mine == theirs
        or _DATED.search(mine[-1])
        or (same == 1 and _IN_MANY_FOLDERS.fullmatch(mine[-1]))
        or (same and _are_of_two_members(mine[:-same], theirs[:-same]))
    ):
        return None
    if same > 1 and mine[:-same] in (["~/"], ["~\\"]):
        same -= 1  # one folder of a home has moved, and not all of them
    if folders := "".join(mine[:-same]) if same else "":
        return folders, "".join(theirs[:-same])
    is_respelt = mine[:-1] == theirs[:-1] and _is_respelt(mine[-1], theirs[-1])
    # As nginx/error.log is to logs/nginx_error.log.
    has_its_words = len(mine) > 1 and set() < words_in("".join(mine[-2:])) <= words_in(theirs[-1])
    is_renamed = same or is_respelt or has_its_words
    return (wrong, right) if is_renamed else None


def _are_of_two_members(mine: list[str], theirs: list[str]) -> bool:
    """Each service or package has its own file of that name."""
    is_a_set = (
        len(mine) > 1 and mine[:-1] == theirs[:-1] and mine[-2].rstrip("/\\") in _HOLD_MEMBERS
    )
    return is_a_set and not _is_respelt(mine[-1], theirs[-1])


def _is_respelt(wrong: str, right: str) -> bool:
    """With one word more, fewer or other, as in utils and utils.test, it is another file."""
    mine, theirs = (words_in(name.rpartition(".")[0] or name) for name in (wrong, right))
    dropped, new = "".join(sorted(mine - theirs)), "".join(sorted(theirs - mine))
    has_its_words = fuzz.ratio(dropped, new) >= 75  # 100 if both are empty
    return has_its_words and fuzz.ratio(wrong, right) >= 75


def moved(path: str, wrong: str, right: str) -> str:
    return right + path.lstrip("./").removeprefix(wrong.lstrip("./"))
