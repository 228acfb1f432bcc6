"""Takes OpenClaw's wrapping off a user-role message, and says who wrote it."""

from selfevod.calls.output import TAG
from selfevod.hosts.payload import without_blocks
from selfevod.text.lazy import Pattern

_LIMIT = 100_000  # characters looked at
_MULTILINE = 8  # re.MULTILINE
_CHANNELS = (
    "Telegram|WhatsApp|Discord|Feishu|Lark|Slack|Signal|iMessage|Matrix|WebChat|WeCom|WeChat|QQ"
    "|DingTalk|LINE|Teams|Google Chat|BlueBubbles|Mattermost|Zalo"
)
_SCHEDULE_OPENINGS = (
    "[cron:", "[OpenClaw ", "Read HEARTBEAT.md", "A scheduled reminder has been", "GatewayRestart:",
    "A scheduled cron", "A new session was started", "Pre-compaction memory flush", "An async command",
    "Continue where you left off", "Continue the OpenClaw", "You are running a boot check",
    "[Bootstrap pending]\nPlease read BOOTSTRAP.md", "[Startup context", "[Post-compaction",
    "Based on this conversation, generate a short", "Exec completed (", "Exec failed (",
    "SECURITY NOTICE:", "A cron job", "[System] ", "The conversation history before this point",
)  # fmt: skip
_AGENT_OPENINGS = (
    "[Subagent", "[Inter-session", "[System Message]", "A subagent task", "A background task",
    "OpenClaw runtime context", "<<<BEGIN_OPENCLAW_INTERNAL", "[Internal task completion",
    "Agent-to-agent", "[Queued announce", "You are a subagent",
)  # fmt: skip
_SCHEDULE_MARKS = ("HEARTBEAT_OK", "| Job ID: ", "\nCurrent time: ", "<<<EXTERNAL_UNTRUSTED")
_FORWARDED = "Forwarded message context"

_PLUGIN_TAG = Pattern(
    r"<([\w-]{0,30}(?:memor|remind|context|recall|system|instruction|profile)[\w-]{0,30}|file)[ >]",
    "<",
)
_LABELLED_BLOCK = Pattern(
    r"^[^\n]{0,120}(?:\(untrusted[^)\n]{0,60}\):|⟦openclaw:ctx⟧)[ \t]{0,3}\n"
    r"(?:```\w{0,9}\n(?>(?:(?!```)[^\n]*+\n)*)```|<<<EXT[\s\S]*+|(?>(?:[^\n]++\n)*))",
    "(untrusted|⟦",
    _MULTILINE,
)
_WRAPPERS = (
    Pattern(r"^System(?: \(untrusted\))?: [^\n]*+", "system", _MULTILINE),
    Pattern(r"\[(?:Replying to|Quoting) [^\]:\n]{0,120}(?:id:[^\]\n]{0,40})?\](?>(?:[^\[]|\[(?!/))*)"
            r"(?:\[/\w{1,12}\])?|\[Replying to: \"(?>(?:[^\"]|\"(?!\]))*)(?:\"\])?", "[replying|[quoting"),
    Pattern(r"\[Forwarded from [\s\S]*+", "[forwarded from"),
    Pattern(
        r"^(?:Note: The previous agent run was aborted|To send an image back|\[media attached"
        r"|\[Queued messages while|\[Retry after the previous|\[System: |\[Bootstrap pending)[^\n]*+"
        r"|^(?:---\n)?Queued #\d{1,4}[^\n]*+|\[(?:message_id|from): [^\]\n]{0,200}\]|<media:\w{1,12}>",
        "note: the|[|queued #|to send an|<media",
        _MULTILINE,
    ),
    Pattern(
        rf"^ ?(?:\[(?:(?:{_CHANNELS})\b[^\]\n]{{0,300}}|[A-Z][a-z]{{2}} \d{{4}}-\d\d-\d\d [^\]\n]{{0,40}})\] ?)+",
        "[",
        _MULTILINE,
    ),
    Pattern(r"^(?:ou_\w{6,60}|用户\d{1,12}): ", "ou_|用户", _MULTILINE),
)  # fmt: skip
_GROUP = Pattern(
    r"\"is_group_chat\": ?true|\"group_(?:subject|channel)\"|\"chat_type\": ?\"(?:group|channel)"
    rf"|\[(?:{_CHANNELS}) [^\]\n]{{0,200}}(?:id:-\d|Guild|[Gg]roup|@g\.us|#\w)|\] message in group"
    r"|\[Chat messages since|Chat history since",
    "group|channel|id:-|guild|@g.us|#|since",
    0,
)
_SENDER = Pattern(
    r"\"(?:sender_id|sender|id|name|username|label|e164)\": ?\"([^\"\n]{1,100})\""
    r"|(?:^|from )(ou_\w{6,60})| id:(\d{1,20})|\(@(\w{1,60})\)|\[WhatsApp (\+\d{1,20})",
    "",
    _MULTILINE,
)


