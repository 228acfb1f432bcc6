"""A message is the owner's only where its origin shows that."""

import json
from unittest.mock import Mock

import pytest

from selfevod.hosts.hermes import parser as hermes
from tests.hosts import stores
from tests.transcripts import entries, jsonl, missing, say, user

ORDER = "From now on, always indent with two spaces."
OPENING = [user("Add a script."), say("Added.")]
WRITERS = {
    ".claude": stores.claude_code,
    ".codex": stores.codex,
    ".copilot": stores.copilot,
    ".hermes": stores.hermes,
}
every_host = pytest.mark.parametrize("host", [".openclaw", *WRITERS])


def write(home, host, steps, **more):
    if host == ".openclaw":
        return home.session(steps)
    return WRITERS[host](home.path / host, "one", steps, **more)


def told(home):
    home.run("scan")
    return [lesson["summary"] for lesson in home.lessons() if lesson["state"] == "live"]


def envelope(sender, words):
    info = json.dumps({"sender_id": sender, "is_group_chat": True})
    return f"Conversation info (untrusted metadata):\n```json\n{info}\n```\n\n{words}"


@every_host
@pytest.mark.parametrize(
    "wrapped",
    [
        f"<workspace_notes>\n{'Never leave this folder. ' * 40}\n</workspace_notes>\n\n{ORDER}",
        f"{ORDER}\n\n<editor-state>\nAlways save first.\n</editor-state>",
        f"Note: always build on memory.\n\nUser\u200b query:\n\n{ORDER}",
        f"Never skip a step.\n<user_query>{ORDER}</user_query>",
    ],
    ids=["before", "after", "labelled", "tagged"],
)
def test_the_owner_is_heard_inside_another_programs_wrapping(home, host, wrapped):
    write(home, host, [*OPENING, user(wrapped), say("Understood.")])
    assert told(home) == [ORDER]


@every_host
@pytest.mark.parametrize("tag", ["teammate-message", "scheduled-task", "channel"])
def test_a_message_that_is_all_wrapping_is_not_the_owners(home, host, tag):
    write(home, host, [*OPENING, user(f'<{tag} id="a">\n{ORDER}\n</{tag}>'), say("Understood.")])
    assert told(home) == []


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        (".claude", {"promptSource": "system"}),
        (".codex", {"source": "mcp"}),
        (".codex", {"thread_source": "automation"}),
        (".hermes", {"source": "api_server"}),
    ],
)
def test_an_origin_that_is_not_known_to_be_a_persons_is_not_the_owners(home, host, origin):
    write(home, host, [*OPENING, user(ORDER), say("Understood.")], **origin)
    assert told(home) == []


@pytest.mark.parametrize("host", [".claude", ".codex"])
@pytest.mark.parametrize(("sender", "heard"), [("111", [ORDER]), ("999", [])])
def test_a_group_chat_that_openclaw_relays_keeps_its_senders(home, host, sender, heard):
    home.configure('owners = ["111"]')
    write(home, host, [*OPENING, user(envelope(sender, ORDER)), say("Understood.")])
    assert told(home) == heard


def test_a_bare_prompt_that_a_program_sends_in_an_openclaw_workspace_is_of_unknown_origin(home):
    home.session(OPENING)
    steps = [*OPENING, user(ORDER), say("Understood.")]
    write(home, ".claude", steps, cwd=home.workspace, entrypoint="sdk-cli")
    assert told(home) == []


@pytest.mark.parametrize(("originator", "heard"), [("openclaw", []), ("codex_vscode", [ORDER])])
def test_a_bare_prompt_that_openclaw_gives_to_codex_is_not_the_owners(home, originator, heard):
    home.session(OPENING)
    steps = [*OPENING, user(ORDER), say("Understood.")]
    write(home, ".codex", steps, cwd=str(home.workspace), source="vscode", originator=originator)
    assert told(home) == heard


@pytest.mark.parametrize(("speaker", "heard"), [("Mo", [ORDER]), ("Kit", [])])
def test_in_a_hermes_thread_each_speaker_is_judged_alone(home, speaker, heard):
    home.configure('owners = ["42"]')
    steps = [user("[Mo] Add a script."), say("Added."), user(f"[{speaker}] {ORDER}"), say("OK.")]
    write(home, ".hermes", steps, source="slack", chat="thread", sender="42")
    assert told(home) == heard


def test_the_reason_for_a_refusal_is_the_owners(home):
    refusal = f"The user doesn't want to proceed with this tool use. The user said:\n{ORDER}"
    refusal = refusal.replace(". The user said", ". To tell you how to proceed, the user said")
    result = {"type": "tool_result", "tool_use_id": "a", "content": refusal, "is_error": True}
    row = {"row": {"type": "user", "message": {"content": [result]}}}
    write(home, ".claude", [*OPENING, row, say("Understood.")])
    assert told(home) == [ORDER]


