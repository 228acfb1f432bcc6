"""Finds the agent's word that it will now do something another way.

Owners change an order in endless ways, and seldom name it. The agent understood them, and its answer
is regular: "I'll use X instead of Y", 不再…. Which order that ends, if any, is for `lessons` to say.
"""

import re

from selfevod.calls import tools
from selfevod.detectors import speech
from selfevod.detectors.cue_tables import Cues, plain
from selfevod.detectors.restatement import ASKS_FOR_A_TEXT, OWN_NOTES
from selfevod.model.task import Task
from selfevod.text.redact import redact_message
from selfevod.text.spoken_secrets import speaks_of_a_secret
from selfevod.text.words import token_count

_LONGEST_MESSAGE, _LONGEST_ANSWER = 60, 110  # tokens; more is a job, or its result
_SENTENCES = 4
_MIGRATES = r"\b(?:mov(?:ed|ing) off|migrat(?:e|ed|ing) (?:off|to)|rip out)\b|迁到|全换"
# The words are stored, so a yes is not enough: one of the two has to speak of a change.
_OF_A_CHANGE = re.compile(
    r"\b(?:no (?:longer|more)|any ?more|instead|rather than|in place of|going forward|from (?:now|here)|future"
    r"|default|back to|(?:is|are|will) now|now go|now,? not|(?:fine|ok|okay|open) (?:again|now)|now$|ill (?:stop|skip|drop)"
    r"|(?:switch|rais|lower|lift|cancell?)(?:ed|ing)|from \S{1,20} (?:down |up )?to|(?:up|down) (?:from|to) \W?\d+)\b"
    r"|[以之今往]后|后续|接下来|从现在起|不再|默认|[改换切降涨提调][为成到用至回由\d]|从[^，。]{1,12}[到为成]|解除|取消|作废|恢复"
    rf"|{_MIGRATES}",
    re.MULTILINE,
)
_UNDERTAKES = re.compile(
    r"\b(?:ill|youll|will|wont|now|back to|(?:updat|chang|switch|rais|lower|mov|migrat|replac)(?:ed|ing))\b|[之以]后|不再|[已改换从]"
)
_SAYS_YES = ("agent-acknowledges", "agent-says-yes", "agent-promises")
# After an apology the owner was only saying it again, and sympathy meets private news.
_OF_NO_CHANGE = ("agent-apologises", "agent-admits", "agent-sympathises")
_FOR_GOOD = re.compile(
    r"\b(?:from (?:now|here) on|going forward|in (?:the )?future|no longer|any ?more|(?:by|the|my) default)\b"
    rf"|[以今往]后|后续都|[涨降]到[^，。]{{1,8}}了|{_MIGRATES}"
)
_FOR_A_WHILE = re.compile(
    r"\b(?:this|that) (?:one|once|time|\w{3,6}day|week\w{0,3}|month|trip|order|job|pr|run)\b|\bfor (?:this|now)\b"
    r"|\b(?:(?<!as of )(?<!starting )(?<!from )to(?:day|night|morrow)|until|till|while|during|temporar\w{1,3}"
    r"|one.?(?:off|time)|exception|usual|still)\b|^(?:get|book|order|send) me an? "
    r"|[这本此][次回单周月份封篇趟笔条个]|[今明][天晚]|暂时|临时|期间|破例|例外|下不为例|照[旧常]|先[用按不别]"
)
_ASKS = re.compile(r"[?？]|吗\W*$|^(?:why|how|what|is|does|should)\b|咋|怎么")
_TAKES_NOTHING_ON = re.compile(
    r"[?？]|\byou (?:could|might|may)\b|\b(?:if you|s?he|cant|cannot)\b|无法|没法|随时|建议|要不要|如果你"
)


def change_in(task: Task, words: str, cues: Cues) -> str:
    """The sentences of the answer that take on what the owner said in `words`."""
    if not (_is_short(task.request, _LONGEST_MESSAGE) and _is_short(task.answer, _LONGEST_ANSWER)):
        return ""
    said = plain(words)
    # After a job, "instead" may be about that job alone, or have come from what it read.
    if _ASKS.search(said) or (task.calls and not _FOR_GOOD.search(said) and _has_worked(task)):
        return ""
    sentences = speech.sentences(task.answer.replace("*", ""))[:_SENTENCES]
    agreed = " ".join(s for s in sentences if not _TAKES_NOTHING_ON.search(plain(s)))
    answer = plain(agreed)
    both = f"{said}\n{answer}"
    if not _OF_A_CHANGE.search(both) or cues.heard(_OF_NO_CHANGE, answer):
        return ""
    if ASKS_FOR_A_TEXT.search(said) or speaks_of_a_secret(f"{task.request}\n{task.answer}"):
        return ""
    lasts = _FOR_GOOD.search(both) or not _FOR_A_WHILE.search(both)
    undertakes = _UNDERTAKES.search(answer) or cues.heard(_SAYS_YES, answer)
    return redact_message(agreed) if lasts and undertakes else ""


def _is_short(text: str, tokens: int) -> bool:
    return len(text) <= tokens * 4 and token_count(text) <= tokens


def _has_worked(task: Task) -> bool:
    """To save a note is no job."""
    return not all(call.tool == tools.EDIT and OWN_NOTES.search(call.path) for call in task.calls)
