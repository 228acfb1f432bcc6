"""The ordered table of causes of failure: specific before general, first match wins.

A pattern's group, if it has one, is the subject: the missing program, the unknown flag.
Changing a row changes keys, so raise `fingerprint.VERSION` with it. Every row needs samples in
`tests/calls/samples/causes.toml`.
"""

from selfevod.calls.branches import Branched

# What kind of thing the cause is, which decides whether its fix is worth a note.
LASTING = "lasting"  # a fact about this machine, tool or service
GUARD = "guard"  # lasting too, but getting round it needs the owner's approval
OWNER = "owner"  # lasting, and only the owner can really mend it
PASSING = "passing"  # a state that was repaired once, or a guess
SLIP = "slip"  # a mistake in this call, or in the code being written
UNKNOWN = "unknown"

# What goes into the key besides the cause's name.
SUBJECT = "subject"  # the subject alone, whichever program met it
TOOL = "tool"  # the tool or program, whatever it was asked to do
ACTION = "action"  # what was being run, and the subject
SITE = "site"  # what was being run, and the host that it called
MESSAGE = "message"  # what was being run, and the message less its values


class Cause:
    __slots__ = ("keyed_by", "name", "nature", "pattern")

    def __init__(self, name: str, nature: str, keyed_by: str, keywords: str, regex: str) -> None:
        self.name, self.nature, self.keyed_by = name, nature, keyed_by
        self.pattern = Branched(regex, keywords)


# Any quote. `re` is slow to compile one class of them all, and without {1} it would join the two.
_Q = r"""(?:["'`]|[‘’“”]{1}){0,2}"""
_PROGRAM = r"(?<![\w./+\\-])([\w./+\\-]{1,200}+)"

