"""Says a lesson in one line, in the owner's language."""

from itertools import takewhile

from selfevod.calls import tools
from selfevod.model.lesson import Lesson, day_of
from selfevod.model.signal import Change, Kind
from selfevod.text.markdown import code, prose
from selfevod.text.words import one_line

_SHORT_CALL = 140  # characters; a longer call is named in a line, and given whole in its skill
_SHORT_WRONG_CALL = 60  # a longer one says less than its error does

_PHRASES = {
    "missing": ("{wrong} is not available here: use {right}.", "这里没有 {wrong}，改用 {right}。"),
    "instead": ("Use {right}, not {wrong}.", "用 {right}，不要用 {wrong}。"),
    "for-action": ("{action}: use {right}, not {wrong}.", "{action}：用 {right}，不要用 {wrong}。"),
    "other-way": (
        "{action} fails here with {error}: use {right} instead.",
        "{action} 会报 {error}，改用 {right}。",
    ),
    "separator": (
        "This PowerShell has no `&&`: use `;`, or separate calls.",
        "这里的 PowerShell 不支持 `&&`，改用 `;` 或分开调用。",
    ),
    "without": (
        "{action} does not take {wrong}: leave it out.",
        "{action} 不支持 {wrong}，去掉它。",
    ),
    "first": ("Run {right} before {wrong}.", "先运行 {right}，再运行 {wrong}。"),
    "module": (
        "Module {wrong} is missing here: use {right}.",
        "这里缺少模块 {wrong}，改用 {right}。",
    ),
    "unfixed": ("{action} fails: {error}", "{action} 失败：{error}"),
    "withheld": (
        "{action} fails; its fix waits for approval.",
        "{action} 失败，修复方法等待批准。",
    ),
    "said": ("The owner said on {day}: “{words}”", "主人在 {day} 说：“{words}”"),
    "reworded": ("{wording} (from the owner's words of {day})", "{wording}（据主人 {day} 的话）"),
    "route": ("{request} ({steps})", "{request}（{steps}）"),
    "habit": ("For “{request}”, run {call}.", "“{request}”时运行 {call}。"),
    "noted": ("{words} (noted in {source})", "{words}（记于 {source}）"),
    "imported": ("On another machine: {advice}", "来自另一台机器：{advice}"),
}


def say(phrase: str, language: str, **values: str) -> str:
    return _PHRASES[phrase][language == "zh"].format(**values)


def advice(lesson: Lesson, language: str) -> str:
    """One line of Markdown that is safe to put anywhere."""
    line = _advice(lesson, language)
    return say("imported", language, advice=line) if lesson.source == "import" else line


def summary(lesson: Lesson, language: str) -> str:
    """For the owner's lists: what failed and what worked, or the words themselves."""
    if lesson.fix:
        steps = "; ".join(one_line(step, 200) for step in lesson.fix.steps)
        return f"{one_line(lesson.fix.failed, 120)} → {steps}"
    if lesson.steps or lesson.failure:
        return _advice(lesson, language).replace("`", "")
    return lesson.wording or lesson.words


def _advice(lesson: Lesson, language: str) -> str:
    day, wording = day_of(lesson.last_seen), prose(lesson.wording)
    if lesson.fix:
        return wording or _fix_advice(lesson, language)
    if lesson.failure:
        action = code(lesson.failure.action or lesson.failure.tool)
        return say("unfixed", language, action=action, error=code(lesson.failure.error or "…"))
    request = wording or prose(one_line(lesson.words, 90))
    if lesson.kind is Kind.REPETITION:
        return say("habit", language, request=request, call=code(lesson.steps[0].call))
    if lesson.steps:
        names = [step.name for step in lesson.steps if step.notable] or [
            s.name for s in lesson.steps
        ]
        return say("route", language, request=request, steps=prose(" → ".join(names[:6])))
    if lesson.source == "import":
        return wording
    if lesson.source:
        return say(
            "noted", language, words=wording or prose(lesson.words), source=prose(lesson.source)
        )
    if wording:
        return say("reworded", language, wording=wording, day=day)
    return say("said", language, words=prose(lesson.words), day=day)


def _fix_advice(lesson: Lesson, language: str) -> str:
    fix, failure = lesson.fix, lesson.failure
    assert fix is not None
    assert failure is not None
    whole = ", ".join(code(one_line(step, _SHORT_CALL)) for step in fix.steps)
    action = code(failure.action or failure.tool)
    if failure.cause == "separator":
        return say("separator", language)
    if fix.change is Change.PREREQUISITE:
        before = ", ".join(code(one_line(step, _SHORT_CALL)) for step in fix.steps[:-1])
        if (
            failure.tool != tools.SHELL
        ):  # the arguments were this task's, and the order is the lesson
            before = ", ".join(
                dict.fromkeys(code(step.partition(" {")[0]) for step in fix.steps[:-1])
            )
        return say("first", language, right=before, wrong=action)
    if failure.cause == "command-not-found":
        renamed = fix.failed.partition(failure.subject)[2]
        worked = fix.steps[-1]
        same_after = (
            len(fix.steps) == 1
            and worked.endswith(renamed)
            and fix.failed.startswith(failure.subject)
        )
        right = code(worked.removesuffix(renamed)) if same_after and worked != renamed else whole
        return say("missing", language, wrong=code(failure.subject), right=right)
    if failure.cause == "module-missing":
        return say("module", language, wrong=code(failure.subject), right=whole)
    flags = [
        [w.partition("=")[0] for w in side.split() if w[0] == "-"]
        for side in (fix.dropped, fix.added)
    ]
    if failure.cause == "unknown-option" and len(flags[0]) == 1 and fix.change is Change.ARGUMENTS:
        if not fix.added:
            return say("without", language, action=action, wrong=code(flags[0][0]))
        if len(flags[1]) == 1 and len(fix.added.split()) == len(fix.dropped.split()) == 1:
            return say(
                "for-action",
                language,
                action=action,
                right=code(flags[1][0]),
                wrong=code(flags[0][0]),
            )
    error = code(one_line(failure.error, 60))
    if len(fix.steps[-1]) > _SHORT_CALL and failure.error:  # half a command would only mislead
        start = " ".join(takewhile(_is_plain_word, fix.steps[-1].split()[:3]))
        if start and not fix.failed.startswith(start):
            return say("other-way", language, action=action, error=error, right=code(f"{start} …"))
    if len(fix.failed) > _SHORT_WRONG_CALL and failure.error:
        return say("other-way", language, action=action, error=error, right=whole)
    return say("instead", language, right=whole, wrong=code(one_line(fix.failed, _SHORT_CALL)))


def _is_plain_word(word: str) -> bool:
    return word[0].isalpha()
