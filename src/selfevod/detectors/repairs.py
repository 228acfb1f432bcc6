"""Finds the programs and tools that the owner says are there now.

An agent that is told to avoid one would never find that out. Only their names are kept.
"""

import re

from selfevod.calls import tools
from selfevod.calls.activity import is_a_common_program
from selfevod.calls.command import names
from selfevod.detectors import speech, typed
from selfevod.detectors.context import Context
from selfevod.detectors.cue_tables import plain
from selfevod.model.episode import Invocation, Result, renewal_of
from selfevod.model.task import Origin, Task
from selfevod.text.lazy import Pattern

_LONGEST = 300  # characters; a longer message is about much else
_IS_DONE = Pattern(
    r"\b(?:(?:re)?installed|enabled|fixed|configured|restored|renewed|(?:set|hooked) up|added|turned"
    r"|work(?:s|ing)? (?:now|again)|now works?|is back|available now)\b"
    r"|(?:安?装|配置?|修复?|弄|加|填|设置?)[好上完]?[了啦]|(?:搞定|开通?|开启|打开|启用|恢复|能用|可以用|好使|有|好|ok)[了啦]"
    r"|已经?(?:启用|开[启通]|配置|修复|恢复|安装)",
    "ed|set up|work|back|now|了|啦|已",
)
# People seldom call these by name.
_COMMON_TOOLS = {
    "memory_search": Pattern(r"\bmemory[ _]search\b|记忆(?:搜索|检索)"),
    "web_fetch": Pattern(r"\bweb[ _]fetch\b"),
    "web_search": Pattern(r"\b(?:(?:web|brave)[ _]?)?search\b|\bbrave(?= ?的? ?(?:api|key))|(?:联网|网页|网络)?搜索|联网"),
    "browser": Pattern(r"\bbrowser\b|\b(?:google )?chrom(?:e|ium)\b|浏览器"),
    tools.IMAGE: Pattern(r"\b(?:image|vision)(?= ?(?:tool|model|工具|模型))|识图|图[片像]识别|(?:视觉|图像)(?=模型)"),
}  # fmt: skip
# All else that such a clause may have. With any other word it may speak of something else.
_FILLER = Pattern(
    r"\b(?:i|ive|we|weve|have|has|been|is|are|its|should|be|just|already|also|finally|now|again|back|on|up"
    r"|the|an?|your|new|and|plain|apt|brew|api|keys?|tool|model|for|you|here|btw|fyi|ok|okay|too|globally"
    r"|(?:to|in) (?:the|your) config|(?:on )?this (?:box|machine|morning)|yesterday|today|earlier|last night)\b"
    r"|给你|帮你|在终端里?|用(?= ?(?:apt|brew))|已经?|刚[刚才]?|现在|总算|终于|重新|应该|全局|工具|功能|命令|模型|密钥|[我把的个也都和跟哈哦呀啊]"
)
_NOT_YET = Pattern(
    r"[?？]|[吗么]\W*$|如果|要是|假如|\b(?:if|once|when|unless|until|suppose|pretend)\b"
)
_CLAUSE_END = Pattern(r"[,;，；]| so | - |(?<=[了啦]) (?=[\u4e00-\u9fff])")
_WORD = re.compile(r"\.?[a-z][a-z\d_-]*|[^\W_]")
_ASKS = Pattern(r"\b(?:have|is|should) (?:i|you|the|it)\b")  # with no question mark
_NO_PROGRAMS = names("test code open top type file date host make go")  # as an owner uses them


def renewals(task: Task, context: Context) -> list[Invocation]:
    if task.origin is not Origin.OWNER or len(task.request) > _LONGEST:
        return []
    request = typed.standard_text(task.request)
    if not _IS_DONE.search(plain(request)):
        return []
    sentences = map(plain, speech.sentences(speech.own_words(request, context.cues)))
    reports = (sentence for sentence in sentences if not _NOT_YET.search(sentence))
    clauses = (clause for report in reports for clause in _CLAUSE_END.regex.split(report))
    found = dict.fromkeys(name for clause in clauses for name in _names_in(clause))
    return [Invocation(renewal_of(name), Result.WORKED) for name in found]


def _names_in(clause: str) -> list[str]:
    """Of a clause that says that they are done, and nothing else."""
    rest, is_done = _IS_DONE.regex.subn(" ", clause)
    is_no_news = clause.rstrip(".! ").endswith(("is installed", "are installed"))
    if not is_done or is_no_news or _ASKS.search(clause):
        return []
    tools = []
    for name, wording in _COMMON_TOOLS.items():
        rest, is_named = wording.regex.subn(" ", rest)
        tools += [name] if is_named else []
    others = _WORD.findall(_FILLER.regex.sub(" ", rest))
    are_programs = all(is_a_common_program(word) and word not in _NO_PROGRAMS for word in others)
    return tools + others if are_programs else []
