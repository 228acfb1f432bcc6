import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfevod.calls import exits
from selfevod.calls.branches import Branched
from selfevod.calls.causes import CAUSES
from tests.calls.test_fingerprint import SAMPLES

ATOMS = st.sampled_from(
    ["a", "b", "ab", "B", " ", ".", r"\b", r"\)", r"\|", "[a|)]", "[^]a]", "^", "$", "(?<!a)", "中"]
)
REPEATS = st.sampled_from(["", "", "?", "*", "+", "{0,2}", "+?", "{2}"])
OPENINGS = st.sampled_from(["(", "(?:", "(?-i:", "(?=", "(?!"])


def branches_of(atoms):
    item = st.tuples(atoms, REPEATS).map("".join)
    branch = st.lists(item, min_size=1, max_size=3).map("".join)
    return st.lists(branch, min_size=1, max_size=3).map("|".join)


SOURCES = branches_of(ATOMS | st.tuples(OPENINGS, branches_of(ATOMS), st.just(")")).map("".join))


def span(found):
    return found and found.span()


@given(SOURCES, st.lists(st.text("abAB )|中", max_size=6), min_size=1))
def test_it_finds_what_the_whole_expression_finds(source, texts):
    try:
        whole = re.compile(source, re.IGNORECASE | re.ASCII)
    except re.error:
        return
    for text in texts:
        assert span(Branched(source).search(text)) == span(whole.search(text))


def test_so_does_every_row_of_the_tables():
    outputs = [
        output
        for samples in SAMPLES.values()
        for output in (*(match[1] for match in samples["match"]), *samples["no_match"])
    ]
    for row in (*(cause.pattern for cause in CAUSES), *exits.RULES.values()):
        assert "|".join(branch.source for branch in row.branches) == row.source
        for output in filter(lambda text: row.may_match(text.lower()), outputs):
            assert span(row.search(output)) == span(row.regex.search(output))


def test_a_branch_needs_its_most_telling_words():
    found = Branched(r"no (?:such|known) files?|(?:bad )?Mode\d|\d+").branches
    assert [branch.keywords for branch in found] == [[" file"], ["mode"], [""]]


def test_an_escaped_mark_is_part_of_a_word():
    (branch,) = Branched(r"a\|b\.?c").branches
    assert branch.keywords == ["a|b"]


def test_an_escape_that_spells_a_letter_is_refused():
    with pytest.raises(ValueError, match="not understood"):
        Branched(r"\x41").search("A")


def test_a_branch_is_not_compiled_for_a_text_that_lacks_any_of_its_words():
    row = Branched(r"(?:Syntax|Name)Error|disk (?:is )?full")
    assert not row.search("Error: the disk is busy")
    assert not any("regex" in vars(branch) for branch in row.branches)
    assert row.search("NameError: x")
