"""Tests of a sentence's mood: does the owner give the agent an order with it?

"Always" and 每次 are more common in bug reports, questions and stories than in rules. So a cue only
says where to look, and the words round it have to show an order. Samples are in
`tests/detectors/samples/mood.toml`.
"""

import re
from collections.abc import Callable
from enum import IntEnum

from msgspec import Struct

from selfevod.text.negation import CHINESE_DONT
from selfevod.text.words import is_chinese


class Force(IntEnum):
    NONE = 0  # it says how things are
    DOUBTFUL = 1  # an order and a description read alike: only the agent's answer can tell
    PLAIN = 2


class Clause(Struct, frozen=True):
    """One with a cue, between the other parts of its sentence. All are as cues see them."""

    before: str
    text: str
    after: str

    @property
    def whole(self) -> str:
        return f"{self.before}{self.text}{self.after}"


# Not in 升级以后 or 三点以后, which mean "after".
_FROM_NOW_ON = re.compile(
    r"(?:^|[，,。：:；！ 你您请住得的果目那但])(?:以后|以後|下[次回])|今后|往后|从(?:现在|今|此)|长期有效"
    r"|\b(?:from (?:now|here) on|(?:going|moving) forward|henceforth|in (?:the )?future|next time)\b"
)

_QUESTION_WORD = re.compile(
    r"为[啥什]|到底|是不是|是否|难道|来着|凭[啥什]|干[嘛吗]|怎么(?![写做样说改用]|[^，]{0,6}[都就也])|咋"
    r"|(?:啥|哪[个些里儿]|什么|谁)(?![^，]{0,10}[都就也]|时候)|[吗么呢咯](?<![这那什怎多要]么)\W*$"
    r"|^(?:so |wait )?(?:is|are|does|did|was|will|would|wont|isnt|doesnt) (?:it|that|this|the|there)\b"
)
# A plea, a reproach, or a question inside an order, as in "先看是哪个版本".
_ONLY_LOOKS_LIKE_ONE = re.compile(
    r"^你?(?:能不能|可不可以|能否)|不是(?:[跟和]你)?说[过好了]|先[看查问]|确认|核对|告诉我|问我|[写说讲标注][清明]|不管|[无不]论"
)
_OPENS_A_CHECK = re.compile(
    r"^\W*(?:[哦噢]+\W*(?:那|所以|原来)|原来|确认一?下|也就是说|你的?意思是|(?:所以|那)是|等下\W*那)"
    r"|^\W*(?:(?:oh|ok|wait)\W+)?(?:so basically|so youre saying|just to (?:check|confirm)|if i understand)"
)
_CLOSES_A_CHECK = re.compile(
    r"(?:对[吧不吗]|对不对|是[吧不吗]|是这[个样]?(?:意思)?[吧吗么]|没错吧|\b(?:right|correct)\?|\bis that (?:it|right|correct|the \w{1,20}))\W*$"
)
_SOMEONE_SAYS = re.compile(
    r"(?<![我你])(?:说(?:了?句|的是?|过|什么)?\W*$|说(?:了?句|的?是?以后|今后|下次|让|要)|[劝催]我|[总老还非又]是?[叫让]我)"
    r"|[听据]说|俗话|老话|那句|名言|定律|口头禅|写着|写的是|台词|歌词|(?:大意|意思|文案|内容)是|原话"
    r"|\b(?:he|she|they|who|(?:my|our|the|his|her) \w{2,20}(?: \w{2,20})?) (?:\w{2,12} ){0,2}?"
    r"(?:says?|said|told|tells|wrote|insists)\b|\b(?:the|a|old|my|our|his|her) (?:saying|motto|slogan|tagline)\b"
)
_OWNER_SAYS = re.compile(r"[我你][^，]{0,6}说|说[了过]?(?:多少|几|好)|再说|怎么说|这么说|话说")
_SOMEONE_ELSE = re.compile(
    r"^\W*(?:[他她它]们?|人家|别人|隔壁|有些人|我们?家?的?(?:老[公婆师板]|老?[爸妈]|儿子|女儿|闺女|[室朋]友|同[事学]|领导|[猫狗娃]))"
    r"(?![^，]{0,12}(?:的|[给发问找]我|你))"
)
_PAST = re.compile(
    r"以前|从前|之前每|那[天会时年阵]|当[年时初]|小时候|想起|曾经|原来每|\bused to\b"
)
_RESOLUTION = re.compile(
    r"立个? ?flag|我(?:发誓|决定|打算|准备|要开始)|我俩"
    r"|(?:以后|今后|往后|起|下次)\W?我们?(?:[就要得再每都也一先]|不[再会能])(?![^，]{0,20}你)"
    r"|\b(?:on|forward|future|time),? (?:im|i am|ill|well) (?!\w{0,20}ing you)|\bnote to self\b"
)
_FOR_A_WHILE = re.compile(
    r"[\d一两三四五六七八九十半几]{1,3}个?(?:分钟|小时|天)(?:之?内|先)|接下来(?:这|半|[\d一两几])"
    r"|[等待一]会|今[天晚]|这[两俩几半](?:天|个?小时)|[这本](?:周|星期|轮|版|趟)|期间"
    r"|\b(?:until (?:\d|tomorrow|tonight|im|i get|we|the|its|\w{3,6}day)|for the (?:next|rest of)|(?:this|that) (?:week|afternoon|session)|tonight|while im)\b"
)
_RELIEF = re.compile(r"终于|总算|再也不用|\bfinally\b")
_END_USERS = re.compile(
    r"(?:^|[，, ]|以后|今后|所有|新)(?:用户|玩家|访客|游客|买家|顾客)(?![名的])"
    r"|(?:^|, |\b(?:now on|forward|when|whenever|if) )(?:the |all |new |a )?(?:users?|players?|visitors?|shoppers?)\b"
)
_LAUGHS = re.compile(r"\b(?:lol|lmao|haha+)\b|哈哈|笑死|[😂🤣]")
_KIDDING = re.compile(r"\b(?:jk|just kidding)\b|(?<![没是])开玩笑的")

