"""Every sentence that selfevod writes for an agent or in a report: one catalogue a language."""

import functools
import tomllib
from collections.abc import Iterable
from importlib import resources


@functools.cache
def catalogue(language: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((resources.files(__package__) / f"{language}.toml").read_text("utf-8"))


def say(language: str, phrase: str, /, **values: object) -> str:
    """`phrase` is a table and a name, as in "fix.use". Its braces are filled in from `values`."""
    table, _, name = phrase.partition(".")
    return catalogue(language)[table][name].format(**values)


def listed(language: str, items: Iterable[str], last: str = "and") -> str:
    *others, final = list(items) or [""]
    return (
        say(language, f"list.{last}", others=say(language, "list.comma").join(others), last=final)
        if others
        else final
    )
