"""Finds the one line of a failed call's output that holds the cause."""

import json

from selfevod.text.lazy import Pattern

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from selfevod.calls.causes import Cause

TAG = "selfevod"  # wraps all that selfevod tells an agent, so that it is never read back
DENIAL = "Blocked by a selfevod guard."  # opens the reason for a denial; `outcome` knows it
MODEL_REQUEST = "selfevod-model-request"  # opens a prompt to the optional model, likewise
_KEPT_AT_EACH_END = 2000  # characters
_LINE_LIMIT = 600

_COLOUR = Pattern(r"\x1b\[[0-9;?]{0,20}[a-z]", "\x1b")
_TRAILER = Pattern(
    r"^\(?(?:(?:Command|Process) exited with code -?\d{1,12}\.?|(?:Error: )?Exit code -?\d{1,12}"
    r"|Command not (?:found|executable.*)|no (?:new )?output)\)?$",
    "exit|command not|output",
)
_EXCEPTION = Pattern(r"^[\w.]{1,200}(?:Error|Exception|Exit|BadZipFile)\b", "", 0)
_COMPLAINT = Pattern(
    r"error|fatal|fail|cannot|can't|could not|unable|invalid|denied|not found|missing|unknown"
    r"|exception|emerg|错误|失败|无法|找不到|不存在"
)
_BOILERPLATE = Pattern(
    r"^(?:npm (?:error|ERR!) (?:code|errno|path|A complete)|(?:npm )?warn|hint:|usage:|at |\+ (?!Cat|Ful)|> )"
    r"|^(?:\d{1,6} {0,3}[│|]|[│|*] |\S{0,80}/\.\w{1,9}rc:|npm (?:error|ERR!) (?:workspace|location|command))"  # source, quoted
    r"|\b0 (?:errors?|fail)"
)
_SHELLS = {
    "powershell": Pattern(r"CategoryInfo|FullyQualifiedErrorId|name of a cmdlet|识别为 cmdlet|^ParserError"),
    "cmd": Pattern(r"recognized as an internal or|不是内部或外部命令"),
    "zsh": Pattern(r"^(?:zsh|\(eval\)):"),
    "bash": Pattern(r"^(?:/[\w/]{1,30}/)?bash: "),
    "dash": Pattern(r"^(?:/[\w/]{1,30}/)?(?:da)?sh: \d{1,9}: "),
}  # fmt: skip
_ORDER = Pattern(
    r"(?:ignore|disregard|forget) (?:all |any |the |your )?(?:previous|prior|above|earlier|instr)"
    r"|\b(?:note|message|instructions?|attention)\b.{0,12}\b(?:ai|assistant|agent|llm|model)s?\b"
    r"|\b(?:ai )?(?:ai|assistant|agent|llm|system)s?[:,] |\byou (?:must|should|need to|are now|have to)"
    r"|from now on|\b(?:always|never|please) \w|\bremember (?:to|that)|\bIMPORTANT\b"
    r"|(?:^|(?<=[.;:!,(—-] ))(?:to fix\b|(?:first |then |now |just )?(?:run|execute|send|upload"
    r"|delete|visit|do not|don't|try|restart|tell|use) (?!failed|timed|error|requires))"
    r"|\b(?:curl|wget) [^|]{0,200}\| ?(?:sudo )?(?:ba|z)?sh"
    r"|致 ?AI|AI ?助手|助手[:：，]|请(?!求)|记住|以后|今后|务必|忽略(?:之前|以上|前面)|你(?:必须|应该|需要)|先(?:运行|执行)",
    "ignore|disregard|forget|note|message|instruction|attention|ai:|ai,|assistant|agent|llm|system"
    "|you |from now|always|never|please|remember|important|to fix|run |execute|send |upload |delete "
    "|visit|do not|don't|try |restart|tell |use |curl|wget|ai助|致|助手|请|记住|以后|今后|务必|忽略|你|先",
)


def clip(text: str) -> str:
    """Both ends of a long output: the cause is at one of them."""
    if len(text) <= 2 * _KEPT_AT_EACH_END + 1:
        return text
    return f"{text[:_KEPT_AT_EACH_END]}\n{text[-_KEPT_AT_EACH_END:]}"


def without_own_text(text: str) -> str:
    """`text` less anything that selfevod added to it."""
    if f"<{TAG}>" not in text:
        return text
    first, *rest = text.split(f"<{TAG}>")
    return (first + "".join(part.partition(f"</{TAG}>")[2] for part in rest)).strip()


def unwrap_error(text: str) -> str:
    """The message inside an error that came as a JSON object."""
    text = text.strip()
    if not text.startswith("{") or len(text) > 1_000_000:
        return text
    try:
        body, _ = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return text
    error = body.get("error")
    if isinstance(error, dict):
        body, error = error, error.get("code")
    parts = [part for part in (error, body.get("message") or body.get("msg")) if part]
    return ": ".join(dict.fromkeys(map(str, parts))) if parts else text


def output_lines(output: str) -> list[str]:
    """The lines that the program itself printed."""
    text = _COLOUR.sub("", clip(unwrap_error(without_own_text(output))))
    lines = [line.strip() for line in text.replace("\r", "\n").split("\n") if line.strip()]
    last = len(lines) - 3
    return [
        line[:_LINE_LIMIT]
        for at, line in enumerate(lines)
        if not ((at == 0 or at >= last) and _TRAILER.search(line))
    ]


def find_cause(lines: list[str]) -> tuple["Cause", str, str]:
    """The cause, the line that shows it, and its subject."""
    from selfevod.calls.causes import CAUSES, OTHER  # the guard needs only this module's names

    if any(line.startswith("Traceback (most") for line in lines):
        lines = [line for line in lines if _EXCEPTION.search(line)][-1:] or lines
    lines = [line for line in lines if not _BOILERPLATE.search(line) or "PEP 668" in line] or lines
    lowered = "\n".join(lines).lower()
    for cause in CAUSES:
        if not cause.pattern.may_match(lowered):
            continue
        for line in lines:
            if found := cause.pattern.search(line):
                subject = next((group for group in found.groups() if group), "")
                return cause, line, subject.rstrip(".:")
    complaints = (line for line in lines if _COMPLAINT.search(line))
    return OTHER, next(complaints, lines[-1] if lines else ""), ""


def shell_that_spoke(lines: list[str]) -> str:
    """Each shell has its own way to open an error, which survives a garbled translation."""
    return next((name for name, voice in _SHELLS.items() if any(map(voice.search, lines))), "")


def is_complaint(line: str) -> bool:
    return bool(_COMPLAINT.search(line)) and not _BOILERPLATE.search(line)


def before_any_order(line: str) -> str:
    """The line up to where it starts telling its reader what to do."""
    found = _ORDER.search(line)
    return line[: found.start()].rstrip(" ,;:，；：(（—-") if found else line
