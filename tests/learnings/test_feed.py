"""The simplify-and-harden feed, from a file and from a task's final answer."""

import json
import subprocess

import pytest

from selfevod.errors import UserError
from selfevod.learnings.folder import Folder
from tests.conftest import SELFEVOD, wait_for
from tests.learnings.samples import entry, write
from tests.transcripts import say, user

CANDIDATE = {"pattern_key": "harden.input_validation", "suggested_rule": "Reject empty pages."}


def feed(task="poster-42"):
    return f"""simplify_and_harden:
  version: "0.1.0"
  task_id: "{task}"
  learning_loop:
    candidates:
      - pattern_key: "harden.input_validation"
        pass: "harden"   # or simplify
        severity: "high"
        source_file: "posters/size.py"
        suggested_rule: "Reject page sizes of zero or less."
"""


def review(task):
    return [user("Review the poster code."), say(f"Done.\n\n```yaml\n{feed(task)}```\nBye.")]


def test_a_candidate_is_logged_and_then_counted_once_for_each_task(home, learnings):
    tasks = ("a, **b**: (c)", "a, **b**: (c)", "d")
    results = [home.run("learnings", "ingest", stdin=feed(task)) for task in tasks]
    assert results == [
        "1 new, 0 counted again, 0 seen before.\n",
        "0 new, 0 counted again, 1 seen before.\n",
        "0 new, 1 counted again, 0 seen before.\n",
    ]
    (found,) = Folder(learnings).entries()
    assert (found.count, found.priority, found.value("source")) == (
        2,
        "high",
        "simplify-and-harden",
    )
    assert found.value("pattern_key") == "harden.input_validation"
    assert found.value("related_files") == "posters/size.py"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"simplify_and_harden": {"learning_loop": {"candidates": [CANDIDATE]}}}),
        "Done.\n```json\n"
        + json.dumps({"simplify_and_harden": {"learning_loop": {"candidates": [CANDIDATE]}}})
        + "\n```",
        feed().replace("simplify_and_harden:", "simplify_and_harden:  # summary"),
        feed().replace("candidates:\n", "candidates:\n      - none\n"),
        feed().encode("utf-16"),
    ],
    ids=["JSON", "fenced JSON", "a comment", "a stray item", "UTF-16"],
)
def test_the_feed_is_read_in_its_other_forms(home, learnings, text):
    home.run("learnings", "ingest", stdin=text)
    assert Folder(learnings).entries()[0].pattern_keys == ["harden.input-validation"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: [", "not valid YAML"),
        ("", "candidates list"),
        ("learning_loop:\n  candidates: 3", "candidates list"),
    ],
)
def test_a_bad_feed_names_the_cause(home, learnings, text, cause):
    with pytest.raises(UserError, match=cause):
        home.run("learnings", "ingest", stdin=text)


def test_three_tasks_answers_make_one_entry_and_a_rule(home, learnings):
    for task in ("a", "b", "b", "c"):
        home.session(review(task))
        home.run("scan")
    (found,) = Folder(learnings).entries()
    assert (found.count, found.value("promoted")) == (3, "AGENTS.md")
    assert "Reject page sizes" in (home.workspace / "AGENTS.md").read_text()


def test_only_a_command_counts_on_someone_elses_entry(home, learnings):
    theirs = entry("LRN-001", metadata={"Pattern-Key": "harden.input-validation"})
    path = write(learnings, "LEARNINGS.md", theirs)
    home.session(review("a"))
    home.run("scan")
    assert path.read_text() == theirs
    home.run("learnings", "ingest", stdin=feed())
    assert Folder(learnings).entries()[0].count == 2


def test_the_daemon_picks_up_the_feed_and_a_reflection(home, learnings):
    reflections = home.workspace / "memory" / "reflections"
    with subprocess.Popen([SELFEVOD, "run"], stderr=subprocess.DEVNULL) as daemon:
        try:
            home.session(review("a"))
            (found,) = wait_for(Folder(learnings).entries)
            write(
                reflections, "a.json", json.dumps({"knowledge_discovered": ["Margins are in mm"]})
            )
            wait_for((reflections / "_aggregate.json").exists)
        finally:
            daemon.terminate()
    assert found.summary == "Reject page sizes of zero or less."
    assert "Margins are in mm" in (reflections / "_aggregate.json").read_text()
