"""Whether one subcommand or option can stand for another. The same operand does not show it."""

from selfevod.calls import activity
from selfevod.calls.command import names
from selfevod.model.episode import Invocation

# To be sent to one of these by mistake changes something.
_ACTS = (
    names("delete del rm remove erase drop purge trash destroy uninstall unlink forget clear"),
    names("done complete finish close check resolve tick mark"),
    names("cancel stop abort kill down terminate"),
    names("send post publish submit push share notify mail reply deploy release upload"),
    names("archive"),
)
_CHANGES = names("edit update set add create new rename move").union(*_ACTS) - {"check"}
_SHOWS = names("show list ls get view cat read info status search find")
_SETTINGS = (
    names("json csv yaml xml format plain"),
    names("all everything"),
    names("limit max count top first last num number size results"),
    names("since after from start newer"),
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
# GNU's and BSD's options do the same job, and each reads dates or formats in its own way.
_HAVE_ANOTHER_NOTATION = {"date": names("-d --date -v"), "stat": names("-c --format --printf")}


def does_another_thing(wanted: set[str], done: set[str]) -> bool:
    """Each is a subcommand's words."""
    only_shows = wanted & _CHANGES and done & _SHOWS and not (done & _CHANGES or wanted & _SHOWS)
    return bool(only_shows) or any(act & done and not act & wanted for act in _ACTS)


def sets_another_thing(wanted: str, given: str) -> bool:
    """Only if both options are known."""
    first, second = (
        {at for at, words in enumerate(_SETTINGS) if not words.isdisjoint(option.split("-"))}
        for option in (wanted, given)
    )
    return bool(first and second) and first.isdisjoint(second)


def is_there_anyway(option: str, call: Invocation) -> bool:
    """A test runner's missing option is a plugin's or another runner's, and has no twin."""
    return call.activity == activity.TEST or option in _HABITS.get(call.program, ())


def has_another_notation(program: str, option: str) -> bool:
    return option in _HAVE_ANOTHER_NOTATION.get(program, ())
