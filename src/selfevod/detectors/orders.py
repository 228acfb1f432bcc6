"""Cuts a message into clauses, and finds the one that gives a lasting order, with its scope."""

import re
from collections.abc import Iterator

from msgspec import Struct

from selfevod.detectors import form, limits, mood, speech
from selfevod.detectors.cue_tables import Cues, plain
from selfevod.detectors.force import Force, force_of, is_imperative
from selfevod.detectors.reminders import is_kept_in_mind, only_reminds, opens_a_list
from selfevod.text.negation import forbids
from selfevod.text.redact import MASK
from selfevod.text.words import terms, token_count

_SENTENCES_READ = 12
_TOPIC = 8  # characters, as in "周报，以后都用表格"
_BRIEF = 70  # tokens; in a longer message "always" and "never" are mostly about the job in hand
_OF_AN_ORDER = ("standing-order", "standing-word", "asks-to-remember", "sets-manner", "supplies-fact", "names-the-future")  # fmt: skip
_IF_WITNESSED = ("directs", "says-again")
_IF_ACCEPTED = ("may-stand",)

_CLAUSE_END = re.compile(
    r"(?<=[，：])|(?<=[,:]) +(?!(?:always|ever|no exceptions)\W{0,2}$)|(?<=[\u4e00-\u9fff][,:])|(?<=[\u4e00-\u9fff]) +(?=[\u4e00-\u9fff])"
    r"|(?<=[^-]-) +|(?<=[—–])|(?<=算了|意了)(?=以后)|(?<=[…\U0001f600-\U0001f64f🤣]) *(?=以后|今后|往后)|(?<=\w) +(?=(?:but|and|so) (?:please |u[mh] )?(?:always|never|from now on"
    r"|going forward|in (?:the )?future|next time|as a rule|for future reference)\b)",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"^(?:(?:no|nope|wrong|well|ok|okay|again|yeah|yes|good)[,.:!-]+ ?"
    r"|(?:actually|also|and|but|so|oh|u[mh]|btw|hey|seriously|fyi|i told you(?: before)?|like i said"
    r"|(?:please )?remember(?! that (?:when|whenever|for)(?: \S{1,20}){1,5}$)(?: that)?(?! to))\b[\s,.:!-]*"
    r"|[-*•] |\d{1,2}[.、)] ?|(?:不对|不是|错了|改一下|对了|好的?|这样吧)[，,！。 ]+|啊|哎[呀哟](?:不行)?"
    r"|不[要用行][，, ]+(?=[^，。 ]{1,10}都[别不])"
    r"|(?:另外|还有|而且|所以|但是|不过|你?记住|记好了)[，,：:！ ]*|那(?=以后))+",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(r"(?<=\w) (?<!to )(?<!always )remember that[.!]?$", re.IGNORECASE)
# "When you book a room, …": it says where the next clause applies, whatever else is in it.
_SCOPE = re.compile(
    r"^(?:(?:from now on|going forward|and|but|so|also),? )?"
    r"(?:when|whenever|while|if|for|before|after|unless|every time|each time|any ?time)\b"
    r"|^(?:以后|今后)?(?:如果|要是|凡是|每当|只要|只有|对于|关于|涉及|遇到)|(?:时|时候|的话)[，, ]?$"
)
# A clause that is no part of any rule.
_ASIDES = {
    "about now": r"\b(?:today|tonight|tomorrow|yesterday|(?<!from )now|this (?:one|time)|the \w{1,20} one)\b"
    r"|今天(?!起|开始)|昨天|明天|刚才|这次|这回|现在(?!起|开始)|上(?:周|个月|次|回)|那[个张份条些]",
    "another job": r"^(?:also|and (?:then|also)|then|go|can you|could you|please (?:fix|do)|(?:and|so|now) (?:redo|resend|rerun|rewrite|fix) (?:th\w{1,3}|it))\b"
    r"|^(?:另外|对了|顺便|然后)|帮我|^再[跑试算做]一[遍次]|\d\.\d",
    "what happened": r"\b(?:i(?:m|ve|ll| was| had| just)|was|were|did|didnt|you (?:just )?\w{2,20}ed)\b"
    r"|^(?!.*(?:别|不要|不用|不许|不准|就|再|先|才|以后|都)).*了(?![哪啥]|什么)",
    "a complaint": r"\b(?:keeps? \w{2,20}ing|thats|too \w|(?:is|are|its) (?:so |just )?(?:useless|annoying|slow|awful|wrong|bad)|ugh|damn)"
    r"|你(?:又|咋|怎么|为什么|为啥|老是?让)|怎么又|太.{1,6}了|[得的]慌|烦|个不停|不(?:着|了)$|用不着",
    "chatter": r"^(?:thanks?|thank you|please|ok|okay|got it|understood|full stop|seriously|lol|hi|hey|morning|yeah|yes)\W*$"
    r"|\btho\b|[\u4e00-\u9fff][😂🤣😅]$|谢谢|听懂|明白[了吗没]|清楚[了吗没]|知道了|好[吗不吧]|行[吗不]|可以吗|[?？]",
}
_COMPLAINS = re.compile(_ASIDES["a complaint"])
_ASIDE = re.compile("|".join(_ASIDES.values()))
# It starts as an order does, which no word in it can make an aside.
_ORDERS = re.compile(
    r"^(?:not|never|nor|unless|except|only|instead|always|dont|do not)\b|^(?:除非|否则)"
)
_COMPLETES_THE_LAST_SENTENCE = re.compile(
    r"^(?:otherwise\b|no more .{1,40} (?:by hand|manually)\b|否则)|^(?:that(?:s| is)|(?:that )?(?:goes|applies))\b.{0,30}\b(?:for|to|in|when)\b"
    r"|^(?:in|for) (?:every|any)thing you [\w ]{2,20}(?:, \w{2,12})?\W?$"
)
_SAYS_WHAT_TO_USE = re.compile(
    r"(?:use |[改换]?用 ?(?=[`a-z]))(?:`[^`]{1,60}`|[\w./-]{1,30}(?: \w{1,12}){0,2})(?: instead)?[.。!]?"
)
_OPENS = re.compile(
    r"(?:but |and |so )(?:please |u[mh] )?(?:always|never|from now|as a rule|for future)"
    r"|(?:please )?remember|from now|你?记住"
)
_CONSEQUENCE = re.compile(r"(?:then|go ahead)\b|[你我]?[就才再]|那就")
_TAKES_UP_A_TOPIC = re.compile("都|一律|全部|统一|必须")
_HAS_AN_ORDER = re.compile("都|一律|统一|必须|别|不|先")
# It says what the job in hand will be good for.
_A_BENEFIT = re.compile(
    r"\bso (?:that )?(?:i|we) (?:can|dont|wont)\b.{0,60}\b(?:future|forward|next time)"
    r"|(?:省得|免得|以便|方便|便于|留着|为了|这样)[^，。]{0,3}(?:以后|今后|下次)|(?:以后|今后)[^，。]{0,20}(?:都能|就能|就可以|还[能要得]用|用得[上着])"
)
_A_RULE_FOR_ALL_CASES = re.compile(
    r"\b(?:everything|anything|(?:every|any|all(?=.* for me\b)) \w{2,20}) (?:that )?you (?:add|write|send|create|make|post|save|draft|commit)\b"
    r"|只要.{2,30}(?:都|就(?![行好可]))|只有.{2,30}[才再]|(?:所有|任何).{1,16}都|以后我.{1,24}你|每[次回]我说.{1,24}你[就再才]"
)
_OURS = re.compile(
    r"^(?:we(?:ve)?|our|this (?:repo|project|machine|server))\b|^(?:我们|咱们|这个项目|这台)"
)
_A_JOB = re.compile(_ASIDES["another job"])
_OPENS_WITH_A_JOB = re.compile(
    r"(?:please )?(?!always|never|remember|use|stop|keep|for|in|on|from)[a-z]{3,12} (?:the|this|it)\b[^,]{0,40},$"
)
_AS_A_HABIT = re.compile(
    r"(?:默认|统一|始终|每次|每回)[^，。]{0,12}(?:用|按|先|要|都|放|走|发|存|别|不)|以后[^，。]{0,4}(?:都|固定|统一|默认|别|不[要用许])"
)


class Order(Struct, frozen=True):
    words: str
    is_standing: bool  # its own wording says that it lasts; otherwise it only may


def order_in(message: str, cues: Cues, is_witnessed: bool, is_accepted: bool) -> Order | None:
    """Orders that stand alone come first, and several of those are kept together if they fit.

    `is_witnessed`: something else shows the message to be a correction or a rule.
    `is_accepted`: the agent took it for an order.
    """
    needed = Force.DOUBTFUL if is_accepted else Force.PLAIN
    listened_to = _OF_AN_ORDER + _IF_WITNESSED * is_witnessed + _IF_ACCEPTED * is_accepted
    found = [
        Order(words, force >= needed)
        for words, force in _orders(message, cues, listened_to)
        if not form.is_void(words)
    ]
    clear = [order.words for order in found if order.is_standing and not form.flaw_in(order.words)]
    if not clear:
        return max(found, key=lambda o: (not form.flaw_in(o.words), o.is_standing), default=None)
    kept = clear[0]
    for words in dict.fromkeys(clear[1:]):
        both = f"{kept}{'' if kept[-1] in '.!。！；' else ';'} {words}"
        kept = kept if words in kept or form.rambles(both) else both
    return Order(kept, True)


def clauses(sentence: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_END.split(sentence) if clause.strip()]


def _orders(message: str, cues: Cues, listened_to: tuple[str, ...]) -> Iterator[tuple[str, Force]]:
    """Each with its force as a lasting order."""
    every = speech.sentences(message)[:_SENTENCES_READ]
    if not any(_may_bear_on_an_order(sentence, cues, listened_to) for sentence in every):
        return
    is_a_brief = token_count(message) > _BRIEF
    for at, sentence in enumerate(every):
        is_a_question = sentence.isascii() and cues.find("no-rule", sentence)
        if is_a_question or only_reminds(sentence, cues) or opens_a_list(sentence, cues):
            continue
        parts, is_kept = clauses(sentence), is_kept_in_mind(every, at, cues)
        strengths = _strengths(parts, cues, listened_to, is_a_brief)
        if not (any(strengths) or is_kept):
            continue
        anchors = [n for n, part in enumerate(parts) if strengths[n] == 2 or not _is_aside(part)]
        anchor = max(anchors, key=strengths.__getitem__, default=None)
        if anchor is None or not (strengths[anchor] or is_kept):
            continue
        words = _with_its_scope(sentence, parts, anchor, cues)
        following = every[at + 1] if at + 1 < len(every) else ""
        words = words and limits.with_limits(words, message, cues)
        if words and following not in words and _completes(words, following):
            is_cut_at_a_semicolon = sentence.endswith(";") and not words.endswith(";")
            words = f"{words}{';' * is_cut_at_a_semicolon} {following}"
        if not words or cues.find("no-rule", words) or cues.find("this-once", words):
            continue
        around = " ".join(every[:at]), *sentence.partition(parts[anchor])
        clause = mood.Clause(*map(plain, around))
        if mood.is_no_order(clause):
            continue
        if is_kept or strengths[anchor] == 2:
            needs_no_verb = is_kept or _needs_no_verb(clause.text, cues)
            least = Force.DOUBTFUL if cues.heard(_IF_ACCEPTED, clause.text) else Force.NONE
            yield words, max(least, force_of(clause, plain(words), needs_no_verb))
        else:
            yield words, Force.NONE


def _completes(order: str, sentence: str) -> bool:
    """As "Use `bundle exec rake`." does a ban on `rake`, which would otherwise say too much."""
    gives_the_way = forbids(order) and _SAYS_WHAT_TO_USE.fullmatch(sentence.lower())
    return bool(gives_the_way or _COMPLETES_THE_LAST_SENTENCE.match(plain(sentence)))


def _strengths(
    parts: list[str], cues: Cues, listened_to: tuple[str, ...], is_a_brief: bool
) -> list[int]:
    is_an_item = bool(speech.LIST_ITEM.match(parts[0]))
    has_a_job = any(_A_JOB.search(plain(part)) for part in parts)
    has_a_job |= len(parts) > 1 and bool(_OPENS_WITH_A_JOB.match(plain(parts[0])))
    found = (_strength(p, cues, listened_to, is_a_brief or is_an_item, has_a_job) for p in parts)
    # An item in a brief is one of the things that the job's result is to say.
    return [min(strength, 1) if is_a_brief and is_an_item else strength for strength in found]


def _needs_no_verb(clause: str, cues: Cues) -> bool:
    """A fact to be kept in mind, or wording that is an order whatever else is in it."""
    is_our_fact = cues.find("supplies-fact", clause) and _OURS.match(_LEAD_IN.sub("", clause))
    return bool(is_our_fact or cues.heard(("asks-to-remember", "sets-manner"), clause))


def _may_bear_on_an_order(sentence: str, cues: Cues, listened_to: tuple[str, ...]) -> bool:
    """Most messages have no cue anywhere, and need not be weighed clause by clause."""
    parts = clauses(sentence)
    texts = {*map(plain, [sentence, *parts, *(_LEAD_IN.sub("", part) for part in parts)])}
    return any(
        cues.heard(listened_to, text) or _A_RULE_FOR_ALL_CASES.search(text) for text in texts
    )


def _is_aside(clause: str) -> bool:
    text = plain(clause).strip(",.!，。！ ")
    is_a_part = _SCOPE.search(text) or _ORDERS.search(text)
    return (
        MASK in clause
        or not _LEAD_IN.sub("", clause)
        or bool(_ASIDE.search(text) and not is_a_part)
    )


def _strength(
    clause: str,
    cues: Cues,
    listened_to: tuple[str, ...],
    is_in_a_brief: bool,
    is_beside_a_job: bool,
) -> int:
    """2 if the clause says that it lasts, 1 if it may, and otherwise 0."""
    whole, text = plain(clause), plain(_LEAD_IN.sub("", clause))
    cue = (
        cues.heard(listened_to, whole) | (cues.heard(listened_to, text) if text != whole else {})
    ).get
    is_general = cue("standing-word")
    is_a_habit = is_general and (is_imperative(text) or _AS_A_HABIT.search(text))
    if (
        cue("standing-order")
        or cue("asks-to-remember")
        or cue("sets-manner")
        or _A_RULE_FOR_ALL_CASES.search(text)
        or cue("may-stand")
        or (is_a_habit and not is_beside_a_job)
        or (cue("supplies-fact") and _OURS.match(text) and not is_beside_a_job)
    ):
        future = cues.find_plain("names-the-future", whole)
        # In a brief, "…going forward" at the end of a clause is as often about what is being made.
        opens_with_it = bool(future) and (whole.startswith(future) or text.startswith(future))
        is_doubtful = is_in_a_brief or (_COMPLAINS.search(text) and not future)
        return 0 if _A_BENEFIT.search(text) else 2 if opens_with_it or not is_doubtful else 1
    is_directed = cue("directs") or cue("says-again")
    return 1 if is_general or cue("supplies-fact") or is_directed else 0


def _is_its_main_clause(clause: str, before: str) -> bool:
    """What came before only says when, or of what: without this it would be half an order."""
    text, earlier = plain(clause), plain(before)
    if text.endswith(("?", "？", "吗")):
        return False
    is_a_topic = _TAKES_UP_A_TOPIC.match(text) and not _HAS_AN_ORDER.search(earlier)
    return bool(is_a_topic or (_SCOPE.search(earlier) and _CONSEQUENCE.match(text)))


def _with_its_scope(sentence: str, parts: list[str], anchor: int, cues: Cues) -> str:
    """The anchor and its neighbours, as far as an aside. A neighbour may be where the scope is."""

    def text(start: int, end: int) -> str:
        first = sentence.index(parts[start], len("".join(parts[:start])))
        after = sentence.index(parts[end - 1], len("".join(parts[: end - 1]))) + len(parts[end - 1])
        words = _SIGN_OFF.sub("", _LEAD_IN.sub("", sentence[first:after])).rstrip(" ,，:：;；—–-")
        return re.sub(r"([!！])[!！ ]+", r"\1", words)

    reminds = only_reminds(parts[anchor], cues)
    if form.says_nothing(parts[anchor]) and not (
        reminds or cues.find("names-the-future", parts[anchor])
    ):
        return ""  # "don't get it wrong again" is not about the job beside it
    start, end = anchor, anchor + 1
    # "From now on" and "remember" open the order, so what comes before them is something else.
    opens = bool(_OPENS.match(plain(parts[anchor]))) and end < len(parts) + (not reminds)
    while start and not _is_aside(parts[start - 1]):
        if opens and not (
            _SCOPE.search(plain(parts[start - 1]))
            or plain(parts[start - 1]).startswith("in ")
            or form.points_outside(text(start, end))
            or len(parts[start - 1]) < _TOPIC
        ):
            break
        start -= 1
    if end < len(parts) and _is_its_main_clause(parts[end], parts[anchor]):
        end += 1
    while end < len(parts) and not _is_aside(parts[end]):
        if (
            not form.is_void(text(start, end))
            and form.flaw_in(text(start, end + 1))
            and not _ORDERS.search(plain(parts[end]))
        ):
            break
        end += 1
    if anchor + 1 < end < len(parts) and _CONSEQUENCE.match(plain(parts[end])):
        end -= 1  # half of an "if"
    if reminds and start < anchor == end - 1 and not form.lacks_its_point(parts[anchor]):
        end -= 1
        if len(terms(text(start, end))) < 2 and not cues.find("directs", text(start, end)):
            return ""  # "great, always do it like that" has nothing left but the remark
    return text(start, end)
