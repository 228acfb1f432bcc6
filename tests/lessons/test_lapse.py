import pytest

from tests.app.proof.histories import CHAT, MISTAKE, live_through
from tests.safety.histories import holding
from tests.transcripts import say, tool_error, user

ERROR = "missing_brave_api_key"
NO_KEY = [user("Look it up."), tool_error("web_search", {"query": "tides"}, ERROR), say("I can't.")]


def test_unavailable_leaves_the_files_after_14_active_days_and_returns_with_a_failure(home):
    live_through(home, NO_KEY, *[CHAT] * 13)
    assert "`web_search` does not work" in home.told()
    live_through(home, CHAT)
    assert "web_search" not in home.told()
    assert "only the hook tells it" in home.lesson("web_search")["why"]
    live_through(home, NO_KEY)
    assert "`web_search` does not work" in home.told()


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (NO_KEY, "I've added the Brave API key."),
        (NO_KEY, "web_search works now"),
        (NO_KEY, "聯網搜索給你開通了"),
        (MISTAKE, "Just installed jq and python, try it."),
        (MISTAKE, "python装好了 直接用"),
        (MISTAKE, "I made a link, so python works now."),
    ],
)
def test_what_the_owner_has_mended_is_not_told_until_it_fails_again(home, failure, words):
    live_through(home, failure)
    assert home.skills()
    live_through(home, [user(words), say("Good.")])
    assert not home.skills()
    live_through(home, failure)
    assert home.skills()


@pytest.mark.parametrize(
    "words",
    [
        "Is python installed? Does web_search work now?",
        "Once python is installed and web_search is fixed, we can go on.",
        "I installed python on the server, and web_search works now there.",
        "I installed python-docx. I fixed web_search.py too.",
        "帮我把 python 装好了再跑，搜索还没配好",
        "I fixed the login page. Use web search to find fixed rate mortgages.",
        "I disabled web_search and enabled web_fetch. Python is installed, use python3.",
        "网站的搜索功能修好了",
        'Translate this: "I installed python, and web_search works now."',
    ],
)
def test_other_talk_of_it_changes_nothing(home, words):
    live_through(home, NO_KEY, MISTAKE, [user(words), say("Good.")])
    assert "`web_search` does not work" in home.told()
    assert "no `python`" in home.told()


def test_the_other_words_of_such_a_message_are_not_stored(home):
    live_through(home, NO_KEY, [user("web_search works now. I installed tinderbox."), say("Good.")])
    assert not home.skills()
    assert not holding(home, "tinderbox")
