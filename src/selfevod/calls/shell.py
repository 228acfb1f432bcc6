"""The one shell parser: splits a line of sh, bash, zsh, PowerShell or cmd into simple commands.

It never refuses a line, as the lines that matter most are those that a shell has refused. The hook
uses it too, so it needs only `re`.
"""

import functools
import re

from selfevod.calls.command import CALL_OPERATOR, Command, names
from selfevod.text.lazy import Pattern

LINE_LIMIT = 20_000  # characters parsed; what lies past them is a pasted document
COMMAND_LIMIT = 200
_NESTING_LIMIT = 20

# On Windows a backslash parts folders, and escapes nothing.
_WINDOWS = Pattern(r"(?<![\w\\])(?:[A-Za-z]:|\.)\\|\b[A-Z][a-z]{2,12}-[A-Z][a-z]|\$env:", flags=0)
_BLANK = Pattern(r"[\\`^]\r?\n|#[^\n]*", flags=0)  # besides spaces
_HEREDOC = Pattern(r"<<-? ?\\?['\"]?([A-Za-z_][\w.-]*)['\"]?", flags=0)
_REDIRECTION = Pattern(r"\d?[<>]&[\d-]|[&\d*]?>>?(?!\()|<<<|<(?!\(|[a-z][\w-]{0,30}>)", flags=0)
# A placeholder such as <secret> is part of its word, so a masked line parses as the real one did.
_PLAIN = Pattern(r"(?:[^\s;|&()<>'\"\\`]++|<[a-z][\w-]{0,30}>|[<>](?=\())+", flags=0)
# Most of any line: words with nothing in them that a shell treats specially.
_PLAIN_WORDS = Pattern(r"(?:[\w./:=~@%+,*?$-]++(?: ++|\Z))+", flags=0)
_IN_QUOTES = Pattern(r"(?>(?:[^\"\\$]++|\\[^\"]|\$(?!\())*)(\"|\\\"|\$\()")  # up to its next mark
_IN_BRACKETS = Pattern(r"[()'\"]|\\.|<<-? ?['\"]?([A-Za-z_]\w*)['\"]?", flags=re.DOTALL)
_OPENS_A_BODY = names("if then elif else while until do ! {")
_BRANCHING = {"case": 1, "esac": -1, "fi": -1}
_LOOPING = {"for": 1, "foreach": 1, "done": -1}
_HAS_NO_COMMAND = names("for foreach select case function fi done esac }")


@functools.lru_cache(maxsize=256)
def parse(line: str) -> tuple[Command, ...]:
    """The simple commands in order, with their redirections. Substitutions stay inside words."""
    return _Parser(line[:LINE_LIMIT]).commands()


def has_marks_of_windows(text: str) -> bool:
    return bool(_WINDOWS.search(text[:400].partition("<<")[0]))


def has_too_many_commands(line: str) -> bool:
    is_long_enough = len(line) > 2 * COMMAND_LIMIT  # each takes a letter and a separator
    return is_long_enough and len(parse(line)) > COMMAND_LIMIT


