"""One session fails and recovers while the daemon runs, and a second meets the same failure."""

import contextlib
import json
import os
import subprocess
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from model_server import ModelServer
from stage import HOME, report, run, selfevod, write

CONFIG = HOME / ".openclaw" / "openclaw.json"
WORKSPACE = HOME / ".openclaw" / "workspace"
PORT, TOKEN = 18789, "rig-placeholder"
model = ModelServer()


def configure():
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
    else:
        config["models"]["catalogRefresh"] = {"enabled": False}
        config["memory"] = {"search": {"enabled": False}}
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


def chat(call, session, prompt, *commands):
    """Gives the model's requests: one before each command, and one after the last."""
    turns = [{"calls": [{"name": "exec", "args": {"command": line}}]} for line in commands]
    requests = model.expect(prompt, [*turns, {"text": "Done."}])
    key = str(uuid.uuid4())
    call("chat.send", sessionKey=f"agent:main:{session}", message=prompt, idempotencyKey=key)
    call("agent.wait", runId=key, timeoutMs=300_000)
    return requests


def seconds_until_a_skill():
    """From the model's last answer, which ends the task."""
    while time.time() - model.answered < 30:
        for skill in WORKSPACE.glob("skills/auto-generated/*/SKILL.md"):
            return skill.stat().st_mtime - model.answered
        time.sleep(0.02)
    return None


class ClawHub(BaseHTTPRequestHandler):
    """Finds one skill, whose summary is the path that was asked for."""

    def do_GET(self):
        result = {"score": 1, "slug": "pdf", "ownerHandle": "ana", "source": "clawhub"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"results": [{**result, "summary": self.path}]}).encode())


def search_the_hub():
    with HTTPServer(("127.0.0.1", 0), ClawHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        variables = os.environ | {"OPENCLAW_CLAWHUB_URL": f"http://127.0.0.1:{hub.server_port}"}
        return json.loads(selfevod("hub", "search", "merge", "pdf", "--json", env=variables))


def play():
    configure()
    for name in ("report", "stats"):
        write(WORKSPACE / f"{name}.py", f"print('{name} ok')\n")
    before = CONFIG.read_text()
    selfevod("connect", "openclaw")
    second_connect = selfevod("connect", "openclaw")
    selfevod("start")
    try:
        with gateway() as call:
            chat(call, "one", "Run the sales report.", "python report.py", "python3 report.py")
            delay = seconds_until_a_skill()
            twice = ("python stats.py --week 12", "python stats.py")
            requests = chat(call, "two", "Generate today's stats.", *twice)
            chat(call, "two", "Thank you. " * 40)
            call("sessions.compact", key="agent:main:two")
            compacted = chat(call, "two", "Generate them once more.", "python stats.py --all")
            entry = ("--kind", "best_practice", "Sign invoices with the finance key")
            selfevod("learnings", "add", *entry, cwd=WORKSPACE)
            reminded = chat(call, "three", "Sign the March invoices.")
    finally:
        selfevod("stop")
    selfevod("disconnect", "openclaw")
    with gateway() as call:  # the host may take a restored config for a damaged one
        disconnected = chat(call, "four", "Generate the stats again.", "python stats.py")
    report(
        hub=search_the_hub(),
        disconnected_request=disconnected[-1],
        skill_delay=delay,
        requests=requests,
        result_after_compaction=[m for m in compacted[-1]["messages"] if m["role"] == "tool"][-1],
        later_request=reminded[0],
        second_connect=second_connect,
        config_before=before,
        config_after=CONFIG.read_text(),
    )


play()
