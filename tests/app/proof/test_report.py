import html
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from selfevod.app.proof import phrases
from selfevod.errors import UserError
from selfevod.ledger.decisions import Action
from selfevod.model.lesson import State
from selfevod.model.signal import Kind, Scope
from tests.app.proof.chromium import CHROMIUM, OFFLINE
from tests.app.proof.histories import CHAT, MISTAKE, RIGHT_AT_ONCE, live_through
from tests.transcripts import missing, say, tool_error, user

FLAGS = ["--headless", *OFFLINE, "--window-size=500,800", "--dump-dom"]
MARKUP = "</script><img src=x onerror=alert(1)> {{7*7}}"
NO_KEY = [
    user("Find the news."),
    tool_error("web_search", {"query": "news"}, "missing_brave_api_key"),
    say("I cannot search."),
]
in_a_browser = pytest.mark.skipif(not CHROMIUM, reason="it needs chromium on PATH")


def page(home, *options):
    return Path(home.json("report", *options)["file"]).read_text("utf-8")


def section(home, name):
    markup = page(home).partition(f'<section id="{name}">')[2].partition("</section>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def browse(home, filters=(), flags=()):
    probe = Path(__file__).with_name("probe.js").read_text("utf-8")
    script = f"<script>{{const FILTERS = {json.dumps(filters)};\n{probe}}}</script>"
    path = home.path / "probed.html"
    path.write_text(page(home).replace("</body>", f"{script}</body>"), "utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    profile = f"--user-data-dir={home.path / 'profile'}"
    command = [CHROMIUM, *FLAGS, *flags, *as_root, profile, path.as_uri()]
    dom = subprocess.run(command, capture_output=True, timeout=120, check=True).stdout.decode()
    return json.loads(html.unescape(re.search(r"<body[^>]*>(.*)</body>", dom, re.DOTALL)[1]))


def test_the_chart_counts_repeats_by_week_and_marks_the_day_of_learning(home):
    for day, steps in ((0, MISTAKE), (1, NO_KEY), (2, MISTAKE), (8, MISTAKE), (9, NO_KEY)):
        home.session(steps, day=day)
    live_through(home)
    text = section(home, "weeks")
    assert "Week of 2026-06-01: 1 of 3 failures were repeats, 1 with a fix known" in text
    assert "Week of 2026-06-08: 2 of 2 failures were repeats, 2 with a fix known" in text
    assert re.findall(r"Learned on (\S+):", text) == ["2026-06-01", "2026-06-02"]


def test_a_long_history_shows_its_last_year(home):
    home.session(MISTAKE, day=-3000)
    live_through(home, MISTAKE)
    assert section(home, "weeks").count("Week of") == 52


def test_it_names_what_only_the_owner_can_fix(home):
    live_through(home, NO_KEY, NO_KEY, MISTAKE, missing("pip", "sudo pip3", "install rich"))
    text = section(home, "owner")
    assert re.search("is missing .*web_search.*no API key.* 2×.* your approval .*sudo pip3", text)
    assert "python3" not in text


def test_it_leads_with_what_waits_and_what_that_has_cost(home):
    live_through(home, NO_KEY, NO_KEY, MISTAKE, missing("pip", "sudo pip3", "install rich"))
    assert re.search(r"no API key[^×]* 2× in 2 sessions · cost 2 calls", section(home, "owner"))
    markup = page(home)
    assert "Waiting for you: 3" in markup
    places = [markup.index(f'id="{name}"') for name in ("owner", "group-new", "weeks", "cost")]
    assert places == sorted(places)
    assert "<button" not in markup


def test_only_what_has_gone_unused_is_offered_for_dropping(home):
    home.configure("[skills]\ntrial_days = 2")
    order = [user("From now on, always use pnpm."), say("Understood, I will always use pnpm.")]
    unused = missing("rg", "grep", "total notes.txt")
    live_through(home, MISTAKE, order, unused, CHAT, CHAT, RIGHT_AT_ONCE)
    text = section(home, "cost")
    total, spare = map(int, re.search(r"(\d+) tokens, of which (\d+)", text).groups())
    assert 0 < spare < total
    assert re.findall(r"selfevod undo (\S+)", text) == [home.lesson("grep")["id"]]

    home.run("undo", home.lesson("grep")["id"])
    assert f"{total - spare} tokens, of which 0" in section(home, "cost")


def test_it_is_in_the_owners_language_unless_told_otherwise(home):
    live_through(home, [user("帮我运行这个报表脚本。"), *MISTAKE[1:]])
    assert "每周重复的失败" in page(home)
    assert "Repeated failures by week" in page(home, "--language", "en")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_state_and_kind_has_a_name(language):
    for group, members in (("state", State), ("kind", set(Kind) - {Kind.REWIND})):
        assert len({phrases.say(language, f"{group}-{x}") for x in members}) == len(members)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_scope_and_decision_has_a_name(language):
    on_a_lesson = {action.name.lower() for action in set(Action) - {Action.INIT, Action.LOST}}
    for group, members in (("scope", Scope), ("did", on_a_lesson)):
        assert len({phrases.say(language, f"{group}-{x}") for x in members}) == len(members)


def test_it_refers_to_nothing_outside_itself(home):
    live_through(home, MISTAKE)
    assert not re.search(r'https?://|src=|href="[^#]|url\(|@import', page(home))


def test_a_place_that_cannot_be_written_is_named(home):
    (home.path / "file").touch()
    with pytest.raises(UserError, match="cannot be written"):
        home.run("report", "--out", "file/report.html")


@in_a_browser
def test_an_empty_report_says_what_to_do_and_follows_dark_mode(home):
    seen = browse(home, flags=["--blink-settings=preferredColorScheme=0"])
    assert "selfevod scan" in seen["text"]
    assert seen["background"] == "rgb(19, 22, 25)"
    assert not home.state.exists()


@in_a_browser
def test_a_small_report_filters_fits_a_phone_and_keeps_text_as_text(home):
    order = [user(f"From now on, always write {MARKUP} {'w' * 90} first."), say("Understood.")]
    live_through(home, MISTAKE, MISTAKE, order, missing("pip", "sudo pip3", "install rich"))
    filters = [("search", "PYTHON3 file"), ("search", "zebra"), ("state", "held")]
    seen = browse(home, [*filters, ("kind", "recovery")])
    assert (seen["visible"], seen["filtered"], seen["openedByLink"]) == (3, [1, 0, 1, 2], 1)
    assert MARKUP in seen["text"]
    assert (seen["foreignElements"], seen["requests"], seen["overflow"]) == (0, 0, 0)
    assert (seen["bars"], seen["background"]) == (1, "rgb(245, 245, 242)")


@in_a_browser
def test_five_hundred_lessons_can_be_searched(home):
    live_through(home, [s for n in range(500) for s in missing(f"tool{n}x", f"new-tool{n}x")])
    seen = browse(home, [("search", "tool499x")])
    assert (seen["visible"], seen["filtered"], seen["overflow"]) == (500, [1], 0)
