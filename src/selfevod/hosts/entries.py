"""Helpers for reading transcript entries, whose fields can be missing or of any type."""

import json
from datetime import UTC, datetime
from typing import Any

import msgspec

from selfevod.model.record import Limit

Entry = dict[str, Any]
_DECODER = msgspec.json.Decoder()
_LAST_TIME = 32_503_680_000  # the year 3000


class PastLimitError(ValueError):
    def __init__(self, limit: Limit) -> None:
        super().__init__(f"past the limit on {limit}")
        self.limit = limit


def decode(raw: bytes | str) -> Entry:
    """One JSON object. Raises ValueError for anything else."""
    try:
        try:
            entry = _DECODER.decode(raw)
        except (msgspec.DecodeError, UnicodeError):
            # Only the standard library takes half an emoji, a BOM or a stray byte.
            text = raw.decode("utf-8-sig", errors="replace") if isinstance(raw, bytes) else raw
            whole = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace")
            entry = json.loads(whole)
    except RecursionError:
        raise PastLimitError(Limit.NESTING) from None
    if not isinstance(entry, dict):
        raise ValueError("not a JSON object")
    return entry


def mapping(value: object) -> Entry:
    """`value` as an object. Some hosts store arguments as a JSON string."""
    if isinstance(value, dict):
        return value
    if isinstance(value, str) and value.startswith("{"):
        try:
            return decode(value)
        except ValueError:
            pass
    return {}


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def integer(value: object) -> int | None:
    return value if type(value) is int and abs(value) < 2**40 else None


def total(usage: object, *fields: str) -> int:
    counts = mapping(usage)
    return sum(integer(counts.get(field)) or 0 for field in fields)


def seconds(value: object) -> float:
    """Epoch seconds from an ISO string, seconds or milliseconds; 0 if it is none of those."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
            value = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, OverflowError):
            return 0.0
    if not isinstance(value, int | float) or not 0 < value < _LAST_TIME * 1000:
        return 0.0
    return value / 1000 if value >= _LAST_TIME else float(value)


def is_a_subfolder(folder: str, start: str) -> bool:
    """A worktree that the session has entered is the project over again."""
    below = folder.removeprefix(start).replace("\\", "/") if start and folder != start else ""
    return folder.startswith(start) and below[:1] == "/" and "worktrees/" not in below


def is_elsewhere(folder: str, start: str) -> bool:
    """Outside it too, but not by another spelling of the same place."""
    one, other = (
        path.replace("\\", "/").lower().removeprefix("/private").strip("/")
        for path in (folder, start)
    )
    return bool(one and other) and one != other and "worktrees/" not in one.removeprefix(other)
