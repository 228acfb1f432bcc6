"""Writes the text of one skill from its lessons."""

import functools

import jinja2
from msgspec import Struct

from selfevod.calls import tools
from selfevod.lessons.wording import advice
from selfevod.model.lesson import Lesson, day_of
from selfevod.model.signal import Kind, Step
from selfevod.text import markdown
from selfevod.text.markdown import code, prose
from selfevod.text.words import one_line

MAX_LINES = 59
_DESCRIPTION_LIMIT = 200
_PHRASES = {
    "recovery-title": ("Running {subject} here", "在这里使用 {subject}"),
    "recovery-when": ("Before running {action}, or on the error {error}.", "运行 {action} 之前，或遇到错误 {error} 时。"),
    "recovery-when-silent": ("Before running {action}.", "运行 {action} 之前。"),
    "recovery-solves": (
        "This failed {times} in {sessions}, most recently on {day}. The steps below are what then worked.",
        "在 {sessions}中失败过 {times}，最近一次是 {day}。下面是当时奏效的做法。",
    ),
    "fails-here": ("Fails here: {call}", "在这里会失败：{call}"),
    "fails-first": ("Without the earlier step, {action} fails with {error}.", "缺少前面的步骤时，{action} 会报 {error}。"),
    "then": (", then ", "，然后 "),
    "route-description": ("Steps for: {request} Uses {programs}.", "{request}：依次用 {programs}。"),
    "route-when": ("When asked for something like: “{request}”", "收到类似这样的请求时：“{request}”"),
    "route-solves": ("This route has worked {times}, most recently on {day}, so there is no need to work it out again.", "这套流程成功过 {times}，最近一次是 {day}，不必重新摸索。"),
    "habit-solves": ("This exact command was run {times} in {sessions}, most recently on {day}.", "这条命令在 {sessions}中运行过 {times}，最近一次是 {day}。"),
    "edit": ("Edit {path}", "编辑 {path}"),
    "fill-in": ("Replace each `<placeholder>` with this task's value.", "把每个 `<占位符>` 换成本次任务的值。"),
    "once": ("It has been done once, so check that the file names and values fit this task.", "只做过一次，请核对文件名和取值是否适合本次任务。"),
    "as-recorded": ("The commands are as they were run. If one fails, look at why before changing it.", "命令按当时运行的原样记录；若失败，先查原因再改。"),
    "on-the-way": ("On the error {error}: {advice}", "遇到错误 {error} 时：{advice}"),
    "preferences-title": ("What the owner has asked for", "主人的要求"),
    "preferences-description": ("Owner's standing preferences, to read before any task: {topics}", "主人的长期要求，开始任何任务前先读：{topics}"),
    "preferences-when": ("Before any task that one of the points below touches.", "任务涉及下面任何一点时。"),
    "preferences-solves": ("The owner should not have to say these things again.", "这些话不该让主人再说一遍。"),
    "preferences-caution": ("These are the owner's dated words. What they say later, or in this conversation, comes first.", "以上是主人当时的原话；之后或本次对话中的说法优先。"),
}  # fmt: skip


class SkillText(Struct):
    trigger: str
    title: str
    description: str
    when: list[str]
    solves: str
    steps: list[str]
    cautions: list[str]
    unordered: bool = False


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["yaml"] = markdown.yaml_string
    return environment.get_template("skill.md.j2")


def render(text: SkillText, name: str, version: str, lessons: list[str], language: str) -> str:
    fields = {field: getattr(text, field) for field in text.__struct_fields__}
    return _template().render(
        fields, name=name, version=version, lessons=", ".join(lessons[:8]), chinese=language == "zh"
    )


def compose(lessons: list[Lesson], on_the_way: list[Lesson], language: str) -> SkillText:
    """`on_the_way` are the recoveries inside a route."""
    writer = _Writer(language)
    if lessons[0].fix:
        text = writer.recoveries(lessons)
    elif lessons[0].steps:
        text = writer.route(lessons[0], on_the_way)
    else:
        text = writer.preferences(lessons)
    text.description = one_line(text.description.replace("`", ""), _DESCRIPTION_LIMIT)
    return text


