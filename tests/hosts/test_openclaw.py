import json

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from selfevod.hosts import registry
from selfevod.hosts.openclaw import calls
from selfevod.hosts.openclaw.envelopes import unwrap
from tests.hosts import stores
from tests.transcripts import entries, jsonl, missing, say, tool, tool_error, user

ORDER = "From now on, always indent with two spaces."
RECOVERY = missing("python", "python3")
NOT_FOUND = "/bin/bash: line 1: python: command not found"


def block(label, /, **fields):
    return f"{label} (untrusted metadata):\n```json\n{json.dumps(fields, indent=2)}\n```\n\n"


IN_GROUP = block("Conversation info", sender_id="42", is_group_chat=True)
ENVELOPES = [
    block("Conversation info", message_id="7") + block("Sender", label="Ana", id="42"),
    "[Mon 2026-03-02 20:33 GMT+8] ",
    "[Telegram Ana (@ana) id:42 +23m 2026-03-02 20:33 UTC] ",
    "System: [2026-03-02 20:33] Exec completed (calm-fox, code 0) :: done\n\n",
    "[message_id: om_123]\nou_0123456789abcdef: ",
    "[Queued messages while agent was busy]\n\n---\nQueued #1\n",
    "<relevant-memories>Always use tabs.</relevant-memories>\n",
    "<selfevod>\nAlways use tabs.\n</selfevod>\n",
]


@pytest.mark.parametrize("envelope", ENVELOPES)
@pytest.mark.parametrize("words", [ORDER, "不对，以后一律用 YAML。", "Use [a] or <b>."])
def test_an_envelope_comes_off_and_the_words_stay_whole(envelope, words):
    message = unwrap(envelope + words)
    assert (message.words, message.machine, message.in_group) == (words, "", False)


@given(st.lists(st.sampled_from([*ENVELOPES, "[", "<", "```", "\n", "]"]) | st.text(max_size=9)))
def test_unwrapping_any_text_only_takes_away(parts):
    assert len(unwrap("".join(parts)).words) <= len("".join(parts))


def is_learned(home, message):
    home.session([user("Add a script."), say("Added."), message, say("Understood.")], name="chat")
    home.run("scan")
    return bool(home.lessons("two spaces"))


@pytest.mark.parametrize(
    "message",
    [
        user(f"[cron:1234 style] {ORDER}"),
        user(f"[OpenClaw heartbeat poll] {ORDER}"),
        user(f"{ENVELOPES[0]}Read HEARTBEAT.md if it exists. {ORDER}"),
        user(f"[Subagent Context] {ORDER}"),
        user(f"<selfevod>\n{ORDER}\n</selfevod>\nThanks."),
        user(f"/style {ORDER}"),
        user(IN_GROUP + ORDER),
        user(ORDER, provenance={"kind": "inter_session"}),
        user(ORDER, provenance={"kind": "internal_system"}),
        user(ORDER, __openclaw={"senderIsOwner": False}),
    ],
)
def test_only_the_owners_words_become_a_preference(home, message):
    assert not is_learned(home, message)


def test_the_hosts_mark_makes_a_group_member_the_owner(home):
    assert is_learned(home, user(IN_GROUP + ORDER, __openclaw={"senderIsOwner": True}))


@pytest.mark.parametrize(("owner", "learned"), [("42", True), ("7", False)])
def test_the_owners_setting_goes_by_the_envelope_and_not_the_text(home, owner, learned):
    home.configure(f'owners = ["{owner}"]')
    assert is_learned(home, user(f'{IN_GROUP}{ORDER}\n"sender_id": "7"')) == learned


@pytest.mark.parametrize(
    ("key", "learned"),
    [("main", True), ("telegram:group:-1", False), ("subagent:1", False), ("cron:1", False)],
)
def test_the_session_key_says_who_speaks_where_nothing_else_does(home, key, learned):
    home.sessions.mkdir(parents=True)
    index = {f"agent:main:{key}": {"sessionId": "chat"}}
    (home.sessions / "sessions.json").write_text(json.dumps(index))
    assert is_learned(home, user(ORDER)) == learned


@pytest.mark.parametrize(
    ("result", "outcome"),
    [
        ({"isError": True}, "failed"),
        ({"details": {"status": "completed", "exitCode": 3}}, "failed"),
        ({"details": {"status": "error"}}, "failed"),
        ({"details": {"status": 404}}, "failed"),
        ({"details": {"ok": False}}, "failed"),
        ({"details": {"error": "no key"}}, "failed"),
        ({"isError": True, "details": {"status": "blocked"}}, "refused"),
        ({"details": {"status": "running", "sessionId": "job"}}, "running"),
        ({"details": {"status": 200}}, "ok"),
        ({"details": {"status": "completed", "exitCode": 0}}, "ok"),
    ],
)
def test_a_result_is_judged_by_its_details(result, outcome):
    assert calls.read_result("web_fetch", result)[0] == outcome


def test_a_wrapped_call_is_read_as_the_tool_inside(home):
    inner = {"content": [{"type": "text", "text": NOT_FOUND}], "details": {"exitCode": 127}}
    wrapped = {"id": "exec", "args": {"command": "python report.py"}}
    home.session([RECOVERY[0], tool("tool_call", wrapped, "{}", {"result": inner}), *RECOVERY[2:]])
    assert home.json("scan")["calls"] == 2
    assert home.lesson("python3")["kind"] == "recovery"


def test_a_poll_gives_its_outcome_to_the_command(home):
    job = {"sessionId": "calm-fox"}
    started = tool("exec", {"command": "python report.py"}, "", {"status": "running", **job})
    polled = tool("process", {"action": "poll", **job}, NOT_FOUND, {"exitCode": 127, **job})
    home.session([RECOVERY[0], started, polled, *RECOVERY[2:]])
    home.run("scan")
    assert home.lesson("python3")["kind"] == "recovery"


