"""Whether one subcommand or option can stand for another. The same operand does not show it."""

from selfevod.calls import activity
from selfevod.calls.command import names
from selfevod.model.episode import Invocation

# To be sent to one of these by mistake changes something.
_ACTS = (
    names("delete del rm remove erase drop purge trash destroy uninstall unlink forget clear"),
    names("done complete finish close check resolve tick mark"),
    names("cancel stop abort kill down terminate disable deactivate pause suspend off"),
    names("send post publish submit push share notify mail reply deploy release upload"),
    names("archive"),
)
_CHANGES = names("edit update set add create new rename move install").union(*_ACTS) - {"check"}
_SHOWS = names("show list ls get view cat read info status search find")
_RUNS = names("run trigger fire")
_SETTINGS = (
    names("attach attachment media"),
    names("body text message content"),
    names("json csv yaml xml format"),
    names("all everything limit"),
    names("limit max count top first last num number size results"),
    names("since after from start newer days hours"),
    names("until before end older"),
    names("unread unseen"),
    names("starred flagged important"),
)
# Agents add these as they go, whatever they have just had to leave out.
_HABITS = {
    "grep": names("-n -i -r -R -l -c -h -H -w -s"),
    "cat": names("-n"),
    "ls": names("-l -a -h -1"),
    "du": names("-s -h"),
    "date": names("-u"),
    "base64": names("-i"),
}
_HABITS_IN_TEST_RUNS = names("-x -s -r -p --tb --no-header --lf --run --reporter")
# GNU's and BSD's options do the same job, and each reads dates or formats in its own way.
_HAVE_ANOTHER_NOTATION = {"date": names("-d --date -v"), "stat": names("-c --format --printf")}


def does_another_thing(wanted: set[str], done: set[str]) -> bool:
    """Each is a subcommand's words."""
    only_shows = wanted & _CHANGES and done & _SHOWS and not (done & _CHANGES or wanted & _SHOWS)
    runs_it = wanted & _SHOWS and done & _RUNS and not (wanted & _RUNS or done & _SHOWS)
    return bool(only_shows or runs_it) or any(act & done and not act & wanted for act in _ACTS)


def sets_another_thing(wanted: str, given: str) -> bool:
    """Only if both options are known."""
    first, second = (
        {at for at, words in enumerate(_SETTINGS) if not words.isdisjoint(option.split("-"))}
        for option in (wanted, given)
    )
    return bool(first and second) and first.isdisjoint(second)


def is_a_habit(option: str, call: Invocation) -> bool:
    is_a_test_run = call.activity == activity.TEST
    return option in (_HABITS_IN_TEST_RUNS if is_a_test_run else _HABITS.get(call.program, ()))


def has_another_notation(program: str, option: str) -> bool:
    return option in _HAVE_ANOTHER_NOTATION.get(program, ())