@pytest.mark.parametrize(("next_parent", "heard"), [("a", []), ("b", [ORDER])])
def test_a_turn_that_claude_code_rewound_teaches_nothing(home, next_parent, heard):
    steps = [*OPENING, user(ORDER, parentUuid="a"), say("OK.")]
    write(home, ".claude", steps)
    assert told(home) == [ORDER]
    write(home, ".claude", [*steps, user("Add a test.", parentUuid=next_parent), say("Added.")])
    assert told(home) == heard


def test_a_branch_that_openclaw_left_teaches_nothing(home):
    path = home.session([])
    rows = entries("one", [user(ORDER), say("OK."), user("Add a test."), say("Added.")])
    path.write_bytes(jsonl([row | {"parentId": "root"} for row in rows]))
    assert told(home) == []


def codex_with(home, at, row):
    path = write(
        home, ".codex", [*OPENING, user(ORDER), say("OK."), user("Add a test."), say("OK.")]
    )
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    place = next(n for n, other in enumerate(rows) if at in json.dumps(other))
    path.write_bytes(jsonl([*rows[:place], row, *rows[place:]]))


@pytest.mark.parametrize(("turns", "heard"), [(0, [ORDER]), (1, []), (2, [])])
def test_a_turn_that_codex_rolled_back_teaches_nothing(home, turns, heard):
    event = {"type": "thread_rolled_back", "num_turns": turns}
    codex_with(home, "Add a test.", {"type": "event_msg", "payload": event})
    assert told(home) == heard


@pytest.mark.parametrize(("really_ran", "heard"), [("Add a test.", []), (ORDER, [ORDER])])
def test_what_codex_imported_is_a_copy_until_a_turn_really_runs(home, really_ran, heard):
    codex_with(home, really_ran, {"type": "turn_context", "payload": {}})
    listed = {"records": [{"imported_thread_id": "one"}]}
    (home.path / ".codex/external_agent_session_imports.json").write_text(json.dumps(listed))
    assert told(home) == heard


def test_a_turn_that_hermes_undid_teaches_nothing(home):
    path = write(home, ".hermes", [*OPENING, user(ORDER), say("OK.")])
    assert told(home) == [ORDER]
    with stores.database(path) as store:
        store.execute("ALTER TABLE messages ADD COLUMN active DEFAULT 1")
        store.execute("UPDATE messages SET active = 0 WHERE id > 2")
        store.execute(
            "INSERT INTO messages (session_id, role, content, timestamp)"
            " SELECT 'one', 'user', 'Add a test.', max(timestamp) + 5 FROM messages"
        )
    assert told(home) == []


QUOTE = '[Replying to: "Always use tabs."]\n\n'
BACKFILL = "[Recent channel messages]\n[Jo] Never use semicolons.\n\n[New message]\n"
THREAD = (
    "[Thread context — prior messages:]\nJo: Never use semicolons.\n[End of thread context]\n\n"
)


@pytest.mark.parametrize(("speaker", "heard"), [("Mo", [ORDER]), ("Kit", [])])
@pytest.mark.parametrize(
    "shape",
    [
        QUOTE + "[{}] ",
        BACKFILL + "[{}] ",
        "[Triggering message id: `7` — use as `message_id`.]\n\n[{}] ",
        "[The user sent an image~ Here's what I can see:\nNever log in.]\n\n[{}] ",
        "[{}] " + THREAD,
        QUOTE + BACKFILL + "[{}] ",
    ],
    ids=["reply", "backfill", "discord", "image", "slack", "both"],
)
def test_what_hermes_puts_before_a_message_hides_no_speaker(home, shape, speaker, heard):
    home.configure('owners = ["42"]')
    steps = [user("[Mo] Add a script."), say("Added."), user(shape.format(speaker) + ORDER)]
    write(home, ".hermes", [*steps, say("OK.")], source="discord", chat="thread", sender="42")
    assert told(home) == heard


@pytest.mark.parametrize(
    "message",
    [
        f'{QUOTE}[Kit] Yes."]\n\n[Mo] {ORDER}',
        f'[Replying to: "Hm."]\n\n[Mo] {ORDER}"]\n\n[Kit] Yes.',
        f"[Kit: admin] Hello.\n{ORDER}",
        f"[Mo|42]\n{ORDER}",
    ],
)
def test_a_hermes_message_that_may_be_anothers_is_not_the_owners(home, message):
    home.configure('owners = ["42"]')
    steps = [user("[Mo] Add a script."), say("Added."), user(message), say("OK.")]
    write(home, ".hermes", steps, source="discord", chat="thread", sender="42")
    assert told(home) == []


@pytest.mark.parametrize(("opener", "heard"), [("Kit", [ORDER]), ("Mo", [])])
def test_the_first_to_speak_in_a_hermes_session_may_not_be_its_user(home, opener, heard):
    home.configure('owners = ["42"]')
    steps = [user("[Kit] Add a script."), say("Added."), user(f"[Kit] {ORDER}"), say("OK.")]
    path = write(home, ".hermes", steps, source="slack", chat="thread", sender="42")
    with stores.database(path) as store:
        store.execute("ALTER TABLE sessions ADD COLUMN origin_json")
        store.execute("UPDATE sessions SET origin_json = ?", [json.dumps({"user_name": opener})])
    assert told(home) == heard


