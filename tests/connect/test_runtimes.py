"""What `doctor` says when OpenClaw hands its turns to another host."""

import json

import pytest

from tests.conftest import posix_only
from tests.connect.test_connect import install_openclaw
from tests.safety.histories import said_by

pytestmark = posix_only


def on(runtime):
    return {"agentRuntime": {"id": runtime}}


@pytest.mark.parametrize(
    ("defaults", "providers", "named"),
    [
        ({"model": "openai/a"}, {}, ["Codex"]),
        ({"model": "openai/a", "models": {"openai/*": on("openclaw")}}, {}, []),
        ({"model": "openai/a"}, {"openai": {"baseUrl": "http://127.0.0.1:1/v1"}}, []),
        ({"model": {"primary": "b/a"}}, {"b": on("codex")}, ["Codex"]),
        ({"model": "b/a"}, {"b": {"models": [{"id": "a", **on("codex")}]}}, ["Codex"]),
        ({"model": "anthropic/a"}, {}, []),
        ({"model": "b/a", "models": {"b/a": on("claude-cli")}}, {}, ["the Claude CLI"]),
        ({"model": {"primary": "b/a", "fallbacks": ["claude-cli/a"]}}, {}, ["the Claude CLI"]),
        ({"model": 3, "models": []}, [], []),
    ],
)
def test_doctor_names_the_runtime_that_gets_no_answer(
    home, monkeypatch, defaults, providers, named
):
    config = {"agents": {"defaults": defaults}, "models": {"providers": providers}}
    install_openclaw(home, monkeypatch).write_text(json.dumps(config))
    home.run("connect", "openclaw")
    said = said_by(home, "doctor")
    assert [name for name in ("Codex", "the Claude CLI") if f"turns on {name}" in said] == named
    home.run("connect", "claude-code")
    assert "Claude CLI" not in said_by(home, "doctor")
