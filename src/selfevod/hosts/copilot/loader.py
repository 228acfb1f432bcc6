"""What Copilot CLI's loader takes for more than text, as 1.0.102 was seen to do."""

import re

# In an instruction file, @path sends that file to the model, in quotes too, but not in a code span.
_SPAN_OR_IMPORT = re.compile(
    r"(?P<ticks>`+)[^\n]*?(?<!`)(?P=ticks)(?!`)"
    r"|(?P<quote>\"?)(?<![A-Za-z\d_])(?P<path>@[^\s`*\"'“”，。]+(?<![.,;:)\]]))(?P=quote)"
)


def as_text(markdown: str, is_skill: bool) -> str:
    return markdown if is_skill else _SPAN_OR_IMPORT.sub(_in_a_span, markdown)


def _in_a_span(found: re.Match[str]) -> str:
    if not found["path"]:
        return found[0]
    would_not_open = found.string.endswith(("`", "\\"), 0, found.start())
    # A stray backtick before it would pair with a single one.
    ticks = "``" if found.string.count("`", 0, found.start()) % 2 else "`"
    return f"{' ' * would_not_open}{ticks}{found['path']}{ticks}"
