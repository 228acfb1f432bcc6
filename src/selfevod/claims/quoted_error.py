"""The words of an error that a lesson quotes, by which the agent will know that error again."""

import functools
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from selfevod.calls import causes
from selfevod.calls.fingerprint import spaced
from selfevod.model.episode import Episode, Sort
from selfevod.model.signal import Failure
from selfevod.text import placeholders

_LONGEST = 80  # characters
_FEWEST_WORDS = 4  # by which an error can be known
_SPEAKER = re.compile(
    r"^(?:(?:[\w/]{0,20}sh|\(eval\)): ?(?:(?:line |[行列] )?\d{1,6}: |第 \d{1,6} 行[:：] ?)?"
    r"|(?:\S{1,200}:\d{1,6}:\d{1,4}: |(?:Error|error|fatal|fatal error|hint): )+|\[[^\]]{0,20}\d{4}[^\]]{0,80}\] |\d{4}[/-]\d\d[/-]\d\d[ T][\d:.,]{8,18}Z? |- |E {1,9}(?=\w{1,40}Error))"
)
_ADVICE = re.compile(r"(?<=\w)\. (?=You (?:can|may|might) |(?:Did|Have|Are) you |See |For more )")
_PATH = re.compile(r"(?<![^\s'\"`‘“(=])(?:[A-Z]:)?[\w.~-]*[/\\][^\s'\"`’”,;:)]*(?<!\.)", re.ASCII)
# A folder there was made for one run. A file right in it, such as a socket, may stay for good.
_IN_A_TEMPORARY_FOLDER = re.compile(r"(?:^(?:/private)?/(?:tmp|var/folders)/|\\Temp\\).+[/\\]")
_ERROR_CODE = re.compile(
    r"(?i)(?:\b(?:code|errcode|errno|status)|错误码)[\s:：=\"']{1,3}(\d{1,12})\b"
)
_NAMED_CODE = re.compile(r"ERR_[A-Z_]{3,60} ")
_NUMBER = re.compile(r"(?<![\w.<-])(\d+(?:\.\d+)?)(?!\.?\d)", re.ASCII)
_PORT = re.compile(r"(?:\bport |(?:localhost|\.\d{1,3}|>):)(\d{2,5})\b")
_HTTP_STATUS = re.compile(r"[45]\d\d")

# After a sentence, a clause, an opening bracket or quote, or a string of JSON.
_CLAUSE_END = re.compile(r"[.;:,] |[。；：，]|(?:^| )[({]|^\"|\"[:,] ?\"|\"\}")
_QUOTED = re.compile(r"(?<!\w)([\"']).*?\1(?!\w)", re.ASCII)
_BRACKETED = re.compile(r"[(\[{（][^()\[\]{}（）]*[)\]}）]")
_STRAY_MARK = re.compile(r"[()\[\]{}（）\"]|(?<!\w)'|'(?!\w)", re.ASCII)
_ONLY_A_LABEL = re.compile(r"[!-~]+(?: [Ee]rror)?|No such file or directory")
_WHAT_IS_WRONG = re.compile(r"(?i)\b(?:missing|not|no|cannot|denied|refused)\b|缺少|没有|无法")


def general_error(failure: Failure, episode: Episode) -> str:
    """The error's line, less the shell's prefix and the values of that one call, in whole clauses."""
    error = without_advice(without_speaker(failure.error))
    identifying = (failure.subject, *_ERROR_CODE.findall(error))
    values = (value for value in _one_calls_values(error, episode) if value not in identifying)
    (error,) = placeholders.fill([error], values)
    if _may_be_quoted(error):
        return error.rstrip(".。:：")
    return _best_part(error, failure.cause)


@functools.lru_cache(maxsize=256)  # an error that is told has come many times
def _best_part(error: str, cause_name: str) -> str:
    cause = causes.BY_NAME.get(cause_name, causes.OTHER)

    def worth(part: str) -> tuple[int, ...]:
        """A long line goes from the general to the particular, and either end may say the most."""
        says = cause.pattern.search(part) is not None, _WHAT_IS_WRONG.search(part) is not None
        is_whole = not part.endswith("…")
        has_a_code = bool(_NAMED_CODE.match(part))
        return not _ONLY_A_LABEL.fullmatch(part), has_a_code, any(says), is_whole, *says, len(part)

    opening = error if len(error) <= _LONGEST else error[:_LONGEST] + "…"
    return max(_parts(error), key=worth, default=opening)


