"""The entries that selfevod logs for its own lessons."""

import re

from msgspec import Struct

from selfevod.calls import causes
from selfevod.calls.keys import slug
from selfevod.claims.fix import Fix
from selfevod.learnings.template import Draft, area_of, paragraph, priority_for
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import advice
from selfevod.model.lesson import State, day_of, moment_of
from selfevod.model.signal import Failure, Kind
from selfevod.text import markdown
from selfevod.text.markdown import code
from selfevod.text.phrases import say
from selfevod.text.words import one_line

_FILE = re.compile(
    r"(?<![^\s'\"=`“（])[\w./-]{0,100}\w\.(?:py|[cm]?js|[jt]sx?|go|rs|rb|java|kt|swift|php|c|cpp|h|cs"
    r"|sh|ps1|sql|md|txt|csv|json|ya?ml|toml|ini|cfg|conf|lock|xml|html|css|vue)(?![\w/]|\.\w)",
    re.ASCII,
)
_RELATED_FILES, _TAGS = 5, 5
_MISSING_CAPABILITY = ("command-not-found", "module-missing")


class Placement(Struct):
    """Where a lesson was seen, and where it is told."""

    language: str
    where: str  # its latest evidence: transcript and line
    skill_path: str = ""
    rule_file: str = ""
    is_stale: bool = False
    similar: tuple[str, ...] = ()  # the ids of other people's entries that read like it

    def say(self, phrase: str, **values: object) -> str:
        return say(self.language, f"entry.{phrase}", **values)


def prefixes(lesson: Lesson, placed: Placement) -> list[str]:
    """The kinds of entry that a lesson earns."""
    if lesson.source or lesson.state in (State.HELD, State.WAITING, State.RETIRED):
        return []
    if lesson.kind is Kind.RECOVERY:
        return ["ERR", "HEAL"] if lesson.was_unfixed else ["HEAL"]
    if lesson.steps:
        return ["LRN"] if placed.skill_path else []
    return [{Kind.FAILURE: "ERR", Kind.FEATURE_REQUEST: "FEAT"}.get(lesson.kind, "LRN")]


def entry_for(lesson: Lesson, prefix: str, placed: Placement) -> Draft:
    draft = Draft(
        f"{prefix}-{lesson.stem}",
        "",
        _header(lesson, prefix),
        {},
        _metadata(lesson, prefix, placed),
    )
    if lesson.failure and lesson.fix and prefix == "HEAL":
        _fill_heal(draft, lesson, lesson.failure, lesson.fix, placed)
    elif lesson.failure:
        _fill_error(draft, lesson, lesson.failure, placed)
    elif prefix == "FEAT":
        _fill_request(draft, lesson, placed)
    else:
        _fill_learning(draft, lesson, placed)
    _say_what_became_of_it(draft, lesson, prefix, placed)
    return draft


def _calls(lesson: Lesson) -> list[str]:
    failed = [lesson.failure.call] if lesson.failure else []
    fixed = lesson.fix.steps if lesson.fix else ()
    return [*failed, *fixed, *(step.call for step in lesson.steps)]


def _nature(failure: Failure) -> str:
    return causes.BY_NAME.get(failure.cause, causes.OTHER).nature


def _header(lesson: Lesson, prefix: str) -> dict[str, str]:
    if lesson.is_preference and not lesson.lasting:
        priority = priority_for("", "low", lesson.occurrences)
    else:
        usual = "high" if prefix == "ERR" else "medium"
        said = lesson.words if lesson.is_preference else ""
        priority = priority_for(said, usual, lesson.occurrences)
    area = area_of(
        lesson.failure.call if lesson.failure else " ".join([lesson.words, *_calls(lesson)])
    )
    if lesson.failure and _nature(lesson.failure) in (causes.LASTING, causes.OWNER):
        area = area or "config"  # which covers the environment
    return {
        "Logged": moment_of(lesson.first_seen),
        "Priority": priority,
        "Status": "pending",
        "Area": area,
    }


def _metadata(lesson: Lesson, prefix: str, placed: Placement) -> dict[str, str]:
    recurs = lesson.occurrences > 1
    if lesson.failure:
        source, programs = "error", [lesson.failure.action]
    else:
        source = "conversation" if lesson.steps else "user_feedback"
        programs = [step.name for step in lesson.steps if step.notable]
    tags = [slug(program.split()[0]) for program in programs[:_TAGS] if program.strip()]
    paths = dict.fromkeys(_FILE.findall(" ".join([*_calls(lesson), lesson.words])))
    # An absolute path says where the owner keeps things, and these files may be shared.
    files = [path for path in paths if not path.startswith("/")]
    return {
        "Source": source,
        "Reproducible": ("yes" if recurs else "unknown") if prefix == "ERR" else "",
        "Frequency": ("recurring" if recurs else "first_time") if prefix == "FEAT" else "",
        "Related Files": ", ".join(files[:_RELATED_FILES]),
        "Tags": ", ".join(dict.fromkeys(filter(None, ["selfevod", *tags]))),
        "See Also": ", ".join([*_own_links(lesson, prefix, placed), *placed.similar]),
        "Pattern-Key": lesson.key,
        "Recurrence-Count": str(lesson.occurrences),
        "First-Seen": day_of(lesson.first_seen),
        "Last-Seen": day_of(lesson.last_seen),
    }


