"""Reads `**Label**: value` and its many spellings out of one line."""

import itertools
import re

from selfevod.learnings import dates, vocabulary

_BOLD_LABEL = re.compile(r"\*\*([^*:：\\]{1,40})(?:\*\* ?[:：]|[:：] ?\*\*)")
_PLAIN_LABEL = re.compile(r"\s{0,8}(?:[-*+>]\s)?([^\s*:：|`\\][^*:：|`\\]{0,39})[:：]")
_BEFORE_A_LABEL = re.compile(r"[^\w`\\]{0,12}")  # a bullet, an emoji
_BETWEEN_FIELDS = " \t|·,，;；"
_LINE_LIMIT = 2000


def fields_in(text: str) -> list[tuple[str, str]]:
    """The known fields that the line sets, each with its value."""
    if ":" not in text and "：" not in text:
        return []
    fields = []
    for label, value in _bold_pairs(text) or _plain_pairs(text):
        if is_joint_dates(label):
            first, _, last = value.partition(" / ")
            fields += [("first_seen", first), ("last_seen", last or first)]
        elif name := vocabulary.field_name(label):
            fields.append((name, value))
    return fields


def is_joint_dates(label: str) -> bool:
    return "first-seen/last-seen" in label.lower().replace(" ", "")


def header_values(text: str) -> set[str]:
    """Which of date, status and priority the line really sets, as a legend of them does not."""
    readers = {
        "logged": dates.date_in,
        "status": vocabulary.status_of,
        "priority": vocabulary.priority_of,
    }
    return {name for name, value in fields_in(text) if name in readers and readers[name](value)}


def _bold_pairs(text: str) -> list[tuple[str, str]]:
    labels = list(_BOLD_LABEL.finditer(text, 0, _LINE_LIMIT))
    if not labels or not _BEFORE_A_LABEL.fullmatch(text, 0, labels[0].start()):
        return []
    pairs = [
        (label[1], text[label.end() : following.start()].strip(_BETWEEN_FIELDS))
        for label, following in itertools.pairwise(labels)
    ]
    return [*pairs, (labels[-1][1], text[labels[-1].end() :].strip())]


def _plain_pairs(text: str) -> list[tuple[str, str]]:
    first = _PLAIN_LABEL.match(text)
    if first is None:
        return []
    if " | " in text and vocabulary.field_name(first[1]) in vocabulary.HEADER_FIELDS:
        parts = [_PLAIN_LABEL.match(part) for part in text.split(" | ")]
        if all(parts):
            return [(part[1], part.string[part.end() :].strip()) for part in parts if part]
    return [(first[1], text[first.end() :].strip())]
