"""A host loads a skill and rules made of text that it gives a meaning to. Usage: play_loading.py HOST

It is run a second time on the same text as it was typed, to show that the check can fail.
"""

import os
import sys

from hosts import COMMANDS, PROMPT, model
from stage import HOME, SELFEVOD, report, run, selfevod, write

PROJECT = HOME / "project"
SKILL_CALLS = {
    "claude-code": lambda name: {"name": "Skill", "args": {"skill": name, "args": "FIRST SECOND"}},
    "hermes": lambda name: {"name": "skill_view", "args": {"name": name}},
    "copilot": lambda name: {"name": "skill", "args": {"skill": name}},
}


def play(host):
    command, variables, _ = COMMANDS[host]()
    write(PROJECT / "AGENTS.md", "# Shop\n\nMARK-OWN-LINE\n")
    write(PROJECT / "private.md", "MARK-IMPORTED\n")
    run("git", "init", "-q", cwd=PROJECT)
    if host == "hermes":
        with (HOME / ".hermes/config.yaml").open("a") as config:
            config.write(f"skills:\n  inline_shell: true\n  external_dirs: [{PROJECT}/skills]\n")
    selfevod("connect", host)
    selfevod("init", cwd=PROJECT)
    selfevod("scan")
    (skill,) = PROJECT.glob("skills/auto-generated/*preferences*/SKILL.md")

    def ask():
        calls = [{"calls": [SKILL_CALLS[host](skill.parent.name)]}] if host in SKILL_CALLS else []
        requests = model.expect(PROMPT, [*calls, {"text": "Done."}])
        run(*command, cwd=PROJECT, env=os.environ | variables)
        return {"request": requests[-1], "ran": any(HOME.rglob("MARK-RAN"))}

    written = {path.name: path.read_text("utf-8") for path in (skill, PROJECT / "AGENTS.md")}
    ours = ask()
    for path in (skill, PROJECT / "AGENTS.md"):
        write(path, written[path.name] + (HOME / "as-typed.md").read_text("utf-8"))
    report(ours=ours, written=written, doctor=run(SELFEVOD, "doctor").stdout, as_typed=ask())


play(sys.argv[1])
