"""Words with no point of their own, such as "Remember that.", which make their neighbour last."""

import re

from selfevod.detectors import form, speech
from selfevod.detectors.cue_tables import Cues, plain
from selfevod.detectors.force import is_imperative
from selfevod.text.words import terms

# What is left of a clause such as "make that a habit" or "记到你的规则里" says nothing of its own.
_ABOUT_THE_RULE = re.compile(
    r"^(?:that(?:s| is)|(?:that )?(?:goes|applies))\b"
    r"(?:(?![,;:—–-] ?(?:so |and |please )?(?:always|never|from now on|going forward|next time),? \w).)*"
    r"|^(?:in|for) (?:every|any)thing you \w{2,12}(?: for (?:me|us))?|\b(?:rules?|habit|default|appl(?:y|ies)|everywhere|period|policy|for good|permanently)\b"
    r"|[记写刻存].{0,8}(?:规则|记忆|配置|脑子)里?|你?记一下|长期有效|一?[个条]?(?:规矩|铁律|原则|红线|底线)|毛病|下不为例"
    r"|这条一直(?:算数|有效)|没有例外|(?:以后都|一直)这样(?:就行)?|(?:啥|什么)时候都一样|养成习惯"
)
# "Every time." may as well follow a bug report. These call what went before a rule.
_CALLS_IT_A_RULE = re.compile(
    r"\b(?:rules?|habit|policy|appl(?:y|ies)|goes for|the deal|non-?negotiable|no exceptions|for good|permanently"
    r"|(?:how|what) (?:i (?:want|like|need)|we (?:work|do)))\b|规[矩则]|长期有效|下不为例"
)


def is_kept_in_mind(sentences: list[str], at: int, cues: Cues) -> bool:
    """By the sentence after it, by the message's first, or by the one that opens its list."""
    sentence, beside = sentences[at], sentences[at + 1 : at + 2] + sentences[:1] * (at == 1)
    heads = sentences[:at] if speech.LIST_ITEM.match(sentence) else []
    return any(_makes_it_last(other, sentence, cues) for other in beside) or any(
        opens_a_list(head, cues) for head in heads
    )


def only_reminds(text: str, cues: Cues) -> bool:
    """As "Remember that." and "make that a habit" do."""
    found = (
        cues.find(name, text) for name in ("asks-to-remember", "standing-order", "standing-word")
    )
    if not (cue := next(filter(None, found), "")):
        return False
    rest = _ABOUT_THE_RULE.sub(" ", plain(text))
    is_about_a_rule = rest != plain(text) or cues.find("asks-to-remember", text)
    rest = rest.replace(cue, " ") if cues.find("asks-to-remember", text) else rest
    return bool(is_about_a_rule or len(text) < 12) and form.says_nothing(rest)


def opens_a_list(sentence: str, cues: Cues) -> bool:
    is_lasting = cues.find("names-the-future", sentence) or cues.find("asks-to-remember", sentence)
    return sentence.endswith((":", "：")) and bool(is_lasting)


def _makes_it_last(reminder: str, sentence: str, cues: Cues) -> bool:
    if not only_reminds(reminder, cues) or cues.find("no-rule", reminder):
        return False
    text = plain(sentence)
    says_so = cues.heard(("asks-to-remember", "standing-order"), plain(reminder))
    is_an_order = is_imperative(text) or cues.find_plain("directs", text)
    if len(terms(text)) < 2 and not is_an_order:
        return False  # an aside, and no point to keep
    return bool(says_so or _CALLS_IT_A_RULE.search(plain(reminder)) or is_an_order)
