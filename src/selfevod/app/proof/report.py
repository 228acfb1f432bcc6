"""The report: one self-contained HTML page."""

import functools
import time

import jinja2

from selfevod.app.learner import Learner
from selfevod.app.proof import cost, facts, holdout, phrases, repeats
from selfevod.lessons.lesson import Lesson
from selfevod.model.lesson import State, day_of
from selfevod.model.signal import Kind
from selfevod.skillgen.survey import Survey
from selfevod.text.personal import without_home

_OWNERS_TASKS = ("setup", "approval", "unfixed", "wish")  # most pressing first


def render(learner: Learner, language: str | None) -> str:
    """With no `language`, the page is in the owner's."""
    surveys = learner.surveys()
    language = language or _owners_language(learner, surveys)
    delivered = holdout.read_deliveries(learner.state)
    pairs = [(lesson, found) for found in surveys for lesson in found.lessons]
    pairs.sort(key=lambda pair: facts.rank(pair[0]))
    lessons = [
        facts.in_full(lesson, found, delivered[lesson.id])
        | {"project": found.project.title, "owners_task": _owners_task(lesson)}
        for lesson, found in pairs
    ]
    bills = [cost.bill(found, delivered, learner.settings.skills.trial_days) for found in surveys]
    since_learning = [lesson.effect.after for lesson, _ in pairs if lesson.effect]
    return _template().render(
        language=language,
        say=functools.partial(phrases.say, language),
        effect_in_words=functools.partial(phrases.effect_in_words, language=language),
        day=day_of(time.time()),
        totals=learner.ledger.totals(),
        lessons=lessons,
        told=sum(lesson.is_told for lesson, _ in pairs),
        avoided=sum(tally.avoided for tally in since_learning),
        repeated=sum(tally.repeated for tally in since_learning),
        chart=repeats.chart(surveys),
        owners_tasks=_OWNERS_TASKS,
        bills=sorted((bill for bill in bills if bill.items), key=lambda bill: -bill.tokens),
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("selfevod.app.proof", "page"),
        autoescape=True,
        finalize=_less_home,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.j2")


def _less_home(value: object) -> object:
    """A report gets passed on. What a macro has rendered has been through here already."""
    return without_home(value) if type(value) is str else value


def _owners_language(learner: Learner, surveys: list[Survey]) -> str:
    if learner.settings.language != "auto":
        return learner.settings.language
    busiest = max(surveys, key=lambda found: found.evidence.active_days_between(0), default=None)
    return busiest.language if busiest else "en"


def _owners_task(lesson: Lesson) -> str | None:
    if lesson.state in (State.HELD, State.REVIEW):
        return "approval"
    if facts.needs_the_owner(lesson):
        return "setup"
    if lesson.state is State.LOGGED:
        return {Kind.FAILURE: "unfixed", Kind.FEATURE_REQUEST: "wish"}.get(lesson.kind)
    return None
