import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfevod.calls import checks, tools
from selfevod.lessons.bans import bans_in

SAMPLES = tomllib.loads((Path(__file__).with_name("samples") / "bans.toml").read_text("utf-8"))
CALLED = {"shipit", "shell", "web_search"}.__contains__


def is_denied(sentence, tool, args):
    found = [check for ban in bans_in(sentence, CALLED) for check in ban.checks]
    candidates = [check for check in found if tools.may_run(check["program"], tool, args)]
    return any(step.fits(c) for step in checks.steps_of(tool, args, "/app") for c in candidates)


@pytest.mark.parametrize(
    ("sentence", "sample"), [(said, ban) for ban in SAMPLES["ban"] for said in ban["said"]]
)
def test_a_ban_denies_its_calls_and_no_others(sentence, sample):
    lines = [*sample["denies"], *sample["passes"]]
    assert [x for x in lines if is_denied(sentence, "shell", {"command": x})] == sample["denies"]


@pytest.mark.parametrize("sentence", SAMPLES["unchecked"])
def test_what_is_no_outright_ban_gives_no_check(sentence):
    assert bans_in(sentence, CALLED) == []


def test_a_tool_that_the_agent_has_called_can_be_banned():
    assert is_denied("Never use web_search.", "web_search", {"query": "a"})
    assert not is_denied("Never use web_search.", "web_fetch", {"url": "web_search"})
    assert not is_denied("Never use --force.", "deploy", {"--force": True})


PIECES = "never|don't use|不要|用|npm|git|push|--force|-|`|\"|'|,|.|，| |⟨0⟩|or|with|in commits|$(|)|cd|\n"


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=9), st.sampled_from(["", " "]))
def test_any_text_can_be_read_as_a_sentence_and_as_a_command(pieces, gap):
    text = gap.join(pieces)
    assert not is_denied(text, "shell", {"command": "ls"})
    assert "npm" in text or not is_denied("Never use npm.", "shell", {"command": text})
