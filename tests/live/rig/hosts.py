"""How each host but OpenClaw is pointed at the scripted model."""

import json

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
        f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{model.url}/v1"\n'
        'wire_api = "responses"\nenv_key = "SCRIPTED_KEY"\n[features]\nplugins = false\n',
    )
    script = f"text((await tools.exec_command({json.dumps({'cmd': COMMAND})})).output);"
    return ["codex", "exec", PROMPT], {"SCRIPTED_KEY": "dummy"}, {"name": "exec", "input": script}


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
