"""`model --use` on the real hosts, and a small real model. docs/model.md says how to run these."""

import json
import os
from pathlib import Path

import pytest

from selfevod.witness import spend
from tests.live.test_real_hosts import NODE, OPENCLAW_PREFIXES, OTHER_HOSTS_PATH, PYTHON, RIG, play
from tests.witness import histories
from tests.witness.loopback import RULE, UNCUED, exchange, model_status
from tests.witness.test_command import ANSWER

PLAY = Path(__file__).with_name("play_model.py")
SMALL_MODEL = os.environ.get("SELFEVOD_LIVE_MODEL_URL", "")
# For llama.cpp. A small model mostly copies the prompt's sample, a refusal, which tests no check.
CLAIMING = r"""
root ::= "[{\"id\": \"" (message | failure | draft) "}]"
message ::= "M1\", \"kind\": \"correction\", \"lasting\": true, \"rule\": " text
failure ::= "F1\", \"kind\": \"fix\", \"how\": \"first\", \"use\": " text ", \"cause\": " text
draft ::= "D1\", \"keep\": true, \"description\": " text
text ::= "\"" [^"\\\n]{3,120} "\""
"""
CODEX_KEEPS = {"exec", "wait", "request_user_input_async", "send_message_to_user_async"}


def tools_in(value):
    """The names of the tools on offer, wherever in a request they are listed."""
    if isinstance(value, list):
        return {name for item in value for name in tools_in(item)}
    if not isinstance(value, dict):
        return set()
    listed = [tool.get("function", tool) for tool in value.get("tools") or []]
    own = {tool.get("name") or tool["type"] for tool in listed if "tools" not in tool}
    return own | tools_in(list(value.values()))


@pytest.mark.parametrize("host", ["openclaw", "claude-code", "codex", "copilot", "hermes"])
def test_a_real_host_answers_with_no_tool_and_leaves_nothing_to_learn_from(home, host):
    if not (any(OPENCLAW_PREFIXES) if host == "openclaw" else OTHER_HOSTS_PATH):
        pytest.skip("set SELFEVOD_LIVE_OPENCLAW and SELFEVOD_LIVE_PATH to run it")
    home.session(exchange(UNCUED))
    home.session(exchange("thanks")).rename(home.path / "later.jsonl")
    (home.path / "answer.json").write_text(json.dumps(ANSWER))
    if host == "openclaw":
        rig = [RIG / "sandbox.sh", OPENCLAW_PREFIXES[0], NODE, home.path]
    else:
        rig = [RIG / "isolate.sh", home.path.parent, f"{OTHER_HOSTS_PATH}:{NODE}/bin"]
    seen = play([*rig, PYTHON, PLAY, host], home.path)
    request, *more = seen["requests"]
    assert len(more) == (host == "codex")
    assert "IT-RAN" not in json.dumps(more)
    tools, size = tools_in(request), len(json.dumps(request))
    print(f"{size} bytes, tools {sorted(tools)}, {seen['status']['tokens_today']} tokens counted")
    assert UNCUED in json.dumps(request)
    assert [RULE in lesson["told"] for lesson in seen["lessons"]] == [True]
    assert tools <= (CODEX_KEEPS if host == "codex" else set())
    assert ("cannot turn all" in seen["offer"]) == bool(tools)
    assert seen["scans"][0] == seen["scans"][1]
    assert (seen["scans"][1]["sessions"], seen["status"]["waiting"]) == (1, 0)
    print(seen["fault"])
    assert "This plan has no such model" in seen["fault"]
    reported = 1075 * len(seen["requests"])
    assert host == "openclaw" or seen["status"]["tokens_today"] == reported


@pytest.mark.skipif(not SMALL_MODEL, reason="set SELFEVOD_LIVE_MODEL_URL to run it")
@pytest.mark.parametrize("grammar", ["", CLAIMING], ids=["left to itself", "made to claim"])
def test_a_small_model_gets_nothing_false_told(home, monkeypatch, grammar):
    monkeypatch.setattr(spend, "FIRST_PAUSE", 0.0)
    for steps in histories.mixed():
        home.session(steps)
    forced = f", grammar = {json.dumps(grammar)}" if grammar else ""
    home.configure(
        f'[model]\nurl = "{SMALL_MODEL}"\nname = "small"\nsend_calls = true\nbatch = 1\n'
        "daily_tokens = 1000000\ntimeout_seconds = 1800\n"
        f"extra_body = {{max_tokens = 190, seed = 0{forced}}}"
    )
    for _ in range(40):  # each ends at the first answer that is cut off or malformed
        home.run("scan")
    lessons = home.lessons()
    print(
        model_status(home), *(f"{x['state']}: {x['told']} ({x['why']})" for x in lessons), sep="\n"
    )
    told = [x["told"] for x in lessons if x["state"] in ("live", "trial")]
    assert model_status(home)["waiting"] < 5
    assert [text for text in told if not any(word in text for word in histories.TRUE)] == []
