"""Makes a named skill of one lesson, if it meets a criterion and passes the quality gate."""

import re

from msgspec.structs import replace

from selfevod.app import decide
from selfevod.app.learner import Learner
from selfevod.errors import UserError
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.wording import summary
from selfevod.messages import msg
from selfevod.skillgen import skills
from selfevod.skillgen.survey import Survey
from selfevod.text.personal import is_personal
from selfevod.text.words import terms

_NAME = re.compile(r"[a-z0-9]{1,64}(?:-[a-z0-9]{1,64}){0,32}")
_INVESTIGATED = 3  # calls from a failure to its fix


def choose(learner: Learner, name: str, lesson_id: str | None, here: str) -> tuple[Lesson, Survey]:
    if not _NAME.fullmatch(name) or len(name) > 64:
        raise UserError(
            msg(
                "“{name}” is no skill name: use lower-case letters, digits and hyphens. Name the lesson with --from ID.",
                name=name,
            )
        )
    if lesson_id:
        return decide.find(learner, lesson_id)
    wanted = terms(name)
    ranked = [
        (
            len(wanted & terms(f"{x.key} {summary(x, 'en')}")),
            s.project.path == here,
            x.sessions,
            x,
            s,
        )
        for s in learner.surveys()
        for x in s.lessons
        if x.is_told and criteria(x, s)
    ]
    best = max(ranked, key=lambda item: item[:3], default=None)
    if best is None or (not best[0] and len(ranked) > 1):
        raise UserError(
            msg(
                "No lesson's words match “{name}”. Name one: selfevod extract {name} --from ID",
                name=name,
            )
        )
    return best[3:]


def criteria(lesson: Lesson, found: Survey) -> list[str]:
    """Those that the lesson meets. One is enough."""
    entry = found.notes.get(lesson.id)
    met = {
        msg("it recurs"): lesson.occurrences >= 3 or bool(entry and len(entry.see_also) >= 2),
        msg("it is verified"): bool(
            lesson.fix or lesson.steps or (entry and entry.status in ("resolved", "verified"))
        ),
        msg("it took investigation"): bool(
            lesson.failure and lesson.failure.cost_calls >= _INVESTIGATED
        ),
        msg("it applies beyond this project"): lesson.travels,
        msg("the owner asked for it"): lesson.asked_for
        or (lesson.is_preference and lesson.lasting),
    }
    return [criterion for criterion, holds in met.items() if holds]


def preview(lesson: Lesson, found: Survey, name: str) -> skills.Skill:
    decide.require_tellable(lesson)
    if not criteria(lesson, found):
        raise UserError(
            msg(
                "{id} does not recur and is not verified. To insist: selfevod approve {id}",
                id=lesson.id,
            )
        )
    skill = skills.alone(replace(lesson, extracted_as=name), found.language)
    if skill is None:
        raise UserError(msg("{id} is too long for a skill.", id=lesson.id))
    if len(terms(summary(lesson, "en"))) < 2:
        raise UserError(
            msg(
                "{id} would not be clear without its context. First: selfevod edit {id}",
                id=lesson.id,
            )
        )
    if is_personal(skill.text):
        raise UserError(
            msg(
                "{id} holds a path in your home folder or another personal detail, so it is not for sharing.",
                id=lesson.id,
            )
        )
    if (found.project.root / skill.path).exists():
        raise UserError(
            msg("{path} exists already. Choose another name.", path=found.project.root / skill.path)
        )
    return skill