@pytest.mark.parametrize(
    ("ending", "calls_read"),
    [
        (".jsonl.reset.2026-06-01T09-00-00.000Z", 2),
        (".jsonl.deleted.2026-06-01T09-00-00.000Z", 2),
        (".jsonl.deleted.2026-06-01T09-00-00.000Z.5ac8.zst", 2),
        (".jsonl.bak.2026-06-01T09-00-00.000Z", 2),
        (".trajectory.jsonl", 0),
        (".jsonl.lock", 0),
    ],
)
def test_renamed_transcripts_are_read_and_logs_are_not(home, ending, calls_read):
    live = home.session(RECOVERY)
    content = live.read_bytes()
    packed = zstandard.compress(content) if ending.endswith(".zst") else content
    live.rename(live.with_name(f"old{ending}")).write_bytes(packed)
    assert home.json("scan")["calls"] == calls_read


def test_the_same_history_in_both_stores_counts_once(home):
    rows = entries("one", RECOVERY)
    stores.openclaw_database(home.sessions.parent, "one", rows)
    from_database = home.json("scan")
    assert (from_database["calls"], from_database["lessons"]) == (2, 1)
    stores.write(home.sessions / "one.jsonl", rows)
    stores.write(home.sessions / "one.checkpoint.1.jsonl", [{**r, "id": "new"} for r in rows])
    assert home.json("scan") == from_database


def test_a_trimmed_database_session_is_read_again_and_the_store_is_left_alone(home):
    rows = entries("one", [*RECOVERY, *missing("pip", "pip3", "list")])
    stores.openclaw_database(home.sessions.parent, "one", rows[:7])
    home.run("scan")
    path = stores.openclaw_database(home.sessions.parent, "one", [rows[0], *rows[7:]], "second")
    before = path.read_bytes()
    assert home.json("scan")["calls"] == 4
    assert path.read_bytes() == before


def test_a_damaged_row_or_line_is_counted_and_skipped(home):
    path = stores.openclaw_database(home.sessions.parent, "one", entries("one", RECOVERY))
    with stores.database(path) as store:
        store.execute("INSERT INTO transcript_events VALUES ('one', 99, NULL, x'0102')")
    live = home.session(RECOVERY)
    odd = jsonl([[], {"type": "message", "message": 5}])
    live.write_bytes(b"{broken\n" + odd + live.read_bytes())
    totals = home.json("scan")
    assert (totals["calls"], totals["skipped_lines"]) == (4, 4)


@pytest.mark.parametrize(
    ("variables", "state", "config", "agent", "workspace"),
    [
        ({}, ".clawdbot", "{}", "main", ".clawdbot/workspace"),
        ({}, ".openclaw-job", "{}", "main", ".openclaw-job/workspace"),
        ({"OPENCLAW_PROFILE": "job"}, ".openclaw-job", "{}", "main", ".openclaw/workspace-job"),
        ({"OPENCLAW_STATE_DIR": "~/state"}, "state", "{}", "main", "state/workspace"),
        (
            {"OPENCLAW_HOME": "~/other"},
            "other/.openclaw",
            "{}",
            "main",
            "other/.openclaw/workspace",
        ),
        ({"OPENCLAW_WORKSPACE_DIR": "~/desk"}, ".openclaw", "{}", "main", "desk"),
        ({}, ".openclaw", "{}", "ops", ".openclaw/workspace-ops"),
        ({}, ".openclaw", "// note\n{agents: {defaults: {workspace: '~/a',}}}", "main", "a"),
        ({}, ".openclaw", "{agents: {list: [{id: 'ops', workspace: '~/b'}]}}", "ops", "b"),
        ({}, ".openclaw", "{agents: {entries: {ops: {workspace: '~/c'}}}}", "ops", "c"),
        ({}, ".openclaw", "{agents: {$include: './agents.json5'}}", "main", "included"),
    ],
)
def test_skills_go_to_the_workspace_that_openclaw_uses(
    home, monkeypatch, variables, state, config, agent, workspace
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    state, workspace = home.path / state, home.path / workspace
    stores.write(state / "agents" / agent / "sessions" / "one.jsonl", entries("one", RECOVERY))
    (state / "openclaw.json").write_text(config)
    (state / "agents.json5").write_text("{defaults: {workspace: '~/included'}}")
    workspace.mkdir(parents=True)
    home.run("scan")
    assert list(workspace.glob("skills/auto-generated/*/SKILL.md"))


def test_a_config_that_cannot_be_read_is_named(home):
    home.session(RECOVERY)
    (home.path / ".openclaw" / "openclaw.json").write_text("{agents:")
    assert b"openclaw.json" in home.spawn("scan").stderr


def test_tools_md_takes_rules_only_while_openclaw_loads_it(home):
    home.session(RECOVERY)
    (home.workspace / "TOOLS.md").touch()
    host = registry.named("openclaw")
    assert host.instruction_file(home.workspace, "tools").name == "TOOLS.md"
    stores.openclaw_database(home.sessions.parent, "one", [])
    assert host.instruction_file(home.workspace, "tools").name == "AGENTS.md"


@pytest.mark.parametrize(
    "error",
    [
        "Can't reach the browser control service. Restart the gateway. (Error: fields are required)",
        'fields are required\n\nReceived arguments:\n{"note": "command not found: x"}',
    ],
)
def test_an_error_is_taken_out_of_the_hosts_wrapping(home, error):
    path = home.session([user("Fill it in."), tool_error("browser", {"action": "fill"}, error)])
    assert "(bad-arguments): fields are required;" in home.json("inspect", path)["why"]