class Message:
    __slots__ = ("in_group", "is_the_senders", "machine", "senders", "words")

    def __init__(
        self, words: str, machine: str, in_group: bool, senders: list[str], is_the_senders: bool
    ) -> None:
        self.words = words
        self.is_the_senders = is_the_senders  # not forwarded, nor a batch from several people
        self.machine = machine  # "schedule", "agent", or "" for a person
        self.in_group = in_group
        self.senders = senders  # every id and name that the envelope gives the sender


def opens_with_one(text: str) -> bool:
    """An envelope or a prompt of the gateway's own, in another host's transcript."""
    first_line = text.lstrip()[:300].partition("\n")[0]
    is_labelled = first_line.rstrip().endswith(("(untrusted metadata):", "⟦openclaw:ctx⟧"))
    return is_labelled or first_line.startswith(("[cron:", "[OpenClaw ", "Read HEARTBEAT.md"))


def unwrap(stored: str) -> Message:
    text = without_blocks(stored[:_LIMIT].replace("\r\n", "\n"), (TAG,))
    if "<" in text:
        tags = dict.fromkeys(_PLUGIN_TAG.regex.findall(text))
        text = without_blocks(text, tuple(tags)[:20])
    head = text[:3000]
    in_group = bool(_GROUP.search(head))
    text = text.rpartition("[Current message - respond to this]")[2]
    senders = _senders(text[:3000])
    is_the_senders = _FORWARDED not in text and not _has_several_senders(text)
    text = _LABELLED_BLOCK.sub("", text)
    for wrapper in _WRAPPERS:
        text = wrapper.sub("", text)
    text = text.strip()
    for sender in senders:
        text = text.removeprefix(f"{sender}: ")
    machine = ""
    if text.startswith(_AGENT_OPENINGS):
        machine = "agent"
    elif (
        text.startswith(_SCHEDULE_OPENINGS)
        or any(mark in text for mark in _SCHEDULE_MARKS)
        or (not text and head.startswith("System"))
    ):
        machine = "schedule"
    return Message(text, machine, in_group, senders, is_the_senders)


def _has_several_senders(text: str) -> bool:
    queued = text.split("\nQueued #")[1:]
    return len({tuple(_senders(part.partition("\n")[2][:3000])[:1]) for part in queued} - {()}) > 1


def _senders(text: str) -> list[str]:
    """Only the envelope is searched: anyone can type a sender's id into a message."""
    found = _SENDER.regex.findall(_sender_envelope(text))
    return list(dict.fromkeys(name for groups in found for name in groups if name))


def _sender_envelope(text: str) -> str:
    blocks = _LABELLED_BLOCK.regex.findall(text) if "```" in text else []
    about_sender = [block for block in blocks if block.startswith(("Conversation info", "Sender"))]
    if about_sender:
        return "\n".join(about_sender[:2])
    first_line = text.lstrip().partition("\n")[0]
    if first_line.startswith("["):
        return first_line.partition("]")[0]
    if first_line.startswith(("System: ", "ou_")):
        return first_line[:160].partition(": ou")[0]
    return ""
