"""With no model set up, the agent answers the packets itself."""

import json

import pytest

from selfevod.errors import UserError
from tests.test_mcp import call_tools
from tests.transcripts import say, sh, user
from tests.witness.histories import STALE, forced, reaction, stale_glyphs
from tests.witness.loopback import subjects_in
from tests.witness.test_claims import FRESH, REBUILD

VAGUE = "From now on always use that one."


@pytest.fixture
def waiting(home, monkeypatch):
    home.session(stale_glyphs("poster", mended=False))
    home.session(stale_glyphs("flyer"))
    home.run("scan")
    monkeypatch.chdir(home.workspace)


def answer(home, packet, claim):
    given = json.dumps([{"id": packet["id"], **claim}])
    return json.loads(home.run("model", "--answer", "-", "--json", stdin=given))[packet["id"]]


def test_an_answer_is_checked_and_told_and_nothing_is_asked_twice(home, waiting):
    (packet,) = subjects_in(home.run("model", "--packets"))
    assert answer(home, packet, REBUILD).startswith("accepted")
    assert "run `fontpack rebuild --all` first" in home.told()
    assert "conversation" in home.json("show", home.lesson("fontpack")["id"])["worded_by"]
    assert "Nothing waits" in home.run("model", "--packets")
    assert answer(home, packet, REBUILD) == "no such packet waits"


def test_an_invention_is_refused_with_the_reason(home, waiting):
    (packet,) = subjects_in(home.run("model", "--packets"))
    outcome = answer(home, packet, REBUILD | {"use": "render --fresh"})
    assert (outcome, home.told()) == ("refused: its remedy is no call that the agent made", "")


def test_a_likely_preference_comes_with_its_conversation_which_the_ledger_lacks(home, monkeypatch):
    offered = "I looked the flights up with flightq."
    home.session(reaction("Find flights to Oslo.", offered, VAGUE, "Will do."))
    home.run("scan")
    assert not any(b"looked the flights" in data for data in home.files(home.state).values())
    monkeypatch.chdir(home.workspace)
    (packet,) = subjects_in(home.run("model", "--packets"))
    assert (packet["agent_before"], packet["message"]) == (offered, VAGUE)
    rule = "Look flights up with flightq."
    answer(home, packet, {"kind": "correction", "lasting": True, "quote": VAGUE, "rule": rule})
    assert rule in home.told()


def test_it_cannot_approve_held_advice(home, monkeypatch):
    home.session(forced("poster"))
    home.session(forced("flyer"))
    home.run("scan")
    monkeypatch.chdir(home.workspace)
    (packet,) = subjects_in(home.run("model", "--packets"))
    answer(home, packet, FRESH | {"approved": True, "keep": True})
    assert (home.lesson("--fresh")["state"], home.told()) == ("held", "")


def test_another_projects_packets_are_neither_shown_nor_answered(home, waiting, monkeypatch):
    (packet,) = subjects_in(home.run("model", "--packets"))
    monkeypatch.chdir(home.path)
    assert "Nothing waits" in home.run("model", "--packets")
    assert answer(home, packet, REBUILD) == "no such packet waits"


def test_the_review_itself_teaches_nothing(home, waiting):
    printed, before = home.run("model", "--packets"), home.lessons()
    calls = [
        sh("selfevod model --packets", printed),
        sh("selfevod model --answer - <<'E'\n[]\nE", "ok"),
    ]
    for _ in range(3):
        home.session([user("Review your lessons."), *calls, say("Done.")])
    home.run("scan")
    assert home.lessons() == before


@pytest.mark.parametrize("text", ["", "yes", "[{}]", '{"a": 1}'])
def test_what_is_no_answer_gets_a_clear_message(home, text):
    with pytest.raises(UserError, match="JSON"):
        home.run("model", "--answer", "-", stdin=text)


def test_the_same_through_mcp(home, waiting):
    _, results = call_tools(home.workspace, asked=("packets", {}))
    (packet,) = subjects_in(results["asked"].content[0].text)
    assert packet["examples"][0]["error"] == STALE
    answers = {"answers": [{"id": packet["id"], **REBUILD}]}
    _, results = call_tools(home.workspace, answered=("answer_packets", answers))
    assert "accepted" in results["answered"].content[0].text
    assert "fontpack" in home.told()
