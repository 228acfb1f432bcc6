"""Tells an order to the agent from words that it was given to write, send or build.

The owner's wording often cannot show which it is, so this goes by what the agent did with them.
"""

import re

from selfevod.calls import tools
from selfevod.calls.command import base_name
from selfevod.detectors import calls, speech
from selfevod.detectors.cue_tables import Cues, plain
from selfevod.detectors.mood import ADDRESSED, FROM_NOW_ON
from selfevod.model.task import Call, Task
from selfevod.text.script import simplified
from selfevod.text.words import terms

INSTRUCTION_FILE = re.compile(r"(?:AGENTS|SOUL|TOOLS|CLAUDE|LEARNINGS|instructions)\.md$")
MEMORY_FILE = re.compile(r"(?:MEMORY|USER|IDENTITY)\.md$")
# Where an agent keeps an order for itself.
_OWN_NOTES = re.compile(
    r"(?i)memor|\.learnings|skill|rule|prefer|(?-i:[A-Z]{4,12})\.md|记忆|git commit"
)
_SENDS = re.compile(r"(?i)message|send|post|mail|reply|notify|tts|speak|print|publish")
_OPENS_WITH_A_RULE = re.compile(
    r"(?:from now on|going forward|in (?:the )?future),? (?:please )?(?:always|never|dont|do not|use)\b"
    r"|(?:以后|今后|往后)[^，。]{0,12}都"
)
# How an agent goes about its work, as opposed to what a program does for its users.
_ABOUT_THE_WORK = re.compile(
    r"(?:^|[,.] |\b(?:always|never|dont|not|on|please) )(?:use|prefer|write|ask(?! for)|answer|reply|edit|modify|touch)\b(?!.*\busers\b)"
    r"|\b(?:commits?|push|branch(?:es)?|prs?|tests?|lint\w{0,3}|comments?|docs?|docstrings?|readme|changelog|roadmap"
    r"|imports?|functions?|variables?|types?|naming|dependenc\w{1,3}|migrations?)\b"
    r"|提交(?!按钮|订单|表单)|分支|测试|注释|文档|回[答复]|汇报|命名|代码|依赖|函数|变量|类型|(?:都|统一|一律|别|不要|不许|禁止)[再使]?用(?!户)"
)
_LASTS = re.compile("以后|今后|往后|下[次回]|每[次回]|记住|一律|永远")
_ON_EVERY_OCCASION = re.compile(
    r"\b(?:every|each|all|any)\b.{0,60}(?:from now on|going forward)|(?:before|after) (?:every|each|any)\b"
)
_TURNS_TO_ANOTHER_THING = re.compile(r"(?:and|also|oh|btw|by the way)\b|另外|还有|对了")
_NAMES_THE_AGENT = re.compile(r"\b(?:you|your|ask me|tell me)\b|你|问我")
SPEAKS_FOR_ITSELF = re.compile(r"\b(?:ill|i will|i wont)\b|我[^，。]{0,4}会|记[住下]了")
_OPENS_A_DRAFT = re.compile(
    r"(?i)\W{0,3}(?:(?:here(?:['’]s| is) (?:a|the|your) )?draft\W{0,3}:|subject:|dear \w|草稿(?:如下)?[：:]|尊敬的)"
)
YIELDS = ("agent-apologises", "agent-admits", "agent-agrees")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_SHORTEST = 8  # letters; fewer may be anywhere by chance
_OPENING = 80  # characters of a message
_READ = 2000  # characters of an answer, or of a call's value


def is_dictation(order: str, task: Task, cues: Cues) -> bool:
    """The words went into a document that the owner named, or out in a call just as they were."""
    return any(
        _is_written_down(order, call, task) or _is_passed_on(order, call, cues)
        for call in task.calls
    )


def is_only_a_text(answer: str) -> bool:
    """The one that was asked for, so that its "from now on" is no promise of the agent's."""
    return speech.is_all_quoted(answer) or bool(_OPENS_A_DRAFT.match(answer))


