"""Reflections, their aggregate, and what `insights` makes of it."""

import json
import re

import pytest
from click.testing import CliRunner

from selfevod.cli.app import selfevod
from selfevod.errors import UserError
from selfevod.learnings.likeness import is_similar
from selfevod.learnings.thresholds import judged
from tests.daemon.support import query
from tests.transcripts import missing, say, sh, user

REFLECTION = {
    "outcome": "success",
    "patterns": {
        "effective_strategies": ["Render one page first"],
        "ineffective_strategies": [{"strategy": "Guess the margins"}],
        "repeated_sequences": [
            {"pattern": "render, compare, adjust", "skill_candidate": True},
            {"pattern": "list, read", "skill_candidate": False},
        ],
    },
    "process_analysis": {
        "phases": [{"issues": [{"issue": "Font missing on the build host", "severity": "high"}]}],
        "bottlenecks": [{"location": "render", "cause": "large images"}],
        "retries": [{"strategy": "simple_retry"}],
    },
    "knowledge_discovered": ["Margins are in millimetres"],
    "evolution_proposals": ["Check fonts before rendering"],
}
KEPT_BY_HAND = {
    "last_updated": "ISO-8601",
    "tasks_analyzed": 15,
    "owner": "the print shop",
    "strategy_effectiveness": [
        {"strategy": "Render one page first", "uses": 12, "successes": 10, "notes": "Saves ink"}
    ],
    "failure_patterns": [
        {"pattern": "Paper jams", "occurrences": 4, "severity": "high", "status": "active"}
    ],
}


class Reflections:
    def __init__(self, folder):
        self.folder, self.file = folder, folder / "_aggregate.json"
        folder.mkdir(parents=True)

    def add(self, number, name=None, **changes):
        task = {"task_id": f"task-{number}", "timestamp": f"2026-06-01T10:{number:02}:00Z"}
        path = self.folder / (name or f"{number}.json")
        path.write_text(json.dumps(REFLECTION | task | changes))
        return path

    @property
    def summed(self):
        return json.loads(self.file.read_text("utf-8"))

    def keep(self, summed):
        self.file.write_text(json.dumps(summed))


@pytest.fixture
def reflections(home, learnings):
    return Reflections(home.workspace / "memory" / "reflections")


def holds(item, **expected):
    return {name: item.get(name) for name in expected} == expected


def test_reflections_fill_every_section(home, reflections):
    for number in range(2):
        reflections.add(number)
    assert home.json("reflect")["new"] == 2
    summed = reflections.summed
    assert reflections.file.read_text().count("\n") == 1
    assert holds(summed, tasks_analyzed=2, last_updated="2026-06-01T10:01:00Z")
    assert holds(summed["task_history"][0], task_id="task-0", outcome="success")
    worked, failed = summed["strategy_effectiveness"]
    assert holds(worked, uses=2, successes=2, effectiveness_score=1.0)
    assert holds(failed, strategy="Guess the margins", uses=2, failures=2, effectiveness_score=0)
    assert holds(
        *summed["failure_patterns"],
        occurrences=2,
        severity="high",
        first_seen="2026-06-01T10:00:00Z",
        last_seen="2026-06-01T10:01:00Z",
    )
    assert holds(*summed["bottleneck_hotspots"], frequency=2, causes=["large images"])
    assert holds(*summed["skill_candidates"], proposed_skill_name="render-compare-adjust")
    assert holds(*summed["recurring_discoveries"], discovery_count=2, should_be_documented=False)
    assert holds(*summed["recurring_proposals"], occurrence_count=2, status="pending")
    assert holds(summed["retry_analysis"], total_retries=2, by_strategy={"simple_retry": 2})


