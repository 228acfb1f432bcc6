"""The whole hook process, on a hit among 5,000 lessons, against `python -c pass`.

python -m benchmarks.hook
"""

import itertools
import json
import os
import statistics
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.transcripts import entries, jsonl, missing

LESSONS, ROUNDS, TARGET = 5000, 60, 3.0
SELFEVOD = str(Path(sys.executable).with_name("selfevod"))


def learn(home, environment):
    """Scan a history in which many programs were missing. Gives their names."""
    endings = itertools.islice(itertools.product(string.ascii_lowercase, repeat=3), LESSONS)
    programs = ["tool" + "".join(ending) for ending in endings]
    sessions, workspace = home / ".openclaw/agents/main/sessions", home / ".openclaw/workspace"
    sessions.mkdir(parents=True)
    workspace.mkdir()
    for day in range(LESSONS // 100):
        steps = [s for name in programs[day :: LESSONS // 100] for s in missing(name, f"{name}3")]
        rows = entries(f"day-{day}", steps, day, str(workspace))
        (sessions / f"day-{day}.jsonl").write_bytes(jsonl(rows))
    scan = subprocess.check_output([SELFEVOD, "scan", "--json"], env=environment)
    assert json.loads(scan)["lessons"] >= LESSONS, scan
    return programs


def failure(program, session, cwd):
    return {
        "hook_event_name": "PostToolUseFailure",
        "session_id": session,
        "cwd": str(cwd),
        "tool_name": "Bash",
        "tool_input": {"command": f"{program} stats.py --week 12"},
        "error": f"Exit code 127\n/bin/bash: line 1: {program}: command not found",
    }


def timed(command, payload, environment):
    """A process's output, CPU seconds and wall seconds."""
    started = time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        if payload:
            process.stdin.write(json.dumps(payload).encode())
        process.stdin.close()
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    return output, usage.ru_utime + usage.ru_stime, time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
        programs = learn(home, environment)
        bare, hook = [], []
        for number, program in enumerate(programs[:: LESSONS // ROUNDS]):
            bare.append(timed([sys.executable, "-c", "pass"], None, environment))
            payload = failure(program, f"session-{number}", home / ".openclaw/workspace")
            hook.append(timed([SELFEVOD, "hook", "claude-code"], payload, environment))
            assert f"{program}3".encode() in hook[-1][0], "the hook missed"
    ratios = {}
    for column, clock in ((1, "CPU"), (2, "wall")):
        base, ours = (statistics.median(run[column] for run in runs) for runs in (bare, hook))
        ratios[clock] = ours / base
        print(
            f"{clock}: python {base * 1000:.1f} ms, hook {ours * 1000:.1f} ms, {ours / base:.2f}x"
        )
    return 0 if ratios["CPU"] <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
