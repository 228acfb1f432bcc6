"""One session fails and recovers while the daemon runs, and a second meets the same failure."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

from openclaw import CONFIG, WORKSPACE, chat, configure, gateway, model
from stage import report, selfevod, write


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
