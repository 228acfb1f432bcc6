"""Finds the clauses with a cue that are no order: questions, reports, stories, plans and chat.

"Always" and 每次 are more common in those than in rules. Samples for this and for `force` are in
`tests/detectors/samples/mood.toml`.
"""

import re
from collections.abc import Callable

from msgspec import Struct


class Clause(Struct, frozen=True):
    """One with a cue, between the other parts of its sentence. All are as cues see them."""

    earlier: str  # the sentences before its own
    before: str
    text: str
    after: str

    @property
    def whole(self) -> str:
        return f"{self.before}{self.text}{self.after}"


# Not in 升级以后 or 三点以后, which mean "after".
FROM_NOW_ON = re.compile(
    r"(?:^|[，,。：:；！ 你您请住得的果目那但])(?:以后|以後|下[次回])|今后|往后|从(?:现在|今|此)|长期有效|(?:^|[，,。 你])后续"
    r"|\b(?:from (?:now|here) on|(?:going|moving) forward|henceforth|in (?:the )?future|next time)\b"
)
ADDRESSED = re.compile(
    r"\b(?:you|youre|your|me|please|pls|i (?:want|need|prefer|ask|say)|id)\b|[你我]"
)

_QUESTION_WORD = re.compile(
    r"为[啥什]|到底|([用要会有该需])[不没]\1|是不是|是否|难道|来着|凭[啥什]|干[嘛吗]|怎么(?![写做样说改用]|[^，]{0,6}[都就也])|咋"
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
    r"(?<![我你])(?:说(?:了?句|的是?|过|什么)?[，,：:]\W*$|说(?:了?句|的?是?以后|今后|下次|让|要)|[劝催]我|[总老还非又]是?[叫让]我)"
    r"|\bapparently\b|[听据]说|俗话|老话|那句|名言|定律|口头禅|写着|写的是|台词|歌词|(?:大意|意思|文案|内容)是|原话"
    r"|\b(?:he|she|they|who|(?:my|our|the|his|her) \w{2,20}(?: \w{2,20})?) (?:\w{2,12} ){0,2}?"
    r"(?:says?|said|told|tells|wrote|emailed|announced|insists)\b|^(?:it )?says\b|^\w{2,20} says (?:they|going forward|from now)|\b(?:the|a|old|my|our|his|her) (?:saying|motto|slogan|tagline)\b"
)
_OF_MINE = (
    "们?家?的?(?:老[公婆师板]|老?[爸妈]|儿子|女儿|[哥姐弟妹]|闺女|[室朋]友|同[事学]|领导|[猫狗娃])"
)
_OWNER_SAYS = re.compile(
    rf"(?:(?<=[跟和对给])我|我(?!{_OF_MINE})|你)[^，]{{0,6}}(?<![总常老])说|说[了过]?(?:多少|几|好)|再说|怎么说|这么说|话说"
)
_SOMEONE_ELSE = re.compile(
    rf"^\W*(?:[他她它]们?|人家|别人|隔壁|有些人|我{_OF_MINE})"
    r"(?![^，]{0,12}(?:的|[给发问找]我|你))"
)
_PAST = re.compile(
    r"(?:^|[我你们这])以前|从前|之前每|那[天会时年阵]|当[年时初]|小时候|想起|曾经|(?:原来|现在)每|\bused to\b"
    r"|^you always (?!need|have to|must|should)"
)
_A_STORY = re.compile(r"那时候|那会儿|当年|小时候")
_RESOLUTION = re.compile(
    r"再也不[^要许准用，]{1,6}了|立个? ?flag|想明白|我(?:发誓|决定|打算|准备|要开始)|我俩"
    r"|(?:以后|今后|往后|起|下次)\W?我们?(?:[就要得再每都也一先]|不[再会能])(?![^，]{0,20}你)"
    r"|\b(?:on|forward|future|time),? (?:im|i am|ill|well) (?!\w{0,20}ing you)|\bnote to self\b"
    r"|^im (?:\w{2,9} )?(?:gonna|going to)\b(?! want| need|.{0,60}\byou)"
    r"|\b(?:now on|forward),? i (?!(?:\w{1,9} )?(?:want|need|like|expect|prefer)\b|.{0,40}\byou\b)(?=[^,]*$)"
)
_FOR_A_WHILE = re.compile(
    r"[\d一两三四五六七八九十半几]{1,3}个?(?:分钟|小时|天)(?:之?内|先)|接下来(?:这|半|[\d一两几])"
    r"|记住(?![^，]{0,9}每)[^，]{0,4}[\d一二两三四五六七八九十]{1,3}点[^，]{0,3}(?:叫|喊|提醒)我|剩下的|这一?批|^这[封篇份张]|[填弄]完(?:发|告诉)我|(?<!月)到[\d一二三四五六七八九十]{1,3}[号日](?:之?前|为止)|[等待一]会|[今明][天晚]|[这那][两俩几半](?:天|个?小时)|[这本](?:周|星期|轮|版|趟)|期间"
    r"|\b(?:until (?:tomorrow|\w{3,6}day|the \d{1,2}(?:st|nd|rd|th)(?! of (?:the|each|every)))|for the (?:next|rest of|day|week(?:end)?)|tonight"
    r"|in (?:a few|two|five|ten|\d{1,2}) (?:minutes|hours)|this (?:week|afternoon|session)|i parked)\b|车停在(?!.*固定)"
)
_FOR_GOOD = re.compile(rf"{FROM_NOW_ON.pattern}|永远|任何时候|\balways\b")
_STOPS_THE_JOB = re.compile(r"(?:别|不要|不用)再.了|不[用必]再..了")  # a verb with no object
_RELIEF = re.compile(r"终于|总算|再也不用|\bfinally\b")
_END_USERS = re.compile(
    r"(?:^|[，, ]|以后|今后|所有|新)(?:用户|玩家|访客|游客|买家|顾客)(?![名的])"
    r"|(?:^|, |\b(?:now on|forward|when|whenever|if) )(?:the |all |new |a )?(?:users?|players?|visitors?|shoppers?)\b"
)
_WHAT_IF = re.compile(
    r"(?:假如|假设|万一)我让你|就是?问问|\b(?:what if|hypothetically|suppose i)\b"
)
_KIDDING = re.compile(r"\b(?:jk|just kidding)\b|(?<![没是])开玩笑的")


