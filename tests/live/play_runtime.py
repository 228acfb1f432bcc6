"""OpenClaw hands its turns to another host. Usage: play_runtime.py RUNTIME OTHER_HOSTS_PATH"""

import json
import shutil
import sys
import uuid
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("rig")))

from openclaw import CONFIG, WORKSPACE, configure, gateway, model
from stage import HOME, SELFEVOD, report, run, selfevod, write


def on_claude_cli(config, path):
    """Each of these sets the host up, and gives the runtime's own shell call."""
    (HOME / "bin").mkdir()
    (HOME / "bin/claude").symlink_to(shutil.which("claude", path=path))
    variables = {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    write(HOME / ".claude/settings.json", {"env": variables})
    config["agents"]["defaults"]["model"] = {"primary": "claude-cli/claude-sonnet-5"}
    return lambda line: {"name": "Bash", "args": {"command": line, "description": "Run it"}}


def on_codex(config, path):
    address = f"{model.url}/v1"
    listed = {"id": "gpt-5.5", "name": "Scripted", "agentRuntime": {"id": "codex"}}
    provider = {"baseUrl": address, "apiKey": "dummy", "api": "openai-responses"}
    config["models"]["providers"]["codex"] = {**provider, "models": [listed]}
    config["models"]["providers"]["openai"] = {**provider, "models": []}  # for side requests
    config["agents"]["defaults"]["model"] = {"primary": "codex/gpt-5.5"}
    server = {"args": ["app-server", "--listen", "stdio://", "-c", f'openai_base_url="{address}"']}
    # It trusts that plugin only if it has installed it itself, here from npm's cache.
    run("openclaw", "plugins", "install", "@openclaw/codex@2026.9.5").check_returncode()
    config["plugins"] = json.loads(CONFIG.read_text())["plugins"]
    config["plugins"]["entries"]["codex"]["config"] = {"appServer": server}
    return lambda line: {"name": "exec_command", "args": {"cmd": line}}


def play(runtime, path):
    selfevod("scan")
    shutil.rmtree(HOME / ".openclaw/agents")  # it would want to migrate these older transcripts
    configure()
    config = json.loads(CONFIG.read_text().partition("\n")[2])
    shell_call = {"claude-cli": on_claude_cli, "codex": on_codex}[runtime](config, path)
    write(CONFIG, config)
    selfevod("connect", "openclaw")
    doctor = run(SELFEVOD, "doctor").stdout
    if runtime == "claude-cli":
        selfevod("connect", "claude-code")
    lessons = json.loads(selfevod("list", "--json"))
    selfevod("enforce", next(lesson["id"] for lesson in lessons if "npm" in lesson["told"]))
    with gateway() as call:

        def chat(prompt, *lines):
            turns = [{"calls": [shell_call(line)]} for line in lines]
            requests, key = model.expect(prompt, [*turns, {"text": "Done."}]), str(uuid.uuid4())
            call("chat.send", sessionKey="agent:main:one", message=prompt, idempotencyKey=key)
            call("agent.wait", runId=key, timeoutMs=200_000)
            return requests

        requests = chat("Generate the stats.", "npm -v > banned", "echo > innocent", "python a.py")
        requests += chat("Thank you.")
    report(requests=requests, doctor=doctor, ran=[path.name for path in WORKSPACE.iterdir()])


play(*sys.argv[1:])
