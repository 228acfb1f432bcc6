"""What a host's parser makes of one transcript entry."""

from typing import Any

from msgspec import Struct

from selfevod.model.task import Origin, Outcome


class Request(Struct, gc=False):
    time: float
    text: str  # with the host's own envelope taken off. A task's id is made from it
    origin: Origin
    skill: str = ""  # called up by name, as with a slash command
    scripted: bool = False  # given on a command line, so a script may be repeating it
    sender: str = ""  # a chat member who may be the owner: the host marked nobody
    words: str | None = None  # the person's, if they are only a part of `text`
    rewinds_to: float = 0.0  # the turns from this time on were taken back


class Reply(Struct, gc=False):
    time: float
    text: str = ""
    thinking: str = ""
    final: bool = False
    tokens: int = 0


class CallMade(Struct, gc=False):
    time: float
    call_id: str
    tool: str
    args: dict[str, Any]


class CallEnded(Struct, gc=False):
    time: float
    call_id: str
    outcome: Outcome
    output: str = ""
    exit_code: int | None = None
    job: str = ""
    tool: str = ""  # for a result whose call is not in the transcript


class Reset(Struct, gc=False):
    time: float


Event = Request | Reply | CallMade | CallEnded | Reset
