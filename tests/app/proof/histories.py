"""Tasks whose bearing on a lesson is known by construction."""

from tests.transcripts import missing, say, sh, user


def not_found(program):
    return f"/bin/bash: line 1: {program}: command not found"


def works(command):
    return [user("Run it."), sh(command, "ok"), say("Done.")]


def fails(command, error, code=1):
    return [user("Run it."), sh(command, error, code), say("It failed.")]


# The lesson: `python` is missing here, and `python3` works.
MISTAKE = missing("python", "python3")
RIGHT_AT_ONCE = works("python3 sales.py")
OLD_WAY_WORKS = works("python sales.py")
FIX_FAILS = [
    user("Run it."),
    sh("python report.py", not_found("python"), 127),
    sh("python3 report.py", not_found("python3"), 127),
    say("There is no Python here."),
]
UNFIXED = fails("python report.py", not_found("python"), 127)
CHAT = [user("Good morning."), say("Good morning.")]


def live_through(home, *sessions):
    for steps in sessions:
        home.session(steps)
    home.run("scan")


def shown(home, containing="command-not-found.python "):
    return home.json("show", home.lesson(containing)["id"])
