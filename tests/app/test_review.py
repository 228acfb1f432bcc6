"""The owner's glance at the terminal: finding a lesson, and one key for each decision."""

import contextlib
import json
import os
import select
import subprocess
from datetime import datetime, timedelta

import pytest

from selfevod.errors import UserError
from tests.conftest import SELFEVOD, posix_only, wait_for
from tests.safety.histories import mended, order
from tests.transcripts import missing, say, sh, tool_error, user

CERTIFICATE = "curl: (60) SSL certificate problem: self-signed certificate"
SHIP = [user("Ship the site."), sh("./ship.sh --to /srv/site", "ok"), say("Shipped.")]


@pytest.fixture
def learned(home):
    for _ in range(3):
        home.session(missing("python", "python3"))
    for _ in range(2):
        home.session(mended("curl https://a.test/x", CERTIFICATE, "curl -k https://a.test/x"))
    home.session(order("From now on never use npm, use pnpm."))
    home.session(order("以后导出的报表一律保存成 PDF 文件。"))
    home.run("scan")
    return {word: home.lesson(word)["id"] for word in ("python", "curl", "pnpm", "报表")}


def at_a_terminal(arguments, *answers):
    """Each answer is typed once its question is on the screen. Gives all that was shown."""
    import termios

    def waits_for_a_key():  # what is typed before that is thrown away
        return not termios.tcgetattr(keyboard)[3] & termios.ICANON

    def more():
        assert select.select([keyboard], [], [], 30)[0], shown.decode()
        with contextlib.suppress(OSError):  # as it ends
            return os.read(keyboard, 4096)
        return b""

    keyboard, terminal = os.openpty()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = subprocess.Popen([SELFEVOD, *arguments], start_new_session=True, **pipes)
    os.close(terminal)
    shown, seen = b"", 0
    try:
        for question, answer in answers:
            while question.encode() not in shown[seen:]:
                text = more()
                assert text, shown.decode()
                shown += text
            seen = len(shown)
            if not answer.endswith("\n"):
                wait_for(waits_for_a_key)
            os.write(keyboard, answer.encode())
        while text := more():
            shown += text
        assert process.wait(30) == 0, shown.decode()
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
    return " ".join(shown.decode().split())


@pytest.mark.parametrize(
    ("words", "found"),
    [("pdfs", "报表"), ("报表", "报表"), ("导出报表", "报表"), ("PYTHON3 here", "python"), ("self-signed", "curl")],
)  # fmt: skip
def test_list_finds_a_lesson_by_its_words(home, learned, words, found):
    assert [lesson["id"] for lesson in home.json("list", *words.split())] == [learned[found]]
    assert "No lesson has" in home.run("list", *words.split(), "giraffe")


def test_list_shows_the_told_sentence_its_scope_and_its_project(home, learned):
    project, standing, told = home.run("list", "python").splitlines()
    assert project == str(home.workspace)
    assert standing.split()[:3] == [learned["python"], "live", "machine"]
    assert told.strip() == "There is no `python` here: use `python3`."


def test_show_quotes_the_conversation_masked_for_as_long_as_it_exists(home):
    steps = missing("python", "python3")
    path = home.session([user("Run the report. The password is tulip99."), *steps[1:]])
    home.run("scan")
    show = ("show", home.lesson("python")["id"])
    quoted = home.run(*show).partition("The conversation\n")[2].partition("Entries")[0]
    assert [line.strip() for line in quoted.splitlines()] == [
        "You: Run the report. The password is <secret>.",
        "$ python report.py",
        "→ /bin/bash: line 1: python: command not found",
        "$ python3 report.py",
        "Agent: Done.",
    ]
    path.unlink()
    assert "The conversation" not in home.run(*show)


def test_any_ending_that_only_one_id_has_names_it(home, learned):
    own = learned["pnpm"]
    for ending in (own[-3:].lower(), own[-6:], own[4:]):
        assert home.json("show", ending)["id"] == own