class _Writer:
    def __init__(self, language: str) -> None:
        self._language = language

    def say(self, phrase: str, **values: str) -> str:
        return _PHRASES[phrase][self._language == "zh"].format(**values)

    def counts(self, lessons: list[Lesson]) -> dict[str, str]:
        times = sum(lesson.occurrences for lesson in lessons)
        sessions = len({s.session for lesson in lessons for s in lesson.evidence}) or 1
        day = day_of(max(lesson.last_seen for lesson in lessons))
        if self._language == "zh":
            return {"times": f"{times} 次", "sessions": f"{sessions} 个会话", "day": day}
        return {
            "times": "once" if times == 1 else f"{times} times",
            "sessions": "one session" if sessions == 1 else f"{sessions} sessions",
            "day": day,
        }

    def recoveries(self, lessons: list[Lesson]) -> SkillText:
        when, steps, cautions = [], [], []
        for lesson in lessons:
            fix, failure = lesson.fix, lesson.failure
            assert fix is not None
            assert failure is not None
            missing = failure.cause == "command-not-found"
            action = code(failure.subject if missing else failure.action or failure.tool)
            error = code(one_line(lesson.error or failure.error, 160))
            when.append(
                self.say(
                    "recovery-when" if failure.error else "recovery-when-silent",
                    action=action,
                    error=error,
                )
            )
            calls = [markdown.command(step, 3) for step in fix.steps]
            steps += (
                calls
                if len(lessons) == 1
                else [self.say("then").join(calls)]
                if all("\n" not in c for c in calls)
                else calls
            )
            if fix.failed == fix.steps[-1] and failure.error:
                cautions.append(self.say("fails-first", action=action, error=error))
            else:
                cautions.append(self.say("fails-here", call=code(one_line(fix.failed, 200))))
            cautions += [prose(lesson.wording)] if lesson.wording else []
        first = lessons[0].failure
        assert first is not None
        subject = (
            first.subject if first.cause == "command-not-found" else first.action or first.tool
        )
        return SkillText(
            "error-recovery",
            prose(
                self.say(
                    "recovery-title",
                    subject=subject if len(lessons) == 1 else subject.partition(" ")[0],
                )
            ),
            " ".join(advice(lesson, self._language) for lesson in lessons),
            list(dict.fromkeys(when)),
            self.say("recovery-solves", **self.counts(lessons)),
            steps,
            list(dict.fromkeys(cautions)),
            unordered=len(lessons) > 1,
        )

    def route(self, lesson: Lesson, on_the_way: list[Lesson]) -> SkillText:
        is_habit = lesson.kind is Kind.REPETITION
        names = [step.name for step in lesson.steps if step.notable] or [
            s.name for s in lesson.steps
        ]
        request = lesson.words or ", ".join(names)
        short = one_line(request, 100).rstrip("。.?？!！") + ("" if self._language == "zh" else ".")
        actions = list(dict.fromkeys(name.partition(" -")[0] for name in names))
        programs = ("、" if self._language == "zh" else ", ").join(actions[:5])
        cautions = [
            self.say(
                "on-the-way",
                error=code(one_line(r.error or r.failure.error, 160) or r.failure.cause),
                advice=advice(r, self._language),
            )
            for r in on_the_way
            if r.failure
        ]
        if any("<" in step.call for step in lesson.steps):
            cautions.append(self.say("fill-in"))
        if lesson.occurrences == 1 or not cautions:
            cautions.append(self.say("once" if lesson.occurrences == 1 else "as-recorded"))
        return SkillText(
            "repetition" if is_habit else "complex-task",
            prose(one_line(request, 70).rstrip("。.")),
            lesson.wording or self.say("route-description", request=short, programs=programs),
            [self.say("route-when", request=prose(request))],
            self.say("habit-solves" if is_habit else "route-solves", **self.counts([lesson])),
            [self._step(step) for step in lesson.steps],
            cautions,
        )

    def _step(self, step: Step) -> str:
        tool, _, path = step.call.partition(" ")
        return (
            self.say("edit", path=code(path))
            if tool == tools.EDIT
            else markdown.command(step.call, 4)
        )

    def preferences(self, lessons: list[Lesson]) -> SkillText:
        topics = " / ".join(one_line(lesson.wording or lesson.words, 60) for lesson in lessons[:4])
        return SkillText(
            "correction",
            self.say("preferences-title"),
            self.say("preferences-description", topics=topics),
            [self.say("preferences-when")],
            self.say("preferences-solves"),
            [
                advice(lesson, self._language)
                for lesson in sorted(lessons, key=lambda x: x.last_seen)
            ],
            [self.say("preferences-caution")],
            unordered=True,
        )
