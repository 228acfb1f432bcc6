"""What a tool's error says of a key that it names: that it is needed, refused, or neither."""

import re

# These name a key and find no fault with it.
IS_ONE_OF_TWO = re.compile(r"(?i)\beither\b|\bnot both\b|\bor \w{1,40} (?:is )?required|二选一")
NOTHING_FOUND = re.compile(
    r"(?i)\bno(?:t| \w{1,20}) found|not find|no such|does not exist|找不到|不存在"
)

IS_NEEDED = re.compile(r"(?i)\brequire[ds]?\b|缺少|必填")

_REFUSAL = re.compile(
    r"(?i)unknown|unrecogni|unexpected|unsupported|additional|deprecated|removed|no longer|\bonly\b"
    r"|\b(?:not|cannot|can't|doesn't)\b.{0,20}\b(?:support|allow|permit|accept|take|valid|availabl|use|set|combin|propert|specif|provid|appl)"
    r"|exclusive|conflict|\brequires\b|不支持|不允许|不能|不可|未知|多余|仅|只"
)
_A_KEY = re.compile(r"(?i)\b(?:key|field|param\w*|argument|option|property)\b")
IS_NO_SUCH_CHOICE = re.compile(
    r"(?i)unknown|unrecogni|unsupported|not supported|invalid|must be|不支持|无效|未知"
)
HAS_SEVERAL_CHOICES = re.compile(r"(?i)multiple|several|one of|多个")


_ONLY_SOMETIMES = re.compile(
    r"(?i)(?:not (?:be )?(?:supported|allowed|permitted|valid|used)|required) (?:for|with|when|while|if|in|on) (.{1,60})"
    r"|\bcannot be set\W{1,3}(\w.{1,60})|([^，。：]{4,30})时|([一-鿿]{4,20})，?必须"
)


def condition_in(error: str) -> str:
    """As "element screenshots" is, in "fullPage is not supported for element screenshots"."""
    found = _ONLY_SOMETIMES.search(error)
    return "".join(found.groups("")) if found else ""


def refuses_the_key(error: str, key: str) -> bool:
    """Whatever its value. A call also works without a key whose value was wrong."""
    is_of_its_value = re.search(rf"(?i)(?:unknown|unrecognized) (?:\w+ )?{re.escape(key)}\b", error)
    return bool(_REFUSAL.search(error) and (_A_KEY.search(error) or not is_of_its_value))
