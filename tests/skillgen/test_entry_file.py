"""Leaving our own entries unparsed must not change what is found in the rest of a file."""

import random
from pathlib import Path

import pytest

from selfevod.learnings.parser import parse
from selfevod.skillgen.entry_file import EntryFile
from selfevod.text.encodings import Saved
from tests.learnings.deviations import DEVIATIONS
from tests.learnings.samples import entry

OURS = {f"ERR-20260601-A{n}": entry(f"ERR-20260601-A{n}", f"Ours, {n}.") for n in range(12)}
THEIRS = [
    *(text.encode() for text, _ in DEVIATIONS.values()),
    "## 2026-04-03\n- 炉子太热了，记得调低温度。\n\n".encode("gb18030"),
    b"### Resolution\n- **Notes**: mended\n\n",
    b"- [ERR-20260601-A3] an index of ours\n",
    b"no line break",
]


def is_ours(id_, part):
    return OURS.get(id_, "").encode().strip() == part.strip()


def found(entries):
    return [
        (e.start, e.end, e.line, e.id, e.raw, e.status, e.logged, e.sections)
        for e in sorted(entries, key=lambda e: e.start)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_after_any_edits_it_finds_what_the_parser_finds(seed):
    chance, file = random.Random(seed), EntryFile(Path(), "ERRORS.md", is_ours)
    own = [text.encode() for text in OURS.values()]
    parts = [b"# Errors\n\n", *own[:8]]
    for _ in range(8):
        raw = b"".join(parts)
        file.update(raw)
        assert found([*file.parsed, *map(file.read, file.unparsed)]) == found(
            parse(Saved(raw).view, "ERRORS.md")
        )
        at = chance.randrange(len(parts) + 1)
        parts[at : at + chance.randrange(2)] = chance.sample(
            chance.choice([own, THEIRS]), chance.randrange(2)
        )


def test_our_own_are_not_parsed_and_only_those_that_changed_are_news():
    file, texts = EntryFile(Path(), "ERRORS.md", is_ours), [text.encode() for text in OURS.values()]
    file.update(b"".join(texts[:10]))
    assert (len(file.unparsed), file.parsed) == (10, [])
    file.news.clear()
    file.update(b"".join([*texts[:4], texts[4].replace(b"pending", b"resolved"), *texts[5:11]]))
    assert file.news == {"ERR-20260601-A4", "ERR-20260601-A10"}
    assert [e.status for e in file.parsed] == ["resolved"]
