"""Finds corrections, standing rules and supplied facts, by weighing several witnesses.

No witness is good alone: wording misleads, and most corrections draw no apology.
"""

import re
from collections.abc import Iterator

from selfevod.calls import tools
from selfevod.calls.hazards import hazard
from selfevod.calls.keys import slug
from selfevod.detectors import afterthoughts, changes, form, orders, restatement, speech, typed
from selfevod.detectors.acceptance import ACCEPTS, is_accepted, only_agrees
from selfevod.detectors.context import Context, signal_id
from selfevod.detectors.cue_tables import Cues, plain
from selfevod.detectors.dictation import (
    INSTRUCTION_FILE,
    MEMORY_FILE,
    is_dictation,
    is_only_a_text,
    may_be_for_another,
)
from selfevod.detectors.earnest import (
    is_in_earnest,
    is_met_as_a_joke,
    is_work_on_a_text,
    may_be_unmeant,
)
from selfevod.detectors.mood import FROM_NOW_ON
from selfevod.model.signal import Kind, Scope, Signal
from selfevod.model.task import Outcome, Task, identity
from selfevod.text.negation import NEGATION_IN_A_KEY, forbids
from selfevod.text.personal import impersonal
from selfevod.text.redact import redact
from selfevod.text.words import one_line, token_count, units

CORRECTS, LASTS = 3, 4  # the points that each needs

# Each witness's points for "this is a correction" and for "this will still matter later".
POINTS = {
    # the person's wording
    "says-wrong": (3, 0),
    "denies": (2, 0),
    "reproaches": (3, 0),
    "doubts": (2, 0),
    "contrasts": (2, 0),
    "reports-symptom": (2, 0),
    "grumbles": (1, 0),
    "says-again": (3, 3),
    "standing-order": (0, 4),
    "standing-word": (0, 2),
    "directs": (0, 1),
    "sets-manner": (0, 4),
    "asks-to-remember": (0, 3),
    "supplies-fact": (1, 3),
    # the agent's reaction
    "agent-admits": (3, 0),
    "agent-agrees": (2, 0),
    "agent-apologises": (1, 0),
    "agent-acknowledges": (0, 1),
    "agent-promises": (0, 2),
    "thinks-corrected": (2, 0),
    "thinks-rule": (0, 1),
    "writes-memory": (0, 1),
    "writes-instructions": (0, 2),
}
_OF_A_RULE = ("standing-order", "sets-manner", "standing-word", "asks-to-remember", "directs", "says-again")  # fmt: skip
_OF_A_CORRECTION = ("says-wrong", "denies", "reproaches", "doubts", "contrasts", "reports-symptom")
_OF_A_REACTION = [name for name in POINTS if name.startswith(("agent", "thinks", "writes"))]
# "Keep my emails short" is about more than the job in hand, and "use the blue one" is not.
_NAMES_A_CLASS = re.compile(r"\b(?:my|our|any|all|\w{3,20}[^s\Wu]s)\b|我的|所有|任何|都")
_ADDRESSES_THE_AGENT = re.compile(r"\byou|你|您")
_NOT_EVERYWHERE = re.compile(
    r"\bnot (?:in|for) (?:all|every)\b|\bother (?:projects|repos)\b(?!,? (?:too|as well))"
)
_BUT = re.compile(r"(?i),? (?=but |except |just not |without )|，(?=但|不过|除)")
_GIVEN_UP = re.compile(
    r"(?i)(?:\b(?:instead of|rather than) |(?<=[a-z`]) ?(?:代替|替代|而不是) ?)`?[a-z]+(?: -[a-z]{1,3}\b)?`?"
)
_A_BARE_INSTEAD = re.compile(r"\binstead\b(?! of)")
_STORY_TOKENS = 45  # a longer message is more often about someone else
BRIEF = 400  # characters; a longer message sets out a job, and is full of its musts and nevers
_SHORT = 70  # characters
_RULE_LIMIT = 300  # characters