def test_the_short_shape_and_other_spellings_of_keys_are_read(home, reflections):
    short = {"Reflection": {"whatWorked": "Ask first"}, "knowledge-updates": [{"content": "A4"}]}
    (reflections.folder / "short.json").write_text(json.dumps(short), "utf-16")
    home.run("reflect")
    assert reflections.summed["strategy_effectiveness"][0]["strategy"] == "Ask first"
    assert reflections.summed["recurring_discoveries"][0]["finding"] == "A4"


def test_a_reflection_counts_once_however_it_is_copied_or_removed(home, reflections):
    path = reflections.add(1)
    home.run("reflect")
    once = reflections.file.read_bytes()
    copy = reflections.add(1, name="copy.json")
    assert home.json("reflect", path, copy)["new"] == 0
    path.unlink()
    copy.unlink()
    home.run("scan")
    assert reflections.file.read_bytes() == once


def test_times_in_any_zone_are_put_in_order(home, reflections):
    reflections.add(1, timestamp="2026-06-01 17:00:00+08:00", outcome="Success.")
    reflections.add(2, timestamp="2026-06-01T05:00:00-0500")
    home.run("reflect")
    first, _ = reflections.summed["task_history"]
    assert holds(first, timestamp="2026-06-01T09:00:00Z", outcome="success")
    assert reflections.summed["last_updated"] == "2026-06-01T10:00:00Z"


def test_a_rewritten_reflection_replaces_the_first(home, reflections):
    for finding in ("Margins are in inches", "Bleed is three millimetres"):
        reflections.add(1, knowledge_discovered=[finding])
        home.run("reflect")
    assert holds(*reflections.summed["recurring_discoveries"], finding=finding, discovery_count=1)


def test_the_history_keeps_twenty_tasks_and_a_lost_ledger_changes_no_count(home, reflections):
    for number in range(25):
        reflections.add(number)
    home.run("reflect")
    summed = reflections.summed
    assert [task["task_id"] for task in summed["task_history"]] == [
        f"task-{n}" for n in range(5, 25)
    ]
    for path in home.state.glob("ledger.sqlite*"):
        path.unlink()
    home.run("reflect")
    assert reflections.summed == summed
    assert summed["tasks_analyzed"] == 25


def test_an_existing_aggregate_keeps_its_counts_and_unknown_keys(home, reflections):
    reflections.keep(KEPT_BY_HAND)
    reflections.add(1)
    for _ in range(2):
        home.run("scan")
    assert holds(reflections.summed, tasks_analyzed=16, owner="the print shop")
    strategy = reflections.summed["strategy_effectiveness"][0]
    assert holds(strategy, uses=13, successes=11, failures=2, notes="Saves ink")
    home.run("purge", home.workspace, "--yes")
    assert holds(reflections.summed, tasks_analyzed=15, task_history=[], owner="the print shop")
    assert "selfevod" not in reflections.file.read_text()


def test_an_aggregate_with_nothing_to_add_is_not_touched(home, reflections):
    reflections.keep(KEPT_BY_HAND)
    home.run("scan")
    assert reflections.file.read_text() == json.dumps(KEPT_BY_HAND)


def test_tasks_that_an_agent_summed_before_we_came_are_not_summed_again(home, reflections):
    tasks = [json.loads(reflections.add(number).read_text()) for number in range(24)]
    history = [{key: task[key] for key in ("task_id", "timestamp")} for task in tasks[3:23]]
    reflections.keep({"tasks_analyzed": 23, "task_history": history})
    assert home.json("reflect")["new"] == 1
    home.run("reflect")
    assert reflections.summed["tasks_analyzed"] == 24


