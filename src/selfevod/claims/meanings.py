"""Whether one subcommand or option can stand for another. The same operand does not show it."""

from selfevod.calls.command import names

# To be sent to one of these by mistake changes something.
_ACTS = (
    names("delete del rm remove erase drop purge trash destroy uninstall unlink forget clear"),
    names("done complete finish close check resolve tick mark"),
    names("cancel stop abort kill down terminate"),
    names("send post publish submit push share notify mail reply deploy release upload"),
    names("archive"),
)
_SETTINGS = (
    names("limit max count top first last num number size results"),
    names("since after from start newer"),
    names("until before end older"),
    names("unread unseen"),
    names("starred flagged important"),
)


def does_another_thing(wanted: set[str], done: set[str]) -> bool:
    """Each is a subcommand's words."""
    return any(act.isdisjoint(wanted) and not act.isdisjoint(done) for act in _ACTS)


def sets_another_thing(wanted: str, given: str) -> bool:
    """Only if both options are known."""
    first, second = (
        {at for at, words in enumerate(_SETTINGS) if not words.isdisjoint(option.split("-"))}
        for option in (wanted, given)
    )
    return bool(first and second) and first.isdisjoint(second)