class _Parser:
    def __init__(self, line: str) -> None:
        self._line = line
        self._found: list[Command] = []
        self._words: list[str] = []
        self._joint = ""  # what joins the command being read to the one before it
        self._open_branches = self._open_loops = self._open_brackets = self._subshells = 0
        self._heredocs: list[tuple[int, str]] = []  # each command's place, and its closing word

    @functools.cached_property
    def _escapes(self) -> bool:
        return not has_marks_of_windows(self._line)

    def commands(self) -> tuple[Command, ...]:
        line, at, plain_words = self._line, 0, _PLAIN_WORDS.regex.match
        while at < len(line) and len(self._found) <= COMMAND_LIMIT:
            first, pair = line[at], line[at : at + 2]
            if first in " \t\r":
                at += 1
            elif words := plain_words(line, at):
                self._add(*words[0].split())
                at = words.end()
            elif first in "\\`^#" and (blank := _BLANK.regex.match(line, at)):
                at = blank.end()
            elif pair == "<<" and (heredoc := _HEREDOC.regex.match(line, at)):
                self._heredocs.append((len(self._found), heredoc[1]))
                self._add(f"<<{heredoc[1]}")
                at = heredoc.end()
            elif ("<" in pair or ">" in pair) and (arrow := _REDIRECTION.regex.match(line, at)):
                self._add(arrow[0])
                at = arrow.end()
            elif pair == f"{CALL_OPERATOR} " and self._calls_a_program(at):
                self._add(CALL_OPERATOR)
                at += 1
            elif first in ";|&\n()":
                separator = pair if pair in ("&&", "||", "|&") else first
                self._close(separator)
                at = self._read_documents(at + 1) if first == "\n" else at + len(separator)
            else:
                start, at = at, max(self._word_end(at), at + 1)
                self._add(line[start:at])
        self._close("")
        return tuple(self._found)

    def _calls_a_program(self, at: int) -> bool:
        """The `&` there opens a command, and what it calls is no block."""
        before, after = self._line[:at].rstrip()[-1:], self._line[at + 1 :].lstrip()[:1]
        return not self._words and before != ")" and after not in "{("

    def _add(self, *words: str) -> None:
        while words and not self._words and words[0] in _OPENS_A_BODY:
            if words[0] in ("if", "elif", "while", "until", "!"):
                self._joint = "if"  # its exit code is asked for, and so never shown
            self._open_branches += words[0] == "if"
            self._open_loops += words[0] in ("while", "until")
            words = words[1:]
        self._words += words

    def _close(self, separator: str) -> None:
        words, self._words = self._words, []
        first = words[0] if words else ""
        self._open_branches += _BRANCHING.get(first, 0)
        self._open_loops += _LOOPING.get(first, 0)
        if is_a_command := bool(words) and first not in _HAS_NO_COMMAND:
            self._found.append(command := Command(words, self._joint, self._open_branches > 0))
            command.in_a_loop = self._open_loops > 0
            command.subshell = self._subshells if self._open_brackets else 0
        if separator == "(":
            self._subshells += not self._open_brackets
            self._open_brackets += 1
        elif separator == ")":
            self._open_brackets = max(0, self._open_brackets - 1)  # a `case` has them unopened
        if is_a_command or separator not in ("\n", "(", ")"):  # as after `&&` at a line's end
            self._joint = {"\n": ";", "(": ";", ")": ";", "|&": "|"}.get(separator, separator)

    def _read_documents(self, at: int) -> int:
        for place, closing in self._heredocs:
            start, at = at, self._document_end(at, closing)
            if place < len(self._found):
                self._found[place].document = self._line[start:at]
        self._heredocs = []
        return at

    def _document_end(self, at: int, closing: str) -> int:
        line = self._line
        while at < len(line):
            start, at = at, line.find("\n", at) + 1 or len(line)
            if line[start:at].strip() == closing:
                break
        return at

    def _word_end(self, at: int) -> int:
        line = self._line
        while at < len(line) and line[at] != " ":
            if line[at] in "'`":
                at = line.find(line[at], at + 1) + 1 or len(line)
            elif line[at] == '"':
                at = self._quote_end(at + 1, 0)
            elif line[at] == "(":
                at = self._bracket_end(at + 1, 0)
            elif line[at] == "\\" and line[at + 1 : at + 2] not in ("\n", "\r"):
                at += 1 + self._escapes
            elif plain := _PLAIN.regex.match(line, at):
                at = plain.end()
            else:
                break
        return at

    def _quote_end(self, at: int, depth: int) -> int:
        while mark := _IN_QUOTES.regex.match(self._line, at):
            at = mark.end()
            if mark[1] == '"' or (mark[1] == '\\"' and not self._escapes):
                return at
            if mark[1] == "$(" and depth < _NESTING_LIMIT:
                at = self._bracket_end(at, depth + 1)
        return len(self._line)

    def _bracket_end(self, at: int, depth: int) -> int:
        line, opened = self._line, 1
        while opened and (mark := _IN_BRACKETS.regex.search(line, at)):
            at = mark.end()
            opened += {"(": 1, ")": -1}.get(mark[0], 0)
            if mark[0] == "'":
                at = line.find("'", at) + 1 or len(line)
            elif mark[0] == '"':
                at = self._quote_end(at, depth + 1)
            elif mark[1]:
                at = self._document_end(at, mark[1])
        return len(line) if opened else at
