"""What is said to the owner. A message is its English text, and can be said in another language.

So the JSON, the log and the files get English, and only what prints a message translates it.
"""

import errno
import sqlite3
from collections.abc import Iterable
from enum import StrEnum
from typing import Any


class Trouble(StrEnum):
    """What a fault comes down to, for `doctor` to choose its mend by."""

    CORRUPT = "corrupt"
    DISK_FULL = "disk full"
    LOCKED = "locked"
    UNREADABLE = "unreadable"
    CUT_LINE = "cut line"
    BLIND = "blind"
    STUCK = "stuck"


class Message(str):
    template: str  # its key in the catalogue
    values: dict[str, object] | None = None  # with none, the template is not formatted
    trouble: Trouble | None = None

    def about(self, trouble: Trouble | None) -> "Message":
        """A trouble that one of its values names is nearer the root, and stays."""
        self.trouble = self.trouble or trouble
        return self


class Mendable(Message):
    """A fault and what mends it, which `doctor` shows apart."""

    def __new__(cls, problem: str, mend: str) -> "Mendable":
        return super().__new__(cls, f"{problem}: {mend}")

    def __init__(self, problem: str, mend: str) -> None:
        self.problem, self.mend = problem, mend
        self.template, self.values = "{problem}: {mend}", {"problem": problem, "mend": mend}


def msg(template: str, /, **values: object) -> Message:
    """A value that is a message or an error is translated with it, and any other never is."""
    values = {k: message_of(v) if isinstance(v, Exception) else v for k, v in values.items()}
    message = Message(template.format(**values))
    message.template, message.values = template, values
    return message.about(next(filter(None, map(trouble_of, values.values())), None))


def plural(count: int, one: str, many: str, /, **values: object) -> Message:
    message = msg(one if count == 1 else many, count=count, **values)
    message.template = many
    return message


def as_message(text: str) -> Message:
    """Fixed words that were kept as plain text, such as a state or the reason for a hold."""
    if isinstance(text, Message):
        return text
    message = Message(text)
    message.template = str(text)
    return message


def series(items: Iterable[object], separator: Message | None = None) -> Message:
    values = {f"item{number}": item for number, item in enumerate(items)}
    template = "{separator}".join(f"{{{name}}}" for name in values)
    return msg(template, separator=msg(", ") if separator is None else separator, **values)


def trouble_of(text: object) -> Trouble | None:
    return text.trouble if isinstance(text, Message) else None


def cause_of(error: OSError) -> str:
    """The system's words for it, without the file's name."""
    if not error.strerror:
        return message_of(error)
    return as_message(error.strerror).about(
        Trouble.DISK_FULL if error.errno == errno.ENOSPC else None
    )


def message_of(error: Exception) -> str:
    """As `str(error)`, which would leave only the English."""
    if len(error.args) == 1 and isinstance(error.args[0], Message):
        return error.args[0]
    if isinstance(error, OSError) and error.strerror:
        before, _, after = str(error).partition(error.strerror)
        return series([before, cause_of(error), after], as_message(""))
    if isinstance(error, sqlite3.Error):
        troubles = {sqlite3.SQLITE_FULL: Trouble.DISK_FULL, sqlite3.SQLITE_BUSY: Trouble.LOCKED}
        return as_message(str(error)).about(
            troubles.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        )
    return str(error)


def packed(value: object) -> Any:
    """As JSON can hold it, for another process to say."""
    if not isinstance(value, Message):
        return value if isinstance(value, int | float) else str(value)
    values = value.values and {name: packed(each) for name, each in value.values.items()}
    return [str(value), value.template, values, value.trouble]


def unpacked(data: Any) -> Any:
    if not isinstance(data, list):
        return data
    text, template, values, trouble = data
    message = Message(text).about(trouble and Trouble(trouble))
    message.template = template
    message.values = values and {name: unpacked(each) for name, each in values.items()}
    return message
