"""`setup --yes`, then a session in each of two projects. Usage: play_setup.py HOST

Before that, it is set up and taken out again, to see what that leaves behind.
"""

import os
import sys

import openclaw
from hosts import COMMANDS, PROMPT, approve_codex_hooks, model
from stage import HOME, report, run, selfevod

PROJECTS = ("shop", "blog")


def every_file():
    """Of a database's -shm only the name counts: any reader takes its locks in there."""
    paths = (path for path in HOME.rglob("*") if path.is_file() and ".cache" not in path.parts)
    return {
        str(path.relative_to(HOME)): path.name.endswith("-shm") or hash(path.read_bytes())
        for path in paths
    }


def left_behind():
    before = every_file()
    selfevod("setup", "--yes")
    selfevod("service", "uninstall")
    selfevod("purge", "--all", "--yes")
    return sorted({name for name, _ in before.items() ^ every_file().items()})


def in_openclaw():
    openclaw.configure(**{name: {"workspace": str(HOME / name)} for name in PROJECTS})
    left = left_behind()
    selfevod("setup", "--yes")
    with openclaw.gateway() as call:
        first = [openclaw.chat(call, "one", PROMPT, agent=name)[0] for name in PROJECTS]
        later = openclaw.chat(call, "one", "And now the monthly ones.", agent="blog")[0]
    return left, first, later


def in_another_host(host):
    for name in PROJECTS:
        run("git", "init", "-q", HOME / name).check_returncode()
    command, variables, call = COMMANDS[host]()
    run(*command, cwd=HOME, env=os.environ | variables)  # it is found by what it has written
    left = left_behind()
    selfevod("setup", "--yes")
    if host == "codex":
        approve_codex_hooks()
    first = []
    for name in PROJECTS:
        requests = model.expect(PROMPT, [{"calls": [call]}, {"text": "Done."}])
        run(*command, cwd=HOME / name, env=os.environ | variables)
        first.append(requests[0])
    return left, first, requests[-1]


def play(host):
    try:
        left, first, later = in_openclaw() if host == "openclaw" else in_another_host(host)
    finally:
        selfevod("stop")
    report(left=left, first=dict(zip(PROJECTS, first, strict=True)), later=later)


play(sys.argv[1])
