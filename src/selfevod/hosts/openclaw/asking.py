"""One question to OpenClaw's model."""

from pathlib import Path

from selfevod.hosts.asking import Asking, Said, json_in
from selfevod.hosts.openclaw.host import HOST


def _arguments(prompt: str, usage: Path) -> list[str]:
    agents = HOST.agents()
    # With several agents, it has to be told whose model and login to use.
    agent = ["--agent", "main" if "main" in agents else agents[0]] if len(agents) > 1 else []
    return ["infer", "model", "run", *agent, "--json", "--prompt", prompt]


def _read(stdout: str, usage: Path) -> Said:
    result = json_in(stdout)
    if "error" in result:
        return Said(error=str(result["error"]["message"]))
    return Said(str(result["outputs"][0]["text"]))


ASKING = Asking("openclaw", _arguments, _read, reads_stdin=False, overhead=0, plain_overhead=0)
