import json

from tests.app.proof.histories import MISTAKE, live_through, not_found, shown
from tests.transcripts import sh

SEARCHING = [*MISTAKE[:2], sh("ls /usr/bin", "awk"), sh("ls /opt", "tools"), *MISTAKE[2:]]


def hook_answer(home, session):
    event = {
        "hook_event_name": "PostToolUseFailure",
        "session_id": session,
        "cwd": str(home.workspace),
        "tool_name": "Bash",
        "tool_input": {"command": "python report.py"},
        "error": f"Exit code 127\n{not_found('python')}",
    }
    return home.spawn("hook", "claude-code", stdin=json.dumps(event).encode()).stdout


def act_on_the_hook(home, holdout, sessions):
    """An agent that takes one call when it is told the fix, and three when it is not."""
    home.configure(f"holdout = {holdout}")
    home.run("scan")
    for name in sessions:
        home.session(MISTAKE if hook_answer(home, name) else SEARCHING, name=name)


def test_delivered_occasions_are_compared_with_withheld_ones(home):
    home.session(MISTAKE)
    act_on_the_hook(home, 0.0, [f"told-{n}" for n in range(5)])
    act_on_the_hook(home, 1.0, [f"untold-{n}" for n in range(5)])
    home.run("scan")
    lesson = shown(home)
    delivered, withheld = lesson["effect"]["holdout"].values()
    assert lesson["effect"]["deliveries"] == 5
    assert (delivered["occasions"], delivered["fixed_at_once"], delivered["mean_calls"]) == (
        5,
        5,
        1,
    )
    assert (withheld["occasions"], withheld["fixed_at_once"], withheld["mean_calls"]) == (5, 0, 3)
    assert withheld["interval"][1] < delivered["interval"][0]
    assert "Withheld: fixed at once in 0 of 5" in home.run("show", lesson["id"])


def test_a_delivery_whose_transcript_is_not_read_yet_is_in_neither_arm(home):
    home.configure("holdout = 1.0")
    live_through(home, MISTAKE)
    assert not hook_answer(home, "unread")
    assert [arm["occasions"] for arm in shown(home)["effect"]["holdout"].values()] == [0, 0]


def test_without_holdout_deliveries_are_counted_and_nothing_is_compared(home):
    live_through(home, MISTAKE)
    assert b"python3" in hook_answer(home, "one")
    effect = shown(home)["effect"]
    assert effect["deliveries"] == 1
    assert "holdout" not in effect