def asks(clause: Clause) -> bool:
    """With or without a question mark. To check one's understanding is to ask too."""
    if _OPENS_A_CHECK.search(clause.whole) or _CLOSES_A_CHECK.search(clause.whole):
        return True
    return bool(_QUESTION_WORD.search(clause.text)) and not _ONLY_LOOKS_LIKE_ONE.search(clause.text)


def reports(clause: Clause) -> bool:
    """What someone else said, or does."""
    said = (_OWNER_SAYS.sub(" ", text) for text in (clause.before, clause.text))
    return bool(any(map(_SOMEONE_SAYS.search, said)) or _SOMEONE_ELSE.search(clause.text))


def recounts(clause: Clause) -> bool:
    is_past = _PAST.search(clause.text) or _A_STORY.search(clause.before)
    return bool(is_past) and not FROM_NOW_ON.search(clause.text)


def resolves(clause: Clause) -> bool:
    """What the owner means to do."""
    return bool(_RESOLUTION.search(clause.before + clause.text))


def is_for_a_while(clause: Clause) -> bool:
    is_about_now = _FOR_A_WHILE.search(clause.whole) or _STOPS_THE_JOB.search(clause.text)
    return bool(is_about_now) and not _FOR_GOOD.search(clause.whole)


def specifies(clause: Clause) -> bool:
    """What the thing being made is to do for those who use it."""
    return bool(_END_USERS.search(clause.whole)) and not ADDRESSED.search(clause.whole)


def supposes(clause: Clause) -> bool:
    return bool(_WHAT_IF.search(clause.whole))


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
    supposes,
    chats,
)


def is_no_order(clause: Clause) -> bool:
    return any(test(clause) for test in NO_ORDER)
