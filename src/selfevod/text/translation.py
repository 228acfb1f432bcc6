"""Says a message in the owner's language, from `phrases/messages.LANGUAGE.toml`."""

import functools

from selfevod.messages import Message
from selfevod.text.phrases import catalogue

ENGLISH = "en"


@functools.cache
def translations(language: str) -> dict[str, str]:
    tables = catalogue(f"messages.{language}").values()
    return {english: text for table in tables for english, text in table.items()}


def translate(text: str, language: str) -> str:
    """Anything but a message is someone's own text, and stays as it is."""
    if language == ENGLISH or not isinstance(text, Message):
        return str(text)
    template = translations(language).get(text.template, text.template)
    if text.values is None:
        return template
    return template.format_map(
        {
            name: translate(value, language) if isinstance(value, Message) else value
            for name, value in text.values.items()
        }
    )
