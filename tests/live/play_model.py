"""A host's own model answers a packet. Usage: play_model.py HOST"""

import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("rig")))

from hosts import COMMANDS, model
from model_server import Handler
from stage import HOME, SELFEVOD, report, run, selfevod, write

SERVICES_PATH = "/usr/bin:/bin"


def openclaw():
    scripted = {"id": "scripted-1", "name": "Scripted", "contextWindow": 200000, "maxTokens": 4096}
    provider = {"baseUrl": f"{model.url}/v1", "apiKey": "not-a-key", "api": "openai-completions"}
    config = {
        "models": {"providers": {"scripted": {**provider, "models": [scripted]}}},
        "agents": {"defaults": {"model": {"primary": "scripted/scripted-1"}}},
    }
    write(HOME / ".openclaw" / "openclaw.json", config)
    return {}


def add_an_mcp_server(host):
    """Its tools must not be offered either."""
    if host == "hermes":
        with (HOME / ".hermes/config.yaml").open("a") as config:
            config.write(f"mcp_servers:\n  selfevod: {{command: {SELFEVOD}, args: [mcp]}}\n")
    elif host != "openclaw":
        program, scope = ("claude", ["--scope", "user"]) if host == "claude-code" else (host, [])
        run(program, "mcp", "add", *scope, "selfevod", "--", SELFEVOD, "mcp").check_returncode()


def refuse(handler):
    handler.rfile.read(int(handler.headers["Content-Length"]))
    error = {"type": "invalid_request_error", "message": "This plan has no such model"}
    handler.send(400, json.dumps({"type": "error", "error": error}))


def status():
    return json.loads(run(SELFEVOD, "status", "--json").stdout)["model"]


def play(host):
    requests, turns = [], [{"text": (HOME / "answer.json").read_text()}]
    if host == "codex":  # the model tries the tool that cannot be taken away
        turns.insert(0, {"calls": [{"name": "exec", "input": 'text("IT-" + "RAN");'}]})
    model.next_turn = lambda body: requests.append(body) or turns.pop(0)
    variables = os.environ | (openclaw() if host == "openclaw" else COMMANDS[host]()[1])
    add_an_mcp_server(host)
    selfevod("scan")
    offer = selfevod("model", "--use", host, env=variables)
    as_a_service = variables | {"PATH": SERVICES_PATH}
    scans = [json.loads(selfevod("scan", "--json", env=as_a_service)) for _ in range(2)]
    answered, lessons = status(), json.loads(selfevod("list", "--json"))
    Handler.do_POST = refuse
    (HOME / "later.jsonl").rename(HOME / ".openclaw/agents/main/sessions/later.jsonl")
    selfevod("scan", env=as_a_service)
    seen = {"offer": offer, "requests": requests, "scans": scans, "lessons": lessons}
    report(status=answered, fault=status()["fault"], **seen)


play(sys.argv[1])
