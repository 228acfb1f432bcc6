"""Matches a failure or a request against the index. Standard library only, for the hook.

The index is one file of sorted lines, `kind TAB name TAB project TAB JSON`, searched in place. It
is replaced whole, so a reader needs no lock and never waits for the daemon or the ledger.
"""

import json
import mmap
import os

from selfevod import places
from selfevod.calls.errors import TAG
from selfevod.text.words import is_wide, terms, token_count

FILE_NAME = "recall.index"
EVERYWHERE, FAILURE, LESSON, SETTINGS, START, TERM = "E", "F", "L", "C", "S", "T"
MAX_LESSONS, MAX_TOKENS = 3, 200
GUARD = "G"
_OPENING_TOKENS = 2000  # whatever the settings say: hosts cut an answer at 10,000 characters
_OPENING_CLAIMS = 8  # any other is told when its call fails
_REQUEST_LIMIT = 2000  # characters looked at
_CANDIDATES = 20
COMMON = 200  # a term in more lessons than this says nothing

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]


class Index:
    def __init__(self, state: str, host: str = "") -> None:
        """With no host, what holds for any of them is found."""
        self._host = host
        with open(os.path.join(state, FILE_NAME), "rb") as file:
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.settings: Json = self._find(SETTINGS, "")[0][1]

    def project_of(self, cwd: str) -> str:
        return str(self.settings["only"] or places.project_of(cwd, self.settings["workspaces"]))

    def is_excluded(self, cwd: str) -> bool:
        patterns = self.settings["excluded"]
        return bool(patterns) and places.is_excluded(
            patterns, os.path.realpath(cwd), self.project_of(cwd)
        )

    def for_failure(self, project: str, key: str, context: str) -> list[Json]:
        """`context` is the call and its error, for a fix that holds for one file only."""
        found = [pair for pair in self._find(FAILURE, key) if self._is_for_this_host(pair[1])]
        here = [lesson for owner, lesson in found if owner == project]
        # What this project has retired or rejected is not brought in again from another.
        elsewhere = [] if here else [lesson for _, lesson in found if lesson.get("travels")]
        told = [lesson for lesson in here or elsewhere if lesson]
        fitting = [lesson for lesson in told if _applies(lesson["only"], context)]
        return sorted(fitting, key=lambda lesson: -lesson["rank"])[: 2 if here else 1]

    def has_a_key_from(self, beginning: str) -> bool:
        """Whether any project knows a failure whose key begins so."""
        start, end = span_of(self._data, line_start(FAILURE, beginning).removesuffix(b'"\t'))
        return start < end

    def for_request(self, project: str, text: str, with_fixes: bool = False) -> list[Json]:
        asked = terms(text[:_REQUEST_LIMIT])
        shared: dict[str, dict[str, int]] = {}
        for term in asked:
            for _, ids in self._find(TERM, term, project):
                for id_ in ids if len(ids) <= COMMON else ():
                    shared.setdefault(id_, {})[term] = len(ids)
        scored = []
        for id_ in sorted(shared, key=lambda id_: (-len(shared[id_]), id_))[:_CANDIDATES]:
            lesson = self._find(LESSON, id_, project)[0][1]
            is_wanted = (with_fixes or not lesson["fix"]) and self._is_for_this_host(lesson)
            if is_wanted and _is_sure(shared[id_], lesson, asked):
                share = word_count(set(shared[id_])) / lesson["words"]
                scored.append((share, lesson["rank"], id_, lesson))
        return [lesson for *_, lesson in sorted(scored, key=lambda s: s[:3], reverse=True)]

    def for_start(self, project: str, has_its_files: bool = True) -> "Opening":
        """`has_its_files` is false in a second worktree, which may lack the first one's."""
        start = next((body for _, body in self._find(START, "", project)), {})
        own = list(filter(self._is_for_this_host, start.get("lessons", ())))
        wide = [lesson for _, body in self._find(EVERYWHERE, self._host) for lesson in body["all"]]
        in_files = {id_ for lesson in wide if lesson["in_file"] for id_ in lesson["same"]}
        in_files.update(x["id"] for x in own if has_its_files and self._host in x["in_files"])
        own_ids = {lesson["id"] for lesson in own}
        others = (x for x in wide if project not in x["not_in"] and own_ids.isdisjoint(x["same"]))
        due = [lesson for lesson in (*own, *others) if lesson["id"] not in in_files]
        budget = min(max(self.settings.get("tokens", 0), MAX_TOKENS), _OPENING_TOKENS)
        had = [x["id"] for x in own if x["is_order"] and x["id"] in in_files]
        return Opening(due, had, budget, start.get("spent", 0))

    def _is_for_this_host(self, lesson: Json) -> bool:
        return not (self._host and lesson.get("hosts")) or self._host in lesson["hosts"]

    def has_project(self, project: str) -> bool:
        start, end = span_of(self._data, line_start(START, "", project))
        return start < end

    def guards(self) -> list[tuple[str, Json]]:
        """Each enforced lesson, with its project."""
        return self._find(GUARD, "")

    def _find(self, kind: str, name: str, project: str | None = None) -> list[tuple[str, Json]]:
        start, end = span_of(self._data, line_start(kind, name, project))
        lines = (line.split(b"\t", 3) for line in self._data[start:end].splitlines())
        return [(json.loads(owner), json.loads(body)) for _, _, owner, body in lines]


