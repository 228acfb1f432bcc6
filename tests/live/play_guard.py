"""A host meets an enforced ban, and then a guard that is broken. Usage: play_guard.py HOST

Each banned call would leave a file behind, which shows whether it ran.
"""

import contextlib
import json
import os
import shutil
import site
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("rig")))

import openclaw
from hosts import COMMAND, COMMANDS, PROMPT, approve_codex_hooks, model
from stage import HOME, SELFEVOD, report, run, selfevod, write

INSTALL = HOME / "install"


def removable_selfevod():
    """A second installation, as the real one cannot be deleted."""
    run(sys.executable, "-m", "venv", "--without-pip", INSTALL).check_returncode()
    (packages,) = INSTALL.glob("lib/*/site-packages")
    write(packages / "real.pth", f"import site; site.addsitedir({site.getsitepackages()[0]!r})\n")
    script = INSTALL / "bin/selfevod"
    write(script, f"#!{INSTALL}/bin/python\n" + Path(SELFEVOD).read_text().partition("\n")[2])
    script.chmod(0o755)
    return script


@contextlib.contextmanager
def on_openclaw(connect):
    """Each of these gives the project, and a function that has the agent run commands."""
    openclaw.configure()
    connect()
    sessions = (f"guard-{number}" for number in range(100))
    with openclaw.gateway() as call:
        yield openclaw.WORKSPACE, lambda *lines: openclaw.chat(call, next(sessions), PROMPT, *lines)


@contextlib.contextmanager
def on_other_host(host, connect):
    project = HOME / "project"
    command, variables, call = COMMANDS[host]()
    for profile in HOME.glob(".hermes/profiles/*"):
        shutil.copy(HOME / ".hermes/config.yaml", profile)
    connect()

    def chat(*lines):
        if host == "codex":  # as its user would, whenever there is a new hook
            config = HOME / ".codex/config.toml"
            config.write_text(config.read_text().partition("[hooks.state.")[0])
            approve_codex_hooks()
        calls = [json.loads(json.dumps(call).replace(COMMAND, line)) for line in lines]
        requests = model.expect(PROMPT, [*({"calls": [c]} for c in calls), {"text": "Done."}])
        run(*command, cwd=project, env=os.environ | variables)
        return requests

    yield project, chat


def play(host):
    if host != "openclaw":
        run("git", "init", "-q", HOME / "project").check_returncode()
    script = removable_selfevod()

    def connect():
        selfevod("scan")
        run(script, "connect", host).check_returncode()

    with (
        on_openclaw(connect) if host == "openclaw" else on_other_host(host, connect) as (
            project,
            chat,
        )
    ):
        for lesson in json.loads(selfevod("list", "--json")):
            selfevod("enforce", lesson["id"])
        absent = "date >> tries; python stats.py"
        requests = chat("npm -v > banned", "echo npm > innocent", absent, absent)
        selfevod("scan")
        seen = {"requests": requests, "lessons": json.loads(selfevod("list", "--json"))}
        (index,) = HOME.rglob("recall.index")
        whole = index.read_bytes()
        index.write_bytes(b"\xff" * 100)
        chat("npm -v > index-broken")
        index.write_bytes(whole)
        chat("npm -v > index-mended")
        shutil.rmtree(INSTALL)
        chat("npm -v > program-removed")
    tries = (project / "tries").read_text().splitlines() if (project / "tries").exists() else []
    report(**seen, ran=sorted(path.name for path in project.iterdir()), tries=len(tries))


play(sys.argv[1])
