"""`model --use`, with stand-ins for the hosts. `tests/live/test_model.py` has the real ones."""

import json
import sys
import tomllib

import pytest

from selfevod.app import model as owners_model
from selfevod.app.learner import Learner
from selfevod.errors import UserError
from selfevod.hosts import NAMES, asking
from tests.conftest import posix_only
from tests.witness.histories import stale_glyphs
from tests.witness.loopback import RULE, UNCUED, exchange, model_status
from tests.witness.test_command import ANSWER

pytestmark = posix_only
TEXT = json.dumps(ANSWER)
CODEX = [
    {"type": "item.completed", "item": {"type": "agent_message", "text": TEXT}},
    {"type": "turn.completed", "usage": {"input_tokens": 7000, "output_tokens": 77}},
]
# What each prints, and what it writes to its usage file.
SAID = {
    "claude-code": (json.dumps({"result": TEXT, "usage": {"input_tokens": 7, "cache_read_input_tokens": 7070}}), None),
    "codex": ("\n".join(map(json.dumps, CODEX)), None),
    "copilot": (TEXT, {"modelMetrics": {"m": {"usage": {"inputTokens": 7000, "outputTokens": 77}}}}),
    "hermes": (TEXT, {"total_tokens": 7077}),
    "openclaw": ("[plugins] a warning\n" + json.dumps({"outputs": [{"text": TEXT}]}), None),
}  # fmt: skip
STAND_IN = """#!{python} -S
import json, sys
json.dump([sys.argv[1:], sys.stdin.read()], open("asked.json", "w"))
for path in (word for word in sys.argv if word.endswith("usage.json")):
    json.dump({usage!r}, open(path, "w"))
print({stdout!r})
print({stderr!r}, file=sys.stderr)
sys.exit({code})
"""


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """PATH has nothing but what this puts there."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def stand_in(host, stdout=None, stderr="", code=0):
        printed, usage = SAID[host]
        printed = printed if stdout is None else stdout
        program = folder / asking.of(host).program
        program.write_text(
            STAND_IN.format(
                python=sys.executable, usage=usage, stdout=printed, stderr=stderr, code=code
            )
        )
        program.chmod(0o755)

    return stand_in


def config_of(home):
    return tomllib.loads((home.state / "config.toml").read_text("utf-8"))["model"]


@pytest.mark.parametrize("host", NAMES)
def test_each_host_answers_under_a_services_path_and_its_tokens_are_counted(
    home, install, monkeypatch, host
):
    install(host)
    home.session(exchange(UNCUED))
    home.run("model", "--use", host)
    assert not (home.state / "model").exists()
    monkeypatch.setenv("PATH", str(home.path / "nothing"))
    home.run("scan")
    assert RULE in home.told()
    arguments, stdin = json.loads((home.state / "model" / "asked.json").read_text())
    assert (UNCUED in stdin, UNCUED in "".join(arguments)) == (
        asking.of(host).reads_stdin,
        not stdin,
    )
    assert (model_status(home)["tokens_today"] == 7077) == (host != "openclaw")


@pytest.mark.parametrize(
    ("host", "stdout", "stderr"),
    [
        ("claude-code", json.dumps({"is_error": True, "result": "Not logged in"}), ""),
        (
            "codex",
            json.dumps({"type": "turn.failed", "error": {"message": "Not logged in"}}),
            "advice",
        ),
        ("copilot", "", "Error: Not logged in\nSee the help."),
        ("openclaw", json.dumps({"error": {"message": "Not logged in"}}), "The command failed."),
    ],
)
def test_the_hosts_own_error_is_shown(home, install, host, stdout, stderr):
    install(host, stdout, stderr, code=1)
    home.session(exchange(UNCUED))
    home.run("model", "--use", host)
    home.run("scan")
    assert "Not logged in" in model_status(home)["fault"]


def test_a_host_that_is_not_installed_changes_nothing(home):
    with pytest.raises(UserError, match="`hermes` is not on PATH"):
        home.run("model", "--use", "hermes")
    assert not (home.state / "config.toml").exists()


def test_off_ends_it_and_forgets_the_messages_but_not_the_lessons(home, install):
    install("copilot")
    path = home.session(exchange(UNCUED))
    home.run("model", "--use", "copilot")
    home.run("scan")
    path.unlink()
    (home.state / "model" / "asked.json").unlink()
    home.run("model", "--use", "off")
    home.session(exchange("thanks"))
    home.run("scan")
    assert not (home.state / "model" / "asked.json").exists()
    assert RULE in home.told()
    assert not any(b"Here is another" in data for data in home.files(home.state).values())


def test_the_rest_of_the_config_stays_and_an_earlier_model_is_not_sent_calls_unasked(home, install):
    install("copilot")
    own = '# Mine.\n[model]  # also mine\ncommand = [\n  "ollama",\n]\n\n[skills]\nmax_skills = 3\n'
    home.configure(own)
    assert "--send-calls" in home.run("model", "--use", "copilot")
    assert (config_of(home)["use"], config_of(home)["send_calls"]) == ("copilot", False)
    home.run("model", "--send-calls")
    assert config_of(home)["send_calls"]
    home.run("model", "--use", "off")
    lines = (home.state / "config.toml").read_text().splitlines(keepends=True)
    assert "".join(x for x in lines if not x.startswith(("use =", "send_calls =", "path ="))) == own
    assert model_status(home) is None


def test_a_config_that_cannot_be_edited_by_lines_is_left_alone(home, install):
    install("copilot")
    home.configure("model = {batch = 2}\n")
    with pytest.raises(UserError, match='by hand: use = "copilot"'):
        home.run("model", "--use", "copilot")
    assert (home.state / "config.toml").read_text() == "model = {batch = 2}\n"


def test_the_offer_gives_the_cost_what_is_sent_and_the_tools_that_stay_on(home):
    home.session(stale_glyphs("flyer"))
    home.run("scan")
    offers = {host: " ".join(owners_model.offer(Learner.open(), host)) for host in NAMES}
    assert all("about" in x and "50,000 tokens" in x and "results" in x for x in offers.values())
    assert [host for host in NAMES if "cannot turn" in offers[host]] == ["codex"]
    assert [host for host in NAMES if not owners_model.can_be_offered(host)] == ["codex"]


def test_hermes_is_not_offered_with_a_context_engine_that_may_add_tools(home):
    (home.path / ".hermes").mkdir()
    (home.path / ".hermes" / "config.yaml").write_text("context:\n  engine: lcm\n")
    assert not owners_model.can_be_offered("hermes")


def test_a_command_that_is_a_host_is_charged_what_the_host_adds(home, install):
    install("claude-code", TEXT)
    home.configure('[model]\ncommand = ["claude", "-p"]')
    home.session(exchange(UNCUED))
    assert b"--use claude-code" in home.spawn("model").stderr
    assert model_status(home)["tokens_today"] > 12_000
