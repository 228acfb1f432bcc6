"""Whether the agent took a message for an order. It understood the words, and its answer shows how."""

import re

from selfevod.calls import tools
from selfevod.detectors.cue_tables import Cues, plain
from selfevod.detectors.dictation import SPEAKS_FOR_ITSELF
from selfevod.detectors.force import is_imperative
from selfevod.model.task import Task

_SAVES = ("writes-memory", "writes-instructions")
ACCEPTS = ("agent-acknowledges", "agent-promises", *_SAVES)
_OPENING = 140  # characters of an answer
# It asks back, or advises: the answer to news.
_TALKS_ON = re.compile(r"[?？]|可以(?!的)|建议|\byou (?:could|might|may|can)\b")
_OFFERS_MORE = re.compile(
    r"(?:还有|有什么|有啥|有?需要|随时|\b(?:how can i|what else|anything else|let me know)).*",
    re.DOTALL,
)
_GIVES_A_RESULT = re.compile(r"：|:\s")


def is_accepted(task: Task, heard: dict[str, str], cues: Cues) -> bool:
    """`heard` are the witnesses that spoke. "Got it" also meets news, and a thing to be built."""
    if any(name in heard for name in _SAVES):
        return True
    if not (any(name in heard for name in ACCEPTS) or only_agrees(task, cues)):
        return False
    answer = plain(task.answer[:_OPENING])
    has_edited = any(c.tool == tools.EDIT and "memory" not in c.path for c in task.calls)
    if has_edited or cues.find_plain("agent-sets-to-work", answer):
        return False
    if "agent-promises" in heard:
        return True
    may_be_news = not ("directs" in heard or is_imperative(plain(task.request[:_OPENING])))
    talks_on = may_be_news and _TALKS_ON.search(_OFFERS_MORE.sub("", answer))
    return not talks_on or bool(cues.find_plain("agent-undertakes", answer))


def only_agrees(task: Task, cues: Cues) -> bool:
    """A yes also opens a job, but then calls follow, or its result."""
    if task.calls or len(task.answer) > _OPENING:
        return False
    answer = plain(task.answer)
    agrees = cues.find_plain("agent-says-yes", answer) or SPEAKS_FOR_ITSELF.match(answer)
    if not agrees or _GIVES_A_RESULT.search(answer):
        return False
    return not cues.find_plain("agent-has-built-it", answer)
