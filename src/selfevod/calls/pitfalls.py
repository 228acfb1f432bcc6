"""What some shell reads in another way than was meant. These are seen in a line, not in its words."""

from selfevod.calls.traits import QUOTED
from selfevod.text.lazy import Pattern

IN_THE_LINE = {
    "escaped-quote": Pattern(r"\\\"(?![\s;|)]|$)", '\\"'),
    "loop-into-pipe": Pattern(
        r"(?:^|[;\n] {0,20})foreach ?\([^{]{1,400}\{(?>(?:[^{}]|\{(?>(?:[^{}]|\{[^{}]*+\})*)\})*)\}\s{0,9}\|", "foreach"
    ),
    "input-redirection": Pattern(r"\s< ", " < "),
    "variable-before-colon": Pattern(r"\$[a-z]\w{0,40}:(?![\w:{?$])", "$"),
    "bare-parentheses": Pattern(r"(?:^|\s)[\w.:-]{1,80}[/\\][\w./\\-]{0,200}(?<=[/\\])\(\w", "/(|\\("),
    "expanded-pipeline-variable": Pattern(
        r"(?:powershell|pwsh)(?:\.exe)?(?: -\w{1,20}(?: \w{1,20})?){0,5} \"[^\"]{0,2000}(?<![`\\])\$_", "$_"
    ),
    "path-variable": Pattern(r"(?:^|[;&\n] {0,20}|\bdo |\blocal )path=|\bfor path in\b|\bread (?:-r )?path\b", "path", 0),
}  # fmt: skip
_ONLY_OUTSIDE_QUOTES = ("bare-parentheses", "input-redirection", "path-variable")


def pitfalls_in(line: str) -> tuple[str, ...]:
    text = line[:4000].partition("<<")[0]  # no shell reads a heredoc's text
    bare = QUOTED.regex.sub('""', text)
    return tuple(
        name
        for name, pattern in IN_THE_LINE.items()
        if pattern.search(bare if name in _ONLY_OUTSIDE_QUOTES else text)
    )
