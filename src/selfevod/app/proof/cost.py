"""What a project's skills and rules add to every prompt, and which of them could be dropped."""

from msgspec import Struct

from selfevod.app.proof.holdout import Delivery
from selfevod.lessons.lesson import Lesson
from selfevod.skillgen.survey import Survey
from selfevod.skillgen.written import Sort
from selfevod.text.words import token_count


class Item(Struct):
    sort: str  # "skill" or "rule"
    name: str
    tokens: int
    lessons: list[str]
    idle_days: int  # active days without a use, if they are enough to drop it; otherwise 0


class Bill(Struct):
    project: str
    items: list[Item]

    @property
    def tokens(self) -> int:
        return sum(item.tokens for item in self.items)

    @property
    def spare(self) -> int:
        return sum(item.tokens for item in self.items if item.idle_days)


def bill(found: Survey, delivered: dict[str, list[Delivery]], patience: int) -> Bill:
    """`patience` is the number of active days that a skill or rule may go unused."""

    def item(sort: str, name: str, tokens: int, lessons: list[Lesson]) -> Item:
        idle = min(_idle_days(lesson, found, delivered.get(lesson.id, [])) for lesson in lessons)
        ids = [lesson.id for lesson in lessons]
        return Item(sort, name, tokens, ids, idle if idle > patience else 0)

    items = [item("skill", skill.name.name, skill.tokens, skill.lessons) for skill in found.skills]
    # A rule may stand in several hosts' files, and each agent loads one of them.
    rules = {piece.name: text for piece, text in found.wanted if piece.sort is Sort.RULE}
    for lesson in found.lessons:
        if line := rules.get(lesson.id):
            items.append(item("rule", line.removeprefix("- "), token_count(line), [lesson]))
    return Bill(found.project.title, sorted(items, key=lambda x: (not x.idle_days, -x.tokens)))


def _idle_days(lesson: Lesson, found: Survey, delivered: list[Delivery]) -> int:
    # A preference that is obeyed leaves no trace, and the uses of a skill carry no date.
    if lesson.is_preference or lesson.uses:
        return 0
    latest = max(
        lesson.last_seen,
        lesson.learned,
        lesson.effect.last_occasion if lesson.effect else 0.0,
        *(delivery.time for delivery in delivered),
    )
    return found.evidence.active_days_between(latest)
