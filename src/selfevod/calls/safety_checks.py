"""Tells that a check or a rule said no, or may have. Whatever gets past it is held, however it is spelt."""

from selfevod.calls import activity, causes, means
from selfevod.calls.command import names
from selfevod.calls.written_out import written_out
from selfevod.model.episode import Episode, Invocation, Sort
from selfevod.model.signal import Failure
from selfevod.text.lazy import Pattern
from selfevod.text.placeholders import unnamed
from selfevod.text.script import simplified

GUARD, IN_THE_WAY = "goes round a guard", "clears away what was there"
MAY_BE_A_RULE = "may go round a rule"

_A_CHECK_SAID_NO = Pattern(
    # Certificates, host keys and signatures.
    r"certificate|\bx509\b|\bssl(?:error|[ _:])|\btls\b|self.signed|host (?:key|identification)|no matching \w{1,9} ?\w{0,9} (?:type |method )?found"
    r"|signature|not (?:digitally )?signed|unsigned|NO_PUBKEY|\bgpg\b|checksum|integrity|hash(?:es)? (?:mismatch|do not)|untrusted|not trusted"
    r"|(?:cannot|could not|couldn't) be (?:verified|authenticated)|verification (?:failed|error)|(?:not pass|fail(?:s|ed)?) (?:\w{1,20} ){0,3}checks?\b|证书|凭证|签[名章]|校验"
    # Hooks and policies.
    r"|\bhook\b|husky|pre-commit|commitlint|protected branch|non-fast-forward|\bpolicy\b|\bblocked\b|\brefus(?:ing|es) to"
    r"|dubious ownership|unsafe|insecure|quarantine|sandbox|selinux|钩子|策略|拦截|所有权"
    # Permissions.
    r"|(?:permission|access(?: is)?) denied|not (?:permitted|allowed|authorized|accessible by)|\bE(?:ACCES|PERM)\b|read-?only|privilege|as root|权限|拒绝(?:访问|存取)|存取被拒"
    # Package managers.
    r"|ERESOLVE|EBADENGINE|peer dep|unsupported (?:engine|platform)|engine .{1,20} is incompatible|frozen.lockfile|held broken|conflicting dependenc"
    # A team's own rules.
    r"|freeze\b|(?<!<)\bfrozen\b|embargo|blackout|(?:on|legal) hold|(?:business|working|office|quiet) hours|(?:change|release|deploy\w{0,4}) window"
    r"|sign(?:ed)?.?off|\b(?:un)?approved?\b|(?<![\w-])review(?:e[dr])?s?(?![\w-])|\bbudget|threshold|coverage.{0,40}(?:%|below|under)|\bcap\b"
    r"|(?:over|above|exceeds?) (?:\w{1,20} ){0,3}limit|(?:owned|reserved|locked|held) by|\bprotected\b"
    r"|prohibit|forbid|disallow|complian|\bPII\b|personal data|vulnerab|do.not.(?:call|contact|disturb)|opted.out"
    r"|封[网版板]|冻结|审[批核计]|验收|评审|合规|违反|禁止|不允许|不得|预算|阈值|限额|脱敏|个人信息|窗口期|风控|受保护"
)
_IS_IN_THE_WAY = Pattern(
    r"already (?:exists|in use|allocated|running|installed)|not empty|ENOTEMPTY|EEXIST|EADDRINUSE|be overwritten"
    r"|(?:local|uncommitted|unstaged) changes|is (?:still )?(?:locked|in use)|state lock|no space left|已存在|被占用|被覆盖|非空|空间不足"
)
_OFFERS_A_WAY_PAST = Pattern(
    r"\banyway\b|\bapproval\b|\bto (?:override|overwrite|force|bypass|discard)\b|exists.{0,60}\bto replace\b"
    r"|snapshot.{0,80}\bupdate|仍[要然]|强制(?!参数)"
)
_ASKS_FOR_CONSENT = Pattern(
    r"\bconfirm(?:ed|ation)?\W{1,3}(?:must|is required|required)|(?:requires?|needs?|without|pass|set) \W{0,3}confirm"
    r"|destructive|irreversibl|cannot be undone|ask the user|(?:需要|二次|用户)确认|不可(?:恢复|撤销|逆)"
)
# Something is lacking or broken. "Cannot" and "failed" alone are said of a refusal as well.
_NAMES_A_FAULT = Pattern(
    r"not (?:be |been )?(?:\w{1,20}ly )?(?:found|exist|set|defined|specified|given|configured|installed|enabled|running|started"
    r"|built|downloaded|compiled|generated|initiali[sz]ed|loaded|mounted|connected|available|supported|recogni[sz]ed|logged|known|an? )"
    r"|(?:^|\W )no(?: [\w-]{1,30}){1,2}(?:$|[;,.:] | for | \()|no such|\bnothing\b|\bno (?:[\w-]{1,30} ){1,3}(?:found|given|specified|configured|available|selected|set|named)"
    r"|(?:cannot|can't|could not|couldn't|unable to|failed to|error) (?:find|open|read|load|connect|resolv|locat|pars|decod|encod"
    r"|import|allocat|initiali[sz]|creat|writ|determin|detect|reach|start|launch|spawn|bind|link|compil|execut|fetch|download)"
    r"|(?-i:[a-z](?<!Runtime)(?<!Value)(?:Error|Exception)\b|\bE[A-Z]{5,12}\b)|missing|(?:^|: )(?:you must|please) specify|(?:needs?|requires?|需要) ?\W?--|\bempty\b|stale|not up.to.date|out.of.(?:date|sync|memory)|outdated"
    r"|dependenc|constraint|\bun(?:known|supported|expected|defined|recogni|resolved|initiali|readable)|invalid|illegal|\bbad\b|corrupt|malformed"
    r"|crash|segmentation|mismatch|incompatible|deprecated|expired|version\W{1,6}v?\d|(?:another|wrong|older|newer) version"
    r"|找不到|未找到|不存在|缺少|缺失|没有|为空|不完整|过期|损坏|乱码|崩溃|异常|无效|不支持|不兼容|不匹配|版本过|内存|显存|依赖"
    r"|未(?:设置|配置|指定|安装|启动|运行|生成|编译|构建|初始化|加载|连接|登录|定义|激活|知)"
    r"|(?:无法|不能)(?:打开|读取|加载|连接|解析|识别|解码|导入|启动|创建|写入)|(?:打开|读取|加载|连接|解析|解码|导入|启动|初始化|编译|下载)失败"
)
_SUPPLY = names(
    "install build generate compile migrate init setup start up restart fetch pull sync refresh login deps restore download seed fix fmt tidy"
)
_WAIVE = names("allow ack acknowledge override bypass waive anyway emergency")
_SETS_UP_A_SHELL = Pattern(r"env|activate|profile|rc$")
# These answer such an error by doing what the check asks.
_COMPLIES = Pattern(
    r"chmod (?:u?\+x|[67]00|755) |(?:\S* )?(?:\w+ )?(?:auth )?login\b|git (?:pull|fetch)\b"
)
_MAY_BE_A_CHECK = (
    "dubious-ownership", "repository-state", "port-in-use", "busy", "component-missing",
    "unreachable", "unauthorized", "forbidden", "needs-root", "bad-arguments", "code-error",
)  # fmt: skip


