import json
import subprocess
import sys

import pytest

from tests.transcripts import missing, say, sh, user
from tests.witness import histories
from tests.witness.loopback import UNCUED, exchange

SECRET = "ghp_" + "a1B2" * 9
# Runs selfevod, and reports on stderr each thing that is done with a socket, and each program run.
WATCHED = """
import sys
WATCHED = ("socket.", "subprocess.", "os.exec", "os.posix_spawn", "os.spawn", "os.system")
sys.addaudithook(lambda event, _: event.startswith(WATCHED) and print("!", event, file=sys.stderr))
from selfevod.__main__ import main
main()
"""


def test_secrets_and_tool_output_are_never_sent(home, model):
    home.session(
        [
            user("Read the settings."),
            sh("cat settings.txt", "only a tool printed this"),
            say(f"The token is {SECRET}. " + "And more. " * 21),
            user("Very well. " * 35 + f"{SECRET} " + "and so on " * 500),
            say(f"I will use {SECRET}."),
        ]
    )
    home.run("scan")
    (prompt,) = model.prompts
    assert "Very well." in prompt
    assert "a1B2" not in prompt
    assert "only a tool" not in prompt
    assert len(prompt) < 3000


def test_only_the_owners_messages_are_sent(home, model):
    home.session([user("[cron:1f3a nightly] Summarise the inbox."), say("Nothing new.")])
    home.session([user("hello"), say("Hello.")])
    home.run("scan")
    assert model.messages == ["hello"]


@pytest.mark.parametrize("what", ["workspace", "host", "agent"])
def test_what_was_read_and_then_excluded_is_not_sent(home, model, what):
    model.configure("daily_tokens = 0")
    home.session(exchange(UNCUED))
    home.run("scan")
    name = {"workspace": str(home.workspace), "host": "openclaw", "agent": "main"}[what]
    model.configure(above=f"exclude = [{json.dumps(name)}]")
    home.run("scan")
    assert model.requests == []


def test_the_key_is_sent_as_a_bearer_token_and_never_stored(home, model, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "plain-looking-value")
    model.configure('key_variable = "MODEL_KEY"')
    model.fault = lambda handler: handler.reply(401, b"bad key: plain-looking-value")
    home.session(exchange(UNCUED))
    home.run("scan")
    assert model.requests[0]["headers"]["Authorization"] == "Bearer plain-looking-value"
    assert not any(b"plain-looking" in data for data in home.files(home.path).values())


@pytest.mark.parametrize("command", ["model", "scan"])
def test_a_dry_run_prints_exactly_what_is_then_sent(home, model, command):
    home.session(exchange(UNCUED))
    printed = home.run(command, "--dry-run")
    assert model.requests == []
    home.run("scan")
    (prompt,) = model.prompts
    assert printed.endswith(f"Would send to the model:\n{prompt}\n")


def events_of_a_scan():
    done = subprocess.run([sys.executable, "-c", WATCHED, "scan"], capture_output=True, check=True)
    return [line[2:] for line in done.stderr.decode().splitlines() if line.startswith("! ")]


def test_a_scan_opens_no_socket_and_starts_no_program_until_a_model_is_set_up(home, model):
    home.configure("")
    home.session(missing("python", "python3") + exchange(UNCUED))
    for steps in histories.mixed():
        home.session(steps)
    assert events_of_a_scan() == []
    assert home.skills()
    model.configure()
    assert "socket.connect" in events_of_a_scan()
    home.configure(f"[model]\ncommand = {json.dumps([sys.executable, '-c', ''])}")
    home.session(exchange("one more"))
    assert "subprocess.Popen" in events_of_a_scan()


def test_calls_and_results_are_sent_only_once_the_owner_has_said_yes(home, model):
    for steps in (*histories.mixed(), histories.books()):
        home.session(steps)
    of_calls = ("--bank north", "glyph table", "loadGlyphCache", "fontpack")
    home.run("scan")
    assert any("steps" in packet for packet in model.packets)
    assert [text for text in of_calls if text in "".join(model.prompts)] == []
    home.run("model", "--send-calls")
    home.run("scan")
    assert all(text in "".join(model.prompts) for text in of_calls[1:])


def test_secrets_in_calls_and_results_are_masked(home, model):
    model.configure("send_calls = true")
    for _ in range(2):
        failed = sh(
            "vaultq sync --password quince-otter", f"vaultq: error 9\nquince-otter {SECRET}", 1
        )
        home.session([user("Sync."), failed, sh(f"vaultq login {SECRET}", "ok"), say("Done.")])
    home.run("scan")
    sent = "".join(model.prompts)
    assert "vaultq: error 9" in sent
    assert "quince" not in sent
    assert "a1B2" not in sent


def test_the_text_of_a_file_that_was_read_is_not_sent(home, model):
    model.configure("send_calls = true")
    first, *rest = histories.books()
    home.session([first, sh("cat door.txt", "marmalade"), *rest])
    home.run("scan")
    sent = "".join(model.prompts)
    assert "cat door.txt" in sent
    assert "marmalade" not in sent
