"""A cue is told only where the owner gives the agent an order with it."""

import tomllib
from pathlib import Path

import pytest

from selfevod.detectors import mood
from tests.transcripts import say, tool, user

SAMPLES = tomllib.loads((Path(__file__).with_name("samples") / "mood.toml").read_text("utf-8"))


def every(side):
    samples = (sample for kind in SAMPLES.values() for sample in kind[side])
    return [{"says": sample} if isinstance(sample, str) else sample for sample in samples]


def told_after(home, says, before="Here it is.", answer="Here you are.", calls=()):
    home.session([user("Sum it up."), say(before), user(says), *calls, say(answer)])
    home.run("scan")
    return home.told()


@pytest.mark.parametrize("sample", every("silent"), ids=lambda sample: sample["says"][:40])
def test_words_that_give_no_order_are_not_told(home, sample):
    assert not told_after(home, **sample)


@pytest.mark.parametrize("sample", every("told"), ids=lambda sample: sample["says"][:40])
def test_an_order_much_like_them_is(home, sample):
    assert "“" in told_after(home, **sample)


@pytest.mark.parametrize("test", mood.NO_ORDER, ids=lambda test: test.__name__)
def test_each_test_of_mood_is_all_that_keeps_some_sample_silent(home, monkeypatch, test):
    monkeypatch.setattr(
        mood, "NO_ORDER", tuple(other for other in mood.NO_ORDER if other is not test)
    )
    assert any(told_after(home, says) for says in SAMPLES[test.__name__]["silent"])


@pytest.mark.parametrize(
    ("path", "is_told"), [("src/save.ts", False), ("memory/2026-06-02.md", True)]
)
def test_a_doubtful_order_that_the_agent_builds_is_a_requirement(home, path, is_told):
    edit = tool("write", {"path": path, "content": "confirm"})
    told = told_after(home, "每次发货都要留底单", answer="明白。", calls=[edit])
    assert bool(told) is is_told
