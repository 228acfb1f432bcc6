"""A reflection: what one task taught. This module reads and keeps those that agents write."""

import functools
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from selfevod import files
from selfevod.calls.output import without_escapes
from selfevod.hosts.entries import seconds
from selfevod.ledger import pruning
from selfevod.ledger.store import Ledger
from selfevod.messages import msg
from selfevod.model.lesson import moment_of
from selfevod.model.task import identity
from selfevod.text.encodings import Saved
from selfevod.text.redact import redact
from selfevod.text.words import one_line

FOLDER = Path("memory", "reflections")
AGGREGATE = "_aggregate.json"
HISTORY = 20  # tasks
KEPT = 4000  # a project's latest. Older ones leave the sums, whether their files stay or not
_SIZE_LIMIT = 4 * 2**20
_LIST_LIMIT = 200
_PARTS = ("patterns", "process_analysis", "knowledge_discovered", "evolution_proposals")
_SHORT_PARTS = ("reflection", "knowledge_updates", "outcome")
_TEXT_NAMES = (
    "strategy issue location pattern sequence finding content discovery proposal description title "
    "name text phase"
).split()

Json = dict[str, Any]


class Item(Struct, omit_defaults=True):
    """What a reflection adds to one item of the aggregate."""

    section: str
    text: str
    counts: dict[str, int]
    extra: Json = {}
    key: str = ""  # a pattern key, which matches exactly; without one, similar texts merge


class Reflection(Struct, omit_defaults=True):
    history: list[Json]  # task_id, timestamp and outcome
    items: list[Item] = []
    retries: dict[str, int] = {}
    tasks: int = 1


