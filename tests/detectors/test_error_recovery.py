import pytest

from tests.transcripts import say, sh, tool, tool_error, user


def not_found(command):
    return sh(command, f"bash: {command.split()[0]}: command not found", 127)


def edit(path):
    return tool("edit", {"path": path, "oldText": "a", "newText": "b"}, "Replaced.")


def job(name, status, output="", **details):
    return tool(
        "process",
        {"action": "poll", "sessionId": name},
        output,
        {"status": status, "sessionId": name, **details},
    )


def started(command, name):
    return tool(
        "exec", {"command": command}, "Still running", {"status": "running", "sessionId": name}
    )


NO_SEPARATOR = "The token '&&' is not a valid statement separator in this version."
# Each case: the calls, the numbers of those that fixed the first one, and whether that lasts.
FIXED = {
    "another program": ([not_found("python a.py"), sh("python3 a.py")], [2], True),
    "a program one letter longer": ([not_found("timeout 9 ./a.sh"), sh("gtimeout 9 ./a.sh")], [2], True),
    "another package manager": ([sh("npm install", "npm error Unsupported URL Type", 1), sh("pnpm install")], [2], True),
    "past diagnosis": ([not_found("jq .a b.json"), sh("which gojq", "/bin/gojq"), sh("ls"), sh("gojq .a b.json")], [4], True),
    "past a failed attempt": ([not_found("python a.py"), not_found("python3 a.py"), sh("py -3 a.py")], [3], True),
    "a stand-in that shares no word": ([not_found("netstat -tlnp"), sh("ss -ltn")], [2], True),
    "a changed flag": ([sh("du --max-depth=1 a", "du: unrecognized option '--max-depth=1'", 64), sh("du -d 1 a")], [2], True),
    "another shell's syntax": ([sh("cd D:\\a && git status", NO_SEPARATOR, 1), sh("cd D:\\a; git status")], [2], True),
    "a line split in two for PowerShell": ([sh("git add . && git commit -m x", NO_SEPARATOR, 1), sh("git add ."), sh("git commit -m x")], [3], True),
    "PowerShell's alias for curl": ([sh("curl -s https://a.example/x", "Invoke-WebRequest : missing mandatory parameters: Uri.", 1), sh("curl.exe -s https://a.example/x")], [2], True),
    "an install": ([sh("python3 a.py", "ModuleNotFoundError: No module named 'rich'", 1), sh("pip install rich"), sh("python3 a.py")], [2, 3], False),
    "a virtual environment": ([sh("pip install rich", "error: externally-managed-environment", 1), sh("python3 -m venv .venv"), sh(".venv/bin/pip install rich")], [3], True),
    "a step that comes first": ([sh("helm template a", "Error: missing in charts/ directory: redis", 1), sh("helm dependency build a", "Downloading redis"), sh("helm template a")], [2, 3], True),
    "a proxy": ([sh("git clone https://g.example/a", "fatal: Failed to connect to g.example", 128), sh("https_proxy=http://p:7890 git clone https://g.example/a")], [2], True),
    "another subcommand": ([sh("openclaw gateway reload", "error: unknown command 'reload'", 1), sh("openclaw gateway --help"), sh("openclaw gateway restart")], [3], True),
    "an argument's shape": ([tool_error("cron", {"action": "add", "job": {"name": "ferns", "at": "5pm"}}, "at /at: must be object"), tool("cron", {"action": "add", "job": {"name": "ferns", "at": {"time": "5pm"}}})], [2], True),
    "an argument's type": ([tool_error("add_row", {"table": "bills", "sum": "36"}, "NumberFieldConvFail"), tool("add_row", {"table": "bills", "sum": 36})], [2], True),
    "a field that must exist first": ([tool_error("create_record", {"fields": {"书名": "a"}}, "FieldNameNotFound"), tool("create_field", {"name": "书名"}), tool("create_record", {"fields": {"书名": "a"}})], [2, 3], True),
    "another tool for a page": ([tool_error("web_fetch", {"url": "https://a.example/x"}, "Web fetch failed (403)"), tool("browser", {"action": "open", "targetUrl": "https://a.example/x"})], [2], True),
    "another tool for a search": ([tool_error("web_search", {"query": "ferry timetable"}, "missing_brave_api_key"), tool("web_fetch", {"url": "https://s.example/?q=ferry+timetable"})], [2], True),
    "a script in a missing filter's place": ([sh("cat a.json | jq .x", "bash: jq: command not found", 127), sh("python3 -c \"import json; print(json.load(open('a.json'))['x'])\"")], [2], True),
    "an option whose value changes with it": ([sh("date -d yesterday +%F", "date: illegal option -- d", 1), sh("date -v-1d +%F")], [2], True),
    "a newer version of an address": ([sh("curl -f https://a.example/v1/x", "curl: (22) The requested URL returned error: 404", 22), sh("curl -f https://a.example/v2/x")], [2], False),
    "an id that was looked up": ([tool_error("update_row", {"table": "chores", "row_id": "filter", "state": "done"}, "RowIdNotFound"), tool("update_row", {"table": "chores", "row_id": "r7", "state": "done"})], [2], False),
    "a wheel in a compiler's place": ([sh("pip install heif", "error: command 'gcc' failed: No such file or directory", 1), sh("pip install --only-binary :all: heif")], [2], True),
    "past a call that does without the field": ([sh("gh pr view 58 --json reviewThreads", 'Unknown JSON field: "reviewThreads"', 1), sh("gh pr view 58 --json title"), sh("gh api graphql -F n=58 -f query='{reviewThreads}'")], [3], True),
    "a typo": ([not_found("gti status"), sh("git status")], [2], False),
    "a mistyped flag": ([sh("make --jbos 4", "make: unrecognized option '--jbos'", 2), sh("make --jobs 4")], [2], False),
    "a guessed path": ([tool_error("read", {"path": "a/notes.md"}, "ENOENT: no such file"), tool("read", {"path": "b/notes.md"})], [2], False),
    "an omitted parameter": ([tool_error("read", {}, "must have required property 'path'"), tool("read", {"path": "a.py"})], [2], False),
    "a bug in the code": ([sh("pytest", "E   assert 1 == 2", 1), edit("a.py"), sh("pytest")], [2, 3], False),
    "a hook that passes after an edit": ([sh("git commit -m x", "husky - pre-commit script failed", 1), edit("a.ts"), sh("git add . && git commit -m x")], [2, 3], False),
    "a state repaired once": ([sh("git push", "! [rejected] main (fetch first)", 1), sh("git pull --rebase"), sh("git push")], [2, 3], False),
}  # fmt: skip
UNFIXED = {
    "a short dry-run flag": [sh("rsync -a a/ /mnt/b/", "rsync: write failed: No space left on device (28)", 11), sh("rsync -an a/ /mnt/b/")],
    "a lock that went by itself": [sh("sqlite3 a.db vacuum", "Error: database is locked (5)", 5), sh("fuser a.db"), sh("sqlite3 a.db vacuum")],
    "a plain retry": [sh("git fetch", "fatal: Connection reset by peer", 128), sh("sleep 5"), sh("git fetch")],
    "help": [sh("deploy --prod", "Error: over the limit", 1), sh("deploy --help")],
    "a dry run": [sh("deploy --prod", "Error: over the limit", 1), sh("deploy --prod --dry-run")],
    "a hidden error": [sh("migrate up", "Error: no database", 1), sh("migrate up >/dev/null 2>&1 || true")],
    "errors that are only counted": [sh("npm run check", "a.ts(1,1): error TS1: x", 2), edit("a.ts"), sh("npm run check | grep error | wc -l", "3")],
    "another target": [sh("ffmpeg -i talk.m4a talk.mp3", "talk.m4a: Invalid data found", 1), sh("ffmpeg -i song.m4a song.mp3")],
    "another file": [tool_error("read", {"path": "state.py"}, "ENOENT: no such file"), tool("read", {"path": "app.py"})],
    "other tests": [sh("uv run pytest -m unit", "205 deselected", 5), sh("uv run pytest --markers")],
    "a read in place of a write": [sh("curl -f -X POST https://a.example/l", "curl: (22) error: 500", 22), sh("curl -f https://a.example/l")],
    "looking for the program": [not_found("jq .a b.json"), sh("apt-cache policy jq"), sh("ls b.json")],
}  # fmt: skip


