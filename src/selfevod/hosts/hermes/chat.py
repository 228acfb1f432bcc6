"""Takes off what Hermes's gateway puts before a chat message, and says who wrote it."""

import re

from msgspec import Struct

# A shared chat has "[Name] " before a message, or in an observed Telegram group "[Name|id]\n".
_SPEAKER = re.compile(
    r"(?:^|(?<=\n\n)|(?<=\[New message\]\n))"
    r"\[(?:([^\]\n:]{1,60})\] |[^\]\n]{1,130}\|(\w{1,40})\]\n)"
)
_FILE_IN_THE_MESSAGE = re.compile(r"\[Content of [^\]\n]{1,200}\]:\n")
_NOTES = ("[Replying to", "[Triggering message id", "[The user sent", "[Thread context")


class Said(Struct, frozen=True):
    words: str
    name: str = ""
    user_id: str = ""
    is_in_doubt: bool = False


def unwrap(text: str, is_direct: bool) -> Said:
    if is_direct:
        return Said(_less_context(text))
    if first := _SPEAKER.match(text):
        return Said(_less_context(text[first.end() :]), first[1] or "", first[2] or "")
    # Quoted messages come before the speaker's name, and anyone can have typed a name into them.
    speakers = set(_SPEAKER.findall(text))
    words = _less_context(text)
    if len(speakers) != 1:
        return Said(words, is_in_doubt=bool(speakers))
    return Said(_less_context(_SPEAKER.split(words)[-1]), *speakers.pop())


def _less_context(text: str) -> str:
    """Each cut is at the last place it could be, so no one else's words are left."""
    text = text.rpartition("\n\n[New message]\n")[2]
    if _FILE_IN_THE_MESSAGE.search(text):  # nothing shows where it ends and its caption begins
        return ""
    return without_attachments(text.rpartition("]\n\n")[2] if text.startswith(_NOTES) else text)


def without_attachments(text: str) -> str:
    """What a reference such as `@url:` has fetched, and a model's account of an image."""
    text = text.partition("\n\n--- Attached Context ---")[0]
    return text.rpartition("]\n\n")[2] if text.startswith("[The user attached") else text