def may_be_for_another(order: str, task: Task, cues: Cues, was_acknowledged: bool) -> bool:
    """For a reader or a program: the answer repeats them, or reports a text placed or a thing built."""
    if not was_acknowledged and _specifies_a_thing(order, task, cues):
        return True
    if _OPENS_A_DRAFT.match(task.answer) and _holds(task.answer, order[:30]):
        return True
    if cues.find("agent-undertakes", speech.without_quotations(task.answer[:300])):
        return False
    if not was_acknowledged and _holds(task.answer, order):
        return True
    has_placed_it = not was_acknowledged and cues.find("agent-has-placed-text", task.answer[:120])
    has_built_it = cues.find("agent-has-built-it", task.answer[:160]) or (
        not was_acknowledged and _may_describe_its_edits(order, task, cues)
    )
    may_specify = has_built_it and not _ABOUT_THE_WORK.search(plain(order))
    return bool(has_placed_it or may_specify) and not _is_plainly_for_the_agent(order, task)


def _may_describe_its_edits(order: str, task: Task, cues: Cues) -> bool:
    """It opens with a bare "always" or "never", and the agent answered by changing the project's files."""
    text = plain(order)
    if FROM_NOW_ON.search(text) or not text.startswith(("always ", "never ")):
        return False
    if cues.heard(YIELDS, plain(task.answer[:_OPENING])):
        return False  # it was corrected
    return any(call.tool == tools.EDIT and not _OWN_NOTES.search(call.path) for call in task.calls)


def _specifies_a_thing(order: str, task: Task, cues: Cues) -> bool:
    """Its sentence, or its message, asks for one, and neither it nor the answer is about the agent."""
    sentence = plain(next((s for s in speech.sentences(task.request) if order[:20] in s), ""))
    opening = cues.find_plain("asks-for-a-thing", sentence)
    is_apart = (
        FROM_NOW_ON.search(sentence)
        or _LASTS.search(sentence)
        or _TURNS_TO_ANOTHER_THING.match(sentence)
    )
    if not (opening or is_apart):
        opening = cues.find("asks-for-a-thing", task.request[:_OPENING])
    if not opening or _LASTS.search(opening) or _ON_EVERY_OCCASION.search(sentence):
        return False
    text = plain(order).removeprefix(opening)
    is_the_agents = _ABOUT_THE_WORK.search(text) or _NAMES_THE_AGENT.search(text)
    return not (is_the_agents or SPEAKS_FOR_ITSELF.search(plain(task.answer[:300])))


def _is_plainly_for_the_agent(order: str, task: Task) -> bool:
    text = plain(order)
    is_personal = ADDRESSED.search(text) or "my" in text.split()
    return bool(is_personal or _OPENS_WITH_A_RULE.match(plain(task.request)))


def _is_written_down(order: str, call: Call, task: Task) -> bool:
    if call.tool != tools.EDIT or not call.path or base_name(call.path) not in task.request:
        return False
    is_loaded = INSTRUCTION_FILE.search(call.path) or MEMORY_FILE.search(call.path)
    if is_loaded:
        return False
    wanted, written = terms(order), terms(simplified(str(call.args.get("text"))))
    return len(wanted & written) * 2 > len(wanted)


def _is_passed_on(order: str, call: Call, cues: Cues) -> bool:
    """Some agents answer their owner through a tool, and may say the order back."""
    is_sent = _SENDS.search(call.tool) or call.tool == tools.SHELL
    if not is_sent or _OWN_NOTES.search(call.command[:_READ]):
        return False
    texts = (value for _, value in calls.leaves(call.args) if isinstance(value, str))
    return any(
        _holds(text, order) and not cues.find("agent-acknowledges", text[:40]) for text in texts
    )


def _holds(text: str, words: str) -> bool:
    letters = _NOT_A_LETTER.sub("", words.lower())
    if len(letters) < _SHORTEST:
        return False
    return letters in _NOT_A_LETTER.sub("", simplified(text[:_READ]).lower())
