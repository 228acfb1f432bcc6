"""What Claude Code's loaders take for more than text, as 2.1.358 was seen to do."""

import re

# A skill's !`command` and ```! block are run as it loads, even inside a code span.
_RUNS = re.compile(r"(?<=!)(?=`)|(?<=```)(?=!)")
# ${CLAUDE_SKILL_DIR} and its like are filled in. Without braces, only a shell does that.
_VARIABLE = re.compile(r"\$\{(CLAUDE_\w+)\}")
_ARGUMENT = re.compile(r"(?<!\\)\$(?:(ARGUMENTS)|(\d+)(?!\w|[.,]\d))")
# @path sends that file to the model, from a skill or an instruction file. In quotes it does not.
_IMPORT = re.compile(r"(?:(?<![^\s*_。、？！])|(?<=[^\s(（]`))@[^\s`*\"'“”，。]+(?<![.,;:)])")


def as_text(markdown: str, is_skill: bool) -> str:
    """Each change leaves a command as a shell would read it, or a sentence as a person would."""
    markdown = _IMPORT.sub(r'"\g<0>"', markdown)
    if not is_skill:
        return markdown
    return _ARGUMENT.sub(_literal, _VARIABLE.sub(r"$\1", _RUNS.sub(" ", markdown)))


def _literal(argument: re.Match[str]) -> str:
    """Other hosts read the same file, and only this one takes a backslash away again."""
    before = argument.string[: argument.start()].rpartition("\n")[2]
    is_in_code = before.count("`") % 2 or before.startswith("   ")
    if not is_in_code:
        return "\\" + argument[0]
    if "awk " in before and argument[2]:
        return f"$({argument[2]})"
    # There the shell expands nothing, and braces would reach the program.
    is_in_single_quotes = before.rpartition("`")[2].count("'") % 2 and '"' not in before
    return f"$''{argument[0][1:]}" if is_in_single_quotes else f"${{{argument[0][1:]}}}"
