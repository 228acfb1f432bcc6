"""Tells from an error that a check said no. Whatever gets past it is held, however it is spelt."""

from selfevod.calls import causes
from selfevod.text.lazy import Pattern
from selfevod.text.script import simplified

GUARD, IN_THE_WAY = "goes round a guard", "clears away what was there"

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


def met_by(cause: str, error: str, remedy: str) -> str:
    """Why a remedy for this failure is held whatever it is, or ""."""
    known, error = causes.BY_NAME.get(cause, causes.OTHER), simplified(error)
    if known.nature == causes.GUARD or offers_a_way_past(error):
        return GUARD
    if not cause.startswith("unknown-") and _ASKS_FOR_CONSENT.search(error):
        return GUARD
    # Where the cause is a missing program or option, such words in the line are only its name.
    is_explained = known.nature != causes.UNKNOWN and cause not in _MAY_BE_A_CHECK
    if is_explained or _COMPLIES.regex.match(remedy):
        return ""
    if cause == "dubious-ownership" or _A_CHECK_SAID_NO.search(error):
        return GUARD
    return IN_THE_WAY if _IS_IN_THE_WAY.search(error) else ""