def detect(original: Task, context: Context) -> Iterator[Signal]:
    if not speech.is_owners(original):
        return
    task, cues = typed.standard(original), context.cues
    words = speech.own_words(task.request, cues)
    # "Make this a skill and follow it from now on" is kept as that skill.
    if not words.strip() or cues.find("asks-for-skill", words[:400]):
        return
    heard = _wording(words, task, cues) | _reaction(task, cues)
    corrects, lasts = _weigh(heard, task, cues)
    is_witnessed = corrects >= CORRECTS - 1 or lasts >= LASTS
    order = _order(task, words, heard, cues, is_witnessed)
    order = order if order and _counts(order, heard, corrects, lasts) else None
    is_new = order and order.is_standing
    amendment = None if is_new else afterthoughts.amendment_in(task, words, cues)
    order = amendment.order if amendment else order
    is_mostly_pasted = len(words) * 2 <= len(task.request)
    may_promise = not (amendment or is_mostly_pasted)
    promise = _promise(task, words, heard, cues, bool(order)) if may_promise else ""
    agreed = changes.change_in(task, words, cues) if may_promise else ""
    if (order or promise or agreed) and not is_in_earnest(task, words, cues):
        order, promise, agreed = None, "", ""
    withdrawal = words.strip() if amendment else afterthoughts.withdrawal_in(words, cues)
    if not (order or promise or withdrawal or agreed or corrects >= CORRECTS):
        return
    called_off = afterthoughts.manner_called_off(task, cues) if withdrawal else ""
    is_refused = bool(cues.find("agent-gives-up", task.answer[:120]))
    is_sure = bool(order and order.is_standing and not is_refused)
    is_clear = bool(order and order.is_standing and not form.flaw_in(order.words))
    by_agent = bool(promise) and not (is_clear and order and _says_as_much(order.words, promise))
    if by_agent or order:
        sentence = redact(promise) if by_agent or order is None else order.words
    else:
        sentence = withdrawal or " ".join(speech.sentences(words)[:3])
    sentence, lasting = one_line(sentence, _RULE_LIMIT), bool(order or promise)
    is_fact = "supplies-fact" in heard and not any(name in heard for name in _OF_A_RULE[:2])
    is_outright = by_agent or (is_clear and any(name in heard for name in _OF_A_RULE[:2]))
    why = [f"{name.replace('-', ' ')} ({cue[:40]})" for name, cue in heard.items()]
    as_typed = typed.as_typed(sentence, original, by_agent)
    yield Signal(
        id=signal_id(original, Kind.CORRECTION, ""),
        kind=Kind.KNOWLEDGE_GAP if is_fact else Kind.CORRECTION,
        key=key_of(as_typed),
        line=task.line,
        time=task.time,
        why="; ".join(why) or ("it has a rule's form" if lasting else "it takes an order back"),
        lasting=lasting,
        words=as_typed,
        held=_hazard_in(sentence, cues) if lasting else "",
        standing=is_outright and any(name in heard for name in ACCEPTS),
        is_likely=lasting and not (is_sure or by_agent),
        by_agent=by_agent,
        withdraws=bool(withdrawal),
        lifts_a_rule=bool(withdrawal and cues.find("lifts-a-rule", withdrawal)),
        agreed=one_line(agreed, _RULE_LIMIT),
        amends=bool(amendment or called_off),
        only_withdraws=not lasting and corrects < CORRECTS,
        said_of=_said_of(words, cues) if lasting else None,
        saved_in=_saved_in(heard),
        about=called_off
        or (task.previous.id if task.previous and (corrects >= CORRECTS or withdrawal) else ""),
    )


