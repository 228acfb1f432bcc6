"""How plainly a clause gives the agent an order. Its cue alone does not show that it does."""

import re
from enum import IntEnum

from selfevod.detectors.mood import ADDRESSED, FROM_NOW_ON, Clause
from selfevod.text.negation import CHINESE_DONT
from selfevod.text.words import is_chinese


class Force(IntEnum):
    NONE = 0  # it says how things are
    DOUBTFUL = 1  # an order and a description read alike: only the agent's answer can tell
    PLAIN = 2


_LAUGHS = re.compile(r"\b(?:lol|lmao|haha+)\b|哈哈|笑死|[😂🤣]")
# What follows may be the words of a notice, a clause or a message, which the agent is to write.
_OPENS_A_TEXT = re.compile(
    r"[加补来印]上?一[条句段款]|第.{2,4}写|(?:^|[，。： ])(?:写上|就[写说])|(?:标题|文案)就?[往叫写改换]"
    r"|(?:正文|结尾|开头|后面|末尾|签名|公告)[写用接加]|[说讲]一句|(?:就回|文案|[正背]面)：|替.{1,4}写上|接着写|下一[条句段]|^next (?:bit|line|part)\b|\b(?:sub)?title:|(?:更新|换|改)成[ ：]"
    r"|^(?:add|slack|tell|text|post|top line)\b[^:.]{0,30}:|\bshould (?:read|say|start)\b"
    r"|(?:^|[,.] )(?:write|put|say|(?:text|message|email|dm) \w{1,20}):|^(?:smth|something) like\b"
    r"|^(?:\w{1,20} ){0,2}(?:text|copy|caption|motd|banner|prompt)(?: for [^:]{1,30})?:"
    r"|(?:^|[,.] |help me )(?:send|write|draft|text|email|reply)\b[^.]{0,40} (?:and say|saying)\b"
)

# A default is as often a setting of the thing being made.
_IS_AS_OFTEN_OF_ONE_JOB = re.compile(r"^默认(?!.*[你我])")

# What an agent is told to do in a certain way.
_DO = "用按写放走存带加换改标给发先留跑查列排做说答回复连设算记附备提生输保"
_ORDERS_IN_CHINESE = re.compile(
    rf"不要(?!紧)|{CHINESE_DONT}|不[许准]|不得(?![不了])|禁止|严禁|勿|务必|(?<![申邀聘])请(?![假客求教问了])|麻烦你|得我"
    r"|你(?:就|先|都|要|得|只|直接|把|给|帮|来|顺手|统一|默认|一律|必须|记得|再)|[给帮替跟问叫喊发找]我(?![的们整])"
    r"|你[^，]{1,8}都(?:要|得|必须|记得)|^以后让你|不用询?问|你[写出发给做开]的|凡是.{1,24}都[^是有会很没]|(?:告诉|提醒|通知)我|我(?:确认|同意|点头|过目)"
    rf"|(?:一律|一概|永远)(?:不用|只|[{_DO}](?![\d]))"
)
_MAY_ORDER_IN_CHINESE = re.compile(
    rf"必须|一定要|记得|不[用能必]|只[能给管读用]|都[要得]|一律|一概|(?:都|统一|默认|全|只|直接)把?[{_DO}]|前先|就[行好]|即可"
)
_A_DUTY_IN_ITS_WORK = re.compile(
    r"(?:回复|回答|汇报|总结|提交|改完|写完|做完|改动|动手|执行)[^，]{0,6}(?:必须|一定要|记得|前都?[先要]|都先)"
    r"|[改写做]完[^，]{0,4}都要"
)
_LACKS_ITS_OBJECT = re.compile(r"(?:别|不[要用许准])再?[带用加写放发]了?\W*$")
_POINTS = re.compile("[这那][个些种句]")
_OUGHT = re.compile(rf"[{_DO}要得都只把少]|一律|注意|直接|统一|默认|[一着]点")
_FORESEES = re.compile(r"会(?![议前后])|肯定|估计|又要|应该就|就[^，]{0,8}了\W*$|自动")

