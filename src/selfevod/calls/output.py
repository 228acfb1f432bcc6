"""What a call printed, less what its host or selfevod put round it."""

from selfevod.text import quick_json
from selfevod.text.lazy import Pattern

TAG = "selfevod"  # wraps all that selfevod tells an agent, so that it is never read back
DENIAL = "Blocked by a selfevod guard."  # opens the reason for a denial; `outcome` knows it
MODEL_REQUEST = "selfevod-model-request"  # opens a prompt to the optional model, likewise
BRIEF_OUTPUT = 500  # characters, as of a script that prints its error and exits 0
_KEPT_AT_EACH_END = 2000  # characters
_LINE_LIMIT = 600

# Colours and cursor moves; a window's title or a link; and the short ones, as `tput sgr0` prints.
_ESCAPE = Pattern(
    r"\x1b(?:\[[0-?]{0,60}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[ -/]?[0-~])"
)
# The hook meets these on every failure, and plain words cost it far less than a pattern.
_TRAILERS = ("command not found", "no output", "no new output")
_BEFORE_A_CODE = ("exit code", "error: exit code")
_BEFORE_A_CODE_IN_A_SENTENCE = ("command exited with code", "process exited with code")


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


def is_an_error_object(output: str) -> bool:
    head = "".join(output[:80].split())
    is_turned_off = head[:1] == "{" and '"disabled":true,"error":"' in head
    return is_turned_off or head.startswith(
        ('{"error":"', '{"error":{', '{"status":"error"', '{"ok":false')
    )


def unwrap_error(text: str) -> str:
    """The message inside an error that came as a JSON object."""
    text = text.strip()
    if not text.startswith("{") or len(text) > 1_000_000:
        return text
    try:
        body, _ = quick_json.first_value(text)
    except (ValueError, RecursionError):
        return text
    error = body.get("error")
    if isinstance(error, dict):
        body, error = error, error.get("code")
    parts = [part for part in (error, body.get("message") or body.get("msg")) if part]
    return ": ".join(dict.fromkeys(map(str, parts))) if parts else text


def without_escapes(text: str) -> str:
    """Less what a program sent to the terminal, and not to its reader."""
    return _ESCAPE.regex.sub("", text) if "\x1b" in text else text


def output_lines(output: str) -> list[str]:
    """The lines that the program itself printed."""
    text = without_escapes(clip(unwrap_error(without_own_text(output))))
    stripped = map(str.strip, text.replace("\r", "\n").split("\n"))
    lines = [line for line in stripped if line]
    last = len(lines) - 3
    return [
        line[:_LINE_LIMIT]
        for at, line in enumerate(lines)
        if 0 < at < last or not _is_a_trailer(line)
    ]


def _is_a_trailer(line: str) -> bool:
    """What a host puts before or after a command's output."""
    text = line.lower().removeprefix("(").removesuffix(")")
    words, _, code = text.rpartition(" ")
    if words in _BEFORE_A_CODE_IN_A_SENTENCE:
        code = code.removesuffix(".")
    elif words not in _BEFORE_A_CODE:
        return text in _TRAILERS or text.startswith("command not executable")
    return code.isascii() and code.removeprefix("-").isdigit()