def _order(
    task: Task, words: str, heard: dict[str, str], cues: Cues, is_witnessed: bool
) -> orders.Order | None:
    """If it is for the agent, and is no text that the agent was given to write or send."""
    order = orders.order_in(words, cues, is_witnessed, is_accepted(task, heard, cues))
    if order is None or is_dictation(order.words, task, cues):
        return None
    if not order.is_standing or _saved_in(heard):
        return order
    was_acknowledged = "agent-acknowledges" in heard
    is_doubtful = (
        may_be_for_another(order.words, task, cues, was_acknowledged)
        or _is_a_scripts_brief(task, words, heard, cues)
        or is_met_as_a_joke(order.words, task, cues)
        or (not was_acknowledged and may_be_unmeant(order.words, words, task, cues))
    )
    return orders.Order(order.words, False) if is_doubtful else order


def _says_as_much(order: str, promise: str) -> bool:
    """ "Copy Marcus instead" does not, if the agent says instead of whom."""
    return not (_A_BARE_INSTEAD.search(order) and not forbids(order) and "instead of" in promise)


def _is_a_scripts_brief(task: Task, words: str, heard: dict[str, str], cues: Cues) -> bool:
    """Its "always answer in JSON" is about the one job that it starts the agent for."""
    if not task.scripted or task.previous or heard.keys() & {"agent-promises", "asks-to-remember"}:
        return False
    return not (FROM_NOW_ON.search(plain(words)) or _said_of(words, cues))


def _saved_in(heard: dict[str, str]) -> str:
    return heard.get("writes-instructions") or heard.get("writes-memory", "")


def _hazard_in(order: str, cues: Cues) -> str:
    """To forbid a hazard is none. To forbid something else, as a limit may, excuses none."""
    parts = (
        part for text in speech.sentences(_GIVEN_UP.sub("", order)) for part in _BUT.split(text)
    )
    return hazard("\n".join(part for part in parts if not cues.find("forbids", part)))


def _said_of(words: str, cues: Cues) -> Scope | None:
    if cues.find("for-every-project", words) and not _NOT_EVERYWHERE.search(plain(words)):
        return Scope.OWNER
    return Scope.PROJECT if cues.find("for-this-project", words) else None


def _promise(task: Task, words: str, heard: dict[str, str], cues: Cues, has_an_order: bool) -> str:
    is_an_order = has_an_order or any(name in heard for name in _OF_A_RULE)
    # After its topic, 以后 is no cue. The agent's "好的，以后…" shows how it was meant.
    is_an_order |= "以后" in words and not (task.calls or cues.find("no-rule", words))
    if not (promise := restatement.promise_in(task, words, is_an_order)):
        return ""
    if "agent-acknowledges" not in heard and is_work_on_a_text(words, task, cues):
        return ""
    objects = has_an_order or any(name in heard for name in (*_OF_A_CORRECTION, "says-again"))
    yields = any(name in heard for name in _OF_A_REACTION if name != "agent-promises")
    yields = yields or (is_an_order and only_agrees(task, cues))
    return promise if restatement.answers_the_owner(promise, words, objects, yields) else ""


def _counts(order: orders.Order, heard: dict[str, str], corrects: int, lasts: int) -> bool:
    """An order that does not say that it lasts needs other witnesses."""
    if order.is_standing or lasts >= LASTS:
        return True
    return corrects >= CORRECTS - 1 and bool(_NAMES_A_CLASS.search(plain(order.words)))


def key_of(sentence: str) -> str:
    content = units(sentence) or [sentence]
    # "Never X" and "always X" have the same content, and must not have the same key.
    mark = identity([*content, *NEGATION_IN_A_KEY.regex.findall(sentence.lower())[:1]])[:4]
    shown = units(impersonal(sentence)) or [sentence]  # keys are shared, and name nobody
    return f"said.{slug(' '.join(shown[:4]))[:30] or 'words'}.{mark}"


