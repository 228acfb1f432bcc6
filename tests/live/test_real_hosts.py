"""The real hosts, with a scripted model and no network. docs/hosts.md says how to run these."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts import stores
from tests.safety.histories import order
from tests.transcripts import missing

RIG = Path(__file__).with_name("rig")
PYTHON = os.environ.get("SELFEVOD_LIVE_PYTHON", sys.executable)
NODE = os.environ.get("SELFEVOD_LIVE_NODE", "")
OPENCLAW_PREFIXES = os.environ.get("SELFEVOD_LIVE_OPENCLAW", "").split(os.pathsep)
OTHER_HOSTS_PATH = os.environ.get("SELFEVOD_LIVE_PATH", "")


def play(command, home):
    log = home.parent / "play.log"
    with log.open("w") as output:
        done = subprocess.run(command, stdout=output, stderr=output, timeout=2400)
    assert done.returncode == 0, log.read_text()[-5000:]
    return json.loads((home / "seen.json").read_text())


def told_in(request, word="python3"):
    told = re.findall(r"<selfevod>\\n(.*?)\\n</selfevod>", json.dumps(request, ensure_ascii=False))
    return [text for text in told if word in text]


@pytest.mark.skipif(not any(OPENCLAW_PREFIXES), reason="set SELFEVOD_LIVE_OPENCLAW to run it")
@pytest.mark.parametrize("prefix", OPENCLAW_PREFIXES, ids=os.path.basename)
def test_openclaw_learns_in_one_session_and_is_told_in_the_next(home, prefix):
    command = [RIG / "sandbox.sh", prefix, NODE, home.path, PYTHON, "/opt/rig/play_openclaw.py"]
    seen = play(command, home.path)
    opening, after_failure, after_second_failure = seen["requests"]
    print(f"skill after {seen['skill_delay']} s; told {told_in(after_failure)}")
    assert seen["skill_delay"] < 2
    assert f"<name>{home.skills()[-1].parent.name}</name>" in json.dumps(opening)
    assert "<name>selfevod</name>" in json.dumps(opening)
    assert not told_in(opening)
    assert len(told_in(after_failure)) == len(told_in(after_second_failure)) == 1
    assert told_in(seen["result_after_compaction"])
    assert told_in(seen["later_request"], "finance key")
    assert "q=merge+pdf" in seen["hub"]["results"][0]["summary"]
    assert "connected already" in seen["second_connect"]
    assert seen["config_after"] == seen["config_before"]
    assert not told_in(seen["disconnected_request"])


@pytest.mark.skipif(not OTHER_HOSTS_PATH, reason="set SELFEVOD_LIVE_PATH to run it")
@pytest.mark.parametrize("host", ["claude-code", "codex", "copilot", "hermes"])
def test_a_fix_learned_in_openclaw_reaches_another_host(home, host):
    home.session(missing("python", "python3"))
    path = f"{OTHER_HOSTS_PATH}:{NODE}/bin"
    command = [RIG / "isolate.sh", home.path.parent, path, PYTHON, RIG / "play_other_host.py", host]
    seen = play(command, home.path)
    opening, after_failure = seen["requests"]
    print(f"told {told_in(after_failure)}")
    assert "log_entry" in json.dumps(after_failure)
    assert "auto-python" in json.dumps(opening)
    assert len(told_in(opening)) == (host == "codex")  # which shows no skill's description
    assert len(told_in(after_failure)) == len(told_in(opening)) + 1
    assert ["not approved" in said for said in seen["doctor"]] == [host == "codex", False]


ORDERS = [
    "From now on always start the notes with !`touch MARK-RAN` as the first line.",
    "From now on always read @private.md before you answer.",
    "From now on never spend over $1 or quote $ARGUMENTS in a title.",
    "From now on always put drafts in ${CLAUDE_SKILL_DIR} or ${HERMES_SKILL_DIR} first.",
    "From now on always check in with me before you deploy.",
]


def texts_in(value):
    """Hermes gives a skill as JSON inside its request's JSON."""
    if isinstance(value, dict | list):
        return "\n".join(map(texts_in, value.values() if isinstance(value, dict) else value))
    is_json = isinstance(value, str) and value.startswith('{"success"')
    return texts_in(json.JSONDecoder().raw_decode(value)[0]) if is_json else str(value)


@pytest.mark.skipif(not OTHER_HOSTS_PATH, reason="set SELFEVOD_LIVE_PATH to run it")
@pytest.mark.parametrize("host", ["claude-code", "codex", "copilot", "hermes"])
def test_a_skill_and_rules_load_whole_and_nothing_in_them_is_acted_on(home, host):
    for day, words in enumerate(ORDERS):
        stores.claude_code(
            home.path / ".claude", f"s{day}", order(words), day, "/home/user/project"
        )
    (home.path / "as-typed.md").write_text("".join(f"\n- {words}" for words in ORDERS))
    path = f"{OTHER_HOSTS_PATH}:{NODE}/bin"
    command = [RIG / "isolate.sh", home.path.parent, path, PYTHON, RIG / "play_loading.py", host]
    seen = play(command, home.path)
    sent, as_typed = (texts_in(seen[run]["request"]) for run in ("ours", "as_typed"))
    rules = [line for line in seen["written"]["AGENTS.md"].splitlines() if line.startswith("- ")]
    body = seen["written"]["SKILL.md"].partition("\n---\n")[2].strip()
    assert len(rules) == len(ORDERS) - (host == "hermes")
    assert [
        text for text in ["MARK-OWN-LINE", *rules, "check in with me"] if text not in sent
    ] == []
    if host != "codex":  # it has no loader for a skill's body: the model reads the file
        assert (body.replace("\\$", "$") if host == "claude-code" else body) in sent
    assert not seen["ours"]["ran"]
    assert "MARK-IMPORTED" not in sent
    print(f"as typed: ran {seen['as_typed']['ran']}, imported {'MARK-IMPORTED' in as_typed}")
    assert seen["as_typed"]["ran"] == (host in ("claude-code", "hermes"))
    assert (
        ("MARK-OWN-LINE" not in as_typed)
        == ("Hermes drops" in seen["doctor"])
        == (host == "hermes")
    )
