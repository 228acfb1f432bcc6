"""How a pattern key is spelt, and the keys that follow from an error alone."""

from selfevod.calls import causes
from selfevod.calls.command import program_name
from selfevod.calls.remote import may_run_remotely
from selfevod.calls.tools import SHELL


def key_of(*parts: str) -> str:
    # A flag's case matters: -p is not -P.
    return ".".join(filter(None, (part if len(part) == 1 else slug(part) for part in parts)))


def slug(text: str) -> str:
    return "-".join(words_in(text))[:60]


def words_in(text: str) -> list[str]:
    return "".join([c if c.isalnum() else " " for c in text.lower()]).split()


def area_of(tool: str) -> str:
    return SHELL if tool == SHELL else "tool"


def plain_subject(cause: causes.Cause, subject: str) -> str:
    return program_name(subject) if cause.name == "command-not-found" else subject


def key_by_subject(tool: str, command: str, cause: causes.Cause, subject: str) -> str:
    """The key of a cause that is the same whatever was being run here. Any other has none."""
    if cause.keyed_by != causes.SUBJECT or may_run_remotely(command):
        return ""
    return key_of(area_of(tool), cause.name, plain_subject(cause, subject))
