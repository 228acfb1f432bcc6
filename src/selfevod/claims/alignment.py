"""Aligns the sightings of some steps: what stays the same is kept, and the rest is a parameter."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from selfevod.calls.command import Command, base_name, is_a_verb, is_assignment
from selfevod.detectors.invocations import CHOICE_FIELD
from selfevod.detectors.shell_state import VARIABLE, loads_settings
from selfevod.model.signal import Step
from selfevod.text.placeholders import fill, kind_of

_WORD = re.compile(r"""(?>(?:'[^']*+'|"(?>(?:[^"\\]|\\.)*)"|\\ |\S)+)""")
_PIECE = re.compile(r"<[a-z_\d-]{1,30}>|\d++(?>(?:\.\d++)+)|v(?=\d)|[^\W_]++|[\s\S]")
_PARAMETER = re.compile(r"<([a-z_-]{1,30})\d{0,3}>")
_ADDRESS = re.compile(r"""https?://([^\s/:'"]{1,200})[^\s'"]{0,2000}""")
_SETTING = re.compile(r"[a-z\d/+][a-z\d=:.%+_-]{0,15}")
_WELL_KNOWN = re.compile(r"[A-Z]{4,12}(?:\.md)?|Makefile|Dockerfile|package\.json|pyproject\.toml")
_FROM_A_ROOT = re.compile(r"[A-Za-z]:[\\/]|[~.]?/\w|\$HOME")
_ASSIGNED = re.compile(r"(?<![\w-])(\w{1,40})=")
_MOMENT = re.compile(r"\d[\d:T. /-]{3,30}Z?")  # if it has a colon
_NUMBERED_FILE = re.compile(r"[^\W\d]{2,40}[-_]?\d{1,2}(?=\.\w{2,4}$|---)")
_SUBCOMMAND = re.compile(r"[a-z]{2,20}(?:-[a-z]{1,20})?")
_AFTER_A_SCRIPT = re.compile(r"\.(?:py|sh|m?js|ts|rb) ([a-z]{2,20})\b")
_OF_ONE_JOB = re.compile(r"--(?:year|month|week|day|date|time|from|to|since|until|amount|price)")
_BEFORE_A_FIXED_WORD = ("&&", "|", "for", "do", "source", "activate", "timeout")
_SYNTAX = ("&&", "|", "cd", "=", "source", "export")
_LOOP_WORDS = ("for", "in", "do", "done")
_PUNCTUATION = "'\",{}[]"
_LONG = 80  # characters: a query or a script


def aligned(steps: Sequence[Step], others: Sequence[Sequence[Step]], request: str) -> list[str]:
    """The steps' calls. `others` are the route's sightings in other sessions."""
    values: list[str] = []
    seen_elsewhere = {_bare(word) for run in others for s in run for word in _words(s.call)}
    seen_elsewhere |= {word for run in others for s in run for word in gist(s.call)}
    seen_elsewhere |= {"/dev/null", *(word.rpartition("/")[0] for word in seen_elsewhere)}
    for step in steps:
        twins = [twin for run in others if (twin := _twin(step, run))]
        # A loop and a plain call have no words in common places.
        twins = [twin for twin in twins if _is_a_loop(twin.call) == _is_a_loop(step.call)]
        words = _words(step.call)
        values += (value for twin in twins for value in _differences(step.call, twin.call))
        values += (
            value
            for before, word in zip(["", *words], words, strict=False)
            if seen_elsewhere.isdisjoint((_bare(word), _task_of(word), _bare(_apart(word)[-1])))
            and not any(_has(word, value) for value in values)
            and (value := _value_of_this_job(step, before, word, request))
        )
    calls = [step.call for step in steps]
    names = {word for step in steps for word in step.name.split()}
    names |= {verb for call in calls for verb in _AFTER_A_SCRIPT.findall(call) if is_a_verb(verb)}
    names |= {f"${name}" for name in _ASSIGNED.findall("\n".join(calls))}
    return fill(calls, (v for v in values if v not in names and _may_be_a_parameter(v)))


def is_scripted(call: str) -> bool:
    """It has a loop or a variable that it does not work out, where another run may have spelt things out."""
    return _is_a_loop(call) or any(
        f"{name}=$(" not in call for name in VARIABLE.regex.findall(call)
    )


def _task_of(word: str) -> str:
    """Gradle's `:app:build` is `build`."""
    return word.rpartition(":")[2] if word[0] == ":" else word


def _is_a_loop(call: str) -> bool:
    return "; do " in call


def _may_be_a_parameter(value: str) -> bool:
    """`python` for `python3` is another way to type the step, and no other value."""
    return not (_PARAMETER.search(value) or Command([value]).is_interpreter)


def subcommand_of(step: Step) -> str:
    """A plain word after a name that has no verb yet, as in `shelver borrow <id>`."""
    program, *words = _words(step.call.rpartition("&& ")[2]) or [""]
    name, *known = step.name.split() or [""]
    is_open = base_name(program) == name and "." not in name and not any(map(is_a_verb, known))
    word = words[len(known)] if is_open and words[: len(known)] == known != words else ""
    return word if step.notable and _SUBCOMMAND.fullmatch(word) else ""


def _words(call: str) -> list[str]:
    return _WORD.findall(call)


def _has(word: str, value: str) -> bool:
    """Few words hold it at all, and each value's pattern has to be compiled."""
    return value in word and bool(re.search(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", word))


def _bare(word: str) -> str:
    """Quoting and a parameter's number make no difference."""
    word = _unwrapped(word).removeprefix("./").replace("$HOME/", "~/").replace("\\ ", " ")
    return _PARAMETER.sub(r"<\1>", word)


def gist(call: str, with_sources: bool = False) -> list[str]:
    """Its words, less those that are only another way to type it."""
    found: list[str] = []
    for is_a_joint, group in groupby(_words(call), "&&".__eq__):
        command = Command(words := list(group))
        if is_a_joint or (loads_settings(command) and not with_sources):
            continue
        settings = filter(is_assignment, command.prefix)
        words = [*settings, *words[len(command.prefix) :]] if command.wrappers else words
        words = ["source", *words[1:]] if words[0] == "." else words
        found += ["&&"] * bool(found) + [_bare(part) for word in words for part in _apart(word)]
    return found


def _apart(word: str) -> list[str]:
    """An option or a variable, and its value."""
    name, _, value = word.partition("=")
    if value and (name.startswith("--") or name.isidentifier()):
        return [name if name[0] == "-" else "=", value]
    return [word]


def _unwrapped(word: str) -> str:
    """Less the quotes and the JSON round it. A bracket with its partner inside is its own."""
    inside = word.strip(_PUNCTUATION)
    before, _, after = word.partition(inside) if inside else ("", "", "")
    opened = inside.count("[") - inside.count("]")
    opening = "[" if opened < 0 and before.endswith("[") else ""
    return opening + inside + ("]" if opened > 0 and after.startswith("]") else "")


def _twin(step: Step, run: Sequence[Step]) -> Step | None:
    alike = (other for other in run if other.name == step.name)
    return max(alike, key=lambda other: fuzz.ratio(step.call, other.call), default=None)


def _differences(mine: str, theirs: str) -> Iterator[str]:
    """The parts of `mine` that have something else in their place."""
    plain = [gist(mine), gist(theirs)]
    full = [gist(mine, with_sources=True), gist(theirs, with_sources=True)]
    both_source = plain[0] != full[0] and plain[1] != full[1]
    ours, others = full if both_source else plain
    their_values = _values_of_options(others)
    for option, values in _values_of_options(ours).items():  # wherever the option stands
        for word, other in zip(values, their_values.get(option, ()), strict=False):
            yield from _differing_parts(word, other) if word not in their_values[option] else ()
    for change in Levenshtein.opcodes(ours, others):
        if change.tag == "replace":
            pairs = zip(
                ours[change.src_start : change.src_end], others[change.dest_start :], strict=False
            )
            for word, other in pairs:
                if word not in others and other not in ours and word.rstrip('":').isprintable():
                    yield from _differing_parts(word, other)


def _values_of_options(words: list[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for option, word in pairwise(words):
        if option.startswith("--") and word[:1] != "-":
            found.setdefault(option, []).append(word)
    return found


def _differing_parts(word: str, other: str) -> list[str]:
    is_syntax = word in (*_SYNTAX, ">") or word.endswith('":') or other in _SYNTAX
    is_the_same = VARIABLE.regex.sub("$", word) == VARIABLE.regex.sub("$", other)
    if (
        is_the_same  # a variable's name is no value
        or is_syntax
        or (word[:1] == "-" and word.partition("=")[0] != other.partition("=")[0])
    ):
        return []  # another option is not another value
    if other.endswith("/") and word.startswith(other):
        return []  # the folder, for the same file in it
    short, long = sorted((word, other), key=len)
    if "." in short and long.endswith(f"/{short}"):
        return []  # the same file, from another folder
    if short.isalpha() and (
        (is_a_verb(long) and long.startswith(short)) or _task_of(long) == short
    ):
        return []  # `g` for `generate`, and `build` for `:app:build`
    address, their_address = _ADDRESS.search(word), _ADDRESS.search(other)
    if address and their_address and address[1] != their_address[1]:
        return [address[0]]  # half a site's name is no value
    if ":" in word and _MOMENT.fullmatch(word):
        return [word]
    mine, theirs = _PIECE.findall(word), _PIECE.findall(other)
    if len(word) > _LONG or " && " in word:  # keep all that is the same
        changes = [c for c in Levenshtein.opcodes(mine, theirs) if c.tag == "replace"]
        parts = ["".join(mine[c.src_start : c.src_end]) for c in changes]
        if len(parts) <= 3:
            return [part for part in parts if part.isalnum()]
    start = Prefix.similarity(mine, theirs)
    end = Postfix.similarity(mine[start:], theirs[start:])
    value = "".join(mine[start : len(mine) - end])
    if len(value) < 3 and value.isdigit() and (stem := _NUMBERED_FILE.search(word)):
        return [stem[0]]  # so short a number alone would be found all over the route
    is_a_scrap = value.count("[") != value.count("]") or (len(value) < 3 and kind_of(word) == "")
    is_a_scrap |= value.isalpha() and len(value) < 4 and word.endswith(f"_{value}")  # turn_off
    is_numbered = bool(_FROM_A_ROOT.match(word)) and kind_of(value) in ("version", "number")
    if (" " in word and not is_numbered) or is_a_scrap:  # as in a schedule, or 12:30
        value = word.partition("=")[2] if word[:1] == "-" else word
    return [value] if any(map(str.isalnum, value)) else []


def _value_of_this_job(step: Step, before: str, word: str, request: str) -> str:
    """What to leave out of a word that no other sighting has. A program's settings stay."""
    option, _, value = word.partition("=") if word[0] == "-" else (before, "", word)
    value = _unwrapped(value)
    kind, name = kind_of(value), base_name(value)
    is_fixed = (
        not before
        or word.rstrip(";") in _LOOP_WORDS
        or "$" in word
        or before in _BEFORE_A_FIXED_WORD
        or name.lower() in step.name.split()
        or word.endswith(('":', "/activate"))
    )
    if (
        is_fixed
        or not any(map(str.isalnum, _PARAMETER.sub("", value)))
        or _WELL_KNOWN.fullmatch(name)
    ):
        return ""
    if option.endswith('":'):  # a tool's key
        is_a_setting = word[0] != '"' or CHOICE_FIELD.search(option.strip(_PUNCTUATION + ":"))
        return "" if is_a_setting else value
    was_asked_for = value in request.split() or value in step.asked
    if value == subcommand_of(step) and not was_asked_for:
        return ""
    is_an_options = option[:1] == "-" and kind in ("", "number", "path") and value.count("/") < 2
    if (
        is_an_options
        and _SETTING.fullmatch(value)
        and "/" not in value[1:]
        and not (was_asked_for or _OF_ONE_JOB.fullmatch(option))
    ) or is_a_verb(value):
        return ""
    if kind == "text" and step.name.partition(" ")[0] in ("awk", "jq", "sed"):
        return ""  # its program
    stem, dot, _ = name.rpartition(".")
    if (
        kind in ("file", "path", "") and dot and stem
    ):  # its type stays, and so does a folder directly above it
        whole = value.rpartition(".")[0]
        is_a_series = not stem.isalnum() and ("*" in stem or "%" in stem or "<" in stem)
        return "" if is_a_series else stem if whole.count("/") < 2 and len(stem) > 3 else whole
    return value