# fmt: off
CAUSES = (
    Cause("line-endings", LASTING, ACTION, "\\r'|^m", r"\\r'|\^M: bad interpreter"),
    Cause("command-not-found", LASTING, SUBJECT, "command not found: |unknown command: ",
          r"(?:command not found|fish: unknown command): (\S{1,200})"),
    Cause("command-not-found", LASTING, SUBJECT, ": command not found|: not found|未找到命令|找不到命令|指令找不到|找不到指令",
          rf"{_PROGRAM}: command not found|{_PROGRAM}[:：] ?(?:未找到命令|找不到命令|指令找不到|找不到指令)"
          r"|sh: (?:line )?(?:\d{1,9}: )?(?:\w{1,9}: )?(\S{1,200}): not found"),
    # dash says this of an absent program when a folder on PATH cannot be read.
    Cause("command-not-found", LASTING, SUBJECT, ": permission denied",
          r"^(?:/\w{1,9}/)?(?:da)?sh: \d{1,9}: ([\w.+-]{1,60}): Permission denied"),
    Cause("command-not-found", LASTING, SUBJECT,
          "not recognized as|无法将|不会被识别为|部或外部命令|commandnotfound|was not found; run|env: |enoent",
          rf"{_PROGRAM}{_Q} (?:is not recognized as|不会被识别为 cmdlet|不是[内內]部或外部命令|was not found; run)"
          rf"|无法将{_Q}([^”\"]{{1,200}}){_Q}项识别|ObjectNotFound: \(([^:]{{1,200}}):String\)"
          rf".{{0,9}} CommandNot|env: {_Q}([\w.-]{{1,60}}){_Q}: No such file|spawn (\S{{1,200}}) ENOENT"),
    Cause("separator", LASTING, SUBJECT, "statement separator|语句分隔符|invalidendofline",
          r"not a valid statement separator|有效语句分隔符|InvalidEndOfLine"),
    Cause("script-policy", GUARD, SUBJECT, "scripts is disabled|禁止运行脚本",
          r"running scripts is disabled|禁止运行脚本"),
    Cause("reserved-variable", LASTING, SUBJECT, "overwrite variable|覆盖变量",
          r"(?:Cannot overwrite variable|无法覆盖变量) ?(PID|HOME|Host|Error|PSHOME|IsWindows|IsLinux)\b"),
    Cause("read-only-variable", LASTING, SUBJECT, "read-only variable",
          r"^(?:zsh|\(eval\)):.{0,9} read-only variable: (status|history|modules|options|pipestatus)\b"),
    Cause("equals-expansion", LASTING, SUBJECT, "= not found", r"^(?:zsh|\(eval\)):.{0,9} ={1,80} not found"),
    Cause("unexpanded-wildcard", LASTING, SUBJECT, "os error 123", r"^rg: [^*]{0,300}\*.{0,600}os error 123\b"),
    Cause("not-an-executable", LASTING, ACTION, "win32", r"not a valid Win32|不是有效的 ?Win32"),
    Cause("powershell-syntax", LASTING, ACTION,
          "parameter|参数|dev\\null|dev\\\\null|fileopenfailure|parsererror",
          r"parameter cannot be found|找不到与参数名称|找不到接受实际参数|无法绑定参数|Cannot bind parameter"
          r"|(?:Named|Positional)ParameterNotFound|ParameterBindingException|dev\\{1,2}null"
          r"|ParserError:|missing mandatory param|强制参数"),
    Cause("unmatched-glob", LASTING, SUBJECT,
          "no matches found:|unknown sort|unknown file attr|bad pattern|number expected|missing delim",
          r"(?:zsh|\(eval\)):.{0,9} (?:no matches found:|unknown (?:sort specifier|file attribute)"
          r"|bad pattern|number expected|missing delimiter)"),
    Cause("shell-dialect", LASTING, SUBJECT, "bad substitution|unexpected|illegal option -o|declare: -a",
          r"sh: .{0,20}(?:Bad substitution|Syntax error: (?:\"\(\"|redirection) unexpected"
          r"|unexpected operator|Illegal option -o|declare: -A: invalid)"),
    Cause("bsd-syntax", LASTING, ACTION, "sed: 1: |illegal time format|unknown primary",
          r"sed: 1: \".{0,200}\": (?:invalid command|unterminated|undefined label|extra char"
          r"|command \w expects|bad flag)|date: illegal time format|(-\w{1,20}): unknown primary"),
    Cause("quoting", SLIP, ACTION, "syntax error|unexpected eof|parse error|unmatched|语法错误",
          r"sh\b.{0,40}(?:syntax error|unexpected EOF|parse error|unmatched|语法错误)"),
    Cause("module-missing", LASTING, SUBJECT,
          "no module named|cannot find module|cannot find package|cannot load such|no package called",
          rf"(?:No module named|(?<!TS2307: )Cannot find (?:module|package)|no package called"
          rf"|cannot load such file --) (?![\"']?[a-z]:){_Q}(@[\w-]{{1,60}}/[\w-]{{1,60}}|\w[\w-]{{0,60}})"),
    Cause("managed-environment", LASTING, SUBJECT, "externally|pep 668|no virtual env",
          r"externally[- ]managed|See PEP 668|No virtual environment found"),
    Cause("preflight", LASTING, SUBJECT, "preflight", r"preflight: complex interpreter"),
    Cause("option-missing", LASTING, ACTION, "required",
          rf"required (?:option|flag(?:\(s\))?|argument)s?:? {_Q}(?:-\w, )?(--?\w[\w-]{{0,60}}|(?<=\")\w[\w-]{{0,60}})"
          rf"|arguments are required: (?:-\w/)?(--?\w[\w-]{{0,60}})|(?<!\S){_Q}(--\w[\w-]{{0,60}}){_Q} is required"),
    # Outside a repository, `git diff` takes its own options for unknown ones.
    Cause("no-repository", PASSING, SUBJECT, "--no-index", r"^(?:usage: |用法：)git diff --no-index"),
    Cause("schema", SLIP, MESSAGE, ": must |inputvalidationerror", r"^- \S{1,80}: must |^InputValidationError"),
    Cause("unknown-option", LASTING, ACTION,
          "option|flag|argument|switch|选项|選項|开关|開關|参数| --|不支持|` instead of `|unrecognized: ",
          rf"(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|no such|nonexistent|bad)"
          rf" (?:command.line |shorthand |long )?(?:option|flag|argument|switch)s?:? (?:-- )?"
          rf"(?!for\b|to\b|value\b|type\b|\()"
          rf"{_Q}(-{{0,2}}\w[\w.-]{{0,60}})"
          rf"|(?:option|flag|argument) {_Q}(--?\w[\w-]{{0,60}})\S{{0,80}} "
          rf"(?:is unknown|does not exist|not recogni|is not supported|has been removed|which wasn)"
          rf"|(?:does not (?:support|accept|take)|不支持) ?{_Q}(--\w[\w-]{{0,60}})"
          rf"|(?<!\S){_Q}(--\w[\w-]{{0,60}}){_Q} is (?:not|no longer) supported"
          rf"|: (--?\w[\w-]{{0,60}})\S{{0,60}}: unknown option$"
          rf"|illegal option -- (-)$|: unrecognized: (-\w{{1,30}})$|^Option \"([\w-]{{1,60}})\" was replaced by|flag provided but not defined: (\S{{1,60}})|^Use `[\w.-]{{1,60}}` instead of `([\w.-]{{1,60}})`"
          rf"|(?:无效|無效|未知|未识别|无法识别|不适用|不支持)的?(?:选项|選項|参数|开关|開關)[:：]? ?(?:-- )?{_Q}(-{{0,2}}\w[\w-]{{0,60}})"
          r"|無法識別「(--?\w[\w-]{0,60})"),
    Cause("unknown-field", LASTING, ACTION, "unknown|unrecognized key",
          rf"(?:unknown (?:json )?(?:field|encoder|decoder|filter|format|primary or operator)"
          rf"|unrecognized keys?)[: ]{{1,2}}{_Q}([\w.-]{{1,60}})"),
    Cause("unknown-subcommand", LASTING, ACTION, "command|invalid choice|missing script|命令|指令",
          rf"(?:(?:unknown|unrecognized|no such|invalid) (?:sub)?command|invalid choice"
          rf"|missing script|未知的?子?命令):? {_Q}([\w:-]{{1,60}})"
          rf"|'([\w-]{{1,60}})' (?:is not a \w{{1,30}} command|不是一[个個] \w{{1,30}} [命指]令)"),
    Cause("text-not-found", SLIP, ACTION,
          "exact text|to replace|occurrences|old_string|expected lines|no match found|no changes"
          "|modified since|edits[",
          r"Could not find (?:the exact text|a match|edits\[)|String to replace not found"
          r"|Found \d{1,9} (?:occurrences|matches)|Failed to find expected lines|^No match found"
          r"|No changes (?:made|to make)|been modified since"),
    Cause("file-unread", LASTING, TOOL, "has not been read", r"^(?:Error: )?File has not been read yet"),
    Cause("stale-reference", SLIP, ACTION, "snapshot|tab not found|session found|unknown ref",
          r"new snapshot|tab not found|No (?:active )?session found|Unknown ref\b"),
    Cause("read-range", SLIP, ACTION, "beyond end|eisdir|a directory|是一个目录",
          r"beyond end of file|EISDIR|: Is a directory|是一个目录"),
    Cause("too-large", LASTING, TOOL, "exceeds|too large|too long|过大|超过",
          r"exceeds (?:the )?(?:maximum|max\b|\S{1,12} ?\w{0,9} limit|limit)|(?:file|payload|message|entity|input)"
          r" (?:is )?too (?:large|long)|文件过大|(?<!频率)(?<!次数)超过.{0,12}(?:上限|限制)"),
    Cause("unsupported-scheme", LASTING, ACTION, "protocol|scheme",
          rf"(?:unsupported|disallowed) (?:url )?(?:protocol|scheme):? {_Q}([a-z]{{2,12}}):"),
    Cause("unsupported-type", LASTING, ACTION, "unsupported|不支持",
          r"unsupported (?:media|file|image|audio|video|mime|content)[ -](?:type|format)|不支持的?(?:文件|图片|媒体)(?:类型|格式)"),
    Cause("outside-folders", LASTING, TOOL, "not under an allowed", r"not under an allowed"),
    Cause("blocked", GUARD, SITE, "allowed|private|ssrf|allowlist|outside|escapes",
          r"(?:blocked|resolves to).{0,60}(?:private|internal)|SSRF"
          r"|not in (?:the )?allowlist|outside (?:of )?(?:the )?(?:allowed|workspace|sandbox)"
          r"|escapes (?:sandbox|workspace)"),
    Cause("hook-failed", GUARD, ACTION, "hook|pre-commit|pre-push",
          r"(?:pre-commit|pre-push|commit-msg|pre-receive).{0,20}(?:failed|declined|exited)"),
    Cause("certificate", GUARD, SITE, "certificate|host key",
          r"SSL certificate|certificate[ _](?:verify|has expired|signed by)|self.signed cert"
          r"|Host key verification failed"),
    Cause("variable-unset", LASTING, ACTION, "unbound variable|not set|未绑定|未綁定|未设置|environment variable|环境变量|keyerror",
          r"\b((?-i:[A-Z][A-Z0-9_]{2,60}))\W{0,2}(?: unbound variable|(?:env\w{0,8} var\w{0,5} )?(?:is )?not set| 未绑定| 未綁定|未设置"
          r"|environment variable(?: is (?:required|missing)|\W{0,2}$))"
          r"|(?:environment variable(?: not (?:found|set))?|环境变量)[:： ]{0,2}\W?((?-i:[A-Z][A-Z0-9_]{2,60}+))(?!=[01]\b)"
          r"|^KeyError: '((?-i:[A-Z][A-Z0-9_]{1,50}_(?:KEY|TOKEN|SECRET|PASSWORD|URL|DSN|HOME)))'"),
    # An hour's or a day's quota comes back, whatever else its message says is lacking.
    Cause("busy", PASSING, ACTION, "retry in|again in|resets|次日|今日|disabled until|disabled while",
          r"^(?!.*limit: 0\b)(?=.*(?:quota|limit|[额額]))"
          r".*(?:(?:retry|try again|resets?) in \d{1,3} ?(?:h[\d ]|hours?\b|minutes\b)|次日)|今日.{0,12}用完|disabled (?:until \d|while we)"),
    Cause("key-missing", OWNER, TOOL, "key|token|credential|密钥",
          r"missing_\w{1,40}_key|(?:needs|requires|missing|no) (?:an? )?[\w ]{0,30}api.key"
          r"|(?:api.key|(?<!_)token|credentials?) (?:is |are )?(?:not set|not configured|missing|required)"
          r"|(?:缺少|未配置|未设置)[^参]{0,12}(?:密钥|key(?!word)|token)(?! ?参数)"),
    Cause("tool-missing", OWNER, TOOL, "tool",
          rf"^(?:Error: )?(?:Tool {_Q}([\w.:/-]{{1,80}})\S{{0,9}} (?:not found|does not exist)"
          rf"|(?:No such tool(?: available)?|Unknown tool)(?:: {_Q}([\w.:/-]{{1,80}}))?)"),
    Cause("no-browser", OWNER, TOOL, "no supported browser|distribution '|browser \"",
          r"No supported browser|Chromium distribution '[\w-]{1,20}' is not found|Browser \"[\w-]{1,30}\" is not installed"),
    Cause("no-site-check", OWNER, TOOL, "safe to fetch", r"^Unable to verify if domain \S{1,200} is safe to fetch"),
    Cause("tool-disabled", OWNER, TOOL, "disabled|not enabled|configured|未启用|已禁用|未配置",
          r"^(?:Error: )?(?:The )?(?!element|button|input|- )[\w .-]{1,40} (?:is|are) (?:disabled|not enabled|not configured)"
          r"(?! (?:during|until|while|temporarily|(?:for|on) this (?!agent|account|session|user|workspace)))"
          r"|^(?:Error: )?No [\w -]{0,40}(?:model|provider|backend)s? (?:is |are )?configured"
          r"|^.{0,20}(?:未启用|已禁用|未配置)"),
    Cause("needs-root", OWNER, SUBJECT, "are you root|/var/lib/|superuser|as root|以 root",
          r"are you root\?|/var/lib/(?:apt|dpkg)/.{0,80}Permission denied|superuser privilege|must be run as root"
          r"|以 root 用户运行"),
    Cause("needs-password", OWNER, SUBJECT, "sudo",
          r"sudo[:：] ?(?:a (?:password|terminal) is required|no tty|需要密[码碼])"),
    Cause("no-systemd", OWNER, SUBJECT, "systemd", r"not been booted with systemd"),
    Cause("identity-unset", LASTING, SUBJECT, "identity unknown|who you are|身份未知|身分未知",
          r"identity unknown|Please tell me who you are|身份未知|身分未知"),
    Cause("no-user-entry", LASTING, SUBJECT, "getpwuid|for uid|for user id",
          r"getpwuid\(\): uid not found|No user exists for uid|cannot find name for user ID"),
    Cause("dubious-ownership", LASTING, SUBJECT, "dubious ownership|可疑的仓库所有权",
          r"dubious ownership|可疑的仓库所有权"),
    Cause("out-of-memory", LASTING, ACTION, "out of memory|heap limit|outofmemory",
          r"out of memory|heap limit|OutOfMemory"),
    Cause("text-encoding", LASTING, SUBJECT, "codec can't",
          r"'(gbk|cp\d{3,4}|charmap|ascii)' codec can't"),
    Cause("old-python", LASTING, SUBJECT, "unsupported operand",
          r"^(?:E +)?TypeError: unsupported operand type\(s\) for \|: '(?:type|types\.GenericAlias)' and '(?:type|NoneType|types\.GenericAlias)'"),
    Cause("component-missing", LASTING, MESSAGE,
          "install|executable|shared librar|no match for platform|requires|exec format|glibc"
          "|command '|.h: no such|.h' file|visual c++|linker",
          r"(?:not found|missing)\W{1,3}.{0,80}\binstall\b|is not installed|Executable doesn't exist"
          r"|error while loading shared librar|no match for platform|exec format error|GLIBC_"
          r"|command '\S{1,60}' failed: No such file|\.h(?:: No such file|' file not found)"
          r"|Visual C\+\+ .{1,30} is required|linker \S{1,20} not found"
          r"|requires (?:a different )?(?:node|python|java|go)\b"),
    Cause("port-in-use", PASSING, ACTION, "in use|已被占用|已在使用",
          r"address already in use|port \d{1,5} is (?:already )?in use|端口.{0,9}已被占用|地址已在使用"),
    Cause("busy", PASSING, ACTION, "is locked|busy|try again|could not get lock|稍后|获得锁|overloaded|temporarily|maintenance|restart|starting up|recovery mode|deadlock|pending|维护|不可用",
          r"database is locked|(?:resource|file|device|server) (?:is )?busy"
          r"|^(?!.*(?:rate.limit|too many requests|\b429\b|频率[超过限]|频繁)).*(?:try again later|稍后[再重]试)"
          r"|Could not get lock|无法获得锁|overloaded|temporarily (?:un|dis)|(?:for|during|under)(?: \w{1,12})? maintenance"
          r"|: service restart$|is (?:starting up|restarting|in recovery mode)|deadlock (?:detected|found)|in (?:a |the )?pending state|维护中|暂时?不可用"),
    Cause("no-repository", PASSING, SUBJECT, "not a git|git 仓库|git 版本庫",
          r"not a git repository|不是(?:一[个個])? git (?:仓库|版本庫)"),
    Cause("no-project", PASSING, ACTION, "no rule to make|no makefile|could not find|no configuration file|go.mod|没有规则|沒有規則|找不到 makefile",
          r"No rule to make target|no makefile found|could not find \W?(?:Cargo|pyproject)\.toml"
          r"|no configuration file provided|go\.mod file not found|没有规则可|沒有規則可|找不到 makefile"),
    Cause("repository-state", PASSING, MESSAGE,
          "rejected|conflict|index.lock|pathspec|overwritten|upstream|unstaged|divergent",
          r"! \[rejected\]|CONFLICT \(|index\.lock|pathspec .{0,200} did not match|be overwritten by"
          r"|no upstream branch|have unstaged changes|divergent branches"),
    Cause("parameter-missing", LASTING, MESSAGE, "required p",
          r"^must have required property|Missing required parameter|required parameter \S{1,60} is missing"),
    Cause("test-failed", SLIP, ACTION, "assert|fail|✗|✖",
          r"^E {2,}assert|AssertionError|^(?:--- )?(?-i:FAIL(?:ED)?\b(?!: [A-Z][a-z]+ ))|(?<![\w.:])(?<!port )[1-9]\d{0,5} (?:failed|failing)\b"),
    Cause("code-error", SLIP, MESSAGE, "error|undefined|panic|could not resolve \"",
          r"\b(?-i:(?:Syntax|Name|Type|Key|Index|Attribute|Value|Reference|Range|Import|Indentation"
          r"|ZeroDivision|UnboundLocal|JSONDecode)Error)\b|error TS\d|^error\[|:\d{1,7}(?::| -) (?:fatal )?error"
          r"|undefined(?: reference|: )|^panic:|jq: error|no such (?:column|table)|ambiguous column"
          r"|Parse error|Could not resolve \""),
    Cause("path-missing", PASSING, ACTION,
          "no such file|not found|not exist|enoent|没有那个文件|沒有此一檔案|找不到|cannot find|can't open|unavailable",
          r"No such file or directory|(?:File|Path) (?:not found|does not exist)|(?-i:ENOENT)|没有那个文件|file or directory not found"
          r"|沒有此一檔案|找不到(?:路径|指定的)|Cannot find (?:path|module '(?:[./]|[a-z]:))|can't open file"
          r"|workdir .{1,300} (?:does not exist|is unavailable)"),
    Cause("quota-spent", OWNER, TOOL, "quota|credit|balance|余额不足|额度|欠费",
          r"insufficient[_ ](?:quota|credits?|balance)|exceeded your current quota|monthly quota|quota (?:limit )?exceeded for plan|credit balance is too low"
          r"|(?:out of|no) credits|(?:quota|credits?) (?:is |are |has been )?(?:exhausted|used up)"
          r"|余额不足|额度(?:不足|已?用[完尽]|已?耗尽)|欠费"),
    Cause("unauthorized", OWNER, SITE,
          "401|unauthori|authenticat|publickey|not logged|invalid|expired|username|未授权|auth scheme",
          r"(?<![\d.:/])401\b(?![.:]\d)|unauthori[sz]ed|authentication (?:failed|required)|\(publickey"
          r"|not logged in|invalid (?:api.)?(?:key|token)(?! ['\"]\W)|token.{0,12}expired|could not read Username"
          r"|未授权|auth scheme"),
    Cause("forbidden", LASTING, SITE, "403|forbidden|scope",
          r"(?<![\d.:/])403\b(?![.:]\d)(?!.{0,20}rate limit)|: Forbidden|(?:missing|insufficient)[_ ]scope|scopes? is required"),
    Cause("permission-denied", UNKNOWN, ACTION, "denied|permitted|eacces|权限不够|不符權限|拒绝访问|read-only",
          r"(?:Permission|Access(?: is)?) denied|not permitted|(?-i:EACCES)|权限不够|拒絕不符權限|拒绝访问"
          r"|Read-only file system"),
    Cause("rate-limited", PASSING, SITE, "429|rate limit|too many requests|quota|频率|频繁",
          r"(?<![\d.:/])429\b(?![.:]\d)|rate.limit|too many requests|(?<!disk )\bquota(?!tion)|频率(?:超|过|限)|频繁.{0,9}[再重]试"),
    Cause("page-missing", PASSING, SITE, "404", r"(?<![\d.:/])404\b(?![.:]\d)"),
    Cause("server-error", PASSING, SITE, "50|server error",
          r"(?:HTTP\S{0,5}|error:?|status:?|failed) \(?50[0234]\b|Internal Server Error"),
    Cause("unreachable", PASSING, SITE,
          "connect|resolve|enotfound|eai_again|fetch failed|unreachable|连接|連線|recv failure|read timed|dial tcp",
          r"(?:Failed|Unable|Couldn't|could not) (?:to )?(?:connect|resolve host)|(?-i:ECONN\w|ENOTFOUND)"
          r"|Connection (?:refused|reset|timed out|to .{1,80} was refused)|EAI_AGAIN|(?<!web )fetch failed|is unreachable"
          r"|连接(?:超时|被拒绝|失败)|无法连接|拒绝连接|連線被拒絕|Read timed out|dial tcp.{1,80}: (?:i/o timeout|no such host)"),
    Cause("timed-out", PASSING, ACTION, "timed out|timeout|超时|signal|killed|aborted",
          r"timed out|timeout (?:after|\d)|operation was aborted|超时|(?:by|with) signal SIG|^Killed"),
    Cause("bad-arguments", LASTING, MESSAGE,
          "must|required|requires|invalid|should be|expected|convfail|unknown|unsupported|not supported"
          "|additional prop|必须|缺少|无效|不支持|不合法",
          r"\bmust (?:be|have|not|match|contain|include)|\brequired\b|\brequires\b|should be"
          r"|invalid \S{0,40} ?(?:params|argument|param|request|input|function|value|format|type)"
          r"|expected \w{1,20}, (?:received|got)|ConvFail|Unknown (?:target|action|channel)|unsupported"
          r"|not supported|additional propert|必须|缺少|无效|不支持|不合法"),
)
# fmt: on
OTHER = Cause("error", UNKNOWN, MESSAGE, "", "")
BY_NAME = {cause.name: cause for cause in (*CAUSES, OTHER)}
PASS_BY_THEMSELVES = ("unreachable", "server-error", "timed-out", "rate-limited", "busy")
IN_THE_SYNTAX = ("separator", "quoting", "powershell-syntax", "shell-dialect", "unmatched-glob")
# Errors that name no speaker, and the programs that give them.
GIVEN_BY = {
    "managed-environment": ("pip", "python", "uv"),
    "no-repository": ("git", "gh"),
    "identity-unset": ("git commit",),
    "repository-state": ("git",),
    "no-systemd": ("systemctl",),
    "needs-root": ("apt", "apt-get", "dpkg", "dnf", "yum", "pacman", "zypper", "apk"),
    "preflight": ("python", "node"),
}
