"""Takes off what other programs put round a person's message, whichever host they drive."""

import re

_OPENING_TAG = re.compile(r"\s*<([A-Za-z][\w.:-]{2,60})(?:\s[^<>]{0,600})?>")
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w.:]{0,30}[_-][\w.:-]{1,30})>$")
_HOLDS_THE_WORDS = re.compile(r"<(user[_-]?(?:query|request|message|input|prompt))>", re.IGNORECASE)
_LABEL_OF_THE_WORDS = re.compile(
    r"^[#*\[ ]{0,6}(?:user(?:'s)?|用户的?) ?(?:original |原始)?"
    r"(?:query|request|message|input|prompt|问题|消息|输入|请求)(?:[*\] ]{0,3}[:：]\*{0,2}|[*\] ]{0,3}$)",
    re.IGNORECASE | re.MULTILINE,
)
_UNSEEN = re.compile("[\u200b\u2060\ufeff]")
_MOST_BLOCKS = 20


def unwrapped(text: str) -> str:
    if not text.isascii():
        text = _UNSEEN.sub("", text)
    if holder := _HOLDS_THE_WORDS.search(text):
        return text[holder.end() :].partition(f"</{holder[1]}>")[0].strip()
    text = text.strip()
    for _ in range(_MOST_BLOCKS):
        if (tag := _OPENING_TAG.match(text)) and f"</{tag[1]}>" in text:
            text = text.partition(f"</{tag[1]}>")[2].strip()
        elif (tag := _CLOSING_TAG.search(text[-70:])) and f"<{tag[1]}" in text:
            text = text.rpartition(f"<{tag[1]}")[0].strip()
        else:
            break
    label = _LABEL_OF_THE_WORDS.search(text) if "\n" in text else None
    return (text[label.end() :].strip() or text) if label else text