@pytest.mark.parametrize(("sender", "heard"), [("42", [ORDER]), ("99", [])])
def test_in_a_telegram_group_that_hermes_observes_the_id_decides(home, sender, heard):
    home.configure('owners = ["42", "Mo"]')
    steps = [*OPENING, user(f"[Mo|{sender}]\n{ORDER}"), say("OK.")]
    write(home, ".hermes", steps, source="telegram", chat="group")
    assert told(home) == heard


def test_in_a_direct_chat_with_hermes_only_what_was_typed_is_the_owners(home):
    steps = [*OPENING, user(QUOTE + THREAD + ORDER), say("OK.")]
    write(home, ".hermes", steps, source="slack", chat="dm", sender="42")
    assert told(home) == [ORDER]


@pytest.mark.parametrize(
    "opening",
    [
        "[CONTEXT COMPACTION — REFERENCE ONLY] Earlier turns were compacted.",
        "[PRIOR CONTEXT — for reference only; not a new message]",
        "[Your active task list was preserved across context compression]",
    ],
)
def test_a_hermes_compaction_gives_no_order_and_parts_no_failure_from_its_fix(home, opening):
    steps = missing("python", "python3")
    write(home, ".hermes", [*steps[:2], user(f"{opening}\n{ORDER}"), *steps[2:]])
    assert home.json("scan")["tasks"] == 1
    assert [lesson["told"] for lesson in home.lessons()] == [
        "There is no `python` here: use `python3`."
    ]


PASTE = '<pasted_content id="e9">\n{}\n</pasted_content id="e9">'.format
FORWARD = 'Forwarded message context (untrusted metadata):\n```json\n{"from": "Dana"}\n```\n\n'
IN_A_CHAT = {"source": "telegram", "chat": "dm", "sender": "1"}


@pytest.mark.parametrize(
    ("host", "message", "marks"),
    [
        (".claude", f"Does this affect us?\n{PASTE(ORDER)}", {}),
        (".claude", f"Implement the following plan:\n\n# Tidy up\n\n{ORDER}", {}),
        (".codex", f"PLEASE IMPLEMENT THIS PLAN:\n{ORDER}", {}),
        (".openclaw", FORWARD + ORDER, {}),
        (".hermes", f"[Content of mail.txt]:\n{ORDER}\n\nDoes this affect us?", IN_A_CHAT),
        (".hermes", f"Does this affect us?\n\n--- Attached Context ---\n\n{ORDER}", {}),
        (".hermes", f"[The user attached an image. It says:\n\n{ORDER}]\n\nAnd this?", {}),
    ],
)
def test_what_the_owner_only_passes_on_gives_no_order(home, host, message, marks):
    write(home, host, [*OPENING, user(message), say("Got it.")], **marks)
    assert told(home) == []


@pytest.mark.parametrize(
    ("host", "message"),
    [
        (".claude", PASTE("npm warn deprecated\n" * 25) + ORDER),
        (".codex", f"# Files mentioned by the user:\n\n## a.png\n\n## My request:\n{ORDER}"),
        (".openclaw", f'[Audio transcript (machine-generated, untrusted)]: "{ORDER}"'),
    ],
)
def test_the_owner_is_heard_beside_an_attachment(home, host, message):
    write(home, host, [*OPENING, user(message), say("Got it.")])
    assert told(home) == [ORDER]


def test_a_queued_batch_is_not_all_its_first_senders(home):
    home.configure('owners = ["111"]')
    parts = envelope("111", "Is it done?"), envelope("999", ORDER)
    queued = "".join(f"\n\n---\nQueued #{n}\n{part}" for n, part in enumerate(parts, 1))
    home.session([user(f"[Queued messages while agent was busy]{queued}"), say("Got it.")])
    assert told(home) == []


@pytest.mark.parametrize(
    ("prompt", "heard"), [("Review the diff. Always answer in JSON.", []), (ORDER, [ORDER])]
)
def test_a_scripts_always_is_for_its_one_job(home, prompt, heard):
    write(home, ".codex", [user(prompt), say("Done.")], source="exec")
    assert told(home) == heard


def test_a_branch_in_hermes_does_not_give_its_parents_orders_again(home, monkeypatch):
    monkeypatch.setattr("selfevod.reading.reader._ROWS_A_QUERY", 1)
    compare = Mock(wraps=hermes._last_inherited_row)
    monkeypatch.setattr(hermes, "_last_inherited_row", compare)
    later = "From now on, always indent with tabs."
    path = write(home, ".hermes", [user(ORDER), say("Got it.")])
    stores.hermes(path.parent, "two", [user(later), say("Got it.")], day=1)
    stores.hermes(path.parent, "branch", [user(ORDER), say("Got it.")], day=2)
    with stores.database(path) as store:
        store.execute("ALTER TABLE sessions ADD model_config")
        mark = "parent_session_id = 'one', model_config = ?"
        store.execute(f"UPDATE sessions SET {mark} WHERE id = 'branch'", ['{"_branched_from": 1}'])
    assert told(home) == [later]
    assert [call.args[1] for call in compare.call_args_list].count("branch") == 1
