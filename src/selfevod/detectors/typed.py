"""Puts what was said into the one way of typing that the detectors know, and takes it out again.

Script, punctuation and spaces vary with the keyboard. What is told is still the owner's own text.
"""

import re

from msgspec.structs import replace

from selfevod.model.task import Task
from selfevod.text.script import simplified
from selfevod.text.words import evenly_spaced, is_japanese

_HAN = "[\u4e00-\u9fff]"
_FULL_WIDTH = dict(zip(",.!?:;", "，。！？：；", strict=True))
# A dot that is no full stop is followed by a letter, as in 方案.docx, or by more dots.
_NARROW_MARK = re.compile(
    rf"[,!?:;](?:(?<={_HAN}.)|(?={_HAN}))|\.(?:(?<={_HAN}.)(?![!-~])|(?<=[A-Za-z].)(?={_HAN}))"
)
_OPENING_EMOJI = re.compile(r"^[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]+ ?")
_WIDE_PIECE = re.compile(r"[^\x00-\x7f，。！？：；]+[，。！？：；]*|[，。！？：；]+")


def standard(task: Task) -> Task:
    """With its words, and those of the tasks before it, as the detectors are to read them."""
    return replace(_standard_turn(task), earlier=list(map(_standard_turn, task.earlier)))


def as_typed(words: str, task: Task, by_agent: bool = False) -> str:
    """`words` were taken from the `standard` form of `task`."""
    if words.isascii():
        return words
    turns = [task.answer] if by_agent else [task.request, *(done.request for done in task.earlier)]
    typed = evenly_spaced("\n".join(turns))
    read = "\n".join(map(standard_text, turns))

    def restored(piece: re.Match[str]) -> str:
        at = read.find(piece[0])
        return typed[at : at + len(piece[0])] if at >= 0 else piece[0]

    return words if typed == read else _WIDE_PIECE.sub(restored, words)


def _standard_turn(turn: Task) -> Task:
    return replace(
        turn,
        request=standard_text(turn.request),
        replies=[_OPENING_EMOJI.sub("", standard_text(reply)) for reply in turn.replies],
        thinking=simplified(turn.thinking),
    )


def standard_text(text: str) -> str:
    """As long as its `evenly_spaced` form."""
    text = evenly_spaced(text)
    if text.isascii() or is_japanese(text):
        return text
    return _NARROW_MARK.sub(lambda mark: _FULL_WIDTH[mark[0]], simplified(text))
