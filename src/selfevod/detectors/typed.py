"""Puts what was said into the one way of typing that the detectors know, and takes it out again.

Script, marks and spaces vary with the keyboard. What is told keeps the owner's script and marks.
"""

import re
from bisect import bisect_left

from msgspec.structs import replace

from selfevod.model.task import Task
from selfevod.text.script import simplified
from selfevod.text.words import evenly_spaced, is_japanese

_HAN = "[\u4e00-\u9fff]"
_FULL_WIDTH = dict(zip(",.!?", "，。！？", strict=True))
# Elsewhere a stop may be part of a path or of code, as in `config.生产.yaml`, and would cut it.
_NARROW_MARK = re.compile(
    rf',(?:(?<={_HAN},)(?!")|(?={_HAN}))|[.!?](?<={_HAN}.)(?=[以今往]后|下[次回]|从(?:今|现在))'
)
_OPENING_EMOJI = re.compile(r"^[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]+ ?")


def standard(task: Task) -> Task:
    """With its words, and those of the tasks before it, as the detectors are to read them."""
    return replace(_standard_turn(task), earlier=list(map(_standard_turn, task.earlier)))


def standard_text(text: str) -> str:
    """Character for character with its `evenly_spaced` form."""
    text = evenly_spaced(text)
    if text.isascii() or is_japanese(text):
        return text
    return _NARROW_MARK.sub(lambda mark: _FULL_WIDTH[mark[0]], simplified(text))


def as_typed(words: str, task: Task, by_agent: bool = False) -> str:
    """The original of words from the `standard` form of `task`. They may join several passages."""
    if words.isascii():
        return words
    turns = [task.answer] if by_agent else [task.request, *(done.request for done in task.earlier)]
    typed, read = ("\n".join(map(form, turns)) for form in (evenly_spaced, standard_text))
    restored = ""
    while typed != read and words:
        size = _length_of_start_in(read, words)
        at = read.find(words[:size])
        restored += typed[at : at + size] or words[0]
        words = words[size or 1 :]
    return restored + words


def _length_of_start_in(text: str, words: str) -> int:
    """Of the longest start of `words` that `text` has."""
    return bisect_left(range(1, len(words) + 1), True, key=lambda size: words[:size] not in text)


def _standard_turn(turn: Task) -> Task:
    return replace(
        turn,
        request=standard_text(turn.request),
        replies=[_OPENING_EMOJI.sub("", standard_text(reply)) for reply in turn.replies],
        thinking=simplified(turn.thinking),
    )
