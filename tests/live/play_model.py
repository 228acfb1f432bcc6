"""A host's own model answers a packet. Usage: play_model.py HOST"""

import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("rig")))

from hosts import COMMANDS, model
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


def play(host):
    requests, answer = [], (HOME / "answer.json").read_text()
    model.next_turn = lambda body: requests.append(body) or {"text": answer}
    variables = os.environ | (openclaw() if host == "openclaw" else COMMANDS[host]()[1])
    selfevod("scan")
    offer = selfevod("model", "--use", host, env=variables)
    as_a_service = variables | {"PATH": SERVICES_PATH}
    scans = [json.loads(selfevod("scan", "--json", env=as_a_service)) for _ in range(2)]
    status = json.loads(run(SELFEVOD, "status", "--json").stdout)["model"]
    lessons = json.loads(selfevod("list", "--json"))
    report(offer=offer, requests=requests, scans=scans, status=status, lessons=lessons)


play(sys.argv[1])
