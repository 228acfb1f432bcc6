"""A reflection: what one task taught. Agents write some, and the ledger gives the rest."""

import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from selfevod.ledger.evidence import Evidence
from selfevod.ledger.store import Ledger
from selfevod.ledger.wording import summary
from selfevod.model.lesson import Lesson, State, moment_of
from selfevod.model.signal import Kind
from selfevod.model.task import identity
from selfevod.text.redact import redact
from selfevod.text.words import one_line

FOLDER = Path("memory", "reflections")
AGGREGATE = "_aggregate.json"
HISTORY = 20  # tasks
_ITEMS = 40  # of ours in each section; the ledger has the rest
_SIZE_LIMIT = 4 * 2**20

Json = dict[str, Any]


class Item(Struct, omit_defaults=True):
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
            raise ValueError(f"it is over {_SIZE_LIMIT // 2**20} MB")
        raw = path.read_bytes()
        try:
            value = json.loads(raw)  # from bytes, it takes a BOM and UTF-16
        except UnicodeError:
            value = json.loads(raw.decode("gb18030"))
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as JSON: {error}") from None
    if not isinstance(value, dict):
        raise ValueError(f"{path} should hold one JSON object.")
    return value


def take_in(
    ledger: Ledger, project: str, paths: list[Path], counted: set[str]
) -> tuple[int, list[str]]:
    """Store the reflections that are new. `counted` are tasks that the aggregate has already."""
    known = {
        id_ for (id_,) in ledger.query("SELECT id FROM reflections WHERE project = ?", project)
    }
    new, faults = 0, []
    for path in (path for path in paths if path.name != AGGREGATE):
        try:
            id_, reflection = _parse(read_json(path), path)
        except ValueError as error:
            faults.append(str(error))
            continue
        if id_ not in known:
            body = msgspec.json.encode(Reflection([], tasks=0) if id_ in counted else reflection)
            ledger.query("INSERT OR IGNORE INTO reflections VALUES (?, ?, ?)", project, id_, body)
            known.add(id_)
            new += id_ not in counted
    return new, faults


def stored(ledger: Ledger, project: str) -> list[Reflection]:
    rows = ledger.query("SELECT body FROM reflections WHERE project = ?", project)
    found = [msgspec.json.decode(body, type=Reflection) for (body,) in rows]
    return sorted(found, key=lambda r: [(task["timestamp"], task["task_id"]) for task in r.history])


def _parse(raw: Json, path: Path) -> tuple[str, Reflection]:
    shapes = ("patterns", "process_analysis", "knowledge_discovered", "evolution_proposals", "reflection", "knowledge_updates", "outcome")  # fmt: skip
    if not any(key in raw for key in shapes):
        raise ValueError(f"{path} is not a reflection: it has none of {', '.join(shapes[:4])}.")
    patterns, process, short = (
        _object(raw.get(key)) for key in ("patterns", "process_analysis", "reflection")
    )
    time = _text(raw.get("timestamp")) or moment_of(path.stat().st_mtime)
    items: list[Item] = []

    def take(section: str, values: list[object], names: str, counts: dict[str, int]) -> None:
        for value in values:
            fields = _object(value)
            text = next(
                (t for name in names.split() if (t := _text(fields.get(name)))), _text(value)
            )
            extra: Json = (
                {"severity": _text(fields.get("severity")), "last_seen": time}
                if "occurrences" in counts
                else {}
            )
            extra |= {"causes": [_text(fields.get("cause"))]} if fields.get("cause") else {}
            if text:
                items.append(Item(section, text, counts, {k: v for k, v in extra.items() if v}))

    worked = _list(patterns.get("effective_strategies")) + _list(short.get("what_worked"))
    failed = _list(patterns.get("ineffective_strategies")) + _list(short.get("what_failed"))
    issues = [
        i for phase in _list(process.get("phases")) for i in _list(_object(phase).get("issues"))
    ]
    sequences = [
        s
        for s in _list(patterns.get("repeated_sequences"))
        if str(_object(s).get("skill_candidate")).lower() == "true"
    ]
    found = _list(raw.get("knowledge_discovered")) + _list(raw.get("knowledge_updates"))
    take("strategy_effectiveness", worked, "strategy description", {"uses": 1, "successes": 1})
    take("strategy_effectiveness", failed, "strategy description", {"uses": 1, "failures": 1})
    take("failure_patterns", issues, "issue pattern description", {"occurrences": 1})
    take(
        "bottleneck_hotspots", _list(process.get("bottlenecks")), "location phase", {"frequency": 1}
    )
    take("skill_candidates", sequences, "pattern sequence description", {"frequency": 1})
    take(
        "recurring_discoveries",
        found,
        "finding content discovery description",
        {"discovery_count": 1},
    )
    take(
        "recurring_proposals",
        _list(raw.get("evolution_proposals")),
        "proposal description title",
        {"occurrence_count": 1},
    )
    retries: dict[str, int] = {}
    for retry in _list(process.get("retries")):
        name = _text(_object(retry).get("strategy")) or _text(retry) or "unknown"
        retries[name] = retries.get(name, 0) + 1
    id_ = _text(raw.get("task_id")) or identity(json.dumps(raw, sort_keys=True))
    history = [
        {"task_id": id_, "timestamp": time, "outcome": _text(raw.get("outcome")) or "unknown"}
    ]
    return id_, Reflection(history, items, retries)


