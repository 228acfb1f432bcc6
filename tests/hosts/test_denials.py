"""A call that a hook denied never ran, so it is a refusal and no failure."""

import json

import pytest

from selfevod.app.learner import Learner
from selfevod.calls.output import DENIAL
from selfevod.hosts import registry
from selfevod.model.task import Outcome
from selfevod.reading import tasks
from tests.hosts import stores
from tests.recall.test_hook import COMMAND, ERROR, event, failure
from tests.transcripts import missing, say, sh, tool, user

REASON = f"{DENIAL}\n<selfevod>\nNever use npm.\n</selfevod>"
BY_CODEX = "Command blocked by PreToolUse hook: Use pnpm. Command: npm i"
STEPS = [user("Install it."), sh("npm i", "OUTPUT", 1), sh("pnpm i", "ok"), say("Done.")]


def outcomes_in(store):
    """Of each call, as a scan reads them."""
    settled, settle = [], tasks._settle
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tasks, "_settle", lambda call: settled.append(call) or settle(call))
        Learner.rehearsal(with_history=False).read([store])
    return [call.outcome for call in settled]


def claude_code(home):
    steps = [STEPS[0], sh("npm i", f"PreToolUse:Bash hook error: {REASON}", 1), *STEPS[2:]]
    path = stores.claude_code(home.path / ".claude", "one", steps)
    path.write_text(path.read_text().replace("Exit code 1\\n", ""))


def codex(home):
    path = stores.codex(home.path / ".codex", "one", STEPS, dialect="old")
    ran = json.dumps("Chunk ID: 1\nProcess exited with code 1\nOutput:\nOUTPUT")
    path.write_text(path.read_text().replace(ran, json.dumps(BY_CODEX)))


def codex_in_a_script(home):
    path = stores.codex(home.path / ".codex", "one", STEPS)
    lines = [x for x in path.read_text().splitlines(True) if '"status": "failed"' not in x]
    failed = json.dumps(f"Script failed\nOutput:\nScript error:\n{BY_CODEX}")
    path.write_text("".join(lines).replace('"Script completed\\nOutput:\\nOUTPUT"', failed))


def hermes(home):
    with stores.database(stores.hermes(home.path / ".hermes", "one", STEPS)) as store:
        update = "UPDATE messages SET content = ? WHERE content GLOB '*OUTPUT*'"
        store.execute(update, (json.dumps({"error": REASON}),))


def openclaw(home):
    denied = tool("exec", {"command": "npm i"}, REASON, {"status": "blocked"})
    home.session([STEPS[0], denied, *STEPS[2:]])


@pytest.mark.parametrize("write", [claude_code, codex, codex_in_a_script, hermes, openclaw])
def test_a_parser_reads_a_denial_as_a_refusal(home, write):
    write(home)
    (store,) = (store for host in registry.every_host() for store in host.stores())
    assert outcomes_in(store) == [Outcome.REFUSED, Outcome.OK]
    assert home.json("scan")["failures"] == 0


QUOTING_A_FAILURE = f"{DENIAL}\n{ERROR}"
DENIALS = {
    "claude-code": failure(error=QUOTING_A_FAILURE),
    "copilot": {"toolName": "bash", "toolArgs": COMMAND, "error": QUOTING_A_FAILURE},
    "hermes": event(
        "transform_tool_result",
        tool_name="terminal",
        tool_input=COMMAND,
        extra={"result": json.dumps({"error": QUOTING_A_FAILURE})},
    ),
    "openclaw": {
        "event": "result",
        "toolName": "exec",
        "args": COMMAND,
        "isError": True,
        "result": {"content": QUOTING_A_FAILURE},
    },
}


@pytest.mark.parametrize("host", DENIALS)
def test_a_hook_answers_no_denial_as_a_failure(home, hook, host):
    home.session(missing("python", "python3"))
    home.run("scan")
    payload = json.dumps(DENIALS[host])
    assert hook(payload.encode(), host) == ""
    assert "python3" in hook(payload.replace(DENIAL, "").encode(), host)