# What an agent is told to do in a certain way.
_DO = "用按写放走存带加换改标给发先留跑查列排做说答回复连设算记附备提生输保"
_ORDERS_IN_CHINESE = re.compile(
    rf"不要(?!紧)|{CHINESE_DONT}|不[许准]|不得(?![不了])|禁止|严禁|勿|务必|请(?![假客求教问了])|麻烦你|得我"
    r"|你(?:就|先|都|要|得|只|直接|把|给|帮|来|顺手|统一|默认|一律|必须|记得)|[给帮替跟问叫喊发找]我(?![的们整])"
    r"|(?:告诉|提醒|通知)我|我(?:确认|同意|点头|过目)"
    rf"|(?:一律|一概|永远)(?:不用|只|[{_DO}](?![\d]))"
)
_MAY_ORDER_IN_CHINESE = re.compile(
    rf"必须|一定要|记得|不[用能必]|只[能给管读用]|都[要得]|一律|一概|(?:都|统一|默认|全|只|直接)把?[{_DO}]|前先|就[行好]|即可"
)
_A_DUTY_IN_ITS_WORK = re.compile(
    r"(?:回复|回答|汇报|总结|提交|改完|写完|做完|改动|动手|执行)[^，]{0,6}(?:必须|一定要|记得|前都?[先要]|都先)"
    r"|[改写做]完[^，]{0,4}都要"
)
_OUGHT = re.compile(rf"[{_DO}要得都只把少]|注意|直接|统一|默认|[一着]点")
_FORESEES = re.compile(r"会(?![议前后])|肯定|估计|应该就|就[^，]{0,8}了\W*$|自动")

_ADDRESSED = re.compile(
    r"\b(?:you|youre|your|me|please|pls|i (?:want|need|prefer|ask|say)|id)\b|[你我]"
)
_SHARES_A_SUBJECT = re.compile(r"^(?:and|but|so) (?:always|never)\b")
_A_STATEMENT = re.compile(
    r"(?:^|on,? |forward,? |future,? |time,? )(?:my|our|the|this|that|its?|they|he|she|new|users?"
    r"|\w{2,20}s (?:are|will|get|have))\b(?!.{0,80}\b(?:should|must|never|always|dont|go(?:es)? (?:in|to|on))\b)"
)
_ON_AN_EVENT = re.compile(r"\b(?:whenever|(?:every|each) (?:single )?time|by default)\b")
_OPENS_AN_ORDER = re.compile(
    r"^(?:(?:by default|whenever|every time|each time|before|after|when|for|in)\b[^,]{0,80},? )?(?:please )?"
    r"(?:dont|do not|avoid|use|keep|ask|give|default|run|put|send|write|reply|answer|add|make|include|check|show)\b"
)