def common_to(error: str, others: Iterable[str]) -> str:
    """With a parameter for each count, size or name that other sightings of it gave otherwise."""
    others = set(others)
    pieces = _NUMBER.split(error)  # words and numbers by turns
    alike = [theirs for theirs in map(_NUMBER.split, others) if theirs[::2] == pieces[::2]]
    for at in range(1, len(pieces), 2):
        is_a_code = pieces[at] in _ERROR_CODE.findall(error) or _HTTP_STATUS.fullmatch(pieces[at])
        if not is_a_code and any(theirs[at] != pieces[at] for theirs in alike):
            pieces[at] = "<number>"
    common = "".join(pieces)
    return _less_a_name(common, others) if common == error else common


def _less_a_name(error: str, others: set[str]) -> str:
    words, rivals = error.split(), [other.split() for other in others]
    if any(len(rival) != len(words) for rival in rivals):
        return error
    differing = [at for at, word in enumerate(words) if any(r[at] != word for r in rivals)]
    if len(differing) != 1 or len(words) < _FEWEST_WORDS or _NUMBER.match(words[differing[0]]):
        return error
    return " ".join("<value>" if at in differing else word for at, word in enumerate(words))


def ports_in(error: str) -> tuple[str, ...]:
    return tuple(_PORT.findall(error))


def without_speaker(error: str) -> str:
    return _SPEAKER.sub("", error)


def without_advice(error: str) -> str:
    """A program may give it under one subcommand and not another, and it tells no fault apart."""
    fault = _ADVICE.split(error)[0]
    return fault if len(fault.split()) >= _FEWEST_WORDS else error


def _one_calls_values(error: str, episode: Episode) -> Iterator[str]:
    arguments = episode.failed.arguments
    given = [a.value for a in arguments if a.shape in ("path", "file", "url", "id") and a.value]
    yield from given
    # A program often prints in full what it was given as a relative path.
    endings = tuple(slash + value.strip("./\\") for value in given for slash in "/\\")
    for path in _PATH.findall(error):
        if path.rstrip("/\\").endswith(endings) or _IN_A_TEMPORARY_FOLDER.search(path):
            yield path
    words = (a.value for a in arguments if a.shape == "word" and len(a.value) > 3)
    yield from (word for word in words if _is_echoed(word, error, episode))
    yield from placeholders.one_off_values(error) + placeholders.personal_values(spaced(error))


def _is_echoed(word: str, error: str, episode: Episode) -> bool:
    """Set off as a value is, so that it is not one of the error's own words by chance."""
    is_a_choice = any(
        trait.value == word for trait in episode.failed.traits if trait.sort is Sort.CHOICE
    )
    is_set_off = re.search(rf"(?:[\"'`‘“=]|: ){re.escape(word)}(?:[\"'`’”:]|$)", error)
    return bool(is_set_off) and not is_a_choice and word not in episode.failed.action


def _parts(error: str) -> Iterator[str]:
    """Each run of clauses that is short enough, and the first words of a clause that is not."""
    breaks = [found.span() for found in _CLAUSE_END.finditer(error)]
    ends = [*(start for start, _ in breaks), len(error)]
    for start in (0, *(end for _, end in breaks)):
        runs = (error[start:end].rstrip(" .,:;-。，：；").lstrip() for end in ends)
        yield from filter(_may_be_quoted, runs)
        if len(error) - start > _LONGEST:
            words = error[start : start + _LONGEST].split(" ")
            cuts = (" ".join(words[:count]) + "…" for count in range(len(words) - 1, 1, -1))
            yield from islice(filter(_may_be_quoted, cuts), 1)


def _may_be_quoted(text: str) -> bool:
    """It is short, and each of its quotes and brackets has its partner."""
    if not 0 < len(text) <= _LONGEST:
        return False
    text, count = _QUOTED.sub(" ", text), 1
    while count:
        text, count = _BRACKETED.subn(" ", text)
    return not _STRAY_MARK.search(text)
