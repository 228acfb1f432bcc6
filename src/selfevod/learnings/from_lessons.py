"""The entries that selfevod logs for its own lessons."""

import re

from msgspec import Struct

from selfevod.learnings.template import Draft, area_of, paragraph
from selfevod.ledger.wording import advice
from selfevod.model.lesson import Lesson, State, day_of, moment_of
from selfevod.model.signal import Kind
from selfevod.text import causes, markdown
from selfevod.text.fingerprint import slug
from selfevod.text.markdown import code
from selfevod.text.words import one_line

_FILE = re.compile(r"(?<![^\s'\"=])[\w~./-]{1,100}\.[a-z]{1,4}(?![^\s'\"])", re.ASCII)
_RECURRING = 3
_PHRASES = {
    "seen": ("Seen {count}× in {sessions} session(s), last on {day}: {where}.", "共 {count} 次（{sessions} 个会话），最近一次 {day}：{where}。"),
    "worked": ("It worked on {day}: {where}.", "{day} 运行成功：{where}。"),
    "call": ("- Call: {call}", "- 调用：{call}"),
    "owner": ("Only the owner can mend this: it needs a key, a login or a setting.", "只有主人能解决：需要密钥、登录或配置。"),
    "fixed": ("A later session fixed it: see {heal}.", "之后的会话已解决，见 {heal}。"),
}  # fmt: skip


class Placement(Struct):
    """Where a lesson was seen, and where it is told."""

    language: str
    where: str  # its latest evidence: transcript and line
    skill_path: str = ""
    rule_file: str = ""
    is_stale: bool = False


def prefixes(lesson: Lesson, placed: Placement) -> list[str]:
    """The kinds of entry that a lesson earns."""
    if lesson.source or lesson.state in (State.HELD, State.WAITING, State.RETIRED):
        return []
    if lesson.fix:
        return ["ERR", "HEAL"] if lesson.was_unfixed else ["HEAL"]
    if lesson.steps:
        return ["LRN"] if placed.skill_path else []
    return [{Kind.FAILURE: "ERR", Kind.FEATURE_REQUEST: "FEAT"}.get(lesson.kind, "LRN")]


def entry_for(lesson: Lesson, prefix: str, placed: Placement) -> Draft:
    def say(phrase: str, **values: object) -> str:
        return _PHRASES[phrase][placed.language == "zh"].format(**values)

    day, failure = day_of(lesson.last_seen), lesson.failure
    seen = say(
        "seen",
        count=lesson.occurrences,
        sessions=lesson.sessions,
        day=day,
        where=code(placed.where),
    )
    draft = _frame(lesson, prefix)
    if failure and prefix == "HEAL" and lesson.fix:
        draft.title = lesson.key.partition(".")[2]
        nature = causes.BY_NAME.get(failure.cause, causes.OTHER).nature
        draft.header |= {
            "Status": "verified",
            "Trigger": "env-issue" if nature == causes.LASTING else "tool-failure",
        }
        draft.sections = {
            "Failure": f"- {markdown.command(lesson.fix.failed, 2)}"
            + (f"\n- {code(failure.error)}" if failure.error else ""),
            "Diagnosis": paragraph(advice(lesson, placed.language)),
            "Fix": _numbered(lesson.fix.steps),
            "Verification": say("worked", day=day_of(lesson.fix.time), where=code(placed.where)),
        }
    elif failure:
        draft.title = slug(failure.action or failure.tool)
        needs_owner = causes.BY_NAME.get(failure.cause, causes.OTHER).nature == causes.OWNER
        draft.sections = {
            "Summary": paragraph(f"{code(failure.action or failure.tool)}: {failure.cause}"),
            "Error": code(failure.error) if failure.error else "",
            "Context": f"{say('call', call=code(one_line(failure.call, 200)))}\n- {seen}",
            "Suggested Fix": say("owner") if needs_owner else "",
        }
        draft.metadata["Reproducible"] = "yes" if lesson.occurrences > 1 else "unknown"
        draft.metadata["Related Files"] = ", ".join(dict.fromkeys(_FILE.findall(failure.call)[:3]))
    elif prefix == "FEAT":
        draft.title = one_line(lesson.wording or lesson.words, 50)
        draft.sections = {
            "Requested Capability": paragraph(lesson.wording or lesson.words),
            "User Context": seen,
        }
        draft.metadata["Frequency"] = "recurring" if lesson.occurrences > 1 else "first_time"
    else:
        draft.title = "best_practice" if lesson.steps else lesson.kind.value
        draft.sections = {
            "Summary": paragraph(advice(lesson, placed.language)),
            "Details": seen,
            "Suggested Action": _numbered(tuple(step.call for step in lesson.steps)),
        }
    _close(draft, lesson, prefix, placed, say("fixed", heal=f"HEAL-{lesson.stem}"))
    return draft


