import json
import random

import pytest

from tests.app.proof.histories import (
    FIX_FAILS,
    MISTAKE,
    OLD_WAY_WORKS,
    RIGHT_AT_ONCE,
    UNFIXED,
    live_through,
    not_found,
)
from tests.transcripts import entries, jsonl, missing, say, sh, tool_error, user

COUNTS = ("failures", "repeats", "answered", "confirmed", "refuted")
OTHER_FIX = missing("python", "uv run")


def replayed(home, *sessions):
    for steps in sessions:
        home.session(steps)
    result = home.json("replay")
    return tuple(result[name] for name in COUNTS)


@pytest.mark.parametrize(
    ("sessions", "expected"),
    [
        ([], (0, 0, 0, 0, 0)),
        ([MISTAKE] * 4, (4, 3, 3, 3, 0)),
        ([MISTAKE + MISTAKE], (2, 0, 0, 0, 0)),
        ([MISTAKE, UNFIXED], (2, 1, 1, 0, 0)),
        ([MISTAKE, OTHER_FIX], (2, 1, 1, 0, 0)),
        ([MISTAKE, FIX_FAILS], (3, 1, 1, 0, 1)),
        ([MISTAKE, OLD_WAY_WORKS, OLD_WAY_WORKS, MISTAKE, MISTAKE], (3, 2, 1, 1, 0)),
        ([missing("python", "sudo python3")] * 3, (3, 2, 0, 0, 0)),
    ],
    ids=[
        "no history",
        "the fix works each time",
        "a repeat needs an earlier session",
        "the fix is not tried",
        "another fix is taken",
        "the fix is tried and fails",
        "a retired lesson answers nothing",
        "a held fix answers nothing",
    ],
)
def test_replay_counts(home, sessions, expected):
    assert replayed(home, *sessions) == expected


def test_a_fix_found_later_answers_no_earlier_failure(home):
    assert replayed(home, UNFIXED, UNFIXED, UNFIXED, MISTAKE) == (4, 3, 0, 0, 0)


def test_later_contradictions_take_back_no_earlier_answer(home):
    assert replayed(home, MISTAKE, MISTAKE, OLD_WAY_WORKS, OLD_WAY_WORKS) == (2, 1, 1, 1, 0)


def test_a_fix_is_not_known_until_it_has_worked_in_a_parallel_session(home):
    slow = [*MISTAKE[:2], *(sh(f"ls /opt/{n}", "tools") for n in range(8)), *MISTAKE[2:]]
    rows = entries("slow", slow)
    meanwhile = entries("meanwhile", UNFIXED)
    for row, same_moment in zip(meanwhile, rows[5:], strict=False):
        row["timestamp"] = same_moment["timestamp"]
        row.get("message", {})["timestamp"] = same_moment["message"]["timestamp"]
    home.sessions.mkdir(parents=True)
    (home.sessions / "slow.jsonl").write_bytes(jsonl(rows))
    (home.sessions / "meanwhile.jsonl").write_bytes(jsonl(meanwhile))
    assert replayed(home) == (2, 1, 0, 0, 0)
    home.session(UNFIXED)
    assert replayed(home) == (3, 2, 1, 0, 0)


@pytest.mark.parametrize("seed", range(3))
def test_replay_answers_just_what_recall_answered_before_the_future_existed(
    home, monkeypatch, seed
):
    kinds = [MISTAKE, MISTAKE, OTHER_FIX, UNFIXED, FIX_FAILS, OLD_WAY_WORKS, RIGHT_AT_ONCE]
    call = json.dumps({"command": "python report.py"})
    answered = 0
    for steps in random.Random(seed).choices(kinds, k=14):
        if steps[1]["output"] == not_found("python"):
            error = f"--error={not_found('python')}"
            answered += bool(home.run("recall", "--tool=exec", f"--input={call}", error).strip())
        live_through(home, steps)
        monkeypatch.chdir(home.workspace)
    (mistake,) = (m for m in home.json("replay")["mistakes"] if m["key"].endswith(".python"))
    assert 0 < answered == mistake["answered"] + mistake["warned"]


def test_a_machines_fact_answers_in_another_project_and_a_projects_does_not(home):
    own_script = [
        user("Deploy."),
        sh("deploy prod", not_found("deploy"), 127),
        sh("./scripts/deploy prod", "deployed"),
        say("Done."),
    ]
    for day, name in enumerate(("one", "two")):
        (home.path / name / ".git").mkdir(parents=True)
        rows = entries(name, MISTAKE + own_script, day, str(home.path / name))
        (home.path / f"{name}.jsonl").write_bytes(jsonl(rows))
    result = home.json("replay", "one.jsonl", "two.jsonl")
    assert {m["key"].rpartition(".")[2]: m["answered"] for m in result["mistakes"]} == {
        "python": 1,
        "deploy": 0,
    }


def test_copies_of_a_transcript_count_once(home):
    first = home.session(MISTAKE)
    first.with_name("copy.jsonl").write_bytes(first.read_bytes())
    assert replayed(home, MISTAKE) == (2, 1, 1, 1, 0)


def test_it_lists_the_most_repeated_first_with_their_cost_and_stores_nothing(home):
    for steps in [*[missing("rg", "grep", "total notes.txt")] * 2, *[MISTAKE] * 4]:
        home.session(steps)
    before = home.files(home.path)
    text = " ".join(home.run("replay").split())
    assert "Repeated 3 times, costing 3 calls and 27,000 tokens." in text
    assert "Learned 2026-06-04, would have answered 3 later failures: There is no `python`" in text
    assert text.index("python: command not found") < text.index("rg: command not found")
    assert home.files(home.path) == before
    assert not home.state.exists()


def test_every_answer_is_accounted_for(home):
    no_key = [
        user("Look it up."),
        tool_error("web_search", {"query": "tides"}, "missing_brave_api_key"),
    ]
    for steps in (MISTAKE, MISTAKE, OTHER_FIX, MISTAKE, UNFIXED, FIX_FAILS, no_key, no_key):
        home.session(steps)
    result = home.json("replay")
    names = ("answered", "confirmed", "refuted", "bypassed", "unresolved", "warned")
    assert [result[name] for name in names] == [5, 2, 1, 1, 1, 1]


def test_the_fix_is_said_in_the_owners_language_and_the_json_stays_english(home):
    home.configure('language = "zh"')
    replayed(home, MISTAKE, MISTAKE)
    assert "这里没有 `python`" in home.run("replay")
    assert "There is no `python` here" in home.json("replay")["mistakes"][0]["fix"]