def _own_links(lesson: Lesson, prefix: str, placed: Placement) -> list[str]:
    links = []
    if prefix == "ERR" and lesson.kind is Kind.RECOVERY:
        links.append(f"HEAL-{lesson.stem}")
    if prefix == "HEAL" and lesson.was_unfixed:
        links.append(f"ERR-{lesson.stem}")
    if lesson.inside and placed.skill_path:  # the route whose skill tells it
        links.append(f"LRN-{lesson.inside.partition('-')[2]}")
    return links


def _seen(lesson: Lesson, placed: Placement) -> str:
    sessions = placed.say("sessions" if lesson.sessions > 1 else "session", count=lesson.sessions)
    return placed.say(
        "seen" if lesson.occurrences > 1 else "once",
        count=lesson.occurrences,
        sessions=sessions,
        day=day_of(lesson.last_seen),
        where=code(placed.where),
    )


def _fill_heal(draft: Draft, lesson: Lesson, failure: Failure, fix: Fix, placed: Placement) -> None:
    if failure.cause in _MISSING_CAPABILITY:
        trigger = "missing-capability"
    else:
        # A cause that is the same whichever program meets it lies in the environment.
        is_general = causes.BY_NAME.get(failure.cause, causes.OTHER).keyed_by == causes.SUBJECT
        trigger = "env-issue" if is_general else "tool-failure"
    draft.title = lesson.key.partition(".")[2]
    draft.header = {
        "Logged": draft.header["Logged"],
        "Status": "verified",
        "Trigger": trigger,
        "Active-Context": lesson.during_skill,
        "Area": draft.header["Area"],
        "Priority": draft.header["Priority"],
    }
    failed = _list_item("-", fix.failed)
    draft.sections = {
        "Failure": f"{failed}\n- {code(failure.error)}" if failure.error else failed,
        "Diagnosis": paragraph(advice(lesson, placed.language)),
        "Fix": _numbered(fix.steps) or paragraph(advice(lesson, placed.language)),
        "Verification": placed.say(
            "worked", day=day_of(_worked_at(lesson)), where=code(placed.where)
        )
        if fix.steps
        else _seen(lesson, placed),
    }


def _worked_at(lesson: Lesson) -> float:
    return lesson.fix.remedy.attempt.time if lesson.fix and lesson.fix.remedy else lesson.learned


def _fill_error(draft: Draft, lesson: Lesson, failure: Failure, placed: Placement) -> None:
    action = failure.action or failure.tool
    fails = "fails-unknown" if failure.cause == causes.OTHER.name else "fails"
    call = placed.say("call", call=code(one_line(failure.call, 200)))
    suggested = paragraph(advice(lesson, placed.language)) if lesson.fix else ""
    if lesson.kind is Kind.FAILURE and _nature(failure) == causes.OWNER:
        suggested = f"{suggested} {placed.say('owner')}".strip()
    draft.title = slug(action)
    draft.sections = {
        "Summary": placed.say(fails, action=code(action), cause=failure.cause.replace("-", " ")),
        "Error": failure.error and code(failure.error),
        "Context": f"{call}\n- {_seen(lesson, placed)}",
        "Suggested Fix": suggested,
    }


def _fill_request(draft: Draft, lesson: Lesson, placed: Placement) -> None:
    wish = lesson.wording or lesson.words
    draft.title = one_line(wish, 50)
    draft.sections = {
        "Requested Capability": paragraph(wish),
        "User Context": _seen(lesson, placed),
    }


def _fill_learning(draft: Draft, lesson: Lesson, placed: Placement) -> None:
    draft.title = "best_practice" if lesson.steps else lesson.kind.value
    draft.sections = {
        "Summary": paragraph(advice(lesson, placed.language)),
        "Details": _seen(lesson, placed),
        "Suggested Action": _numbered(tuple(step.call for step in lesson.steps)),
    }


def _say_what_became_of_it(draft: Draft, lesson: Lesson, prefix: str, placed: Placement) -> None:
    if prefix == "ERR" and lesson.kind is Kind.RECOVERY:
        draft.header["Status"] = "resolved"
        draft.closing["Resolution"] = {
            "Resolved": moment_of(_worked_at(lesson)),
            "Notes": placed.say("fixed", heal=f"HEAL-{lesson.stem}"),
        }
    elif lesson.state is State.RETIRED:
        draft.header["Status"] = "abandoned" if prefix == "HEAL" else "wont_fix"
        draft.closing["Resolution"] = {"Notes": f"retired: {lesson.why}"}
    elif prefix == "HEAL":  # a heal has no promoted status, and a Handoff block instead
        draft.header["Skill-Path"] = placed.skill_path
        if placed.rule_file:
            rule = advice(lesson, placed.language)
            draft.closing["Handoff"] = {"Promoted To": placed.rule_file, "Distilled Rule": rule}
    elif lesson.failure:  # it stays pending, as telling the agent does not mend it
        draft.header["Skill-Path"] = placed.skill_path
    elif placed.rule_file or placed.skill_path:
        draft.header["Status"] = "promoted" if placed.rule_file else "promoted_to_skill"
        draft.header |= {"Promoted": placed.rule_file, "Skill-Path": placed.skill_path}
    elif placed.is_stale and draft.header["Priority"] == "low":
        draft.header["Status"] = "stale"


def _numbered(steps: tuple[str, ...]) -> str:
    return "\n".join(_list_item(f"{number}.", step) for number, step in enumerate(steps, 1))


def _list_item(marker: str, command: str) -> str:
    text = markdown.command(command, indent=4)
    return marker + text if text.startswith("\n") else f"{marker} {text}"
