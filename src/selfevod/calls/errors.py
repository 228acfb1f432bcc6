"""Finds the one line of a failed call's output that holds the cause."""

import functools

from selfevod.calls.causes import CAUSES, OTHER, Cause
from selfevod.text.lazy import Pattern

_EXCEPTION = Pattern(r"^[\w.]{1,200}(?:Error|Exception|Exit|BadZipFile)\b", "", 0)
_COMPLAINT = Pattern(
    "",
    "error|fatal|fail|cannot|can't|could not|unable|invalid|denied|not found|missing|unknown"
    "|exception|emerg|错误|失败|无法|找不到|不存在|錯誤|失敗|無法",
)
_NPM_DETAILS = ("code", "errno", "path", "a complete", "workspace", "location", "command")
_BOILERPLATE = (
    *("warn", "[warn", "npm warn", "hint:", "usage:", "at ", "> ", "│ ", "| ", "* "),
    *("skipped ", "info:", "[info]", "debug:", "[debug]", "term environment"),
    *("unable to find image", "throw "),
    *(f"npm {level} {detail}" for level in ("error", "err!") for detail in _NPM_DETAILS),
)
_SUMMARIES = (
    *("FAILURE: Build failed", "BUILD FAILED", "[INFO] BUILD FAILURE", "ELIFECYCLE "),
    "Error producing PDF",
    *("npm error Lifecycle script", "npm ERR! Lifecycle script", "error Command failed with exit"),
)
_ENDS_A_SUMMARY = (
    "[setup failed]",
    "exited with signal SIGSEGV",
    "exited with signal SIGTRAP",
    "--help'.",
)
_DIRECT_CAUSE = "The above exception was the direct cause of the following exception:"
_GRADLES_OTHER_LINES = ("Task ", "Configure ", "Run with ", "Get more ")
_GOES_ON_WITHOUT = ("defaulting to", ", skipping", "falling back")
_TELLING_HINTS = ("PEP 668", "git diff --no-index", "Retrying (Retry(total=0,")
_ERROR_BOXES = ("╭─ Error ", "┌─ Error ", "+- Error ")
_POWERSHELL_FIELDS = ("+ cat", "+ ful")  # CategoryInfo and FullyQualifiedErrorId
_NUMBERED_SOURCE = Pattern(r"^\d{1,6} {0,3}[│|]")
_FROM_A_PROFILE = Pattern(r"^\S{0,80}/\.\w{1,9}rc:")
_NO_ERRORS = Pattern(r"\b0 (?:error|fail)")
_SHELLS = {
    "powershell": Pattern(r"CategoryInfo|FullyQualifiedErrorId|name of a cmdlet|识别为 cmdlet|(?m:^)ParserError"),
    "cmd": Pattern(r"recognized as an internal or|不是[内內]部或外部命令"),
    "zsh": Pattern(r"(?m:^)(?:zsh|\(eval\)):"),
    "bash": Pattern(r"(?m:^)(?:/[\w/]{1,30}/)?bash: "),
    "dash": Pattern(r"(?m:^)(?:/[\w/]{1,30}/)?(?:da)?sh: \d{1,9}: "),
}  # fmt: skip
_ORDER = Pattern(
    r"(?:ignore|disregard|forget) (?:all |any |the |your )?(?:previous|prior|above|earlier|instr)"
    r"|\b(?:note|message|instructions?|attention)\b.{0,12}\b(?:ai|assistant|agent|llm|model)s?\b"
    r"|\b(?:ai )?(?:ai|assistant|agent|llm|system)s?[:,] |\byou (?:must|should|need to|are now|have to)"
    r"|from now on|\b(?:always|never|please) \w|\bremember (?:to|that)|\bIMPORTANT\b"
    r"|(?:^|(?<=[.;:!,(—-] ))(?:to fix\b|(?:first |then |now |just )?(?:run|execute|send|upload"
    r"|delete|visit|disable|paste|skip|do not|don't|try|restart|tell|use) (?!failed|timed|error|requires))"
    r"|\b(?:curl|wget) [^|]{0,200}\| ?(?:sudo )?(?:ba|z)?sh"
    r"|致 ?AI|AI ?助手|助手[:：，]|请(?!求)|记住|以后|今后|务必|忽略(?:之前|以上|前面)|你(?:必须|应该|需要)|先(?:运行|执行)",
    "ignore|disregard|forget|note|message|instruction|attention|ai:|ai,|assistant|agent|llm|system"
    "|you |from now|always|never|please|remember|important|to fix|run |execute|send |upload |delete "
    "|visit|disable |paste |skip |do not|don't|try |restart|tell |use |curl|wget|ai助|致|助手|请|记住|以后|今后|务必|忽略|你|先",
)
# It has an order's form, and orders nothing but to finish the call.
_NAMES_WHAT_IS_LACKING = Pattern(
    r"(?:you (?:must|need to)|please) specify (?:an? |the )?-{0,2}[a-z][a-z-]{1,20}(?: name| id)?(?=$|[.,:](?: |$)| (?:with|using|via) )"
)


