from tests.app.proof.histories import CHAT, live_through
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
