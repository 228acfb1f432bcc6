"""How OpenClaw is pointed at the scripted model, and spoken to through its gateway."""

import contextlib
import json
import subprocess
import uuid
from pathlib import Path

from model_server import ModelServer
from stage import HOME, run, write

CONFIG = HOME / ".openclaw" / "openclaw.json"
WORKSPACE = HOME / ".openclaw" / "workspace"
PORT, TOKEN = 18789, "rig-placeholder"
model = ModelServer()


def configure(**agents):
    scripted = {"id": "scripted-1", "name": "Scripted", "contextWindow": 200000, "maxTokens": 4096}
    provider = {"baseUrl": f"{model.url}/v1", "apiKey": "not-a-key", "api": "openai-completions"}
    defaults = {"model": {"primary": "scripted/scripted-1"}, "skipBootstrap": True}
    defaults["compaction"] = {"keepRecentTokens": 50}
    auth = {"mode": "token", "token": TOKEN}
    config = {
        "models": {"providers": {"scripted": {**provider, "models": [scripted]}}},
        "agents": {"defaults": defaults},
        "gateway": {"mode": "local", "bind": "loopback", "port": PORT, "auth": auth},
        "update": {"checkOnStart": False},
        "discovery": {"mdns": {"mode": "off"}},
    }
    if "2026.6." in run("openclaw", "--version").stdout:
        config["models"]["pricing"] = {"enabled": False}
        defaults["memorySearch"] = {"enabled": False}
        named = {"list": [{"id": name, **agent} for name, agent in agents.items()]}
    else:
        config["models"]["catalogRefresh"] = {"enabled": False}
        config["memory"] = {"search": {"enabled": False}}
        named = {"entries": agents, "ownership": "explicit"}
    if agents:
        config["agents"] |= named
    write(CONFIG, "// The owner's comment.\n" + json.dumps(config, indent=2))
    CONFIG.chmod(0o600)


@contextlib.contextmanager
def gateway():
    """Gives a function that calls one of the gateway's methods."""
    server = subprocess.Popen(["openclaw", "gateway", "run"], stdin=subprocess.DEVNULL)
    client = subprocess.Popen(
        ["node", Path(__file__).with_name("rpc.mjs"), str(PORT), TOKEN],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def call(method, **params):
        print(json.dumps({"method": method, "params": params}), file=client.stdin, flush=True)
        print(method, client.stdout.readline()[:300], flush=True)

    try:
        yield call
    finally:
        client.terminate()
        server.terminate()
        server.wait(120)


def chat(call, session, prompt, *commands, agent="main"):
    """Gives the model's requests: one before each command, and one after the last."""
    turns = [{"calls": [{"name": "exec", "args": {"command": line}}]} for line in commands]
    requests = model.expect(prompt, [*turns, {"text": "Done."}])
    key = str(uuid.uuid4())
    call("chat.send", sessionKey=f"agent:{agent}:{session}", message=prompt, idempotencyKey=key)
    call("agent.wait", runId=key, timeoutMs=300_000)
    return requests
