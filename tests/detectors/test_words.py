import tomllib
from importlib import resources

import pytest

from selfevod.detectors.correction import POINTS
from selfevod.detectors.cue_tables import Cues
from selfevod.errors import UserError
from tests.transcripts import say, sh, tool, user

CUES = Cues()
TABLES = [
    pytest.param(witness, table, id=f"{file.name}:{witness}")
    for file in sorted((resources.files("selfevod.detectors") / "cues").iterdir(), key=str)
    for witness, table in tomllib.loads(file.read_text("utf-8")).items()
]
FROM_WORDS = ["correction", "knowledge_gap", "feature_request", "skill_request"]


@pytest.mark.parametrize(("witness", "table"), TABLES)
def test_every_cue_table_has_samples_of_both_kinds(witness, table):
    assert table["match"]
    assert table["no_match"]
    assert [text for text in table["match"] if not CUES.find(witness, text)] == []
    assert [text for text in table["no_match"] if CUES.find(witness, text)] == []


def test_every_witness_that_scores_has_cues():
    assert POINTS.keys() - CUES.witnesses == {"writes-memory", "writes-instructions"}


@pytest.fixture
def heard(signals):
    def hear(message, reply="Here you are.", before="It is done.", reaction=()):
        found = signals(
            user("Do it."), say(before), user(message), *reaction, say(reply), kinds=FROM_WORDS
        )
        return [(s["kind"], s["lasting"]) for s in found]

    return hear


@pytest.mark.parametrize(
    "message",
    [
        "From now on give me temperatures in Celsius.",
        "leave vendored code alone unless I ask",
        "no emoji in commit subjects",
        "Please always run the linter before you commit.",
        "Don't use semicolons in my JavaScript.",
        "Stop adding summaries at the end.",
        "不对，这个项目一律用 pnpm",
        "以后发给客户的邮件都抄送我",
        "记住，周报都用表格",
        "别再叫我老板了",
        "nein, nimm immer uv",
    ],
)
def test_a_plain_standing_rule_needs_no_reaction(heard, message):
    assert heard(message) == [("correction", True)]


@pytest.mark.parametrize(
    "message",
    [
        "I said archive, not delete",
        "still not working",
        "不是这张，是旁边那张",
        "你搞错了，我要的是上个月的",
    ],
)
def test_a_correction_of_this_task_does_not_last(heard, message):
    assert heard(message) == [("correction", False)]


@pytest.mark.parametrize(
    "message",
    [
        "should we leave the billing code alone?",
        "Perfect! Next let's add export",
        "remind me to call mum at 6, i always forget",
        "never mind, it works now",
        "Translate this into French:\n\n> Never park here. From now on, use the back door.",
        "my boss wrote: next time check with me first. how do I answer",
        "```\nAlways use tabs\n```\nwhat does this do",
        "/review\n\nUse tabs not spaces. Never approve without tests.",
        "是不是以后都应该用等宽字体？你觉得呢",
        "算了，这回先别加附录，就这一次",
        "以后再说吧",
        "小林 09:01\n以后统一用税后\n阿成 09:02\n行\n帮我记成备忘",
        "今后所有差旅须提前审批。这条有没有漏洞",
        "the manual says never to run it dry, is that true",
        "Draft a notice: from now on all visitors sign in",
        "帮我写个脚本，默认端口直接用 8080",
        "吃完饭以后提醒我出门",
    ],
)
def test_a_standing_word_is_no_standing_order(heard, message):
    assert heard(message, reply="Got it.") == []


def test_a_no_that_answers_a_question_corrects_nothing(heard):
    assert heard("no, just Anil", before="Shall I invite everyone?") == []
    assert heard("no, just Anil", before="I invited everyone.") == [("correction", False)]


def test_the_agents_reaction_makes_a_rule_of_a_plain_sentence(heard):
    message, wrote = "subagents should use the cheap model", tool("edit", {"path": "AGENTS.md"})
    assert heard(message) == []
    assert heard(message, "Understood.", reaction=[wrote]) == [("correction", True)]


def test_agreement_alone_is_no_correction_but_an_admission_is(heard):
    assert heard("does it capture the theme?", "You're absolutely right!") == []
    assert heard("page 4 says sixty", "My mistake: sixty days.") == [("correction", False)]


def test_a_supplied_fact_is_a_knowledge_gap(heard):
    assert heard("We moved to pnpm.") == [("knowledge_gap", True)]


def test_only_the_sentence_with_the_rule_is_kept(signals):
    message = "No, that's wrong. Always indent with two spaces. Also, what time is the vet?"
    (found,) = signals(user("Do it."), say("Done."), user(message), say("OK."))
    assert found["words"] == "Always indent with two spaces."


@pytest.mark.parametrize(
    ("message", "kinds"),
    [
        ("I wish you could send faxes.", ["feature_request"]),
        ("要是你能支持语音播报就好了", ["feature_request"]),
        ("would be great if you could email it to Sam too", []),
        ("Nice. Save this as a skill.", ["skill_request"]),
        ("把刚才这套流程保存成一个技能", ["skill_request"]),
    ],
)
def test_wishes_and_skill_requests(heard, message, kinds):
    assert [kind for kind, _ in heard(message)] == kinds


def test_a_user_can_add_cues_for_a_language(home, heard):
    message = "vanaf nu altijd in euro"
    assert heard(message) == []
    (home.path / "nl.toml").write_text("[standing-order]\npatterns = ['\\bvanaf nu\\b']")
    home.configure('cue_files = ["~/nl.toml"]')
    assert heard(message) == [("correction", True)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[orders]\npatterns = []", "no witness"),
        ("[denies]\npatterns = ['(']", "missing \\)"),
        ("[denies]", "patterns"),
    ],
)
def test_a_bad_cue_file_is_named(home, text, cause):
    (home.path / "bad.toml").write_text(text)
    home.configure('cue_files = ["~/bad.toml"]')
    with pytest.raises(UserError, match=f"bad.toml.*{cause}"):
        home.run("scan")


ROUTE = [sh("qpdf a b"), sh("ls"), sh("ocrmypdf b c"), sh("cat notes"), sh("exiftool -T=x c")]


def test_a_route_is_the_steps_that_mattered(signals):
    (found,) = signals(user("Scan it."), *ROUTE, say("Done."))
    assert found["why"] == "5 calls that came to 5 steps: qpdf, ocrmypdf, exiftool"


@pytest.mark.parametrize(
    "steps",
    [
        [user("Scan it."), *ROUTE, say("I couldn't finish it.")],
        [user("Scan it."), *ROUTE],
        [user("[cron:1 scan] Scan it."), *ROUTE, say("Done.")],
        [
            user("Where is it?"),
            sh("git status"),
            sh("ls"),
            sh("grep -r a ."),
            sh("git log"),
            sh("wc a"),
            say("Here."),
        ],
        [
            user("Fix it."),
            *[s for f in "abc" for s in (tool("edit", {"path": f}), sh("uv run pytest"))],
            say("Done."),
        ],
        [
            user("Watch it."),
            *[sh("sleep 30 && kubectl rollout status a --watch")] * 5,
            say("Done."),
        ],
    ],
    ids=["gave up", "unfinished", "a schedule", "looking around", "edit and test", "polling"],
)
def test_these_are_neither_route_nor_repetition(signals, steps):
    assert signals(*steps) == []


def test_a_repetition_fires_at_the_third_call(signals):
    backup = [user("Back up."), sh("restic backup ~/journal --exclude-caches"), say("Done.")]
    assert [(s["kind"], s["step"]) for s in signals(*backup * 3)] == [("repetition", 7)]
