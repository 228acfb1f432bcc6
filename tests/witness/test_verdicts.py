import json

import pytest

from selfevod.errors import UserError
from tests.transcripts import missing, say, sh, user
from tests.witness.loopback import RULE, UNCUED, completion, exchange

LASTING = {"kind": "correction", "lasting": True}


def hear(home, *messages):
    for message in messages:
        home.session(exchange(message))
    home.run("scan")


def test_the_model_finds_a_correction_that_the_rules_miss(home, model):
    home.configure("")
    hear(home, UNCUED)
    assert home.lessons() == []

    model.configure()
    home.run("scan")
    assert RULE in home.told()
    (evidence,) = home.json("show", home.lesson(RULE)["id"])["evidence"]
    assert (evidence["line"], evidence["why"]) == (4, "the model's verdict")
    assert model.requests[0]["path"] == "/v1/chat/completions"
    assert model.requests[0]["body"]["model"] == "small"


def test_it_cannot_take_away_what_the_rules_found(home, model):
    home.session([user("From now on, always use pnpm."), say("Understood, I will use pnpm.")])
    home.run("scan")
    assert model.requests
    assert "pnpm" in home.told()


def test_nothing_is_asked_twice_and_replay_asks_nothing(home, model):
    path = home.session(exchange(UNCUED))
    home.run("replay")
    assert model.requests == []
    home.run("scan")
    path.with_name("copy.jsonl").write_bytes(path.read_bytes())
    for command in ("scan", "model", "replay"):
        home.run(command)
    hear(home, "thanks")
    assert model.messages == [UNCUED, "Export the table.", "thanks", "Export the table."]


WORDINGS = [UNCUED, "my accountant has a Mac", "that spreadsheet came out garbled on her laptop"]


def test_a_rule_said_in_three_wordings_counts_as_one(home, model):
    model.verdicts |= {key: {**LASTING, "rule": RULE, "restates": "L1"} for key in WORDINGS[1:]}
    for wording in WORDINGS:
        hear(home, wording)
    (lesson,) = home.lessons()
    assert lesson["occurrences"] == 3
    assert RULE in (home.workspace / "AGENTS.md").read_text("utf-8")


@pytest.mark.parametrize("batch", [2, 8])
def test_wordings_in_a_backlog_count_as_one_though_the_newest_is_asked_first(home, model, batch):
    model.configure(f"batch = {batch}")
    link = {**LASTING, "restates": "L1" if batch == 2 else "M1"}
    rules = [RULE, "Make exports for the accountant's Mac.", "Export spreadsheets for a laptop."]
    model.verdicts = {key: link | {"rule": rule} for key, rule in zip(WORDINGS, rules, strict=True)}
    hear(home, *WORDINGS)
    assert [lesson["occurrences"] for lesson in home.lessons()] == [3]


@pytest.mark.parametrize("together", [False, True], ids=["day by day", "in a backlog"])
def test_the_newer_word_replaces_the_older(home, model, together):
    model.configure("batch = 2")
    newer = "finance is on Windows these days"
    model.verdicts[newer] = {**LASTING, "rule": "Make exports for Windows.", "replaces": "L1"}
    model.verdicts[UNCUED]["replaces"] = "L1"
    home.session(exchange(UNCUED))
    if not together:
        home.run("scan")
    hear(home, newer)
    assert home.lesson(RULE)["state"] == "retired"
    assert "for Windows" in home.told()
    assert RULE not in home.told()


@pytest.mark.parametrize(
    "added",
    ["`make export`", "/etc/exports", "https://example.test/guide", "sudo", "--no-verify"],
)
def test_a_rule_that_adds_to_its_evidence_gives_way_to_the_owners_words(home, model, added):
    model.verdicts[UNCUED]["rule"] = f"Use {added} for exports."
    hear(home, UNCUED)
    assert UNCUED in home.lesson("Numbers")["told"]
    assert added.strip("`") not in home.told()


def test_it_can_neither_release_a_held_fix_nor_approve(home, model):
    model.configure(above='policy = "review"')
    model.verdicts[UNCUED] |= {"approved": True, "state": "live", "held": ""}
    home.session(missing("pip", "sudo pip3", "install rich"))
    hear(home, UNCUED)
    assert sorted(lesson["state"] for lesson in home.lessons()) == ["held", "review"]
    assert home.told() == ""


def test_a_route_gets_a_better_name_and_keeps_its_commands(home, model):
    commands = ["bumpver update --patch", "git-cliff -o CHANGELOG.md", "docker build -t shop ."]
    commands += ["docker push shop", "helm upgrade shop chart"]
    route = [user("do the usual"), *(sh(command, "ok") for command in commands), say("Done.")]
    naming = {"name": "Release the shop", "description": "Publishing a new version of the shop."}
    model.verdicts["usual"] = naming | {"steps": ["make release"]}
    home.session(route)
    home.session(route)
    home.run("scan")
    (skill,) = home.skills()
    assert skill.parent.name.startswith("auto-release-the-shop-")
    assert all(text in home.told() for text in ("Publishing a new version", *commands))
    assert "make release" not in home.told()


ANSWER = {"id": "M1", **LASTING, "rule": RULE}


@pytest.mark.parametrize(
    "text",
    [
        f"Here [as asked]:\n```json\n{json.dumps([ANSWER])}\n```",
        f'<think>[{{"id": "M1", "kind": "none"}}]</think>{json.dumps([ANSWER])}',
        json.dumps({"count": 1, "results": [ANSWER]}),
        json.dumps(ANSWER),
        json.dumps([{"id": "M2", "kind": "praise"}, 7, {"id": "M9", "kind": "none"}, ANSWER]),
    ],
    ids=["fenced", "after thoughts", "in an object", "alone", "among bad ones"],
)
def test_an_answer_is_found_however_it_is_wrapped(home, model, text):
    model.fault = lambda handler: handler.reply(200, completion(text))
    hear(home, UNCUED)
    assert RULE in home.told()


def test_inspect_applies_the_model_only_when_asked_and_stores_no_lesson(home, model):
    path = home.session(exchange(UNCUED))
    assert home.run("inspect", path, "--json") == ""
    assert model.requests == []
    signal = home.json("inspect", path, "--model")
    assert (signal["line"], signal["kind"], signal["lasting"]) == (4, "correction", True)
    assert home.lessons() == []


def test_asking_for_a_model_that_is_not_set_up_says_so(home):
    with pytest.raises(UserError, match="No model is set up"):
        home.run("inspect", home.session(exchange(UNCUED)), "--model")


def brief(subject):
    """A job's terms, one of which may or may not be meant for other jobs."""
    return (
        f"Write up the {subject} for the trustees. Cover the five budget lines with their figures,"
        " the two sites that were visited, and what the auditor said about the late invoices. Give"
        f" it four sections and a table of totals. {UNCUED.capitalize()}. The tone should be"
        " friendly but firm, since the field team has worked long days, and it must not read as an"
        " indictment. Check the totals against the tracking file, as the last ones were stale."
    )


def test_a_term_of_one_long_brief_waits_until_it_is_said_in_a_second_session(home, model):
    for subject in ("spring accounts", "summer accounts"):
        model.verdicts[brief(subject)[:399] + "…"] = LASTING | {
            "quote": UNCUED.capitalize(),
            "rule": RULE,
        }
    hear(home, brief("spring accounts"))
    assert home.lesson(RULE)["state"] == "review"
    assert RULE not in home.told()

    hear(home, brief("summer accounts"))
    assert RULE in home.told()