def _frame(lesson: Lesson, prefix: str) -> Draft:
    one_off = lesson.is_preference and not lesson.lasting
    priority = (
        "high"
        if prefix == "ERR" or lesson.occurrences >= _RECURRING
        else "low"
        if one_off
        else "medium"
    )
    calls = lesson.fix.steps if lesson.fix else tuple(step.call for step in lesson.steps)
    programs = (
        [lesson.failure.action] if lesson.failure else [s.name for s in lesson.steps if s.notable]
    )
    return Draft(
        f"{prefix}-{lesson.stem}",
        "",
        header={
            "Logged": moment_of(lesson.first_seen),
            "Priority": priority,
            "Status": "pending",
            "Area": area_of(" ".join([lesson.key, lesson.words, *calls])),
        },
        sections={},
        metadata={
            "Source": "error"
            if lesson.failure
            else "conversation"
            if lesson.steps
            else "user_feedback",
            "Tags": ", ".join(
                dict.fromkeys(["selfevod", *(slug(p.partition(" ")[0]) for p in programs[:5] if p)])
            ),
            "Pattern-Key": lesson.key,
            "Recurrence-Count": str(lesson.occurrences),
            "First-Seen": day_of(lesson.first_seen),
            "Last-Seen": day_of(lesson.last_seen),
        },
    )


def _close(draft: Draft, lesson: Lesson, prefix: str, placed: Placement, fixed_note: str) -> None:
    """Say what has become of the lesson."""
    if prefix == "ERR" and lesson.fix:
        draft.header["Status"] = "resolved"
        draft.metadata["See Also"] = f"HEAL-{lesson.stem}"
        draft.closing["Resolution"] = {
            "Resolved": moment_of(lesson.learned or lesson.fix.time),
            "Notes": fixed_note,
        }
    elif lesson.state is State.RETIRED:
        draft.header["Status"] = "abandoned" if prefix == "HEAL" else "wont_fix"
        draft.closing["Resolution"] = {"Notes": f"retired: {lesson.why}"}
    elif prefix == "HEAL":  # a heal has no promoted status, and a Handoff block instead
        draft.metadata["See Also"] = f"ERR-{lesson.stem}" if lesson.was_unfixed else ""
        draft.header["Skill-Path"] = placed.skill_path
        if placed.rule_file:
            rule = advice(lesson, placed.language)
            draft.closing["Handoff"] = {"Promoted To": placed.rule_file, "Distilled Rule": rule}
    elif placed.rule_file or placed.skill_path:
        status = "promoted" if placed.rule_file else "promoted_to_skill"
        draft.header |= {
            "Status": status,
            "Promoted": placed.rule_file,
            "Skill-Path": placed.skill_path,
        }
    elif placed.is_stale and draft.header["Priority"] == "low":
        draft.header["Status"] = "stale"


def _numbered(steps: tuple[str, ...]) -> str:
    return "\n".join(
        f"{n}. {markdown.command(step, 4)}".replace(" \n", "\n", 1)
        for n, step in enumerate(steps, 1)
    )
