"""A route is no longer told once something has spoken against it, until it works again."""

import pytest

from tests.lessons.test_routes import routes, task
from tests.transcripts import say, user

MAKE, SEND = "mkreport --weekly -o out/r.pdf", "./bin/mailq.sh send --list team --attach out/r.pdf"
REPORT = task("Send the weekly report", MAKE, SEND)


def failing(error, code=1):
    return task("Send the weekly report", MAKE, (SEND, error, code), answer="I could not send it.")


def order(words):
    return [user(words), say("Understood.")]


@pytest.mark.parametrize(
    "later",
    [
        [failing("Error: list 'team' has been removed")] * 2,
        [failing("bash: ./bin/mailq.sh: No such file or directory", 127)],
        [order("Never use mailq again.")],
        [order("以后不要用 mailq")],
        [order("Nobody reads it. Stop sending the weekly report for good.")],
        [order("We no longer need the weekly report.")],
        [order("I don't need the weekly report any more")],
        [order("以后 mailq 就别跑了")],
        [order("We've switched to postq, so from now on don't call mailq directly.")],
        [REPORT + order("No, that's wrong. The figures are last year's.")] * 2,
    ],
)
def test_it_is_retired_and_returns_with_a_clean_run(home, later):
    assert len(routes(home, REPORT, REPORT)) == 1
    assert routes(home, *later) == []
    assert len(routes(home, states=["retired"])) == 1
    assert len(routes(home, REPORT)) == 1


@pytest.mark.parametrize(
    "later",
    [
        [failing("Error: list 'team' has been removed")],
        [failing("Error: connection timed out")] * 2,
        [order("Never run mailq on Fridays.")],
        [order("I don't want emoji in the weekly report any more.")],
        [order("Stop sending the weekly report, the figures are off.")],
        [order("Cancel the weekly report.")],
        [order("On Fridays, never use mailq.")],
        [order("From now on never use mailq, unless I ask for it.")],
        [order("From now on always take the addresses from mailq.")],
        [task("Look", ("./bin/mailq.sh send --list board", "Error: no such list", 1))] * 2,
        [
            task(
                "Look",
                (f"cd web && {SEND}", "bash: ./bin/mailq.sh: No such file or directory", 127),
            )
        ],
        [order("以后不要在周五用 mailq")],
        [order("Always use mailq, never sendmail.")],
        [REPORT + order("No, that's wrong. The figures are last year's.")],
    ],
)
def test_it_outlasts_what_may_pass_or_is_about_something_else(home, later):
    assert len(routes(home, REPORT, REPORT, *later)) == 1


def test_an_approved_habit_stays_when_it_turns_out_to_be_a_fix(home):
    render = "renderx --cpu art/in.svg"
    (habit,) = routes(home, *[task("Render", render)] * 3)
    home.run("approve", home.lesson("renderx")["id"])
    mended = task("Render", ("renderx art/in.svg", "Error: no device, see --cpu", 1), render)
    assert routes(home, mended, mended) == [habit]


@pytest.mark.parametrize(
    ("words", "stays"),
    [
        ("周报不用再发了", False),
        ("周报那个别再搞了 老板说没人看", False),
        ("以后不用发周报了", False),
        ("周报不用再加图表了", True),
        ("周报不用发了，我已经发过了", True),
        ("这周的周报不用发了", True),
        ("不用加图表了，以后发周报", True),
        ("日报不用再发了", True),
    ],
)
def test_a_job_is_called_off_in_the_words_that_asked_for_it(home, words, stays):
    report = task("把周报发一下", MAKE, SEND)
    assert len(routes(home, report, report, order(words))) == stays
