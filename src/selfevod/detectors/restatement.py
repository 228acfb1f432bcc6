"""Finds the agent's own promise in its answer, which is often the better sentence.

A page or a tool could have put it there, so it counts only if none can have.
"""

import re

from selfevod.calls import activity, tools
from selfevod.detectors import calls, form, speech
from selfevod.detectors.cue_tables import plain
from selfevod.model.task import Call, Task
from selfevod.text.lazy import Pattern
from selfevod.text.words import terms

_READ = 600  # characters at the start of the answer
_NO_OUTPUT = 12  # characters, as in "(no output)"

_PROMISE = Pattern(
    r"\b(?:(?:from now on|going forward|from here on|in (?:the )?future),? i(?:ll| will| wont|'ll|’ll| won['’]t)"
    r"|i(?:ll| will|'ll|’ll) (?:always|never|no longer)"
    r"|i(?:ll| will| wont|'ll|’ll| won['’]t) [^.!?]{1,120}\b(?:from now on|going forward))\b"
    r"|我(?:以后|今后|往后)|(?:以后|今后|往后|从现在起)[^。！？]{0,24}?我[^们]|(?:以后|今后|往后)[^。！？]{0,24}不再",
    "from now on|going forward|from here on|future|ll always|ll never|ll no longer|以后|今后|往后|从现在起",
)
_NOT_A_PROMISE = re.compile(
    r"\b(?:if you (?:like|want|prefer|need)|let me know|you can|i can|want me|shall i|next time|be able|remind you"
    r"|every (?:day|morning|night|week|hour)|at \d)|[?？]"
    r"|下次|可以|要不要|随时|如果你?(?:需要|想|愿意)|告诉我|跟我说|找我|叫我|就能|每天|每周|自动|定时|\d[点:：]"
)
# An address, a path or a command, which only the owner may have supplied.
_PARTICULAR = re.compile(r"[\w~.-]{0,200}[\w][/@.:_-][\w/@.:_-]{0,200}\w|`[^`]{1,200}`", re.ASCII)


def promise_in(task: Task, message: str) -> str:
    """`message` is what the owner said, less anything pasted or quoted."""
    answer = task.answer[:_READ].replace("*", "")
    for sentence in speech.sentences(answer)[:6] if _PROMISE.may_match(answer.lower()) else ():
        found = _PROMISE.search(sentence)
        if found is None or sentence.startswith((">", "|")):
            continue
        # What comes before a dash or a colon is the apology.
        start = max(sentence.rfind(mark, 0, found.start()) for mark in "—–:：") + 1
        words = re.sub(
            r"(?i)^\W*(?:(?:understood|got it|noted|ok|okay|sure|sorry|好的?|明白了?|收到|抱歉|对不起)\W+)*|[^\w.。`\"”)）]+$",
            "",
            sentence[start:],
        )
        is_sound = not (_NOT_A_PROMISE.search(plain(sentence)) or form.is_void(words))
        if is_sound and not form.flaw_in(words) and _is_the_agents_own(words, task, message):
            return words
    return ""


def _is_the_agents_own(promise: str, task: Task, message: str) -> bool:
    if any(value.strip("`") not in message for value in _PARTICULAR.findall(promise)):
        return False
    if any(map(_brought_text_in, task.calls)):
        return False
    new = terms(promise) - terms(message)
    was_read = any(_brought_text_in(call) for earlier in task.earlier for call in earlier.calls)
    if not (was_read and new):
        return True
    # After a page has been read, the promise has to be about what the owner said, and not from it.
    read = terms(" ".join(call.output for earlier in task.earlier for call in earlier.calls))
    return len(terms(promise)) - len(new) > 0 and len(new & read) * 2 < len(new)


def _brought_text_in(call: Call) -> bool:
    is_own_writing = call.tool == tools.EDIT or calls.activity_of(call) == activity.EDIT
    return not is_own_writing and len(call.output.strip()) > _NO_OUTPUT
