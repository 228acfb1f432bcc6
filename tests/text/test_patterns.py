import importlib
import pkgutil
import re
import tomllib
from pathlib import Path

import pytest

import selfevod
from selfevod.calls.causes import Cause
from selfevod.detectors.cue_tables import Cues
from selfevod.text import lazy
from selfevod.text.lazy import Pattern
from selfevod.text.personal import DETAILS
from selfevod.text.screen import screen_for
from selfevod.text.secret_patterns import RULES
from tests.text.test_redact import SECRET, SHAPES

ROOT = Path(selfevod.__file__).parent


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, as on Debian 12, `(?:…)*+` matches wrongly. `(?>(?:…)*)` does not."""
    sources = [*ROOT.rglob("*.py"), *ROOT.rglob("*.toml")]
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    assert [path.name for path in sources if possessive.search(path.read_text("utf-8"))] == []


def _patterns():
    """Every one that a module holds, alone or in a table, by its source."""
    modules = pkgutil.walk_packages(selfevod.__path__, "selfevod.")
    readers = ("selfevod.text", "selfevod.calls", "selfevod.detectors", "selfevod.hosts")
    held = [
        vars(importlib.import_module(module.name))
        for module in modules
        if module.name.startswith(readers)
    ]
    found = [vars(Cues()), *held]
    for value in found:  # it grows as tables are opened
        if isinstance(value, dict):
            found += [item for name, item in value.items() if name != "__builtins__"]
        elif isinstance(value, tuple | list):
            found += value
        elif isinstance(value, Cause):
            found.append(value.pattern)
    return {p.source: p for p in found if isinstance(p, Pattern) and p.source}


def _texts_in(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif isinstance(value, str):
        yield value


@pytest.fixture(scope="module")
def matches():
    """Each pattern with the sample texts in which `re` finds it, with no keyword or screen asked."""
    files = [*Path(__file__).parent.parent.glob("*/samples/*.toml"), *ROOT.glob("*/cues/*.toml")]
    samples = {t for path in files for t in _texts_in(tomllib.loads(path.read_text("utf-8")))}
    samples |= {shape.format(SECRET) for shapes, _ in SHAPES.values() for shape in shapes}
    samples |= {"card number 4111 1111 1111 1111", "CVV: 123", "身份证号是110101199001011234"}
    samples |= {"ssh ops@10.2.3.4", "ann@shop.example", "db.corp", "+1 555 010 0177", "12 Elm Road"}
    texts = {variant for text in samples for variant in (text, text.lower(), f"见{text}。\r\n")}
    return {p: list(filter(p.regex.search, texts)) for p in _patterns().values()}


def test_a_screen_passes_over_no_match(matches):
    assert sum(map(bool, matches.values())) > 200
    for pattern, texts in matches.items():
        screen = screen_for(pattern.source, pattern.regex.flags)
        for text in texts:
            assert screen(text) in (0, pattern.regex.search(text).start()), (pattern.source, text)


def test_a_masking_rules_keywords_turn_away_no_text_that_holds_a_match(matches):
    for pattern in [*RULES.values(), *DETAILS.values()]:
        assert matches[pattern], pattern.source
        missed = [text for text in matches[pattern] if not pattern.may_match(text.lower())]
        assert missed == [], pattern.source


def test_a_screen_turns_other_texts_away_and_passes_what_it_cannot_judge():
    screen = screen_for(r"\bpass(?:word)?\b", re.IGNORECASE | re.ASCII)
    assert (screen("见😀Password"), screen("passed"), screen("half \ud83d")) == (2, None, 0)
    assert screen_for(r"(?u:\w)", re.ASCII)("…") == 0


def test_a_pattern_finds_the_same_before_and_after_it_has_a_screen(monkeypatch):
    monkeypatch.setattr(lazy, "_may_screen", True)
    pattern = Pattern(r"(?<![a-z])token \d")
    found = {
        (bool(pattern.search(text)), pattern.sub("", text))
        for text in ["this line has a Token 7 in it", "this line has no subtoken 7 in it"] * 600
    }
    assert found == {(True, "this line has a  in it"), (False, "this line has no subtoken 7 in it")}
    assert not pattern.passes_screen("this line has no subtoken 7 in it")
