"""The catalogue of messages is checked against the source, so that none is left in English."""

import ast
import re
from string import Formatter

import click

from selfevod.text.phrases import catalogue
from tests import catalogue as source

TABLES = catalogue("messages.zh")
MESSAGES = TABLES["messages"]
PROSE = re.compile(r"[A-Za-z]{2,},? [a-z]{2,}|^[A-Z][a-z]+[.:]")
SAYS_IT = (
    *("UserError", "Finding", "_advice", "click.echo", "click.secho", "click.confirm", "click.prompt"),
    *(f"output.{name}" for name in ("line", "heading", "echo", "warn", "confirm", "complain")),
)  # fmt: skip


def fields(template):
    return {field[1:] for field in Formatter().parse(template) if field[1] is not None}


def test_no_phrase_is_missing():
    assert source.needed() - MESSAGES.keys() == set()


def test_no_phrase_is_unused():
    assert MESSAGES.keys() - source.needed() - source.literals() == set()


def test_a_translation_has_the_values_of_its_english():
    assert [key for key, text in MESSAGES.items() if fields(key) != fields(text)] == []
    assert [key for key, text in TABLES["click"].items() if not fields(text) <= fields(key)] == []


def test_a_message_is_given_the_values_that_it_names():
    for place, name, call in source.calls("msg", "plural"):
        phrase, given = call.args[source.TAKES_A_PHRASE[name]], {k.arg for k in call.keywords}
        if not source.is_text(phrase):
            assert place.startswith(("messages.py", "lesson.py")), f"{place} hides its phrase"
        elif None not in given:
            named = {field[0] for field in fields(phrase.value)}
            assert named == given | ({"count"} if name == "plural" else set()), place


def texts_in(node):
    if isinstance(node, ast.Constant | ast.JoinedStr):
        return ["".join(part.value for part in ast.walk(node) if source.is_text(part))]
    is_plain = isinstance(node, ast.IfExp | ast.BoolOp | ast.BinOp | ast.List)
    return [text for part in ast.iter_child_nodes(node) for text in texts_in(part) if is_plain]


def test_no_sentence_is_printed_or_raised_without_being_a_message():
    bare = [
        (place, text)
        for place, _, call in source.calls(*SAYS_IT)
        for argument in call.args
        for text in texts_in(argument)
        if PROSE.search(re.sub(r"(selfevod|git|chmod|mkdir) [^#]*", "", text))
    ]
    assert bare == []


def test_clicks_headings_and_errors_are_the_ones_that_it_has_now():
    theirs = source.literals(click)
    about_a_call = {t for t in theirs if re.match(r"No such \w+:? \{|Invalid value|Usage:$", t)}
    assert len(about_a_call) >= 4
    assert {text for text in about_a_call if "\n" not in text} <= TABLES["click"].keys()