class Opening:
    """The owner's orders come first. Claims get what they and the project's skills leave."""

    def __init__(self, due: list[Json], in_files: list[str], budget: int, spent: int) -> None:
        self.orders_in_files = in_files
        self.orders: list[Json] = []
        self.claims: list[Json] = []
        self.left_out: list[str] = []  # of the orders
        for lesson in sorted(due, key=lambda x: (not x["is_order"], -x["rank"])):
            tokens = token_count(lesson["text"])
            if lesson["is_order"] and tokens > budget:
                self.left_out.append(lesson["id"])
            elif lesson["is_order"]:
                self.orders.append(lesson)
                budget -= tokens
            elif tokens <= budget - spent and len(self.claims) < _OPENING_CLAIMS:
                self.claims.append(lesson)
                budget -= tokens


def line_start(kind: str, name: str, project: str | None = None) -> bytes:
    owner = "" if project is None else json.dumps(project) + "\t"
    return f"{kind}\t{json.dumps(name)}\t{owner}".encode()


def span_of(data: mmap.mmap, prefix: bytes) -> tuple[int, int]:
    """Where the lines that start with `prefix` are, or would be."""
    low, high = 0, len(data)
    while low < high:
        start = data.rfind(b"\n", 0, (low + high) // 2) + 1
        end = data.find(b"\n", start) + 1 or len(data)
        low, high = (end, high) if data[start : start + len(prefix)] < prefix else (low, start)
    end = low
    while data[end : end + len(prefix)] == prefix:
        end = data.find(b"\n", end) + 1 or len(data)
    return low, end


def _applies(only_for: list[str], context: str) -> bool:
    return not only_for or any(text in context for text in only_for)


def within_budget(lessons: list[Json]) -> list[Json]:
    """Each lesson once. The first always fits, as half a command is worse than a long one."""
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


def word_count(found: set[str]) -> float:
    """About how many words some terms stand for. Chinese pairs overlap, and most span two words."""
    pairs = [term for term in found if is_wide(term[0])]
    return len(found) - len(pairs) + len(set("".join(pairs))) / 2


def _is_sure(shared: dict[str, int], lesson: Json, request: set[str]) -> bool:
    """`shared` has, for each term in common, the number of lessons that have it."""
    common, own, asked = word_count(set(shared)), lesson["words"], word_count(request)
    if common >= 2:
        return bool(common * 3 >= own or common * 2 >= asked)
    # One rare word is enough for a short rule, or if it is all that was asked.
    is_short_rule = own <= 4 and asked <= 12 and not lesson["route"]
    return min(shared.values()) <= 2 and (is_short_rule or asked == common)
