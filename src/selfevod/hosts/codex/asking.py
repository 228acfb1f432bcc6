"""One question to Codex's model."""

import json
from pathlib import Path

from selfevod.hosts.asking import Asking, Said
from selfevod.messages import msg

_FEATURES = (
    "hooks shell_tool unified_exec apps plugins multi_agent view_image goals sleep_tool"
    " image_generation browser_use computer_use tool_suggest"
    " code_mode_host"  # its JavaScript tool is still offered, and then has nothing to run in
).split()
_SETTINGS = (
    'web_search="disabled"',
    "agents.enabled=false",
    "skills.include_instructions=false",
    "project_doc_max_bytes=0",
)


def _arguments(prompt: str, usage: Path) -> list[str]:
    return [
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"),
        *(word for feature in _FEATURES for word in ("--disable", feature)),
        *(word for setting in _SETTINGS for word in ("-c", setting)),
        "-",
    ]


def _read(stdout: str, usage: Path) -> Said:
    events = [json.loads(line) for line in stdout.split("\n") if line.startswith("{")]
    last = {event["type"]: event for event in events}
    if "turn.failed" in last:
        return Said(error=str(last["turn.failed"]["error"]["message"]))
    items = [event["item"] for event in events if event["type"] == "item.completed"]
    texts = [item["text"] for item in items if item["type"] == "agent_message"]
    counts = last["turn.completed"]["usage"]
    return Said(str(texts[-1]), int(counts["input_tokens"]) + int(counts["output_tokens"]))


ASKING = Asking(
    "codex",
    _arguments,
    _read,
    reads_stdin=True,
    overhead=9200,
    plain_overhead=12_000,
    tools_left=lambda: msg(
        "its JavaScript `exec`, which selfevod keeps from running, and your MCP servers"
    ),
    caveats=(msg("Your own AGENTS.md goes with each request."),),
)
