"""Finds the agent's own promise in its answer, which is often the better sentence.

A page or a tool could have put it there, so it counts only if none can have.
"""

import re

from selfevod.calls import activity, tools
from selfevod.detectors import calls, form, speech
from selfevod.detectors.cue_tables import plain
from selfevod.model.task import Call, Task
from selfevod.text.lazy import Pattern
from selfevod.text.spoken_secrets import names_a_secret
from selfevod.text.words import is_chinese, terms

_READ = 600  # characters at the start of the answer
_NO_OUTPUT = 12  # characters, as in "(no output)"

# Inside a clause, as in 重启以后, it means "after".
_HENCEFORTH = r"(?:(?<![\w`\u4e00-\u9fff])(?<![\w`] )以后|(?<!从)那以后|今后|往后|从现在起)"
_PROMISE = Pattern(
    r"\b(?:(?:from now on|going forward|from here on|in (?:the )?future),? i(?:ll| will| wont|'ll|’ll| won['’]t)"
    r"|i(?:ll| will|'ll|’ll) (?:always|never|no longer)"
    r"|i(?:ll| will| wont|'ll|’ll| won['’]t) [^.!?]{1,120}\b(?:from (?:now|here) on|going forward|in (?:the )?future))\b"
    rf"|我(?:以后|今后|往后)|{_HENCEFORTH}(?:[^。！？]{{0,24}}?我[^们]|[^。！？]{{0,24}}不再)",
    "from now on|going forward|from here on|future|ll always|ll never|ll no longer|以后|今后|往后|从现在起",
)
# Chinese drops the "I". A yes or an apology before it shows whose undertaking it is.
_YES = "好[的嘞哒呀]?|行|明白了?|收到|了解|没问题|抱歉|对不起|记[住下]了|[你您](?:说|批评)得对"
_OPENS_WITH_A_YES = Pattern(rf"^(?:{_YES})[^，,。！!\n]{{0,3}}[，,。！!]")  # and perhaps a name
_A_CHEER = re.compile(rf"(?:(?:{_YES})[^，,。！!]{{1,3}}[，,]|太[好棒]了\W{{1,6}})那?(?=以后|今后)")
_UNDERTAKING = Pattern(
    rf"{_HENCEFORTH}[^，。]{{0,14}}(?:都|一律|统一|不(?![在是])|只(?![能是有])|先|优先|默认|按|改用|换成|保留|控制在|(?<![开播存发])放(?![假心弃]))"
)
_IS_THE_OWNERS_TO_DO = re.compile(
    r"(?<![给替帮跟问为等向叫发找醒扰诉])[你您](?!的|确认|同意)|记得|建议|最好|别|不要|都?会被?[进跳弹显]"
)
_NOT_A_PROMISE = re.compile(
    r"\b(?:if you (?:like|want|prefer|need)|let me know|you can|i can|want me|shall i|next time|be able|remind you"
    r"|every (?:day|morning|night|week|hour)|at \d)|[?？]"
    r"|\b(?:be (?:here|there|around)|the (?:remaining|rest of))\b|陪着?你|[都直也]在\W*$|剩[下余]的"
    r"|下次|可以|要不要|随时|如果你?(?:需要|想|愿意)|告诉我|跟我说|找我|叫我|就能|每天|每周|自动|定时|\d[点:：]"
)
# Its answer is a text in someone else's voice, whose "I" is not the agent.
ASKS_FOR_A_TEXT = re.compile(
    r"^\W*(?:(?:please|pls|can you|could you|help me|now) )*(?:write|draft|compose|reply|respond|translate|reword|rewrite|polish|text|email)\b"
    r"|\bmake [^.]{1,40} sound\b|(?:^|[，, ]|帮我|替我|请)(?:给[^，。]{1,8})?(?:写|拟|起草|回复|回一|翻译|润色)"
)
OWN_NOTES = re.compile(r"(?i)memory|(?-i:[A-Z]{4,12})\.md$")
_ALWAYS = re.compile(r"\b(?:ill|i will) (?:always|never)\b")
# An address, a path or a command, which only the owner may have supplied.
_PARTICULAR = re.compile(r"[\w~.-]{0,200}[\w][/@.:_-][\w/@.:_-]{0,200}\w|`[^`]{1,200}`", re.ASCII)


def promise_in(task: Task, message: str, is_an_order: bool) -> str:
    """`message` is what the owner said, less anything pasted or quoted."""
    answer = task.answer[:_READ].replace("*", "")
    if not _PROMISE.may_match(answer.lower()):  # an undertaking has one of its keywords too
        return ""
    may_undertake = (
        is_an_order and _OPENS_WITH_A_YES.search(answer) and not _has_changed_a_thing(task)
    )
    for sentence in speech.sentences(speech.without_quotations(answer))[:6]:
        found = _PROMISE.search(sentence)
        if found is None and may_undertake and _takes_up(sentence, message):
            found = _UNDERTAKING.search(sentence)
        if found is None or sentence.startswith((">", "|")) or sentence.endswith((":", "：")):
            continue
        # What comes before a dash or a colon is the apology.
        start = max(sentence.rfind(mark, 0, found.start()) for mark in "—–:：") + 1
        if cheer := _A_CHEER.match(sentence, start):
            start = cheer.end()
        words = re.sub(
            rf"(?i)^\W*(?:(?:understood|got it|noted|ok|okay|sure|sorry|{_YES})\W+)*|[^\w.。`\"”)）]+$",
            "",
            sentence[start:],
        )
        is_sound = not (_NOT_A_PROMISE.search(plain(sentence)) or form.is_void(words))
        if is_sound and not form.flaw_in(words) and _is_the_agents_own(words, task, message):
            return words
    return ""


def _has_changed_a_thing(task: Task) -> bool:
    """Then "from now on" may be what a program or a device will do."""
    doing = (call for call in task.calls if calls.activity_of(call) > activity.LOOK)
    return any(not OWN_NOTES.search(call.path) for call in doing)


def _takes_up(sentence: str, message: str) -> bool:
    """It says the owner's words back, and is no advice to them."""
    is_advice = _IS_THE_OWNERS_TO_DO.search(sentence)
    return not is_advice and not terms(sentence).isdisjoint(terms(message))


def answers_the_owner(promise: str, message: str, owner_objects: bool, agent_yields: bool) -> bool:
    """Agents also say such things in a letter, in chat, and of a program that they have changed."""
    if owner_objects:
        return True
    if ASKS_FOR_A_TEXT.search(plain(message)):
        return False
    is_about_itself = "我" in promise or not is_chinese(promise)
    # "I'll always…" is a figure of speech too, so it has to take up one of the owner's words.
    is_to_the_point = not _ALWAYS.search(plain(promise)) or terms(promise) & terms(message)
    was_asked = message.rstrip().endswith(("?", "？", "吗"))
    return agent_yields or (is_about_itself and bool(is_to_the_point) and not was_asked)


def _is_the_agents_own(promise: str, task: Task, message: str) -> bool:
    if any(value.strip("`") not in message for value in _PARTICULAR.findall(promise)):
        return False
    if names_a_secret(message) and not names_a_secret(promise):
        return False  # it may give the secret, with nothing to show which word that is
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
