"""The aggregate's sections, and the counts at which an item calls for action."""

from selfevod.calls.keys import slug
from selfevod.learnings.reflecting.reflections import Json
from selfevod.messages import msg

# Each section, with the field that holds an item's text and those that hold its counts.
SECTIONS = {
    "strategy_effectiveness": ("strategy", ("uses", "successes", "failures")),
    "failure_patterns": ("pattern", ("occurrences",)),
    "bottleneck_hotspots": ("location", ("frequency",)),
    "skill_candidates": ("pattern", ("frequency",)),
    "recurring_discoveries": ("finding", ("discovery_count",)),
    "recurring_proposals": ("proposal", ("occurrence_count",)),
}
FIRST_STATUSES = ("active", "candidate", "pending")  # those that `judged` fills in
_USES_TO_JUDGE = 5
_ANTI_PATTERN_BELOW, _BEST_PRACTICE_ABOVE = 0.3, 0.8
_RECURRING = 3  # failures, discoveries and proposals
_SKILL_CANDIDATE = 5
_COUNT_LIMIT = 1e12
_NAME_WORDS = 4


def count(item: Json, name: str) -> int:
    """Raises ValueError for what is no count, so that it is never taken for 0 and written over."""
    value = item.get(name) or 0
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = -1
    if not 0 <= number < _COUNT_LIMIT:
        raise ValueError(
            msg('"{name}" should be a count, and is {value!r}', name=name, value=str(value)[:40])
        )
    return int(number)


def items_in(aggregate: Json, section: str) -> list[Json]:
    """Raises ValueError if the section has another shape, which must not be written over."""
    items = aggregate.get(section) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(msg('"{section}" should be a list of objects', section=section))
    return items


def judged(section: str, item: Json) -> Json:
    """The item with what it lacks filled in, and with the flags that its counts earn."""
    item = dict(item)
    if section == "strategy_effectiveness":
        _judge_strategy(item)
    elif section == "failure_patterns":
        item.setdefault("severity", "medium")
        item.setdefault("status", "active")
        item["urgent"] = item["status"] == "active" and count(item, "occurrences") >= _RECURRING
    elif section == "skill_candidates":
        name = "-".join(slug(str(item.get("pattern"))).split("-")[:_NAME_WORDS])
        item.setdefault("effectiveness", "high")
        item.setdefault("status", "candidate")
        item.setdefault("proposed_skill_name", name)
        item["ready"] = count(item, "frequency") >= _SKILL_CANDIDATE
    elif section == "recurring_discoveries":
        recurs = count(item, "discovery_count") >= _RECURRING
        item["should_be_documented"] = recurs or item.get("should_be_documented") is True
    elif section == "recurring_proposals":
        item.setdefault("status", "pending")
        item["prioritised"] = count(item, "occurrence_count") >= _RECURRING
    return item


def _judge_strategy(item: Json) -> None:
    uses, score = count(item, "uses"), item.get("effectiveness_score")
    if uses and "successes" in item:
        score = count(item, "successes") / uses
        item["effectiveness_score"] = round(score, 2)
    item.pop("classification", None)
    if uses >= _USES_TO_JUDGE and isinstance(score, int | float):
        if score > _BEST_PRACTICE_ABOVE:
            item["classification"] = "best_practice"
        elif score < _ANTI_PATTERN_BELOW:
            item["classification"] = "anti_pattern"
