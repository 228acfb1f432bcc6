"""Sums reflections into `_aggregate.json`, keeping the counts and keys that others put there.

Each item notes, under "selfevod", the part of its counts that came from here. Taking that off and
adding the present sum is one atomic write, so nothing is counted twice whenever it is stopped.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable

from selfevod.learnings.reflections import HISTORY, Item, Json, Reflection
from selfevod.text.fingerprint import slug
from selfevod.text.words import is_wide, overlap

OURS = "selfevod"
# Each section, with the field that holds an item's text and those that hold its counts.
SECTIONS = {
    "strategy_effectiveness": ("strategy", ("uses", "successes", "failures")),
    "failure_patterns": ("pattern", ("occurrences",)),
    "bottleneck_hotspots": ("location", ("frequency",)),
    "skill_candidates": ("pattern", ("frequency",)),
    "recurring_discoveries": ("finding", ("discovery_count",)),
    "recurring_proposals": ("proposal", ("occurrence_count",)),
}
USES_TO_JUDGE = 5
ANTI_PATTERN_BELOW, BEST_PRACTICE_ABOVE = 0.3, 0.8
RECURRING = 3  # failures, discoveries and proposals
SKILL_CANDIDATE = 5
_SIMILAR_ABOVE = 0.7
_COMMON_WORDS = frozenset(("the", "a", "an", "is", "are"))
_NEGATIONS = re.compile(r"\b(?:not|never|no|don'?t|without)\b|[不没无别]")


def words_of(text: str) -> set[str]:
    """Lower-cased, with no punctuation or common words. Chinese is split into character pairs."""
    found = set()
    for run in re.findall(r"[\u3040-\u9fff]+|[^\W_\u3040-\u9fff]+", text.lower()):
        pairs = {run[at : at + 2] for at in range(len(run) - 1)} if is_wide(run[0]) else set()
        found |= pairs or {run}
    return found - _COMMON_WORDS


def is_similar(one: str, other: str) -> bool:
    opposed = bool(_NEGATIONS.search(one.lower())) != bool(_NEGATIONS.search(other.lower()))
    return one == other or (
        not opposed and overlap(words_of(one), words_of(other)) > _SIMILAR_ABOVE
    )


def count(item: Json, name: str) -> int:
    value = item.get(name)
    if isinstance(value, str) and value.strip().isdecimal():
        return int(value[:12])
    return int(value) if isinstance(value, int | float) and abs(value) < 1e12 else 0


def items_in(aggregate: Json, section: str) -> list[Json]:
    """Raises ValueError if the section has another shape, which must not be written over."""
    items = aggregate.get(section) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f'"{section}" should be a list of objects')
    return items


def merge(aggregate: Json, reflections: list[Reflection]) -> Json:
    merged: Json = json.loads(json.dumps(aggregate))
    history = [task for reflection in reflections for task in reflection.history]
    times = [str(task["timestamp"]) for task in history]
    merged["last_updated"] = max(
        [str(merged.get("last_updated") or "") if _has_date(merged) else "", *times]
    )
    _recount(merged, {"tasks_analyzed": sum(reflection.tasks for reflection in reflections)})
    tasks = {
        str(task.get("task_id")): task for task in (*items_in(merged, "task_history"), *history)
    }
    merged["task_history"] = sorted(tasks.values(), key=lambda t: str(t.get("timestamp")))[
        -HISTORY:
    ]
    for section in SECTIONS:
        new = (item for r in reflections for item in r.items if item.section == section)
        merged[section] = _merge_section(section, items_in(merged, section), new)
    retries = merged.setdefault("retry_analysis", {})
    if not isinstance(retries, dict) or not isinstance(retries.setdefault("by_strategy", {}), dict):
        raise ValueError('"retry_analysis" should be an object, with an object in "by_strategy"')
    by_strategy: defaultdict[str, int] = defaultdict(int)
    for reflection in reflections:
        for name, times_retried in reflection.retries.items():
            by_strategy[name] += times_retried
    before = retries.get(OURS, {}).get("by_strategy", {})
    _recount(retries, {"total_retries": sum(by_strategy.values())})
    for name in sorted({*before, *by_strategy}):
        retries["by_strategy"][name] = (
            count(retries["by_strategy"], name) - count(before, name) + by_strategy[name]
        )
    retries[OURS]["by_strategy"] = {name: n for name, n in sorted(by_strategy.items()) if n}
    return merged


def is_all_ours(aggregate: Json) -> bool:
    """Nothing in it would be lost if it were removed."""
    rest = merge(aggregate, [])
    known = {"last_updated", "tasks_analyzed", "task_history", "retry_analysis", OURS, *SECTIONS}
    return (
        rest.keys() <= known and not rest["tasks_analyzed"] and not any(rest[s] for s in SECTIONS)
    )


def encode(aggregate: Json) -> bytes:
    text = json.dumps(aggregate, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace") + b"\n"


def _has_date(aggregate: Json) -> bool:
    return str(aggregate.get("last_updated"))[:4].isdigit()


def _recount(holder: Json, ours: dict[str, int]) -> None:
    before = holder.get(OURS)
    before = before if isinstance(before, dict) else {}
    for name, number in ours.items():
        holder[name] = max(0, count(holder, name) - count(before, name)) + number
    holder[OURS] = before | ours


def _merge_section(section: str, items: list[Json], new: Iterable[Item]) -> list[Json]:
    text_field, counted = SECTIONS[section]
    by_key = {
        item["pattern_key"]: item for item in items if isinstance(item.get("pattern_key"), str)
    }
    by_text = {str(item.get(text_field)): item for item in items}
    totals: defaultdict[int, dict[str, int]] = defaultdict(lambda: dict.fromkeys(counted, 0))
    for addition in new:
        item = by_key.get(addition.key) if addition.key else by_text.get(addition.text)
        if item is None and not addition.key:
            item = next((i for text, i in by_text.items() if is_similar(text, addition.text)), None)
        if item is None:
            item = {text_field: addition.text} | (
                {"pattern_key": addition.key} if addition.key else {}
            )
            items.append(item)
            by_key[addition.key] = by_text[addition.text] = item
        for name, number in addition.counts.items():
            totals[id(item)][name] += number
        _add_details(item, addition, text_field)
    kept = []
    for item in items:
        if id(item) in totals or OURS in item:
            if section == "strategy_effectiveness" and "failures" not in item:
                item["failures"] = max(0, count(item, "uses") - count(item, "successes"))
            _recount(item, totals[id(item)])
            if not any(count(item, name) for name in counted):
                continue
        kept.append(_with_thresholds(section, item))
    return kept


def _add_details(item: Json, addition: Item, text_field: str) -> None:
    if addition.key:
        item[text_field] = addition.text
    for name, value in addition.extra.items():
        if name == "causes":
            old = item.get(name)
            item[name] = list(
                dict.fromkeys([*map(str, old if isinstance(old, list) else []), *value])
            )
        elif name == "last_seen":
            item.setdefault("first_seen", value)
            item[name] = max(str(item.get(name) or ""), value)
        elif name not in item or (
            addition.key and item[name] in ("active", "candidate", "high", False)
        ):
            item[name] = value


def _with_thresholds(section: str, item: Json) -> Json:
    if section == "strategy_effectiveness":
        uses = count(item, "uses")
        if uses and "successes" in item:
            item["effectiveness_score"] = round(count(item, "successes") / uses, 2)
        item.pop("classification", None)
        if judged := classification(item):
            item["classification"] = judged
    elif section == "failure_patterns":
        item.setdefault("severity", "medium")
        item["urgent"] = (
            item.setdefault("status", "active") == "active"
            and count(item, "occurrences") >= RECURRING
        )
    elif section == "skill_candidates":
        item.setdefault("effectiveness", "high")
        item.setdefault("status", "candidate")
        item.setdefault(
            "proposed_skill_name", "-".join(slug(str(item.get("pattern"))).split("-")[:4])
        )
        item["ready"] = count(item, "frequency") >= SKILL_CANDIDATE
    elif section == "recurring_discoveries":
        item["should_be_documented"] = (
            count(item, "discovery_count") >= RECURRING or item.get("should_be_documented") is True
        )
    elif section == "recurring_proposals":
        item.setdefault("status", "pending")
        item["prioritised"] = count(item, "occurrence_count") >= RECURRING
    return item


def classification(strategy: Json) -> str:
    uses, score = count(strategy, "uses"), strategy.get("effectiveness_score")
    if uses < USES_TO_JUDGE or not ("successes" in strategy or isinstance(score, int | float)):
        return ""
    share = count(strategy, "successes") / uses if "successes" in strategy else float(score or 0)
    return (
        "best_practice"
        if share > BEST_PRACTICE_ABOVE
        else "anti_pattern"
        if share < ANTI_PATTERN_BELOW
        else ""
    )
