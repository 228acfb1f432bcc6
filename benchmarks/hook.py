"""The whole hook process, on typical events among 5,000 lessons, against `python -c pass`.

python -m benchmarks.hook
"""

import compileall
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

import selfevod
from tests.transcripts import entries, jsonl, missing, say, sh, user

LESSONS, ROUNDS, TARGET = 5000, 40, 2.0
SELFEVOD = str(Path(sys.executable).with_name("selfevod"))
# Each has the call that fails, its output and exit code, the call that works, and a word of the fix.
FIXED = {
    "an unknown option": (
        "grep -oP 'id=\\d+' logs/app.log | sort -u",
        "grep: invalid option -- P\nusage: grep [-abcdDEFGHhIiJLlMmnOopqRSsUVvwXxZz] [-A num]",
        2,
        "grep -oE 'id=[0-9]+' logs/app.log | sort -u",
        "-E",
    ),
    "a refused install": (
        "pip install requests",
        "error: externally-managed-environment\n\n× This environment is externally managed\n"
        "hint: See PEP 668 for the detailed specification.",
        1,
        ".venv/bin/pip install requests",
        ".venv",
    ),
    "a traceback": (
        "cd reports && python3 build.py --month 2026-05",
        'Traceback (most recent call last):\n  File "/srv/reports/build.py", line 3, in <module>\n'
        "    import yaml\nModuleNotFoundError: No module named 'yaml'",
        1,
        "cd reports && .venv/bin/python build.py --month 2026-05",
        ".venv",
    ),
    "a message of no known kind": (
        "helm template web ./chart",
        "Error: found in Chart.yaml, but missing in charts/ directory: redis",
        1,
        "helm dependency build ./chart && helm template web ./chart",
        "dependency",
    ),
}
TEST_RUN = (
    "collected 41 items\n\ntests/test_api.py .....F..\n\n    def test_total():\n"
    ">       assert total([1, 2]) == 4\nE       assert 3 == 4\n\ntests/test_api.py:31: AssertionError\n"
    "FAILED tests/test_api.py::test_total - assert 3 == 4\n1 failed, 40 passed in 1.92s"
)
LOG = "4f2a91c Show an error when the upload fails\n9be01d7 Cache the price list\n" * 12


def learn(home, environment):
    """Scan a history in which many programs were missing, and more went wrong. Gives their names."""
    endings = itertools.islice(itertools.product(string.ascii_lowercase, repeat=3), LESSONS)
    programs = ["tool" + "".join(ending) for ending in endings]
    sessions, workspace = home / ".openclaw/agents/main/sessions", home / ".openclaw/workspace"
    sessions.mkdir(parents=True)
    workspace.mkdir()
    for day in range(LESSONS // 100):
        steps = [s for name in programs[day :: LESSONS // 100] for s in missing(name, f"{name}3")]
        for *failed, working, _ in FIXED.values() if day < 2 else ():
            steps += [user("Carry on."), sh(*failed), sh(working, "ok"), say("Done.")]
        rows = entries(f"day-{day}", steps, day, str(workspace))
        (sessions / f"day-{day}.jsonl").write_bytes(jsonl(rows))
    scan = subprocess.check_output([SELFEVOD, "scan", "--json"], env=environment)
    assert json.loads(scan)["lessons"] >= LESSONS, scan
    return programs


def failure(command, output, code):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return {"hook_event_name": "PostToolUseFailure", "error": f"Exit code {code}\n{output}"} | call


def success(command, output):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    return {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}} | call


def events(program):
    """Each with a word that its answer must hold, or with none if there must be no answer."""
    absent = f"/bin/bash: line 1: {program}: command not found"
    request = {"hook_event_name": "UserPromptSubmit", "prompt": "Add paging to the orders list."}
    return {
        "a success": (success("git status --short", " M src/app.py"), ""),
        "a success that speaks of an error": (success("git log --oneline | head -24", LOG), ""),
        "a request": (request, ""),
        "a failure with no lesson": (failure("pytest -q tests/test_api.py", TEST_RUN, 1), ""),
        "a missing program": (failure(f"{program} stats.py --week 12", absent, 127), f"{program}3"),
        **{name: (failure(*failed), word) for name, (*failed, _, word) in FIXED.items()},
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


def against_python(command, payload, environment):
    """A process's output, and its CPU and wall time as multiples of Python's.

    Python is started just before, as a machine's speed drifts by more than what is measured.
    """
    _, *bare = timed([sys.executable, "-c", "pass"], None, environment)
    output, cpu, wall = timed(command, payload, environment)
    return output, cpu / bare[0], wall / bare[1], cpu


def report(runs):
    """Gives the highest multiple of CPU time."""
    medians = {
        name: [statistics.median(r[at] for r in runs[name]) for at in (1, 2, 3)] for name in runs
    }
    for name, (cpu, wall, seconds) in medians.items():
        print(f"{name}: CPU {seconds * 1000:.1f} ms, {cpu:.2f}x; wall {wall:.2f}x")
    return max(cpu for cpu, *_ in medians.values())


def main():
    compileall.compile_dir(Path(selfevod.__file__).parent, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
        programs = learn(home, environment)
        runs = {}
        for number, program in enumerate(programs[:: LESSONS // ROUNDS]):
            for name, (event, word) in events(program).items():
                place = {"session_id": f"{name} {number}", "cwd": f"{home}/.openclaw/workspace"}
                run = against_python([SELFEVOD, "hook", "claude-code"], event | place, environment)
                assert word.encode() in run[0] if word else not run[0], (name, run[0])
                runs.setdefault(name, []).append(run)
    return 0 if report(runs) <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
