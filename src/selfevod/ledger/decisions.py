"""The owner's decisions. They are kept beside the ledger, so they outlive a rebuilt one."""

import functools
import json
import re
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from selfevod import files
from selfevod.messages import Trouble, msg, series
from selfevod.text.encodings import BOM, Saved

FILE_NAME = "decisions.jsonl"
COPY_NAME = f"{FILE_NAME}.copy"  # a cut line may have been a rejection, which must not lapse

Line = TypeVar("Line")


class Action(StrEnum):
    APPROVE = "approve"
    KEEP = "keep"  # the owner has seen it, and lets it be
    REJECT = "reject"
    WITHDRAW = "withdraw"  # take back what was written, until it is approved
    REWORD = "reword"
    PROMOTE = "promote"
    EXTRACT = "extract"
    MOVE = "move"  # to another scope
    ENFORCE = "enforce"
    STOP_ENFORCING = "enforce --off"
    INIT = "init"  # a repository is its own output root, or has its skills linked in
    UNDO = "undo"  # of the latest decision that still stands, or of the one that it names
    LOST = "lost decision"  # a cut line, which keeps its place so that an undo takes no other


class Decision(Struct, omit_defaults=True):
    action: Action
    time: float
    project: str = ""
    lesson: str = ""
    key: str = ""
    evidence: list[str] = []  # signal ids: a better fingerprint changes keys, but not these
    text: str = ""  # the wording, skill's name, scope, approved hazard or enforced words
    everywhere: bool = False  # it is on a fact about the machine, which many projects may have met


def undoing(decision: Decision, time: float) -> Decision:
    return Decision(
        Action.UNDO, time, lesson=decision.lesson, text=decision.action if decision.lesson else ""
    )


def record(state: Path, decision: Decision) -> None:
    keep_a_copy(state)
    for name in (COPY_NAME, FILE_NAME):
        append_line(state / name, decision)


def keep_a_copy(state: Path) -> None:
    """Of a file that is whole, so that a line that the owner has taken out stays out."""
    data = files.read(state / FILE_NAME)
    if data is None:
        (state / COPY_NAME).unlink(missing_ok=True)
    elif not damage(state):
        files.write(state / COPY_NAME, data)


def standing_decisions(state: Path) -> list[Decision]:
    """Those that have not been undone, oldest first."""
    lines = _lines(state / FILE_NAME)
    if not all(map(_decoded, filter(None, lines))) and _copy_is_better(state):
        lines = _lines(state / COPY_NAME)
    standing: list[Decision] = []
    for decision in (_decoded(line) or _salvaged(line) for line in lines if line):
        if decision.action is not Action.UNDO:
            standing.append(decision)
        elif decision.lesson:
            named = [at for at, d in enumerate(standing) if undoing(d, decision.time) == decision]
            standing = [d for at, d in enumerate(standing) if at not in named[-1:]]
        elif standing:
            standing.pop()
    return standing


def damage(state: Path) -> list[str]:
    """A message, if a line cannot be read."""
    path = state / FILE_NAME
    cut = [str(at) for at, line in enumerate(_lines(path), 1) if line and not _decoded(line)]
    if not cut:
        return []
    mend = (
        msg("{copy_name} is read in its place: copy that over it", copy_name=COPY_NAME)
        if _copy_is_better(state)
        else msg(
            "A rejection in it holds if its lesson can be made out: decide again, and remove the line"
        )
    )
    return [
        msg(
            "{path} has a cut line ({lines}). {mend}.", path=path, lines=series(cut[:5]), mend=mend
        ).about(Trouble.CUT_LINE)
    ]


def forget_project(state: Path, project: str) -> None:
    _write_all(state, [d for d in standing_decisions(state) if d.project != project])


def move_project(state: Path, old: str, new: str) -> None:
    standing = standing_decisions(state)
    if any(decision.project == old for decision in standing):
        _write_all(state, [replace(d, project=new) if d.project == old else d for d in standing])


def _write_all(state: Path, standing: list[Decision]) -> None:
    for name in (COPY_NAME, FILE_NAME):
        files.write(state / name, msgspec.json.Encoder().encode_lines(standing))


def rename_keys(state: Path, keys: dict[str, str]) -> None:
    def renamed(data: bytes | None) -> bytes | None:
        for old, new in keys.items():
            data = data and data.replace(msgspec.json.encode(old), msgspec.json.encode(new))
        return data

    files.edit(state / FILE_NAME, renamed)


def _lines(path: Path) -> list[bytes]:
    return [
        line.strip() for line in Saved(files.read(path) or b"").view.removeprefix(BOM).split(b"\n")
    ]


@functools.lru_cache(maxsize=4096)
def _decoded(line: bytes) -> Decision | None:
    try:
        return msgspec.json.decode(line, type=Decision)
    except ValueError:
        return None


def _copy_is_better(state: Path) -> bool:
    copy = list(filter(None, _lines(state / COPY_NAME)))
    whole = set(filter(_decoded, _lines(state / FILE_NAME)))
    return bool(copy) and all(map(_decoded, copy)) and whole <= set(copy)


def _salvaged(line: bytes) -> Decision:
    """Only what silences a lesson is taken from half a line. Its key comes early in it."""
    fields = dict(re.findall(r'"(\w+)": ?("(?:[^"\\]|\\["\\/])*")', line.decode(errors="replace")))
    action, project, lesson, key = (
        json.loads(fields.get(name, '""'), strict=False)
        for name in ("action", "project", "lesson", "key")
    )
    if action in (Action.REJECT, Action.WITHDRAW) and lesson:
        return Decision(Action(action), 0, project, lesson, key)
    return Decision(Action.LOST, 0, "\0")


def append_line(path: Path, value: object) -> None:
    # The newline comes first, so a line that was torn by a crash cannot take this one with it.
    files.append(path, b"\n" + msgspec.json.encode(value))


def read_lines(path: Path, kind: type[Line]) -> list[Line]:
    decode = msgspec.json.Decoder(kind).decode
    values = []
    for line in filter(None, (files.read(path) or b"").split(b"\n")):
        try:
            values.append(decode(line))
        except ValueError:
            continue
    return values
