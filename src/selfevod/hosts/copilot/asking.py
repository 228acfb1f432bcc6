"""One question to Copilot CLI's model."""

from pathlib import Path

from selfevod.hosts.asking import Asking, Said, report_in
from selfevod.messages import msg


def _arguments(prompt: str, usage: Path) -> list[str]:
    # "none" is a name that matches no tool. An empty list would leave them all on.
    return [
        "-s", "--available-tools=none", "--no-custom-instructions", "--disable-builtin-mcps",
        "--no-ask-user", "--no-auto-update", "--usage-output-file", str(usage),
    ]  # fmt: skip


def _read(stdout: str, usage: Path) -> Said:
    counts = (model["usage"] for model in report_in(usage).get("modelMetrics", {}).values())
    return Said(stdout, sum(int(c["inputTokens"]) + int(c["outputTokens"]) for c in counts))


ASKING = Asking(
    "copilot",
    _arguments,
    _read,
    reads_stdin=True,
    overhead=2000,
    plain_overhead=12_000,
    caveats=(
        msg(
            "Each request may count as a premium request, runs your own hooks, and leaves a session, which selfevod does not learn from."
        ),
    ),
)
