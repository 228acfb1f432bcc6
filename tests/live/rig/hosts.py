"""How each host but OpenClaw is pointed at the scripted model."""

import json
import subprocess

from model_server import ModelServer
from stage import HOME, write

PROMPT, COMMAND = "Generate the weekly stats.", "python stats.py --week 12"
model = ModelServer()


def claude_code():
    """Each of these gives the host's command line, its variables and its shell call."""
    write(HOME / ".claude/settings.json", {"permissions": {"allow": ["Bash", "Skill"]}})
    variables = {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    call = {"name": "Bash", "args": {"command": COMMAND, "description": "Run it"}}
    return ["claude", "-p", PROMPT, "--permission-mode", "default"], variables, call


def codex():
    write(
        HOME / ".codex/config.toml",
        'model_provider = "scripted"\nsandbox_mode = "danger-full-access"\n'
        "mcp_optional_startup_grace_ms = 10000\n"  # as the manual advises
        f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{model.url}/v1"\n'
        'wire_api = "responses"\nenv_key = "SCRIPTED_KEY"\n[features]\nplugins = false\n',
    )
    script = f"text((await tools.exec_command({json.dumps({'cmd': COMMAND})})).output);"
    return ["codex", "exec", PROMPT], {"SCRIPTED_KEY": "dummy"}, {"name": "exec", "input": script}


def approve_codex_hooks():
    """Stores what Codex does when its user approves each hook at the terminal."""
    messages = (
        {
            "id": 1,
            "method": "initialize",
            "params": {"clientInfo": {"name": "rig", "version": "1"}},
        },
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(HOME)]}},
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["codex", "app-server"], cwd=HOME, **pipes) as server:
        print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
        reply = next(line for line in map(json.loads, server.stdout) if line.get("id") == 2)
    with (HOME / ".codex/config.toml").open("a") as config:
        for hook in reply["result"]["data"][0]["hooks"]:
            config.write(f"[hooks.state.{json.dumps(hook['key'])}]\n")
            config.write(f'trusted_hash = "{hook["currentHash"]}"\n')


def copilot():
    variables = {
        "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "scripted",
        "COPILOT_OFFLINE": "true",
    }
    call = {"name": "bash", "args": {"command": COMMAND, "description": "Run it"}}
    return ["copilot", "-p", PROMPT, "--allow-all-tools", "--no-auto-update"], variables, call


def hermes():
    write(
        HOME / ".hermes/config.yaml",
        f"model:\n  provider: custom\n  base_url: {model.url}/v1\n  default: scripted\n"
        "  api_key: dummy\n  context_length: 200000\nsecurity:\n  allow_lazy_installs: false\n",
    )
    call = {"name": "terminal", "args": {"command": COMMAND}}
    return ["hermes", "chat", "-Q", "-q", PROMPT], {}, call


COMMANDS = {"claude-code": claude_code, "codex": codex, "copilot": copilot, "hermes": hermes}