@pytest.mark.parametrize("name", FIXED)
def test_a_failure_is_paired_with_its_fix(signals, name):
    calls, fix, lasting = FIXED[name]
    first = signals(user("Do it."), *calls, say("Done."), kinds=["recovery"])[0]
    assert (first["step"], first["fix"], first["lasting"]) == (1, fix, lasting)


@pytest.mark.parametrize("name", UNFIXED)
def test_what_only_resembles_a_fix_is_none(signals, name):
    found = signals(user("Do it."), *UNFIXED[name], say("No luck."), kinds=["failure", "recovery"])
    assert [signal["kind"] for signal in found] == ["failure"]


def test_a_background_job_fails_and_is_fixed_at_its_polls(signals):
    found = signals(
        user("Build it."),
        started("npm run build", "a"),
        job("a", "completed", "JavaScript heap out of memory", exitCode=134),
        started("NODE_OPTIONS=--max-old-space-size=4096 npm run build", "b"),
        job("b", "running", "bundling"),
        job("b", "completed", "built", exitCode=0),
    )
    assert [(s["kind"], s["step"], s["fix"]) for s in found] == [
        ("failure", 2, [5]),
        ("recovery", 2, [5]),
    ]


def test_a_job_that_was_killed_on_purpose_did_not_fail(signals):
    kill = tool("process", {"action": "kill", "sessionId": "a"}, "Killed.", {"status": "failed"})
    assert (
        signals(user("Serve it."), started("vite", "a"), kill, job("a", "failed", "SIGTERM")) == []
    )


def test_inspect_says_why(signals):
    failure, recovery = signals(user("Run it."), not_found("python a.py"), sh("python3 a.py"))
    assert "python: command not found" in failure["why"]
    assert "explained as program-absent: There is no `python` here" in failure["why"]
    assert recovery["lasting"]


@pytest.mark.parametrize(
    ("calls", "why"),
    [
        ([not_found("gti status"), sh("git status")], "no claim: a slip"),
        ([sh("git fetch", "fatal: Connection reset by peer", 128)], "no claim: a passing fault"),
        ([sh("./deploy.sh", "deploy failed", 1)], "no claim: no kind of claim explains it"),
        ([not_found("jq . a"), sh("brew install jq"), sh("jq . a")], "a one-time repair"),
    ],
)
def test_inspect_says_why_there_is_no_claim(signals, calls, why):
    assert why in signals(user("Do it."), *calls)[0]["why"]