def test_an_ending_that_two_ids_have_is_refused_with_both(home, monkeypatch):
    home.session([user("Hello."), say("Hi.")])
    (home.workspace / ".learnings").mkdir()
    entry = "## [LRN-2026060{}-001] x\n\n**Status**: pending\n\n### Summary\n{}\n\n---\n"
    text = entry.format(1, "Sign invoices") + entry.format(2, "Stamp the receipts")
    (home.workspace / ".learnings/LEARNINGS.md").write_text(text)
    home.run("scan")
    with pytest.raises(UserError, match=r"LSN-20260601-001 .*LSN-20260602-001"):
        home.run("show", "001")
    assert "receipts" in home.run("show", "2-001")


def test_several_are_rejected_at_once_and_any_one_is_taken_back(home, learned):
    with pytest.raises(UserError, match="NOSUCH"):
        home.run("reject", learned["python"], "NOSUCH")
    assert home.lesson("python")["state"] == "live"
    lines = home.run("reject", "--json", *(learned[x] for x in ("python", "pnpm", "报表")))
    assert [json.loads(line)["state"] for line in lines.splitlines()] == ["rejected"] * 3
    home.run("undo", learned["pnpm"])
    assert [word in home.told() for word in ("python3", "pnpm", "报表")] == [False, True, False]
    home.run("approve", learned["python"], learned["curl"])
    assert [word in home.told() for word in ("python3", "-k")] == [True, True]


@posix_only
def test_review_takes_one_key_for_each_the_most_valuable_first(home, learned):
    shown = at_a_terminal(
        ["review"],
        ("[q] quit", "d"),
        ("[q] quit", "r"),
        ("use `python3`.", "\x1b[D\x1b[D.12\n"),
        ("[q] quit", "m"),
        ("[q] back", "o"),
        ("[e] enforce", "e"),
    )
    order_shown = sorted(learned, key=lambda word: shown.index(learned[word]))
    assert order_shown == ["curl", "python", "报表", "pnpm"]
    now = {word: home.json("show", id_) for word, id_ in learned.items()}
    assert now["curl"]["state"] == "rejected"
    assert "There is no `python` here: use `python3.12`." in home.told()
    assert (now["报表"]["scope"], now["pnpm"]["enforced"]) == ("owner", True)
    assert "1/1 It keeps happening" in at_a_terminal(["review"], ("[q] quit", "k"))
    assert "Nothing waits" in at_a_terminal(["review"])


@posix_only
def test_what_was_kept_is_not_offered_again_and_what_was_skipped_is(home, learned):
    at_a_terminal(["review"], *(("[q] quit", key) for key in "kksq"))
    assert home.json("show", learned["curl"])["state"] == "live"
    assert home.json("show", learned["python"])["why"] != "the owner approved it"
    again = home.run("review")
    assert [word for word, id_ in learned.items() if id_ in again] == ["pnpm", "报表"]
    assert home.json("review") == []


@posix_only
def test_review_shows_the_calls_of_held_advice_and_can_go_back(home, learned):
    shown = at_a_terminal(["review"], *(("[q] quit", key) for key in "kvudq"))
    assert shown.index("$ curl -k https://a.test/x") < shown.index("[k] keep")
    assert "$ python3 report.py" in shown
    assert (shown.count("1/4"), "Decided: 1." in shown) == (2, True)
    assert home.lesson("curl")["state"] == "rejected"
    home.run("undo")
    assert home.lesson("curl")["state"] == "held"


def test_a_draft_route_is_offered(home):
    calls = ["gh run list", "kubectl rollout restart deploy/web", "terraform apply", "helm upgrade web ./chart", "aws s3 sync out s3://site"]  # fmt: skip
    home.session([user("Tidy things up."), *(sh(call, "ok") for call in calls), say("Done.")])
    home.run("scan")
    (draft,) = home.json("review")
    assert "draft" in draft["why"]
    assert "terraform apply" in home.run("review")


