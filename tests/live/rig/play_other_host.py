"""A host meets a failure whose fix is in an OpenClaw transcript. Usage: play_other_host.py HOST"""

import os
import sys

from hosts import COMMANDS, PROMPT, approve_codex_hooks, model
from stage import HOME, SELFEVOD, report, run, selfevod, write

PROJECT = HOME / "project"


def add_mcp_server(host):
    if host == "hermes":
        with (HOME / ".hermes/config.yaml").open("a") as config:
            config.write(f"mcp_servers:\n  selfevod: {{command: {SELFEVOD}, args: [mcp]}}\n")
        return
    program, scope = ("claude", ["--scope", "user"]) if host == "claude-code" else (host, [])
    run(program, "mcp", "add", *scope, "selfevod", "--", SELFEVOD, "mcp").check_returncode()


def play(host):
    write(PROJECT / "stats.py", "print('stats ok')\n")
    run("git", "init", "-q", cwd=PROJECT)
    command, variables, call = COMMANDS[host]()
    add_mcp_server(host)
    selfevod("scan")
    selfevod("connect", host)
    doctor_before = run(SELFEVOD, "doctor").stdout
    if host == "codex":
        approve_codex_hooks()
    requests = model.expect(PROMPT, [{"calls": [call]}, {"text": "Done."}])
    run(*command, cwd=PROJECT, env=os.environ | variables)
    report(requests=requests, doctor=[doctor_before, run(SELFEVOD, "doctor").stdout])
    selfevod("disconnect", host)


play(sys.argv[1])
