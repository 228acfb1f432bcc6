import contextlib
import json
import os
import sqlite3
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from selfevod.hosts.codex import hook as codex_hook
from selfevod.ledger import database
from selfevod.recall import deliveries, lookup
from tests.conftest import SELFEVOD
from tests.hosts import stores
from tests.transcripts import missing, say, sh, user

COMMAND = {"command": "python stats.py --week 12"}
ERROR = "sh: 1: python: not found"
ORDER = [user("From now on, always sign invoices with the finance key."), say("Understood.")]


def event(name, cwd="/", session="s1", **fields):
    return {"hook_event_name": name, "session_id": session, "cwd": str(cwd), **fields}


def failure(**fields):
    call = {"tool_name": "Bash", "tool_input": COMMAND, "error": f"Exit code 127\n{ERROR}"}
    return event("PostToolUseFailure", **(call | fields))


FAILURES = {
    "claude-code": failure(),
    "codex": event("PostToolUse", tool_name="Bash", tool_input=COMMAND, tool_response=ERROR),
    "copilot": {
        "sessionId": "s1",
        "toolName": "bash",
        "toolArgs": COMMAND,
        "toolResult": {"textResultForLlm": f"{ERROR}\n<shellId: 0 completed with exit code 127>"},
    },
    "hermes": event(
        "transform_tool_result",
        tool_name="terminal",
        tool_input=COMMAND,
        extra={"result": json.dumps({"output": ERROR, "exit_code": 127})},
    ),
    "openclaw": {
        "event": "result",
        "session": "s1",
        "toolName": "exec",
        "args": COMMAND,
        "result": {"content": [{"type": "text", "text": ERROR}], "details": {"exitCode": 127}},
    },
}
COMPACTIONS = {
    "claude-code": event("SessionStart", source="compact"),
    "codex": event("SessionStart", source="compact"),
    "copilot": event("PreCompact"),
    "hermes": event("compacted"),
    "openclaw": {"event": "compacted", "session": "s1"},
}


def context_in(host, answer):
    """The text that the host would take from an answer."""
    if host == "openclaw":
        return answer.strip()
    parsed = json.loads(answer)
    assert len(parsed) == 1
    if host in ("claude-code", "codex"):
        assert parsed["hookSpecificOutput"]["hookEventName"] == FAILURES[host]["hook_event_name"]
        return parsed["hookSpecificOutput"]["additionalContext"]
    return parsed["additionalContext" if host == "copilot" else "context"]


@pytest.fixture
def learned(home):
    home.session(missing("python", "python3"))
    home.run("scan")


@pytest.mark.parametrize("host", FAILURES)
def test_a_fix_is_told_once_a_session_and_again_after_compaction(learned, hook, host):
    told = context_in(host, hook(FAILURES[host], host))
    assert told.startswith("<selfevod>\n")
    assert "python3" in told
    assert not hook(FAILURES[host], host)
    assert "Known failure" not in hook(COMPACTIONS[host], host)
    assert context_in(host, hook(FAILURES[host], host)) == told


def test_another_session_or_a_subagent_is_told_too(learned, hook):
    assert all(map(hook, (failure(), failure(session="../s2"), failure(agent_id="helper"))))


def test_an_unknown_failure_a_success_and_an_interruption_get_no_answer(learned, hook):
    shown = {"tool_input": {"command": "cat notes.txt"}, "tool_response": {"stdout": ERROR}}
    assert not hook(failure(error="Exit code 127\nsh: 1: ruby: not found"))
    assert not hook(event("PostToolUse", tool_name="Bash", **shown))
    assert not hook(failure(is_interrupt=True))


def test_a_failure_on_another_machine_is_not_answered_with_a_fact_about_this_one(learned, hook):
    assert not hook(failure(tool_input={"command": "cd app; ssh vault 'python a.py'"}))
    assert "python3" in hook(failure(tool_input={"command": "docker ps | python a.py"}))


def test_a_failure_that_a_pipe_hides_is_answered(learned, hook):
    piped = {
        "tool_input": {"command": "python a.py 2>&1 | tail"},
        "tool_response": {"stdout": ERROR},
    }
    assert "python3" in hook(event("PostToolUse", tool_name="Bash", **piped))


@pytest.mark.parametrize(
    ("call", "failed"), [("exec-one-0", True), ("exec-one-1", False), ("exec-other", None)]
)
def test_codexs_exit_code_is_taken_from_its_transcript(home, call, failed):
    path = stores.codex(home.path, "one", [sh("deploy", "Stale lock.", 3), sh("deploy", "ok")])
    payload = FAILURES["codex"] | {"transcript_path": str(path), "tool_use_id": call}
    assert codex_hook.read_event(payload, "").failed is failed