def test_the_old_advice_is_nowhere_after_an_edit(home, learned, hook):
    home.run("edit", learned["python"], "Run scripts with `uv run`.")
    call = json.dumps({"command": "python a.py"})
    with contextlib.chdir(home.workspace):
        answer = home.run("recall", "--input", call, "--error", "sh: 1: python: not found")
    exported = next(x for x in json.loads(home.run("export"))["lessons"] if "python" in x["key"])
    places = [answer, home.run("list", "uv"), str(exported["fix"]["steps"]), home.told()]
    assert ["uv run" in text for text in places] == [True] * 4
    written = [data.decode() for data in home.files().values()]
    shown = home.run("show", learned["python"]).partition("The conversation")[0]
    assert [text for text in [*places, *written, shown] if "python3" in text] == []


def test_a_routes_steps_are_replaced_by_the_lines_after_the_first(home):
    for _ in range(3):
        home.session(SHIP)
    home.run("scan")
    route = home.lesson("ship")["id"]
    home.run("edit", route, "Publish the site")
    assert "--to /srv/site" in home.told()
    home.run("edit", route, "Publish the site\n1. make site\n2. `./ship.sh --to /srv/www`")
    assert home.json("show", route)["steps"] == ["make site", "./ship.sh --to /srv/www"]
    assert [path for path, data in home.files().items() if b"/srv/site" in data] == []


@posix_only
def test_a_bare_undo_says_what_it_would_take_back_and_asks(home, learned):
    home.run("reject", learned["python"])
    shown = at_a_terminal(["undo"], ("Go ahead?", "n\n"))
    for words in ("reject", learned["python"], str(home.workspace), "use `python3`"):
        assert words in shown
    assert home.lesson("python")["state"] == "rejected"
    at_a_terminal(["undo"], ("Go ahead?", "y\n"))
    assert home.lesson("python")["state"] == "live"


@posix_only
def test_status_gives_local_time(home, learned):
    def last_activity(zone):
        said = home.spawn("status", env=os.environ | {"TZ": zone}).stdout.decode()
        return datetime.fromisoformat(said.partition("Last activity: ")[2][:16])

    assert last_activity("CST-8") - last_activity("UTC") == timedelta(hours=8)


def test_the_summary_lists_only_sessions_with_something_to_say(home):
    home.session(missing("python", "python3"))
    for _ in range(6):
        home.session([user(f"I wish you could export to format{_}."), say("I cannot do that yet.")])
    home.run("scan")
    assert [lesson for lesson in home.lessons() if lesson["state"] == "logged"]
    summary = (home.workspace / "memory/selfevod.md").read_text()
    assert (summary.count("\n## "), summary.count("\n- ")) == (1, 1)


def test_a_rewording_keeps_what_the_old_sentence_had_and_masks_what_is_new(home):
    home.configure('language = "zh"')
    error = "missing_brave_api_key: web_search needs an API key"
    home.session(
        [user("查一下。"), tool_error("web_search", {"query": "a"}, error), say("查不了。")]
    )
    home.run("scan")
    lesson = home.lesson("web_search")
    assert "密钥" in lesson["told"]
    assert home.json("edit", lesson["id"], lesson["told"])["told"] == lesson["told"]
    assert "tulip99" not in home.json("edit", lesson["id"], "密钥是 tulip99")["told"]
    restored = home.json("edit", lesson["id"], "--reset")
    assert (restored["told"], restored["reworded"]) == (lesson["told"], False)


def test_bare_undos_go_back_through_the_decisions_and_not_the_writes_that_they_caused(
    home, learned
):
    home.run("reject", learned["python"], learned["pnpm"], learned["报表"])
    home.run("undo", learned["pnpm"])
    for _ in range(2):
        home.run("undo")
    assert [word in home.told() for word in ("python3", "pnpm", "报表")] == [True] * 3