def test_a_task_that_an_agent_sums_after_we_did_counts_once(home, reflections):
    reflections.add(1)
    home.run("reflect")
    summed = reflections.summed
    summed["task_history"].append({"task_id": "task-1", "timestamp": "2026-06-01T10:01:00Z"})
    summed["tasks_analyzed"] += 1
    summed["failure_patterns"][0]["occurrences"] += 1
    reflections.keep(summed)
    home.run("reflect")
    assert reflections.summed["tasks_analyzed"] == len(reflections.summed["task_history"]) == 1
    assert reflections.summed["failure_patterns"][0]["occurrences"] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"outcome": "succ', "not valid JSON"),
        ("[1]", "one JSON object"),
        ('{"name": "x"}', "no reflection"),
        ('{"patterns": ["x"]}', "patterns should be an object"),
    ],
)
def test_a_bad_reflection_is_named_and_the_others_are_counted(home, reflections, text, cause):
    reflections.add(1)
    (reflections.folder / "bad.json").write_text(text)
    done = CliRunner().invoke(selfevod, ["reflect"])
    assert done.exit_code == 2
    assert re.search(rf"bad\.json was not counted: .*{cause}", done.stderr)
    assert reflections.summed["tasks_analyzed"] == 1


@pytest.mark.parametrize(
    "text",
    ["{", '{"failure_patterns": {"a": 1}}', '{"failure_patterns": [{"occurrences": "many"}]}'],
)
def test_an_aggregate_that_cannot_be_understood_is_left_and_named(home, reflections, text):
    reflections.add(1)
    reflections.file.write_text(text)
    assert "was left as it is" in CliRunner().invoke(selfevod, ["reflect"]).stderr
    with pytest.raises(UserError, match=r"_aggregate\.json"):
        home.run("insights")
    assert reflections.file.read_text() == text


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("The font is missing!", "font missing", True),
        ("Font missing on build host", "Font missing on build server", True),
        ("Font missing on host", "Font missing in poster", False),
        ("Rendering large images", "render all of the large images", True),
        ("Cache the tiles when the map loads", "Never cache the tiles when the map loads", False),
        ("构建主机上缺少中文字体", "构建主机上缺少中文字体文件", True),
        ("构建主机上缺少中文字体", "构建主机上内存溢出", False),
    ],
)
def test_the_similarity_rule(one, other, expected):
    assert is_similar(one, other) == is_similar(other, one) == expected


def test_similar_issues_are_one_pattern(home, reflections):
    for number, issue in enumerate(("构建主机上缺少中文字体", "构建主机上缺少中文字体文件。")):
        reflections.add(number, process_analysis={"phases": [{"issues": [issue]}]})
    home.run("reflect")
    assert holds(*reflections.summed["failure_patterns"], occurrences=2)


@pytest.mark.parametrize(
    ("section", "flag", "below", "at"),
    [
        (
            "strategy_effectiveness",
            "classification",
            {"uses": 4, "successes": 4},
            {"uses": 5, "successes": 5},
        ),
        (
            "strategy_effectiveness",
            "classification",
            {"uses": 5, "successes": 4},
            {"uses": 6, "successes": 5},
        ),
        (
            "strategy_effectiveness",
            "classification",
            {"uses": 10, "successes": 3},
            {"uses": 5, "successes": 1},
        ),
        ("failure_patterns", "urgent", {"occurrences": 2}, {"occurrences": 3}),
        ("skill_candidates", "ready", {"frequency": 4}, {"frequency": "5"}),
        (
            "recurring_discoveries",
            "should_be_documented",
            {"discovery_count": 2},
            {"discovery_count": 3},
        ),
        ("recurring_proposals", "prioritised", {"occurrence_count": 2}, {"occurrence_count": 3}),
    ],
)
def test_the_six_thresholds(section, flag, below, at):
    assert not judged(section, below).get(flag)
    assert judged(section, at)[flag]


def test_insights_rank_what_to_do_next(home, reflections):
    for number in range(5):
        reflections.add(number)
    home.run("reflect")
    assert home.json("insights")["next_steps"] == [
        "Urgent fix: Font missing on the build host (5×)",
        "Make a skill of: render, compare, adjust",
        "Take up the proposal: Check fonts before rendering",
        "Write down: Margins are in millimetres",
        "Stop doing: Guess the margins",
    ]
    (home.workspace / "AGENTS.md").write_text("- Margins are in millimetres.\n")
    home.run("insights", "--set", "fonts", "implemented")
    home.run("reflect")
    found = home.json("insights")
    assert found["knowledge_gaps"] == found["proposals"] == []
    assert holds(*found["best_practices"], strategy="Render one page first")
    with pytest.raises(UserError, match="0 proposals have “ink”"):
        home.run("insights", "--set", "ink", "done")


