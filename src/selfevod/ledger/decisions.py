"""The owner's decisions. They are kept beside the ledger, so they outlive a rebuilt one."""

from enum import StrEnum
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from selfevod import files

FILE_NAME = "decisions.jsonl"

Line = TypeVar("Line")


class Action(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    WITHDRAW = "withdraw"  # take back what was written, until it is approved
    REWORD = "reword"
    PROMOTE = "promote"
    EXTRACT = "extract"
    INIT = "init"  # a repository is its own output root
    UNDO = "undo"  # of the latest decision that still stands


class Decision(Struct, omit_defaults=True):
    action: Action
    time: float
    project: str = ""
    lesson: str = ""
    key: str = ""
    evidence: list[str] = []  # signal ids: a better fingerprint changes keys, but not these
    text: str = ""  # the wording, the skill's name, or the hazard that was approved


def record(state: Path, decision: Decision) -> None:
    append_line(state / FILE_NAME, decision)


def standing_decisions(state: Path) -> list[Decision]:
    """Those that have not been undone, oldest first."""
    standing: list[Decision] = []
    for decision in read_lines(state / FILE_NAME, Decision):
        if decision.action is not Action.UNDO:
            standing.append(decision)
        elif standing:
            standing.pop()
    return standing


def forget_project(state: Path, project: str) -> None:
    kept = [d for d in standing_decisions(state) if d.project != project]
    files.write(state / FILE_NAME, msgspec.json.Encoder().encode_lines(kept))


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