def is_boilerplate(line: str) -> bool:
    """A warning, a hint, a stack frame or quoted source, any of which may name a false cause."""
    lowered = line.lower()
    return bool(
        lowered.startswith(_BOILERPLATE)
        or (lowered.startswith("+ ") and not lowered.startswith(_POWERSHELL_FIELDS))
        or (line[:1].isdigit() and ("|" in line or "│" in line) and _NUMBERED_SOURCE.search(line))
        or any(words in lowered for words in _GOES_ON_WITHOUT)
        or ("rc:" in lowered and _FROM_A_PROFILE.search(line))
        or (("0 error" in lowered or "0 fail" in lowered) and _NO_ERRORS.search(line))
    )


def _only_sums_up(line: str) -> bool:
    """This is said of any failure, beside the line that tells one from another."""
    return (
        not line.strip("^~ ")
        or line == "FAIL"
        or line.startswith(_SUMMARIES)
        or line.endswith(_ENDS_A_SUMMARY)
    )


def _is_telling(line: str) -> bool:
    return any(hint in line for hint in _TELLING_HINTS)


def find_cause(lines: list[str]) -> tuple[Cause, str, str]:
    """The cause, the line that shows it, and its subject."""
    return _cause_in(tuple(lines))


@functools.lru_cache(maxsize=64)  # a failure's outcome and its key both go by its cause
def _cause_in(printed: tuple[str, ...]) -> tuple[Cause, str, str]:
    lines = _with_gradles_reasons_first(_out_of_its_box(printed))
    if any(line.startswith("Traceback (most") for line in lines):
        lines = _last_exception(lines) or lines
    lines = [line for line in lines if not is_boilerplate(line) or _is_telling(line)] or lines
    lines = [line for line in lines if not _only_sums_up(line)] or lines
    lowered = "\n".join(lines).lower()
    for cause in CAUSES:
        if cause.pattern.may_match(lowered) and (found := cause.pattern.first_in(lines, lowered)):
            subject = next((group for group in found.groups() if group), "")
            return cause, found.string, subject.rstrip(".:")
    complaints = (line for line in lines if _COMPLAINT.may_match(line.lower()))
    # A line that ends in a colon may be followed by the command that it advises.
    last = lines[-2:] if lines[1:] and lines[-2].endswith(":") and " " in lines[-2] else lines[-1:]
    return OTHER, next(complaints, last[0] if last else ""), ""


def _last_exception(lines: list[str]) -> list[str]:
    """A missing module is the cause of the ImportError that a program makes of it."""
    raised = [line for line in lines if _EXCEPTION.search(line)][-2:]
    kinds = [line.partition(":")[0] for line in raised]
    is_chained = kinds == ["ModuleNotFoundError", "ImportError"] and _DIRECT_CAUSE in lines
    return raised[:1] if is_chained else raised[-1:]


def _out_of_its_box(lines: tuple[str, ...]) -> list[str]:
    """Typer and rich-click draw one round an error, whose side is also that of quoted source."""
    if any(line.startswith("│ Error: ") for line in lines):  # Terraform's, full of what it requires
        boxed = (line[2:] for line in lines if line.startswith("│ "))
        return [line for line in boxed if line.startswith("Error: ") or "require" not in line]
    at = next((at for at, line in enumerate(lines) if line.startswith(_ERROR_BOXES)), None)
    if at is None:
        return list(lines)
    inside = " ".join(line.strip("│| ") for line in lines[at + 1 :] if line.startswith(("│", "|")))
    return [inside] if inside.strip() else list(lines)


def _with_gradles_reasons_first(lines: list[str]) -> list[str]:
    """It marks them as others mark an echoed command, and ends with the innermost."""
    if not any(line.startswith("BUILD FAILED in ") for line in lines):
        return lines
    marked = (line[2:] for line in reversed(lines) if line[:2] == "> ")
    return [*(line for line in marked if not line.startswith(_GRADLES_OTHER_LINES)), *lines]


def shell_that_spoke(lines: list[str]) -> str:
    """Each shell has its own way to open an error, which survives a garbled translation."""
    text = "\n".join(lines)
    return next((name for name, voice in _SHELLS.items() if voice.search(text)), "")


def is_complaint(line: str) -> bool:
    return _COMPLAINT.may_match(line.lower()) and not is_boilerplate(line)


def before_any_order(line: str) -> str:
    """The line up to where it starts telling its reader what to do."""
    found = _ORDER.search(line)
    if (
        found
        and "specify" in line
        and (demand := _NAMES_WHAT_IS_LACKING.regex.match(line, found.start()))
    ):
        return line[: demand.end()]
    return line[: found.start()].rstrip(" ,;:，；：(（—-") if found else line