def test_the_top_issues_are_five_active_ones_by_count_times_severity(home, reflections):
    rows = [(9, "low"), (4, "high"), (5, "medium"), (2, "critical"), (1, "high"), (2, "low")]
    issues = [{"pattern": s, "occurrences": n, "severity": s} for n, s in rows]
    reflections.keep({"failure_patterns": [*issues, {"occurrences": 99, "status": "resolved"}]})
    assert [i["occurrences"] for i in home.json("insights")["top_issues"]] == [4, 5, 9, 2, 1]


def test_an_aggregate_kept_by_hand_gives_insights_with_its_gaps_filled(home, reflections):
    candidate = {"pattern": "render, compare", "frequency": 8, "effectiveness": "high"}
    reflections.keep(KEPT_BY_HAND | {"skill_candidates": [candidate]})
    found = home.json("insights")
    assert holds(*found["best_practices"], uses=12, effectiveness_score=0.83)
    assert holds(*found["top_issues"], occurrences=4, urgent=True)
    assert holds(*found["skill_candidates"], frequency=8)


def test_finished_tasks_are_reflections_and_each_counts_once(home, reflections):
    route = [
        user("Publish the menu."),
        sh("git pull", "ok"),
        sh("pandoc menu.md -o menu.pdf"),
        sh("qpdf --linearize menu.pdf out.pdf"),
        sh("rsync out.pdf shop:/srv/menu/"),
        sh("curl -I https://shop.example/menu", "200"),
        say("Published."),
    ]
    wish = [user("I wish you could read my calendar."), say("I cannot do that yet.")]
    for steps in (route, route, wish, missing("python", "python3")):
        path = home.session(steps)
        home.run("scan")
    path.with_name("copy.jsonl").write_bytes(path.read_bytes())
    home.run("scan")
    summed = reflections.summed
    assert summed["tasks_analyzed"] == len(summed["task_history"]) == 3
    assert holds(*summed["strategy_effectiveness"], uses=2, successes=2)
    assert holds(*summed["failure_patterns"], occurrences=1, status="resolved")
    assert holds(*summed["recurring_discoveries"], discovery_count=1)
    assert "calendar" in summed["recurring_proposals"][0]["proposal"]
    assert summed["retry_analysis"]["by_strategy"] == {"changed_program": 1}


def test_a_step_that_took_several_tries_is_a_bottleneck(home, reflections):
    ask, failure, fix, answer = missing("python", "python3")
    home.session([ask, failure, sh("which python3", "/usr/bin/python3"), failure, fix, answer])
    home.run("scan")
    assert holds(*home.json("insights")["bottlenecks"], causes=["retried: command-not-found"])


def test_only_the_latest_reflections_are_kept_and_a_set_status_outlives_them(
    home, reflections, monkeypatch
):
    monkeypatch.setattr("selfevod.learnings.reflecting.reflections.KEPT", 2)
    reflections.add(0, knowledge_discovered=["The toner is on the top shelf"])
    home.run("reflect")
    home.run("insights", "--set", "Check fonts", "implemented")
    for number in (1, 2):
        reflections.add(number, evolution_proposals=[])
    assert [home.json("reflect")["new"] for _ in range(2)] == [2, 0]
    summed = reflections.summed
    assert summed["tasks_analyzed"] == 2
    assert query(home.state, "SELECT id FROM reflections") == [("task-1",), ("task-2",)]
    assert [x["finding"] for x in summed["recurring_discoveries"]] == ["Margins are in millimetres"]
    assert [x["status"] for x in summed["recurring_proposals"]] == ["implemented"]
