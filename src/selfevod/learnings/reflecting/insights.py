"""Answers the four queries over the aggregate, and ranks what to do next."""

from msgspec import Struct

from selfevod.errors import UserError
from selfevod.learnings.reflecting.aggregate import OURS
from selfevod.learnings.reflecting.reflections import Json
from selfevod.learnings.thresholds import SECTIONS, count, items_in, judged
from selfevod.messages import msg

_SEVERITY_WEIGHT = {"low": 1, "medium": 2, "high": 3, "critical": 4}
_TOP = 5


class Insights(Struct):
    only_the_owner_can_fix: list[Json]
    top_issues: list[Json]
    best_practices: list[Json]
    anti_patterns: list[Json]
    skill_candidates: list[Json]
    knowledge_gaps: list[Json]
    proposals: list[Json]
    bottlenecks: list[Json]
    next_steps: list[str] = []


def answer(aggregate: Json, knowledge_base: str) -> Insights:
    """Raises ValueError if a section has another shape."""
    ranked = {section: _ranked(aggregate, section) for section in SECTIONS}
    active = [item for item in ranked["failure_patterns"] if item["status"] == "active"]
    strategies, documented = ranked["strategy_effectiveness"], knowledge_base.lower()
    found = Insights(
        only_the_owner_can_fix=[i for i in ranked["failure_patterns"] if i.get("needs_the_owner")],
        top_issues=sorted(active, key=_weight, reverse=True)[:_TOP],
        best_practices=[s for s in strategies if s.get("classification") == "best_practice"],
        anti_patterns=[s for s in strategies if s.get("classification") == "anti_pattern"],
        skill_candidates=[
            item
            for item in ranked["skill_candidates"]
            if item["ready"] and item["effectiveness"] == "high" and item["status"] == "candidate"
        ],
        knowledge_gaps=[
            item for item in ranked["recurring_discoveries"] if _is_a_gap(item, documented)
        ],
        proposals=[item for item in ranked["recurring_proposals"] if item["status"] == "pending"],
        bottlenecks=ranked["bottleneck_hotspots"][:_TOP],
    )
    found.next_steps = _next_steps(found)
    return found


def set_proposal_status(aggregate: Json, words: str, status: str) -> str:
    """Changes the one proposal that has these words in it, and gives its text."""
    proposals = items_in(aggregate, "recurring_proposals")
    exact = [p for p in proposals if str(p.get("proposal")) == words]
    found = exact or [p for p in proposals if words.lower() in str(p.get("proposal")).lower()]
    if len(found) != 1:
        listed = "".join(f"\n  {proposal.get('proposal')}" for proposal in found or proposals)
        raise UserError(
            msg(
                "{found} proposals have “{words}” in them, and one should.{listed}",
                found=len(found),
                words=words,
                listed=listed,
            )
        )
    found[0]["status"] = status
    return str(found[0].get("proposal"))


def _ranked(aggregate: Json, section: str) -> list[Json]:
    _, (main_count, *_) = SECTIONS[section]
    items = [judged(section, item) for item in items_in(aggregate, section)]
    for item in items:
        item.pop(OURS, None)
    return sorted(items, key=lambda item: -count(item, main_count))


def _weight(failure: Json) -> int:
    severity = _SEVERITY_WEIGHT.get(str(failure["severity"]).lower(), _SEVERITY_WEIGHT["medium"])
    return count(failure, "occurrences") * severity


def _is_a_gap(discovery: Json, documented: str) -> bool:
    finding = str(discovery.get("finding")).lower().rstrip(".。")
    is_written_down = discovery.get("documented") or finding in documented
    return discovery["should_be_documented"] and not is_written_down


def _next_steps(found: Insights) -> list[str]:
    for_owner = found.only_the_owner_can_fix
    urgent = [item for item in found.top_issues if item["urgent"] and item not in for_owner]
    return [
        *(
            msg(
                "Only you can fix: {pattern} ({count}×)",
                pattern=item.get("pattern"),
                count=item.get("occurrences"),
            )
            for item in for_owner
        ),
        *(
            msg(
                "Urgent fix: {pattern} ({count}×)",
                pattern=item.get("pattern"),
                count=item["occurrences"],
            )
            for item in urgent
        ),
        *(
            msg("Make a skill of: {pattern}", pattern=item.get("pattern"))
            for item in found.skill_candidates
        ),
        *(
            msg("Take up the proposal: {proposal}", proposal=p.get("proposal"))
            for p in found.proposals
            if p["prioritised"]
        ),
        *(
            msg("Write down: {finding}", finding=item.get("finding"))
            for item in found.knowledge_gaps
        ),
        *(
            msg("Stop doing: {strategy}", strategy=item.get("strategy"))
            for item in found.anti_patterns
        ),
    ]