def of_transcripts(evidence: Evidence, lessons: list[Lesson], language: str) -> Reflection:
    """The reflections of all finished tasks, summed. The ledger has counted each task once."""
    finished = "FROM tasks WHERE project = ? AND NOT skipped AND outcome IN ('success', 'failure')"
    query = evidence.ledger.query
    rows = query(
        f"SELECT id, time, outcome {finished} ORDER BY time DESC LIMIT {HISTORY}", evidence.project
    )
    reflection = Reflection(
        [
            {"task_id": id_, "timestamp": moment_of(time), "outcome": outcome}
            for id_, time, outcome in reversed(rows)
        ],
        tasks=query(f"SELECT count(*) {finished}", evidence.project)[0][0],
    )
    shown = [
        lesson
        for lesson in lessons
        if lesson.state not in (State.HELD, State.REJECTED, State.PAUSED) and not lesson.source
    ]
    items = [item for lesson in shown for item in _items_of(lesson, evidence, language)]
    items += [
        Item(
            "bottleneck_hotspots", step, {"frequency": count}, {"causes": ["slow"]}, f"slow.{step}"
        )
        for step, count in evidence.slow_steps.most_common(_ITEMS)
    ]
    for section in dict.fromkeys(item.section for item in items):
        ranked = sorted(
            (i for i in items if i.section == section), key=lambda i: -max(i.counts.values())
        )
        reflection.items += ranked[:_ITEMS]
    for lesson in shown:
        if lesson.fix:
            name = f"changed_{lesson.fix.change}"
            reflection.retries[name] = reflection.retries.get(name, 0) + lesson.occurrences
    return reflection


def _items_of(lesson: Lesson, evidence: Evidence, language: str) -> list[Item]:
    def item(section: str, counts: dict[str, int], text: str = "", **extra: object) -> Item:
        return Item(
            section, one_line(text or summary(lesson, language), 200), counts, extra, lesson.key
        )

    times, failure = lesson.occurrences, lesson.failure
    items = []
    if failure:
        all_told = len(evidence.by_kind[Kind.FAILURE].get(lesson.key, lesson.evidence))
        items.append(
            item(
                "failure_patterns",
                {"occurrences": all_told},
                f"{failure.action or failure.tool}: {failure.error}",
                severity="medium" if lesson.fix else "high",
                status="resolved" if lesson.fix and lesson.state is not State.WAITING else "active",
                last_seen=moment_of(lesson.last_seen),
            )
        )
        if failure.cost_calls > 2:
            items.append(
                item(
                    "bottleneck_hotspots",
                    {"frequency": times},
                    failure.action,
                    causes=[f"retried: {failure.cause}"],
                )
            )
    if lesson.kind is Kind.COMPLEX_TASK:
        counts = {"uses": times + lesson.setbacks, "successes": times, "failures": lesson.setbacks}
        items.append(item("strategy_effectiveness", counts))
    if lesson.steps and times > 1:
        items.append(
            item(
                "skill_candidates",
                {"frequency": times},
                status="implemented" if lesson.is_told else "candidate",
            )
        )
    if lesson.lasting and lesson.state is not State.RETIRED:
        items.append(
            item("recurring_discoveries", {"discovery_count": times}, documented=lesson.is_told)
        )
    if lesson.kind is Kind.FEATURE_REQUEST:
        items.append(item("recurring_proposals", {"occurrence_count": times}))
    return items


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[object]:
    return value[:200] if isinstance(value, list) else [value] if value else []


def _text(value: object) -> str:
    if isinstance(value, list):  # a sequence of steps
        return " → ".join(
            filter(None, (_text(step) for step in value[:20] if isinstance(step, str)))
        )
    return one_line(redact(str(value))) if type(value) in (str, int) else ""
