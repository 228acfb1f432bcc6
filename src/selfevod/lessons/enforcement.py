"""Which calls a lesson would deny, and how often it has been broken since it was told."""

from msgspec import Struct

from selfevod.calls import checks
from selfevod.calls.checks import OPERANDS, Check, Step
from selfevod.claims.fix import Fix, Form
from selfevod.claims.option import Option
from selfevod.claims.option_faults import SUBCOMMAND
from selfevod.claims.others import Note
from selfevod.claims.preference import Preference
from selfevod.claims.shell_dialect import ShellDialect
from selfevod.claims.tool_unavailable import ASKS_HOW_IT_IS, ToolUnavailable
from selfevod.ledger.evidence import Evidence
from selfevod.lessons.bans import bans_in
from selfevod.lessons.lesson import Lesson
from selfevod.messages import msg, series
from selfevod.model.episode import Invocation, Sort, Trait
from selfevod.model.lesson import State
from selfevod.model.signal import Scope


class Guard(Struct, frozen=True):
    denies: str  # in words, for the owner
    checks: list[Check]
    is_a_claim: bool  # which the same call may refute, and so is denied only once
    hosts: list[str]  # if it holds only on some


def guard_of(lesson: Lesson, evidence: Evidence) -> Guard | None:
    """The one in force."""
    if not (lesson.enforced_as and can_be_in_force(lesson)):
        return None
    return possible_guard(lesson, evidence, lesson.enforced_as)


def can_be_in_force(lesson: Lesson) -> bool:
    """That the instruction file has it already is no reason not to hold the agent to it."""
    return lesson.is_written_out or lesson.state is State.KNOWN


def terms_of(lesson: Lesson) -> str:
    """What the owner enforces. Words that are learned later do not change what is denied."""
    return lesson.key if lesson.fix else lesson.wording or lesson.words


def possible_guard(lesson: Lesson, evidence: Evidence, terms: str) -> Guard | None:
    if lesson.fix:
        found = _checks_of(lesson.fix)
        denies: str = msg(
            "the form that failed ({subject}), unless it is tried again", subject=lesson.fix.subject
        )
    elif isinstance(lesson.claim, Preference | Note):
        bans = bans_in(terms, lambda name: bool(evidence.uses(name)))
        found = [check for ban in bans for check in ban.checks]
        denies = series(ban.shown for ban in bans)
    else:
        return None
    return Guard(denies, found, bool(lesson.fix), _hosts_of(lesson, evidence)) if found else None


def times_broken(lesson: Lesson, guard: Guard, evidence: Evidence) -> int:
    """The failure came again, the owner had to say it again, or the banned program was run."""
    if lesson.fix:
        return lesson.effect.after.repeated if lesson.effect else 0
    told = lesson.learned or lesson.first_seen
    said_again = {sighting.task for sighting in lesson.evidence if sighting.time > told}
    ran = {
        use.task
        for check in guard.checks
        for use in evidence.uses(check["program"]).values()
        if use.time > told and _as_step(use.call).fits(check)
    }
    return max(len(said_again), len(ran))


def _hosts_of(lesson: Lesson, evidence: Evidence) -> list[str]:
    """Each host has tools of its own, and picks its own shell."""
    if not isinstance(lesson.claim, ShellDialect):
        return list(lesson.hosts)
    return list(evidence.ledger.hosts_of_tasks([sighting.task for sighting in lesson.evidence]))


def _checks_of(fix: Fix) -> list[Check]:
    """The forms that the claim's own `check` counts as the old way, where a call shows them."""
    if not fix.stands or fix.comes_first or fix.only_for:
        return []
    is_tool = fix.scope is Scope.HOST
    seen = checks.SORTS_OF_A_TOOL if is_tool else checks.SORTS_OF_A_COMMAND
    forms = [f for f in fix.failing if all(trait.sort in seen for trait in (*f.has, *f.lacks))]
    return [_check(fix, form) | {"is_tool": is_tool} for form in forms]


def _check(fix: Fix, form: Form) -> Check:
    has, lacks = (list(map(_spelt, traits)) for traits in (form.has, form.lacks))
    if isinstance(fix, Option) and fix.fault == SUBCOMMAND:
        has.append(f"{OPERANDS} {fix.word}")  # and not the same word further on
    if isinstance(fix, ToolUnavailable):
        lacks += [f"choice action={action}" for action in ASKS_HOW_IT_IS]
    return {"program": form.program, "action": list(form.action), "has": has, "lacks": lacks}


def _spelt(trait: Trait) -> str:
    value = f"={trait.value}" if trait.sort is Sort.CHOICE else ""
    return f"{trait.sort} {trait.name}{value}".strip()


def _as_step(call: Invocation) -> Step:
    leads = (" ".join([OPERANDS, *call.action[:count]]) for count in (1, 2))
    return Step(call.program, list(call.action), {*map(_spelt, call.traits), *leads}, "")
