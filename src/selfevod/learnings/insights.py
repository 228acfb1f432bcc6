"""Answers the four queries over the aggregate, and ranks what to do next."""

from msgspec import Struct

from selfevod.errors import UserError
from selfevod.learnings import aggregate
from selfevod.learnings.aggregate import count, items_in
from selfevod.learnings.reflections import Json

_SEVERITY_WEIGHT = {"low": 1, "medium": 2, "high": 3, "critical": 4}
_TOP_ISSUES = 5


class Insights(Struct):
    only_the_owner_can_fix: list[Json]
    top_issues: list[Json]
    best_practices: list[Json]
    anti_patterns: list[Json]
    skill_candidates: list[Json]
    knowledge_gaps: list[Json]
    proposals: list[Json]
    next_steps: list[str] = []


def answer(summed: Json, for_owner: list[Json], knowledge_base: str) -> Insights:
    summed = aggregate.merge(summed, []) if aggregate.OURS not in summed else summed

    def section(name: str) -> list[Json]:
        _, (main_count, *_) = aggregate.SECTIONS[name]
        items = (
            {k: v for k, v in item.items() if k != aggregate.OURS}
            for item in items_in(summed, name)
        )
        return sorted(items, key=lambda item: -count(item, main_count))

    active = [
        item for item in section("failure_patterns") if item.get("status", "active") == "active"
    ]
    active.sort(
        key=lambda item: (
            -count(item, "occurrences") * _SEVERITY_WEIGHT.get(str(item.get("severity")), 2)
        )
    )
    strategies, documented = section("strategy_effectiveness"), knowledge_base.lower()
    found = Insights(
        only_the_owner_can_fix=for_owner,
        top_issues=active[:_TOP_ISSUES],
        best_practices=[s for s in strategies if aggregate.classification(s) == "best_practice"],
        anti_patterns=[s for s in strategies if aggregate.classification(s) == "anti_pattern"],
        skill_candidates=[
            item
            for item in section("skill_candidates")
            if count(item, "frequency") >= aggregate.SKILL_CANDIDATE
            and (item.get("effectiveness"), item.get("status", "candidate"))
            == ("high", "candidate")
        ],
        knowledge_gaps=[
            item
            for item in section("recurring_discoveries")
            if item.get("should_be_documented")
            and not item.get("documented")
            and str(item.get("finding")).lower().rstrip(".。") not in documented
        ],
        proposals=[
            p for p in section("recurring_proposals") if p.get("status", "pending") == "pending"
        ],
    )
    found.next_steps = _next_steps(found)
    return found


def set_proposal_status(summed: Json, words: str, status: str) -> str:
    proposals = items_in(summed, "recurring_proposals")
    exact = [p for p in proposals if str(p.get("proposal")) == words]
    found = exact or [p for p in proposals if words.lower() in str(p.get("proposal")).lower()]
    if len(found) != 1:
        listed = "".join(f"\n  {proposal.get('proposal')}" for proposal in found or proposals)
        raise UserError(f"{len(found)} proposals have “{words}” in them, and one should.{listed}")
    found[0]["status"] = status
    return str(found[0].get("proposal"))


def _next_steps(found: Insights) -> list[str]:
    owners = {item["pattern_key"] for item in found.only_the_owner_can_fix}
    urgent = [
        item
        for item in found.top_issues
        if count(item, "occurrences") >= aggregate.RECURRING
        and item.get("pattern_key") not in owners
    ]
    recurring = [p for p in found.proposals if count(p, "occurrence_count") >= aggregate.RECURRING]
    return [
        *(
            f"Only you can fix: {item['pattern']} ({item['occurrences']}×)"
            for item in found.only_the_owner_can_fix
        ),
        *(f"Urgent fix: {item.get('pattern')} ({item.get('occurrences')}×)" for item in urgent),
        *(f"Make a skill of: {item.get('pattern')}" for item in found.skill_candidates),
        *(f"Take up the proposal: {item.get('proposal')}" for item in recurring),
        *(f"Write down: {item.get('finding')}" for item in found.knowledge_gaps),
        *(f"Stop doing: {item.get('strategy')}" for item in found.anti_patterns),
    ]
