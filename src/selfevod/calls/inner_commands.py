"""Finds every command in a text: on its line, inside another command's words, or in a sentence."""

import re
from collections.abc import Iterator
from itertools import takewhile

from selfevod.calls import activity
from selfevod.calls.command import Command, is_assignment, names, unquote
from selfevod.calls.shell import LINE_LIMIT, parse
from selfevod.text.lazy import Pattern

_DEPTH_LIMIT = 4
_MOST_INSIDE = 12
# Where a command can be seen to start, in a sentence or among another's arguments.
_PROGRAMS = names(
    "sudo doas su rm rmdir git gh curl wget docker podman docker-compose kubectl helm terraform tofu "
    "npm pnpm yarn pip pip3 conda chmod chown ssh-keygen ssh-keyscan pkill killall dropdb redis-cli "
    "psql mysql rsync prisma rails rake bash sh xattr remove-item"
)
_NEVER_IN_A_COMMAND = names(
    "the an always never please you your we our i my don't dont should must when before after "
    "instead just that this with without and if is are it"
)
_ENDS_A_COMMAND = _NEVER_IN_A_COMMAND | {"to", "for"}
_ONLY_NAME_A_PROGRAM = activity.VIEWERS | names("echo which command man ls")
_CARRY_A_MESSAGE = names("-m -am --message --title --body --text --notes --grep")
_SUBSTITUTION = Pattern(r"[$<]\((.{1,2000})\)|`([^`]{1,2000})`", flags=re.DOTALL)
_QUOTED = Pattern(r"'[^']{0,2000}'|\"[^\"]{0,2000}\"")
_NOT_ASCII = Pattern(r"[^\x00-\x7f]+")
_IN_A_SENTENCE = Pattern(r"(?<=[a-z])'(?=[a-z])|[`\"()]|[.,;:!?]+(?=\s|$)(?<! \.)")
_COMMAND_FIELD = Pattern(r"\"(?:command|cmd|script)\": ?\"((?:[^\"\\]|\\.){1,2000})\"", '":')


def lines_in(text: str, depth: int = 0) -> Iterator[tuple[Command, ...]]:
    """The commands of each line that a shell would run, in order."""
    text = text[:LINE_LIMIT]
    commands = parse(text)
    if any(map(_is_a_sentence, commands)):
        bare = _IN_A_SENTENCE.sub(" ", _NOT_ASCII.sub(" ", text))
        yield tuple(map(_from_its_program, parse(bare)))
        inside = re.findall(r"`([^`]{1,2000})`", text)
        commands = tuple(command for command in commands if not _is_a_sentence(command))
    else:
        inside = _COMMAND_FIELD.regex.findall(text)
    yield commands
    for command, following in zip(commands, [*commands[1:], None], strict=False):
        yield from ((inner,) for inner in _run_by(command))
        inside += _texts_run_by(command, is_read=following is not None and following.piped)
    for inner in inside[:_MOST_INSIDE] if depth < _DEPTH_LIMIT else ():
        yield from lines_in(inner, depth + 1)


def _is_a_sentence(command: Command) -> bool:
    bare = _QUOTED.sub(" ", " ".join(command.words[:40])).split() or [""]
    is_capitalised = bare[0].istitle() and bare[0].isalpha() and len(bare) > 1
    is_wide = not bare[0].isascii()
    has_a_program = command.program in _PROGRAMS
    return not has_a_program and (
        is_capitalised or is_wide or not _NEVER_IN_A_COMMAND.isdisjoint(bare)
    )


def _from_its_program(sentence: Command) -> Command:
    """The command that a sentence spells out. With none, its options and variables still count."""
    words = sentence.words
    start = next((at for at, word in enumerate(words) if word.lower() in _PROGRAMS), len(words))
    spelt = list(takewhile(lambda word: word not in _ENDS_A_COMMAND, words[start:]))
    settings = [w for w in words if (w[0] == "-" or is_assignment(w)) and w not in spelt]
    return Command([*(spelt or ["true"]), *settings], sentence.joint)


def _run_by(command: Command) -> Iterator[Command]:
    """As `ssh`, `docker exec`, `find -exec` and `uv run` run the rest of their words."""
    if command.program in _ONLY_NAME_A_PROGRAM:
        return
    if activity.installs(command.args[:2]):
        return
    if command.launched:
        yield Command(command.launched)
    starts = (at for at, word in enumerate(command.args) if word in _PROGRAMS)
    for at in list(starts)[:_MOST_INSIDE]:
        yield Command(command.args[at:])


def _texts_run_by(command: Command, is_read: bool) -> Iterator[str]:
    is_only_shown = command.program in activity.VIEWERS or command.program in ("echo", "printf")
    # A script in another language is never told, so it need not be judged.
    is_only_shown |= command.is_interpreter and not command.program.endswith(("sh", "shell", "px"))
    if command.document and (is_read or not is_only_shown):
        yield command.document
    for before, word in zip(["", *command.words], command.words, strict=False):
        if "(" in word or "`" in word:
            yield from ("".join(parts) for parts in _SUBSTITUTION.regex.findall(word))
        is_a_message = before in _CARRY_A_MESSAGE or (is_only_shown and not is_read)
        if " " in word and unquote(word) != word and not is_a_message:
            yield unquote(word)