def read_json(path: Path) -> Json:
    """Raises ValueError with the cause."""
    try:
        if path.stat().st_size > _SIZE_LIMIT:
            raise ValueError(msg("it is over {size_limit} MB", size_limit=_SIZE_LIMIT // 2**20))
        return decode(path.read_bytes())
    except OSError as error:
        raise ValueError(error.strerror) from None


def decode(raw: bytes) -> Json:
    """Raises ValueError with the cause."""
    try:
        value = json.loads(Saved(raw).text)
    except (ValueError, RecursionError) as error:
        raise ValueError(msg("it is not valid JSON: {error}", error=error)) from None
    if not isinstance(value, dict):
        raise ValueError(msg("it should hold one JSON object"))
    return value


def take_in(ledger: Ledger, project: str, paths: list[Path]) -> tuple[list[str], list[str]]:
    """Store reflections, one for each task: its latest. Gives the new tasks' ids, and faults."""
    known = {_task(old)["task_id"]: old for old in stored(ledger, project)}
    latest = dict(known)
    faults: list[str] = []
    for path in (path for path in paths if path.name != AGGREGATE):
        try:
            reflection = _read(path, files.stamp(path))
        except (ValueError, OSError) as error:
            faults.append(msg("{path} was not counted: {error}.", path=path, error=error))
            continue
        task = _task(reflection)
        old = latest.get(task["task_id"])
        if old is None or _task(old)["timestamp"] <= task["timestamp"]:
            latest[task["task_id"]] = reflection
    latest = dict(sorted(latest.items(), key=lambda pair: _order(pair[1]))[-KEPT:])
    pruning.drop_reflections(ledger, project, known.keys() - latest.keys())
    for id_, reflection in latest.items():
        if reflection != known.get(id_):
            ledger.put_reflection(project, id_, reflection)
    return [id_ for id_ in latest if id_ not in known], faults


def stored(ledger: Ledger, project: str) -> list[Reflection]:
    """Oldest first. They outlive their files."""
    return sorted(ledger.reflections(project, Reflection), key=_order)


def _order(reflection: Reflection) -> tuple[str, str]:
    return _task(reflection)["timestamp"], _task(reflection)["task_id"]


def _task(reflection: Reflection) -> Json:
    return reflection.history[0]


@functools.lru_cache(maxsize=4096)
def _read(path: Path, stamp: str) -> Reflection:
    """The daemon comes here after every task, and `stamp` tells it that a file is as it was."""
    return _parse(read_json(path), written=moment_of(path.stat().st_mtime))


def _parse(raw: Json, written: str) -> Reflection:
    fields = _object(raw, "it")
    if not any(part in fields for part in (*_PARTS, *_SHORT_PARTS)):
        raise ValueError(
            msg("it is no reflection, as it has none of {parts}", parts=", ".join(_PARTS))
        )
    process = _object(fields.get("process_analysis"), "process_analysis")
    task = {
        "task_id": _text(fields.get("task_id")) or identity(json.dumps(raw, sort_keys=True)),
        "timestamp": _moment(fields.get("timestamp")) or written,
        "outcome": _keyword(fields.get("outcome")) or "unknown",
    }
    items = [*_patterns(fields), *_troubles(process, task["timestamp"]), *_knowledge(fields)]
    retries = Counter(_said(retry) or "unknown" for retry in _list(process.get("retries")))
    return Reflection([task], [item for item in items if item.text], dict(retries))


def _patterns(fields: Json) -> Iterator[Item]:
    patterns = _object(fields.get("patterns"), "patterns")
    short = _object(fields.get("reflection"), "reflection")
    for outcome, names in (
        ("successes", ("effective_strategies", "what_worked")),
        ("failures", ("ineffective_strategies", "what_failed")),
    ):
        for value in _list(patterns.get(names[0])) + _list(short.get(names[1])):
            yield Item("strategy_effectiveness", _said(value), {"uses": 1, outcome: 1})
    for sequence in _list(patterns.get("repeated_sequences")):
        if str(_part(sequence, "skill_candidate")).strip().lower() in ("true", "yes", "1"):
            yield Item("skill_candidates", _said(sequence), {"frequency": 1})


def _troubles(process: Json, time: str) -> Iterator[Item]:
    for phase in _list(process.get("phases")):
        for issue in _list(_part(phase, "issues")):
            severity = _keyword(_part(issue, "severity"))
            extra = {"last_seen": time} | ({"severity": severity} if severity else {})
            yield Item("failure_patterns", _said(issue), {"occurrences": 1}, extra)
    for bottleneck in _list(process.get("bottlenecks")):
        cause = _text(_part(bottleneck, "cause"))
        causes = {"causes": [cause]} if cause else {}
        yield Item("bottleneck_hotspots", _said(bottleneck), {"frequency": 1}, causes)


def _knowledge(fields: Json) -> Iterator[Item]:
    for found in _list(fields.get("knowledge_discovered")) + _list(fields.get("knowledge_updates")):
        yield Item("recurring_discoveries", _said(found), {"discovery_count": 1})
    for proposal in _list(fields.get("evolution_proposals")):
        yield Item("recurring_proposals", _said(proposal), {"occurrence_count": 1})


def _object(value: object, name: str) -> Json:
    """With its keys in snake case, as models also write taskId and Task-ID."""
    if not value:
        return {}
    if not isinstance(value, dict):
        raise ValueError(msg("{name} should be an object", name=name))
    return {_snake_case(key): item for key, item in value.items()}


def _snake_case(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", key.strip()).lower()


def _part(value: object, name: str) -> object:
    return _object(value, name).get(name) if isinstance(value, dict) else None


def _list(value: object) -> list[object]:
    if isinstance(value, list):
        return value[:_LIST_LIMIT]
    return [value] if value else []


def _said(value: object) -> str:
    """An item is a text, or an object with its text under one of several names."""
    if not isinstance(value, dict):
        return _text(value)
    fields = _object(value, msg("an item"))
    return next(filter(None, (_text(fields.get(name)) for name in _TEXT_NAMES)), "")


def _moment(value: object) -> str:
    """In UTC, so that times from different zones sort."""
    time = seconds(value.strip() if isinstance(value, str) else value)
    return moment_of(time) if time else ""


def _keyword(value: object) -> str:
    return unicodedata.normalize("NFKC", _text(value)).lower().rstrip(".")


def _text(value: object) -> str:
    if isinstance(value, list):  # a sequence of steps
        return " → ".join(_text(step) for step in value[:20] if isinstance(step, str))
    if type(value) not in (str, int):
        return ""
    return one_line(redact(unicodedata.normalize("NFC", without_escapes(str(value)))))
