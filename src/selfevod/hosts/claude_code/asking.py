"""One question to Claude Code's model."""

from pathlib import Path

from selfevod.hosts.asking import Asking, Said, json_in

_COUNTED = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")  # fmt: skip


def _arguments(prompt: str, usage: Path) -> list[str]:
    # Not `--bare`, which ignores a subscription's login.
    return [
        "-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--output-format", "json",
        "--system-prompt", "Answer with the JSON that is asked for.",
    ]  # fmt: skip


def _read(stdout: str, usage: Path) -> Said:
    result = json_in(stdout)
    if result.get("is_error"):
        return Said(error=str(result.get("result") or result["subtype"]))
    counts = result.get("usage") or {}
    return Said(str(result["result"]), sum(int(counts.get(name) or 0) for name in _COUNTED))


ASKING = Asking("claude", _arguments, _read, reads_stdin=True, overhead=500, plain_overhead=12_500)