def test_the_folder_of_codexs_command_is_taken_from_its_transcript(home):
    failed = sh("deploy", "Stale lock.", 3)
    failed["args"]["workdir"] = "/work/my%20app"
    path = stores.codex(home.path, "one", [failed])
    payload = FAILURES["codex"] | {"transcript_path": str(path), "tool_use_id": "exec-one-0"}
    assert codex_hook.read_event(payload, "").args["workdir"] == "/work/my app"


def test_a_rule_is_not_repeated_at_prompt_time_but_a_failure_is_still_answered(home, hook):
    for _ in range(3):
        home.session(missing("python", "python3"))
    home.session(ORDER)
    home.run("scan")
    rules = (home.workspace / "AGENTS.md").read_text("utf-8")
    assert "python3" in rules
    assert "finance key" in rules
    assert not hook(event("UserPromptSubmit", home.workspace, prompt="Sign invoices with python."))
    assert "python3" in hook(failure(cwd=home.workspace))


def test_rules_that_no_file_holds_come_at_the_start_and_only_in_their_project(home, hook):
    stores.claude_code(home.path / ".claude", "one", ORDER)
    home.run("scan")
    request = {"prompt": "Sign the March invoices."}
    assert "finance key" in hook(event("SessionStart", stores.CWD))
    assert not hook(event("UserPromptSubmit", stores.CWD, **request))
    assert "finance key" in hook(event("UserPromptSubmit", stores.CWD, "s2", **request))
    assert not hook(event("UserPromptSubmit", "/work/other", "s3", **request))
    assert not hook(event("SessionStart", "/work/other", "s4"))


def test_a_session_does_not_open_with_pending_entries(home, learned, hook):
    (home.workspace / ".learnings" / "ERRORS.md").write_text(
        f"## [ERR-20260601-001] backup\n\n**Logged**: {datetime.now(UTC).isoformat()}\n"
        "**Priority**: high\n**Status**: pending\n\n### Summary\nThe backup fails.\n"
    )
    home.run("scan")
    payload = {"event": "prompt", "prompt": "Hello.", "cwd": str(home.workspace), "session": "s"}
    assert not hook(payload, "openclaw")


def test_what_was_told_is_not_read_back_as_evidence(home, learned, hook):
    told = hook(FAILURES["openclaw"], "openclaw")
    before = home.lessons()
    home.session([user(f"{told}\nHello."), sh("echo hi | cat", f"hi\n{told}"), say("Understood.")])
    home.run("scan")
    assert home.lessons() == before


def test_a_holdout_withholds_some_deliveries_and_records_them_all(home, hook):
    home.configure("holdout = 0.5")
    home.session(missing("python", "python3"))
    home.run("scan")
    answers = []
    while len(set(answers)) < 2:
        assert len(answers) < 40
        answers.append(bool(hook(failure(session=f"s{len(answers)}"))))
    assert not hook(failure(session=f"s{answers.index(False)}"))
    rows = [json.loads(line) for line in (home.state / deliveries.LOG).read_text().split("\n")[1:]]
    assert [not row["withheld"] for row in rows] == answers
    assert {row["lesson"] for row in rows} == {home.lesson("python3")["id"]}


def test_an_excluded_folder_is_told_nothing(home, hook):
    home.configure('exclude = ["~/private"]')
    home.session(missing("python", "python3"))
    home.run("scan")
    assert not hook(failure(cwd=home.path / "private" / "app"))
    assert hook(failure(cwd=home.path / "public"))


def test_it_answers_while_the_ledger_is_locked(home, learned, hook):
    with contextlib.closing(sqlite3.connect(home.state / database.FILE_NAME)) as ledger:
        ledger.execute("BEGIN EXCLUSIVE")
        assert "python3" in hook(failure())


def test_it_is_silent_and_creates_nothing_before_the_first_scan(home, hook):
    assert not hook(failure())
    assert not home.state.exists()


@pytest.mark.parametrize("damage", [b"", b"\xff\x00" * 500, b'C\t""\t""\t{'])
def test_it_is_silent_when_its_files_are_damaged(home, learned, hook, damage):
    for name in (database.FILE_NAME, lookup.FILE_NAME):
        (home.state / name).write_bytes(damage)
    assert not hook(failure())


