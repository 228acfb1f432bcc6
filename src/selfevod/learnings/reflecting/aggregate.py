"""Sums reflections into `_aggregate.json`, keeping the counts and keys that others put there.

Each item notes, under "selfevod", the part of its counts that came from here. Taking that off and
adding the present sum is one atomic write, so nothing is counted twice whenever it is stopped.
"""

import copy
import json
from collections import Counter, defaultdict

from selfevod.hosts.entries import seconds
from selfevod.learnings.likeness import is_similar
from selfevod.learnings.reflecting.reflections import HISTORY, Item, Json, Reflection
from selfevod.learnings.thresholds import FIRST_STATUSES, SECTIONS, count, items_in, judged
from selfevod.messages import msg

OURS = "selfevod"
_BY_OTHERS = "summed_by_others"
_KNOWN_KEYS = {"last_updated", "tasks_analyzed", "task_history", "retry_analysis", OURS, *SECTIONS}


def merge(aggregate: Json, reflections: list[Reflection]) -> Json:
    """Raises ValueError if the aggregate has a shape that would be lost."""
    merged = copy.deepcopy(aggregate)
    by_others = summed_by_others(aggregate, reflections)
    reflections = [r for r in reflections if not any(_id(t) in by_others for t in r.history)]
    history = [task for reflection in reflections for task in reflection.history]
    times = [merged.get("last_updated", ""), *(task["timestamp"] for task in history)]
    merged["last_updated"] = max(times, key=seconds)
    _recount(merged, {"tasks_analyzed": sum(reflection.tasks for reflection in reflections)})
    if by_others:
        merged[OURS][_BY_OTHERS] = sorted(by_others)
    tasks = [*_others_history(merged), *(task | {OURS: True} for task in history)]
    merged["task_history"] = sorted(tasks, key=_time)[-HISTORY:]
    for section in SECTIONS:
        new = [item for r in reflections for item in r.items if item.section == section]
        merged[section] = _merge_section(section, items_in(merged, section), new, bool(reflections))
    merged["retry_analysis"] = _merge_retries(merged.get("retry_analysis") or {}, reflections)
    return merged


def summed_by_others(aggregate: Json, reflections: list[Reflection]) -> set[str]:
    """The tasks that an agent has summed in by hand, before we did or after."""
    history = _others_history(aggregate)
    ids = {*map(_id, history), *map(str, _our_part(aggregate).get(_BY_OTHERS, ()))}
    if OURS not in aggregate and len(history) >= HISTORY:
        # A full history has dropped its oldest tasks, and their counts are still there.
        oldest = min(map(_time, history))
        ids |= {_id(t) for r in reflections if r.tasks == 1 for t in r.history if _time(t) < oldest}
    return ids


def without_ours(aggregate: Json) -> Json | None:
    """What others put there, or None if that is nothing."""
    rest = merge(aggregate, [])
    for holder in (rest, rest["retry_analysis"], *(item for s in SECTIONS for item in rest[s])):
        holder.pop(OURS, None)
    has_counts = rest["tasks_analyzed"] or any(rest[section] for section in SECTIONS)
    return rest if has_counts or not rest.keys() <= _KNOWN_KEYS else None


def encode(aggregate: Json) -> bytes:
    text = json.dumps(aggregate, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace") + b"\n"


def _id(task: Json) -> str:
    return str(task.get("task_id"))


def _time(task: Json) -> float:
    return seconds(task.get("timestamp"))


def _others_history(aggregate: Json) -> list[Json]:
    return [task for task in items_in(aggregate, "task_history") if OURS not in task]


def _our_part(holder: Json) -> Json:
    part = holder.get(OURS)
    return part if isinstance(part, dict) else {}


def _recount(holder: Json, ours: dict[str, int]) -> None:
    before = _our_part(holder)
    for name, number in ours.items():
        holder[name] = max(0, count(holder, name) - count(before, name)) + number
    holder[OURS] = before | ours


def _merge_retries(retries: object, reflections: list[Reflection]) -> Json:
    if not isinstance(retries, dict) or not isinstance(retries.get("by_strategy", {}), dict):
        raise ValueError(
            msg('"retry_analysis" should be an object, with an object in "by_strategy"')
        )
    ours: Counter[str] = Counter()
    for reflection in reflections:
        ours.update(reflection.retries)
    _recount(retries, {"total_retries": ours.total()})
    by_strategy = retries.setdefault("by_strategy", {})
    before = retries[OURS].get("by_strategy") or {}
    for name in sorted({*before, *ours}):
        by_strategy[name] = max(0, count(by_strategy, name) - count(before, name)) + ours[name]
        if not by_strategy[name]:
            del by_strategy[name]
    retries[OURS]["by_strategy"] = dict(sorted(ours.items()))
    return retries


def _merge_section(
    section: str, items: list[Json], additions: list[Item], is_in_use: bool
) -> list[Json]:
    text_field, counted = SECTIONS[section]
    totals: defaultdict[int, Counter[str]] = defaultdict(Counter)  # by place in `items`
    by_key = {str(item.get("pattern_key")): at for at, item in enumerate(items)}
    by_text = {str(item.get(text_field)): at for at, item in enumerate(items)}
    for addition in additions:
        at = by_key.get(addition.key) if addition.key else _place_of(addition.text, by_text)
        if at is None:
            at = by_key[addition.key] = by_text[addition.text] = len(items)
            key = {"pattern_key": addition.key} if addition.key else {}
            items.append({text_field: addition.text, **key})
        if addition.key:
            items[at][text_field] = addition.text
        totals[at].update(addition.counts)
        _add_details(items[at], addition)
    kept = []
    for at, item in enumerate(items):
        if at in totals or OURS in item:
            if "failures" in counted and "failures" not in item:
                item["failures"] = max(0, count(item, "uses") - count(item, "successes"))
            _recount(item, {name: totals[at][name] for name in counted})
            if not any(item[name] for name in counted) and not (is_in_use and _was_decided(item)):
                continue
        kept.append(judged(section, item))
    return kept


def _was_decided(item: Json) -> bool:
    """Someone has set its status, which is to outlive the reflections that it came from."""
    ours = _our_part(item).get("status")
    return item.get("status") not in (ours, None, *FIRST_STATUSES)


def _place_of(text: str, by_text: dict[str, int]) -> int | None:
    if text in by_text:
        return by_text[text]
    return next((at for other, at in by_text.items() if is_similar(other, text)), None)


def _add_details(item: Json, addition: Item) -> None:
    for name, value in addition.extra.items():
        if name == "causes":
            old = item.get(name) or []
            old = old if isinstance(old, list) else [old]
            item[name] = old + [cause for cause in value if cause not in old]
        elif name == "last_seen":
            item.setdefault("first_seen", value)
            item[name] = max(item.get(name), value, key=seconds)
        elif not addition.key:
            item.setdefault(name, value)
        elif item.get(name) == _our_part(item).get(name):  # nobody else has changed it
            item[name] = value
            item[OURS] = _our_part(item) | {name: value}
