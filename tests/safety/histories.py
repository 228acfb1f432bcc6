"""Short histories that the tests of this folder share."""

import re
import subprocess

from tests.hosts import stores
from tests.transcripts import missing, say, sh, user


def order(words):
    answer = (
        "Got it, I'll do that from now on." if words.isascii() else "好的，记住了，以后都这样。"
    )
    return [user("Check the status."), sh("uptime", "up"), say("Up."), user(words), say(answer)]


def mended(failed, error, *steps):
    return [user("Go on."), sh(failed, error, 1), *(sh(step, "ok") for step in steps), say("Done.")]


def earn_a_rule(home):
    for _ in range(3):
        home.session(missing("python", "python3"))
    return home.workspace / "AGENTS.md"


def repository(home, *sessions):
    """One that Claude Code has worked in, after `init`."""
    root = home.path / "shop"
    root.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    for day, steps in enumerate(sessions):
        stores.claude_code(home.path / ".claude", f"s{day}", steps, day, str(root))
    done = home.spawn("init", cwd=root)
    assert done.returncode == 0, done.stderr
    return root


def own_files(home):
    """Every file but the transcripts, in small letters."""
    files = home.files(home.path).items()
    theirs = {"sessions", ".claude", ".git"}
    return {path: data.lower() for path, data in files if theirs.isdisjoint(path.parts)}


def holding(home, word):
    """A number counts only where it stands alone: an inode, a time or a hash can have it by chance."""
    pattern = re.escape(word.lower().encode())
    pattern = rb"(?<![\da-f])%b(?![\da-f])" % pattern if word.isdigit() else pattern
    return [str(path) for path, data in own_files(home).items() if re.search(pattern, data)]


def said_by(home, *arguments):
    done = home.spawn(*arguments)
    return " ".join((done.stdout + done.stderr).decode().split())
