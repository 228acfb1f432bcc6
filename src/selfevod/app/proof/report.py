"""The report: one self-contained HTML page, to be saved or served."""

import functools
import re
import time
from typing import Any

import jinja2

from selfevod.app.language import chosen
from selfevod.app.learner import Learner
from selfevod.app.proof import cards, cost, holdout, phrases, repeats
from selfevod.messages import Message
from selfevod.model.lesson import State, day_of
from selfevod.skillgen.survey import Survey
from selfevod.text.personal import without_home
from selfevod.text.translation import translate

_CODE_SPAN = re.compile(r"(?<!`)(`{1,9})(?!`)(.{1,4000}?)(?<!`)\1(?!`)", re.DOTALL)


def render(learner: Learner, language: str | None, nonce: str = "") -> str:
    """With no `language`, the page is in the owner's. With a server's `nonce`, it has buttons."""
    surveys = learner.surveys()
    language = language or chosen(learner.settings) or _most_written(surveys)
    delivered = holdout.read_deliveries(learner.state)
    lessons = [lesson for found in surveys for lesson in found.lessons]
    bills = [cost.bill(found, delivered, learner.settings.skills.trial_days) for found in surveys]
    since_learning = [lesson.effect.after for lesson in lessons if lesson.effect]
    return _template().render(
        language=language,
        nonce=nonce,
        served=bool(nonce),
        say=functools.partial(phrases.say, language),
        effect_in_words=functools.partial(phrases.effect_in_words, language=language),
        translate=functools.partial(translate, language=language),
        split_at_code=_CODE_SPAN.split,
        day=day_of(time.time()),
        totals=learner.ledger.totals(),
        lessons=[_in_language(card, language) for card in cards.cards(learner, surveys, delivered)],
        states=[state.value for state in State],
        told=sum(lesson.is_told for lesson in lessons),
        avoided=sum(tally.avoided for tally in since_learning),
        repeated=sum(tally.repeated for tally in since_learning),
        chart=repeats.chart(surveys),
        bills=sorted((bill for bill in bills if bill.items), key=lambda bill: -bill.tokens),
    )


@functools.cache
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


def _in_language(card: dict[str, Any], language: str) -> dict[str, Any]:
    return {k: translate(v, language) if isinstance(v, Message) else v for k, v in card.items()}


def _most_written(surveys: list[Survey]) -> str:
    busiest = max(surveys, key=lambda found: found.evidence.active_days_between(0), default=None)
    return busiest.language if busiest else "en"