def asks(clause: Clause) -> bool:
    """With or without a question mark. To check one's understanding is to ask too."""
    is_a_question = _QUESTION_WORD.search(clause.text) and not _ONLY_LOOKS_LIKE_ONE.search(
        clause.text
    )
    is_a_check = _OPENS_A_CHECK.search(clause.whole) or _CLOSES_A_CHECK.search(clause.whole)
    return bool(is_a_question or is_a_check)


def reports(clause: Clause) -> bool:
    """What someone else said, or does."""
    said = (_OWNER_SAYS.sub(" ", text) for text in (clause.before, clause.text))
    return bool(any(map(_SOMEONE_SAYS.search, said)) or _SOMEONE_ELSE.search(clause.text))


def recounts(clause: Clause) -> bool:
    return bool(_PAST.search(clause.text)) and not _FROM_NOW_ON.search(clause.text)


def resolves(clause: Clause) -> bool:
    """What the owner means to do."""
    return bool(_RESOLUTION.search(clause.before + clause.text))


def is_for_a_while(clause: Clause) -> bool:
    return bool(_FOR_A_WHILE.search(clause.whole)) and not _FROM_NOW_ON.search(clause.whole)


def specifies(clause: Clause) -> bool:
    """What the thing being made is to do for those who use it."""
    return bool(_END_USERS.search(clause.whole)) and not _ADDRESSED.search(clause.whole)


def chats(clause: Clause) -> bool:
    return bool(_KIDDING.search(clause.whole) or _RELIEF.search(clause.text))


# A clause that meets one of these gives no lasting order, whatever its cue.
NO_ORDER: tuple[Callable[[Clause], bool], ...] = (
    asks,
    reports,
    recounts,
    resolves,
    is_for_a_while,
    specifies,
    chats,
)


def is_no_order(clause: Clause) -> bool:
    return any(test(clause) for test in NO_ORDER)


def is_imperative(text: str) -> bool:
    return bool(_OPENS_AN_ORDER.search(text))


def force_of(clause: Clause, words: str) -> Force:
    """`words` are the clause with its scope. A language with no test here goes by its cues alone."""
    if is_chinese(words):
        force = _in_chinese(words if clause.text in words else f"{words}，{clause.text}")
    else:
        force = _in_english(clause, words)
    may_mean_after = "以后" in clause.text and not _FROM_NOW_ON.search(clause.text)
    may_be_a_joke = _LAUGHS.search(clause.text + clause.after) and not _ADDRESSED.search(words)
    return min(force, Force.DOUBTFUL) if may_mean_after or may_be_a_joke else force


def _in_chinese(words: str) -> Force:
    """Verbs have no mood and subjects are dropped, so some other word has to show the order."""
    if _ORDERS_IN_CHINESE.search(words) or _A_DUTY_IN_ITS_WORK.search(words):
        return Force.PLAIN
    if future := _FROM_NOW_ON.search(words):
        rest = words[future.end() :] or words
        return Force.PLAIN if _OUGHT.search(rest) and not _FORESEES.search(rest) else Force.DOUBTFUL
    return Force.DOUBTFUL if _MAY_ORDER_IN_CHINESE.search(words) else Force.NONE


def _in_english(clause: Clause, words: str) -> Force:
    if _ADDRESSED.search(words):
        return Force.PLAIN
    if _SHARES_A_SUBJECT.search(clause.text) and not is_imperative(clause.before):
        return Force.DOUBTFUL  # "jobs start and never finish"
    if _FROM_NOW_ON.search(words):
        return Force.DOUBTFUL if _A_STATEMENT.search(words) else Force.PLAIN
    # "Show a toast whenever it saves" is as often about what is being made.
    is_outright = re.search(r"\b(?:always|never)\b", words)
    return Force.DOUBTFUL if _ON_AN_EVENT.search(words) and not is_outright else Force.PLAIN
