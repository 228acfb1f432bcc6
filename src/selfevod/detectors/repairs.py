"""Finds the programs and tools that the owner says are there now.

An agent that is told to avoid one would never find that out. Only their names are kept.
"""

from collections.abc import Iterator

from selfevod.detectors import speech, typed
from selfevod.detectors.context import Context
from selfevod.detectors.cue_tables import plain
from selfevod.model.episode import Invocation, Result, renewal_of
from selfevod.model.task import Origin, Task
from selfevod.text.lazy import Pattern

_LONGEST = 300  # characters; a longer message is about much else
_MOST_NAMES = 6
_NAME = r"(?<![\w./-])([a-z][\w+-]{1,30}+)(?!\.\w)"
_NAMES = rf"{_NAME}(?:(?: and | ?[和、跟] ?){_NAME})?"
_INSTALLED = Pattern(
    rf"\b(?<!is )(?<!be )(?:re)?installed (?!the\b|it\b){_NAMES}(?= ?(?:$|[^\w\s])| (?:now|for|on|via|with|so|and)\b)"
    rf"|{_NAMES}(?: is| are| has been) (?:now )?installed"
    rf"|(?:^|, |so |plain ){_NAME} works now|(?:^|，){_NAME} ?(?:命令)?(?:现在)?(?:有|能用|可以用)了"
    rf"|{_NAMES}(?:[我都也已经刚才给你 ]{{0,6}}安?装[好上完]?[了啦]| ?已经?(?:全局)?安?装)"
    rf"|装[好上]?了 ?{_NAMES}(?! ?[的库包\w])",
    "installed|works now|装|有了|用了",
)
_TOOLS_NAME = Pattern(r"(?<![\w./-])[a-z]{2,20}(?:_{1,2}[a-z]{2,20}){1,4}(?![\w./-]\w)", "_")
# A login has the same shape, and is not to be stored.
_SAYS_WHAT_IT_DOES = Pattern(
    r"__|(?:^|_)(?:search|fetch|get|list|send|create|query|read|generate|extract|analyze|spawn)(?:_|$)"
)
# People seldom call these by name.
_COMMON_TOOLS = {
    "web_search": Pattern(r"\b(?:web|internet|online) ?search|(?<!memory )\bsearch (?:tool|key|api|is|works)|\bbrave\b|联网|(?<!记忆)搜索"),
    "memory_search": Pattern(r"\bmemory search|记忆(?:搜索|检索)"),
    "browser": Pattern(r"\bbrowser\b|\bchrom(?:e|ium)\b|浏览器"),
    "image": Pattern(r"\b(?:image|vision) ?(?:tool|model|工具|模型)|识图|看图|图[片像](?:识别|模型|工具)|视觉模型"),
}  # fmt: skip
_IS_DONE = Pattern(
    r"\b(?:installed|enabled|fixed|configured|restored|renewed|sorted|(?:ive|have|i|is|just) set up|hooked up"
    r"|turned (?:\w{1,20} ){0,3}on|(?:added|set|put in) [\w ]{0,40}(?:key|token)|keys? (?:is )?in\b"
    r"|work(?:s|ing)? (?:now|again)|now works?|is (?:back|on now|live)|available now)\b"
    r"|(?:[装配修弄加填设置][好上完]|搞定|开通|开启|启用|恢复|修复|[能以]用|好使|打开|ok)[了啦]|已经?(?:启用|开[启通]|配|修|恢复|加上|安?装)",
    "ed|set|put|key|work| is |now|了|啦|已",
)
_IS_NOT_A_REPORT = Pattern(
    r"[?？吗么谁]|没有?[装配修弄加开搞]|未|不[能行好了]|别|是否|如果|要是|假如|等(?![下会])|确[认保]|帮我|请|了[之以]?[后再就的]|以为|听说|据说"
    r"|同事|朋友|别人|那[台边个]|另一|服务器|[我他她]的?(?:电脑|笔记本|手机)|家里|公司"
    r"|\b(?:if|whether|when|once|until|unless|after|before|sure|check|ensure|verify|assume|pretend|thought|wish"
    r"|not|never|but|still|says?|said|will|get|be|(?:is|are|was|has|have|do|does|did|wo|ca)nt"
    r"|server|remote|laptop|phone|container|vps|ci|other|their|his|her)\b"
)


def renewals(task: Task, context: Context) -> list[Invocation]:
    if task.origin is not Origin.OWNER or len(task.request) > _LONGEST:
        return []
    request = typed.standard_text(task.request)
    if not (_IS_DONE.search(opening := plain(request)) or _INSTALLED.search(opening)):
        return []
    sentences = map(plain, speech.sentences(speech.own_words(request, context.cues)))
    reports = " ".join(text for text in sentences if not _IS_NOT_A_REPORT.search(text))
    found = list(dict.fromkeys(_names_in(reports)))[:_MOST_NAMES]
    return [Invocation(renewal_of(name), Result.WORKED) for name in found]


def _names_in(report: str) -> Iterator[str]:
    for found in _INSTALLED.regex.finditer(report):
        yield from (name for name in found.groups() if name not in (None, "it", "that", "this"))
    if _IS_DONE.search(report):
        yield from filter(_SAYS_WHAT_IT_DOES.search, _TOOLS_NAME.regex.findall(report))
        yield from (name for name, wording in _COMMON_TOOLS.items() if wording.search(report))
