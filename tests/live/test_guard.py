"""An enforced lesson on the real hosts. docs/hosts.md says how to run these."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from selfevod.calls.output import DENIAL
from selfevod.hosts import registry
from selfevod.model.task import Outcome
from tests.hosts import stores
from tests.hosts.test_denials import outcomes_in
from tests.live.test_real_hosts import (
    NODE,
    OPENCLAW_PREFIXES,
    OTHER_HOSTS_PATH,
    PYTHON,
    RIG,
    play,
    told_in,
)
from tests.safety.histories import order
from tests.transcripts import missing

NPMRC = os.environ.get("SELFEVOD_LIVE_NPMRC")  # offline, with @openclaw/codex in its cache
PLAY = Path(__file__).with_name("play_guard.py")
HISTORY = (order("From now on, never use npm, use pnpm."), missing("python", "python3"))


def reasons_in(request):
    return re.findall(f"{DENIAL}(.*?)</selfevod>", json.dumps(request, ensure_ascii=False))


def check(seen, host):
    opening, after_ban, after_innocent, after_claim, after_retry = map(reasons_in, seen["requests"])
    print(f"{host} was told: {after_claim}")
    assert opening == []
    assert "never use npm, use pnpm" in after_ban[0]
    assert after_innocent == after_ban
    assert "use `python3`" in after_claim[-1]
    assert (after_retry, seen["tries"]) == (after_claim, 1)
    marks = {"banned", "innocent", "index-broken", "index-mended", "program-removed"}
    assert marks.intersection(seen["ran"]) == {"innocent", "index-broken", "program-removed"}
    assert [lesson["enforced"] for lesson in seen["lessons"]] == [True, True]
    recorded = [o for store in registry.named(host).stores() for o in outcomes_in(store)]
    assert recorded.count(Outcome.REFUSED) == 3


@pytest.mark.skipif(not any(OPENCLAW_PREFIXES), reason="set SELFEVOD_LIVE_OPENCLAW to run it")
@pytest.mark.parametrize("prefix", OPENCLAW_PREFIXES, ids=os.path.basename)
def test_openclaw_denies_a_call_and_lets_it_through_when_the_guard_is_broken(home, prefix):
    for steps in HISTORY:
        home.session(steps)
    command = [RIG / "sandbox.sh", prefix, NODE, home.path, PYTHON, PLAY, "openclaw"]
    check(play(command, home.path), "openclaw")


@pytest.mark.skipif(not OTHER_HOSTS_PATH, reason="set SELFEVOD_LIVE_PATH to run it")
@pytest.mark.parametrize("host", ["claude-code", "codex", "copilot", "hermes", "hermes/work"])
def test_a_host_denies_a_call_and_lets_it_through_when_the_guard_is_broken(home, host):
    host, _, profile = host.partition("/")
    if profile:
        (home.path / ".hermes/profiles" / profile).mkdir(parents=True)
        (home.path / ".hermes/active_profile").write_text(profile)
    for day, steps in enumerate(HISTORY):
        stores.claude_code(home.path / ".claude", f"s{day}", steps, day, "/home/user/project")
    path = f"{OTHER_HOSTS_PATH}:{NODE}/bin"
    command = [RIG / "isolate.sh", home.path.parent, path, PYTHON, PLAY, host]
    check(play(command, home.path), host)
    assert not profile or (home.path / ".hermes/profiles" / profile / "state.db").exists()


@pytest.mark.skipif(not (OTHER_HOSTS_PATH and any(OPENCLAW_PREFIXES)), reason="it needs both hosts")
@pytest.mark.parametrize("runtime", ["claude-cli", "codex"])
def test_openclaw_denies_and_tells_on_another_hosts_runtime(home, runtime):
    prefix = OPENCLAW_PREFIXES[0]
    if runtime == "codex":
        if not NPMRC:
            pytest.skip("set SELFEVOD_LIVE_NPMRC to run it")
        shutil.copy(NPMRC, home.path / ".npmrc")
    for steps in HISTORY:
        home.session(steps)
    script = [PYTHON, PLAY.with_name("play_runtime.py"), runtime, OTHER_HOSTS_PATH]
    seen = play([RIG / "sandbox.sh", prefix, NODE, home.path, *script], home.path)
    _, after_ban, before_failure, after_failure, next_prompt = seen["requests"]
    assert "never use npm, use pnpm" in reasons_in(after_ban)[0]
    assert {"banned", "innocent"}.intersection(seen["ran"]) == {"innocent"}
    answers = [
        len(told_in(r, "Known failure")) for r in (before_failure, after_failure, next_prompt)
    ]
    new = [count - answers[0] for count in answers[1:]]
    assert new == ([0, 1] if runtime == "codex" else [1, 1])
    assert ("turns on Codex" if runtime == "codex" else "turns on the Claude CLI") in seen["doctor"]