def test_it_is_silent_on_bad_input(learned, hook):
    huge = failure(error=ERROR + "x" * 50_000_000)
    for payload in (b"", b"{broken", b"[]", b"\xff\xfe", b"[" * 100_000, huge):
        assert not hook(payload)
    assert not hook(failure(), "no-such-host")


def test_it_gives_up_on_input_that_never_ends(learned):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([SELFEVOD, "hook", "codex"], **pipes) as process:
        assert process.wait(60) == 0
        assert not process.stdout.read()


def traced(payload, host="claude-code"):
    """The answer, and the modules that were imported for it."""
    source = os.path.dirname(os.path.dirname(os.path.dirname(lookup.__file__)))
    done = subprocess.run(
        [sys.executable, "-S", "-X", "importtime", "-m", "selfevod", "hook", host],
        input=json.dumps(payload),
        env=os.environ | {"PYTHONPATH": source},
        capture_output=True,
        text=True,
    )
    ours = done.stderr.partition("| selfevod\n")[2].splitlines()
    return done.stdout, {line.rpartition("| ")[2].strip() for line in ours}


@pytest.mark.parametrize("host", FAILURES)
def test_it_imports_only_the_light_parts_of_the_standard_library(home, learned, host):
    answer, modules = traced(FAILURES[host], host)
    assert "python3" in answer
    packages = {module.partition(".")[0] for module in modules}
    assert packages - sys.stdlib_module_names == {"selfevod"}
    assert packages.isdisjoint({"typing", "pathlib", "sqlite3", "dataclasses", "subprocess"})


def test_it_loads_no_more_than_the_event_needs(home):
    refused = ("grep -P x a.txt", "grep: invalid option -- P")
    home.session(missing("python", "python3"))
    home.session([user("Find x."), sh(*refused, 2), sh("grep -E x a.txt", "x"), say("Done.")])
    home.run("scan")
    index, parser, masks = "selfevod.recall.lookup", "selfevod.calls.shell", "selfevod.calls.roles"
    success = event("PostToolUse", tool_name="Bash", tool_input=COMMAND, tool_response={})
    by_action = failure(tool_input={"command": refused[0]}, error=refused[1])
    for payload, word, needed in (
        (success, "", set()),
        (failure(), "python3", {index}),
        (by_action, "-E", {index, parser}),
        (by_action | {"error": "grep: invalid option -- Q"}, "", {index, parser, masks}),
        (failure(error="the disk is asleep"), "", {index}),
    ):
        answer, modules = traced(payload)
        assert word in answer if word else not answer
        assert modules & {index, parser, masks} == needed


def test_a_call_that_worked_loads_neither_re_nor_json(learned):
    success = event("PostToolUse", tool_name="Bash", tool_input=COMMAND, tool_response={})
    answer, modules = traced(success)
    assert "selfevod.calls.outcome" in modules
    assert (answer, modules & {"re", "json"}) == ("", set())
    assert "re" in traced(failure())[1]


def test_a_request_in_english_loads_no_regular_expression(learned):
    _, modules = traced(event("UserPromptSubmit", prompt="Tidy the notes."))
    assert "selfevod.recall.by_request" in modules
    assert "re" not in modules


def test_a_failure_is_known_though_its_key_had_to_be_masked(home, hook):
    def sync(title):
        return f"notes push '{title}'", f"Error: {title} is missing in the notes index"

    for title in ("buy more milk", "call the vet"):
        call = sync(title)
        steps = [sh(*call, 1), sh("notes index rebuild", "ok"), sh(call[0], "ok")]
        home.session([user("Push it."), *steps, say("Done.")])
    home.run("scan")
    command, error = sync("water the ferns")
    assert "index rebuild" in hook(
        failure(cwd=home.workspace, tool_input={"command": command}, error=error)
    )


def test_a_call_that_asks_for_an_absent_program_is_told_of_its_substitute(learned, hook):
    assert "python3" in hook(failure(tool_input={"command": "python --version"}))


@pytest.mark.parametrize("host", ["claude-code", "codex", "copilot", "hermes"])
def test_of_a_hosts_recorded_events_only_the_known_failure_is_answered(
    home, learned, hook, shared, host
):
    recorded = sorted((shared / "recordings" / "hook-payloads" / host).glob("*.json"))
    answered = []
    for path in recorded:
        answered += [path.name] if "Known failure" in hook(path.read_bytes(), host) else []
        for told in home.state.glob(f"{deliveries.SESSIONS}/*"):
            told.unlink()
    after_a_call = ("PostTool", "postTool", "transform")
    failures = [path.name for path in recorded if "exit127" in path.name]
    assert answered
    assert answered == [name for name in failures if any(word in name for word in after_a_call)]