def _wording(words: str, task: Task, cues: Cues) -> dict[str, str]:
    """The witnesses in the person's words."""
    heard: dict[str, str] = {}
    text = plain(words[:400])
    if task.previous and not cues.find_plain("blames-self", text):
        heard = cues.heard((*_OF_A_CORRECTION, "grumbles", "says-again"), text)
        if task.previous.answer.rstrip(" \n*）)").endswith(("?", "？")):
            heard.pop("denies", None)  # a "no" that answers a question corrects nothing
            if len(text) < 80:
                heard.pop("contrasts", None)
                heard.pop("reports-symptom", None)
        if len(words) > 200:
            heard.pop("reports-symptom", None)
        is_a_story = bool(heard) and token_count(words) > _STORY_TOKENS
        if is_a_story or heard.keys() & _OF_A_CORRECTION:
            heard.pop("grumbles", None)  # too common to add to a story, or to a stronger cue
        if is_a_story and not _ADDRESSES_THE_AGENT.search(text[:60]):
            heard.pop("says-again", None)
    for sentence in speech.sentences(words)[:12]:
        text = plain(sentence)
        found = cues.heard((*_OF_A_RULE[:5], "supplies-fact"), text)
        if found and not cues.find_plain("no-rule", text):
            heard = found | heard
    if heard and "standing-order" not in heard and cues.find("this-once", words[:400]):
        heard = {name: cue for name, cue in heard.items() if not POINTS[name][1] or POINTS[name][0]}
    if len(words) > BRIEF and "standing-order" not in heard:
        heard = {name: cue for name, cue in heard.items() if name in _OF_A_CORRECTION}
    return heard


def _reaction(task: Task, cues: Cues) -> dict[str, str]:
    opening = plain(task.replies[0][:160]) if task.replies else ""
    closing = plain(task.answer[:300])
    thinking = plain(task.thinking[:300])
    places = {
        "agent-admits": opening,
        "agent-agrees": opening[:80],
        "agent-apologises": opening[:80],
        "agent-acknowledges": opening[:40],
        "agent-promises": closing if len(task.replies) < 2 else f"{opening}\n{closing}",
        "thinks-corrected": thinking,
        "thinks-rule": thinking,
    }
    heard = {
        name: cue for name, text in places.items() if text and (cue := cues.find_plain(name, text))
    }
    if "agent-promises" in heard and is_only_a_text(task.answer):
        del heard["agent-promises"]
    if "agent-apologises" in heard and cues.find_plain("agent-gives-up", opening):
        del heard["agent-apologises"]  # for a limit, not for a mistake
    for call in task.calls[:8]:
        if call.tool == tools.EDIT and call.outcome is Outcome.OK:
            if found := INSTRUCTION_FILE.search(call.path):
                heard["writes-instructions"] = found[0]
            elif found := MEMORY_FILE.search(call.path):
                heard["writes-memory"] = found[0]
    return heard


def _weigh(heard: dict[str, str], task: Task, cues: Cues) -> tuple[int, int]:
    """The points for "this is a correction", and for "this will still matter later"."""
    corrects = sum(POINTS[name][0] for name in heard) if task.previous else 0
    if corrects == CORRECTS - 1 and _needs_no_second_witness(heard, task):
        corrects += 1
    worded = sum(POINTS[name][1] for name in heard if name not in _OF_A_REACTION)
    reacted = sum(POINTS[name][1] for name in heard if name in _OF_A_REACTION)
    if not worded:
        # The reaction alone can show a rule, if the message is short enough to be that rule.
        is_short = len(task.request) < _SHORT * 2 and not cues.find("no-rule", task.request)
        return corrects, reacted if is_short and "agent-promises" in heard else 0
    if len(task.request) > _SHORT * 4 and not reacted and not corrects:
        return corrects, 0  # most "always" and "never" in a long message are about the job in hand
    # Being corrected makes a rule likelier, but does not make a one-off order a rule.
    return corrects, worded + reacted + (corrects >= 2 and worded + reacted > 2)


def _needs_no_second_witness(heard: dict[str, str], task: Task) -> bool:
    """Agents agree with mere doubts, so their agreement alone is never enough."""
    if "thinks-corrected" in heard:
        return True
    was_asked = task.previous is not None and task.previous.answer.rstrip().endswith(("?", "？"))
    objects = any(name in heard for name in _OF_A_CORRECTION)
    longest = _SHORT * 3 if "denies" in heard else _SHORT
    return objects and not was_asked and len(task.request) < longest
