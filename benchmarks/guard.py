"""The whole guard process, among 5,000 lessons of which 20 are enforced, against `python -c pass`.

python -m benchmarks.guard
"""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import selfevod
from benchmarks.hook import SELFEVOD, against_python, learn, report
from selfevod.calls.output import DENIAL
from tests.transcripts import entries, jsonl, say, user

ROUNDS, TARGET, CLAIMS = 60, 2.2, 19


def enforce(home, environment):
    """One ban, and some claims. Gives a program of those."""
    steps = [user("From now on, never use npm, use pnpm."), say("Understood.")]
    programs = learn(home, environment)[:CLAIMS]
    rows = entries("ban", steps, 60, str(home / ".openclaw/workspace"))
    (home / ".openclaw/agents/main/sessions/ban.jsonl").write_bytes(jsonl(rows))

    def run(*arguments):
        command = [SELFEVOD, *arguments, "--json"]
        return json.loads(subprocess.run(command, env=environment, capture_output=True).stdout)

    run("scan")
    for lesson in run("list"):
        if "npm" in lesson["summary"] or lesson["key"].rpartition(".")[2] in programs:
            assert run("enforce", lesson["id"])["enforced"]
    return programs[0]


def main():
    compileall.compile_dir(Path(selfevod.__file__).parent, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
        absent = enforce(home, environment)
        calls = {
            "passed unread": ("git status --short && ls -la src", False),
            "passed after parsing": ("cd web && pnpm install 2>&1 | grep npm", False),
            "denied by a ban": ("cd web && npm install 2>&1 | tail -5", True),
            "denied by a claim": (f"{absent} stats.py --week 12", True),
        }
        runs = {name: [] for name in calls}
        for number in range(ROUNDS):
            for name, (line, is_denied) in calls.items():
                payload = {
                    "session_id": f"session-{number}",
                    "cwd": str(home / ".openclaw/workspace"),
                    "tool_name": "Bash",
                    "tool_input": {"command": line},
                }
                run = against_python(
                    [SELFEVOD, "hook", "claude-code", "guard"], payload, environment
                )
                assert (DENIAL.encode() in run[0]) == is_denied, name
                runs[name].append(run)
    return 0 if report(runs) <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
