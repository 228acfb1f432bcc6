"""Help, and click's own words, in the owner's language."""

import copy
import inspect
from collections.abc import Iterable
from typing import TypeVar

import click
from click import core, decorators, exceptions, formatting, parser, termui, types

from selfevod.cli import output
from selfevod.messages import as_message, msg
from selfevod.text import wrapping
from selfevod.text.translation import ENGLISH

AnyCommand = TypeVar("AnyCommand", bound=click.Command)


def translate_click() -> None:
    """click asks gettext, which reads only compiled files and knows nothing of the setting."""

    def gettext(text: str) -> str:
        return output.say(as_message(text))

    def ngettext(one: str, many: str, count: int) -> str:
        return gettext(one if count == 1 else many)

    for module in (core, decorators, exceptions, formatting, parser, termui, types):
        vars(module).update(_=gettext, ngettext=ngettext)


def translated(command: AnyCommand) -> AnyCommand:
    """A copy, as a command is defined before the language is known."""
    own = copy.copy(command)
    if isinstance(own, click.Group):
        own.commands = {name: translated(each) for name, each in own.commands.items()}
    if output.language() == ENGLISH:
        return own
    own.context_class = _Context
    own.help, own.epilog = _said(own.help), _said(own.epilog)
    own.short_help = "".join(own.help.partition("。")[:2])
    own.params = [copy.copy(parameter) for parameter in own.params]
    for option in own.params:
        if isinstance(option, click.Option):
            option.help = _said(option.help)
    return own


def paragraphs(text: str) -> list[str]:
    """Each is one phrase of the catalogue."""
    return [" ".join(part.split()) for part in inspect.cleandoc(text).split("\n\n")]


def _said(text: str | None) -> str:
    if type(text) is not str:  # none, or a message with values
        return output.say(text or "")
    return "\n\n".join(output.say(as_message(part)) for part in paragraphs(text))


class _Formatter(click.HelpFormatter):
    """click wraps at spaces and counts characters, and Chinese needs neither."""

    def write_heading(self, heading: str) -> None:
        self.write(
            " " * self.current_indent + output.say(msg("{heading}:", heading=heading)) + "\n"
        )

    def write_text(self, text: str) -> None:
        super().write_text(_wrapped(text, self.width - self.current_indent))

    def write_dl(
        self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2
    ) -> None:
        # --help has its words before --config is read.
        rows = [(term, output.say(as_message(text))) for term, text in rows]
        terms = min(max(len(term) for term, _ in rows), col_max)
        room = self.width - self.current_indent - terms - col_spacing
        wrapped = [(term, text and _wrapped(text, room)) for term, text in rows]
        super().write_dl(wrapped, col_max, col_spacing)


class _Context(click.Context):
    formatter_class = _Formatter


def _wrapped(text: str, room: int) -> str:
    """click leaves a paragraph as it is after a line with only a backspace."""
    return "\n\n".join("\n".join(["\b", *wrapping.rows(p, room)]) for p in text.split("\n\n"))
