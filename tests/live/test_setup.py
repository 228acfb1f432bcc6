"""What each real host is given after `setup --yes` alone. docs/hosts.md has the table."""

import json
import os
import re

import pytest

from tests.hosts import stores
from tests.live.test_real_hosts import NODE, OPENCLAW_PREFIXES, OTHER_HOSTS_PATH, PYTHON, RIG, play
from tests.recall.test_opening import GENERAL, MONEY, SCRIPT
from tests.transcripts import entries, missing

SHOP = "/home/user/shop"
HISTORY = [MONEY, GENERAL, SCRIPT, SCRIPT, missing("python", "python3")]
# How often each is in the first request, in the project where it was learned and in another.
EXPECTED = {
    "floats for money": (1, 0),
    "in the imperative": (1, 1),
    "no `?python`? here": (1, 1),
    "npm run test:unit": (1, 0),
}


def assert_each_is_where_it_holds(seen):
    def times(words, request):
        return len(re.findall(words, json.dumps(request)))

    here, there = seen["first"]["shop"], seen["first"]["blog"]
    found = {words: (times(words, here), times(words, there)) for words in EXPECTED}
    print(found, "left behind:", seen["left"])
    assert found == EXPECTED
    assert times("in the imperative", seen["later"]) == 1


@pytest.mark.skipif(not OTHER_HOSTS_PATH, reason="set SELFEVOD_LIVE_PATH to run it")
@pytest.mark.parametrize("host", ["claude-code", "codex", "copilot", "hermes"])
def test_in_repositories(home, host):
    for day, steps in enumerate(HISTORY):
        stores.claude_code(home.path / ".claude", f"s{day}", steps, day, SHOP)
    path = f"{OTHER_HOSTS_PATH}:{NODE}/bin"
    command = [RIG / "isolate.sh", home.path.parent, path, PYTHON, RIG / "play_setup.py", host]
    seen = play(command, home.path)
    assert_each_is_where_it_holds(seen)
    assert seen["left"] == []


@pytest.mark.skipif(not any(OPENCLAW_PREFIXES), reason="set SELFEVOD_LIVE_OPENCLAW to run it")
@pytest.mark.parametrize("prefix", OPENCLAW_PREFIXES, ids=os.path.basename)
def test_in_two_agents_workspaces(home, prefix):
    for day, steps in enumerate(HISTORY):
        rows = entries(f"s{day}", steps, day, SHOP)
        stores.write(home.path / ".openclaw/agents/shop/sessions" / f"s{day}.jsonl", rows)
    for name in ("shop", "blog"):
        (home.path / name).mkdir()
    command = [
        RIG / "sandbox.sh",
        prefix,
        NODE,
        home.path,
        PYTHON,
        "/opt/rig/play_setup.py",
        "openclaw",
    ]
    seen = play(command, home.path)
    assert_each_is_where_it_holds(seen)
    # Its own commands keep a journal of changes to its settings, which is not ours to touch.
    journal = ("config-journal-fingerprint.key", "state/openclaw.sqlite", "logs/config-audit.jsonl")
    assert set(seen["left"]) <= {f".openclaw/{name}" for name in journal}
