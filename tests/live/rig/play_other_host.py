"""A host meets a failure whose fix is in an OpenClaw transcript. Usage: play_other_host.py HOST"""

import json
import os
import subprocess
import sys

from hosts import COMMANDS, PROMPT, model
from stage import HOME, SELFEVOD, report, run, selfevod, write

PROJECT = HOME / "project"


def approve_codex_hooks():
    """Stores what Codex does when its user approves each hook at the terminal."""
    messages = (
        {
            "id": 1,
            "method": "initialize",
            "params": {"clientInfo": {"name": "rig", "version": "1"}},
        },
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(PROJECT)]}},
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["codex", "app-server"], cwd=PROJECT, **pipes) as server:
        print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
        reply = next(line for line in map(json.loads, server.stdout) if line.get("id") == 2)
    with (HOME / ".codex/config.toml").open("a") as config:
        for hook in reply["result"]["data"][0]["hooks"]:
            config.write(f"[hooks.state.{json.dumps(hook['key'])}]\n")
            config.write(f'trusted_hash = "{hook["currentHash"]}"\n')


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