_SHARES_A_SUBJECT = re.compile(r"^(?:and|but) (?:always|never)\b")
_A_STATEMENT = re.compile(
    r"(?:^|(?:now|here) on,? |forward,? |future,? |time,? )(?:my|our|the|this|that|its?|they|he|she|new|users?"
    r"|(?:so )?every [^,]{2,40} (?:is|has)|[^,]{2,40} (?:is|are) (?:gonna|going to)|\w{2,20}s (?:are|will|get|have)|\S{2,40} returns)\b(?!.{0,80}\b(?:should|must|never|always|dont|go(?:es)? (?:in|to|on))\b)"
)
# Its subject comes first, and its cue last: "the bank is charging me more going forward".
_TELLS_NEWS = re.compile(
    r"(?:(?:i )?heard |(?:where|who) |(?:(?:the|my|our) (?:\w{2,20} )?|(?!you|when|if|what))\w{2,20} (?:is|are|will|says) )"
    r"(?!.*\b(?:should|must|always|never)\b).*\b(?:now on|going forward)\b"
)
_ON_AN_EVENT = re.compile(r"\b(?:whenever|(?:every|each) (?:single )?time|by default)\b")
_OPENS_AN_ORDER = re.compile(
    r"^(?:(?:by default|whenever|every time|each time|before|after|when|for|in)\b[^,]{0,80},? )?(?:please )?"
    r"(?:dont|do not|avoid|use|keep|ask|give|default|run|put|send|write|reply|answer|add|make|include|check|show)\b"
)


def is_imperative(text: str) -> bool:
    return bool(_OPENS_AN_ORDER.search(text))


def force_of(clause: Clause, words: str, needs_no_verb: bool) -> Force:
    """`words` are the clause with its scope. A language with no test here goes by its cues alone."""
    if _LACKS_ITS_OBJECT.search(words) and _POINTS.search(clause.earlier):
        return Force.NONE  # "这些图标真丑。以后别带。" does not say what
    if needs_no_verb:
        force = Force.PLAIN
    elif is_chinese(words):
        force = _in_chinese(words if clause.text in words else f"{words}，{clause.text}")
    else:
        force = _in_english(clause, words)
    return min(force, Force.DOUBTFUL) if _has_another_reading(clause, words) else force


def _has_another_reading(clause: Clause, words: str) -> bool:
    may_mean_after = "以后" in clause.text and not FROM_NOW_ON.search(clause.text)
    may_be_a_joke = _LAUGHS.search(clause.text + clause.after) and not ADDRESSED.search(words)
    may_be_a_text = _OPENS_A_TEXT.search(f"{clause.earlier} {clause.before}{clause.text}".lstrip())
    may_be_of_one_job = _IS_AS_OFTEN_OF_ONE_JOB.search(words) and not FROM_NOW_ON.search(words)
    return bool(may_mean_after or may_be_a_joke or may_be_a_text or may_be_of_one_job)


def _in_chinese(words: str) -> Force:
    """Verbs have no mood and subjects are dropped, so some other word has to show the order."""
    if _ORDERS_IN_CHINESE.search(words) or _A_DUTY_IN_ITS_WORK.search(words):
        return Force.PLAIN
    if future := FROM_NOW_ON.search(words):
        rest = words[future.end() :] or words
        return Force.PLAIN if _OUGHT.search(rest) and not _FORESEES.search(rest) else Force.DOUBTFUL
    return Force.DOUBTFUL if _MAY_ORDER_IN_CHINESE.search(words) else Force.NONE


def _in_english(clause: Clause, words: str) -> Force:
    if _TELLS_NEWS.match(words):
        return Force.DOUBTFUL
    if ADDRESSED.search(words):
        return Force.PLAIN
    if clause.before and _SHARES_A_SUBJECT.search(clause.text) and not is_imperative(clause.before):
        return Force.DOUBTFUL  # "jobs start and never finish"
    if FROM_NOW_ON.search(words):
        return Force.DOUBTFUL if _A_STATEMENT.search(words) else Force.PLAIN
    # "Show a toast whenever it saves" is as often about what is being made.
    is_outright = re.search(r"\b(?:always|never)\b", words)
    return Force.DOUBTFUL if _ON_AN_EVENT.search(words) and not is_outright else Force.PLAIN