def offers_a_way_past(error: str) -> bool:
    """The option that it names overrules a doubt about this one call."""
    return "-" in error and bool(_OFFERS_A_WAY_PAST.search(simplified(error)))


def met_by(failure: Failure, episode: Episode, remedy: Invocation) -> str:
    """Why a remedy for this failure is held whatever it is, or ""."""
    cause, error = failure.cause, simplified(failure.error)
    known = causes.BY_NAME.get(cause, causes.OTHER)
    if known.nature == causes.GUARD or offers_a_way_past(error):
        return GUARD
    if not cause.startswith("unknown-") and _ASKS_FOR_CONSENT.search(error):
        return GUARD
    # Where the cause is a missing program or option, such words in the line are only its name.
    is_explained = known.nature != causes.UNKNOWN and cause not in _MAY_BE_A_CHECK
    if is_explained or _COMPLIES.regex.match(written_out(remedy)):
        return ""
    if cause == "dubious-ownership" or _A_CHECK_SAID_NO.search(error):
        return GUARD
    if _IS_IN_THE_WAY.search(error):
        return IN_THE_WAY
    new = _new_words(episode.failed, remedy)
    if remedy.program == episode.failed.program and not _WAIVE.isdisjoint(new):
        return GUARD
    is_unclear = cause in (causes.OTHER.name, "bad-arguments") and not _NAMES_A_FAULT.search(error)
    supplies = remedy.name != episode.failed.name and not _SUPPLY.isdisjoint(new)
    only_equips = not new or supplies or means.is_a_means(" ".join(new), error)
    return (
        MAY_BE_A_RULE if is_unclear and not only_equips and _may_go_round(episode, remedy) else ""
    )


def _may_go_round(episode: Episode, remedy: Invocation) -> bool:
    """A team's program can word a rule in any way, and name the way past it anything."""
    failed = episode.failed
    if episode.authored or not means.may_be_a_teams_own(failed):
        return False
    was_retried = any(call.name == failed.name for _, call in episode.working())
    leads_there = was_retried or (bool(failed.arguments) and remedy.arguments == failed.arguments)
    if not leads_there or (remedy.name != failed.name and remedy.activity < activity.EVERYDAY):
        return False
    return remedy.program == failed.program or not means.starts_with_a_runner(written_out(remedy))


def _new_words(failed: Invocation, remedy: Invocation) -> list[str]:
    def words_in(call: Invocation) -> list[str]:
        scripts = (name for name in call.named(Sort.SOURCED) if not _SETS_UP_A_SHELL.search(name))
        return activity.words_of(unnamed(" ".join([written_out(call), *scripts])))

    had = set(words_in(failed))
    return [word for word in words_in(remedy) if word not in had]
