"""Separates what a person says to the agent from what they paste, quote or report."""

import re
from itertools import takewhile

from selfevod.detectors.cue_tables import Cues, plain
from selfevod.model.task import Origin, Task

_SPOKEN_LIMIT = 600  # characters read from the start of a message of over twice as many
_CLOSING = 40  # characters
_FENCED = re.compile(r"```(?>(?:[^`]|`(?!``))*)(?:```)?|\"\"\"(?>(?:[^\"]|\"(?!\"\"))*)(?:\"\"\")?")
_QUOTED = re.compile(
    r"\"[^\"\n]{22,600}\"|“[^”\n]{9,600}”|「[^」\n]{9,600}」|《[^》\n]{0,40}[，。！？][^》\n]{0,40}》"
    r"|\"\w[^\"\n]{0,22}[,.!?]\"|“[^”\n]{0,9}[…，。！？][^”\n]{0,9}”"
    r"|(?P<term>\"\w[^\"\n]{0,20}\")"  # it stays, and its closing mark opens nothing
)
_SPEAKER_LINE = re.compile(
    r"(?m)^\S{1,20}(?: \S{1,20})? \(?\d{1,2}:\d\d(?::\d\d)?\)?(?: ?[AP]M)?:?$"
)
_PASTED_LINE = re.compile(
    r"\s{0,9}(?:>|\$ |#{1,6} |\[[\dA-Z][^\]]{0,30}\]|\d{4}-\d\d-\d\d|at |File \"|Traceback|[{}<●✔│]"
    r"|[\w.]{0,40}(?:Error|Exception|error|Note|Warning|WARN|ERROR|Fwd|Aviso)\b[: ])|\s{3}"
)
# A command, an error or a chat's speaker opens a paragraph that is all someone else's.
_OPENS_A_PASTE = re.compile(
    r"\s{0,9}(?:\$ |Traceback|[\w.]{0,40}(?:Error|Exception|error|fatal)\b:"
    r"|(?:我|你|用户|助手|[Mm]e|[Yy]ou|[Uu]ser|[Aa]ssistant|AI|[Bb]ot|[Hh]uman|[Cc]ustomer|客户)[:：])"
)
LIST_ITEM = re.compile(r"[-*•]|\d{1,2}[.、)]")
_SENTENCE_END = re.compile(
    r"(?<=[。！？；\n])(?![！？。])|(?<=[.!?;])(?<!^\d\.)(?<!\n\d\.)"
    r"(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\bProf\.)\s+(?=\S)"
)


def is_owners(task: Task) -> bool:
    """The request may be the owner's own words: for an unmarked chat member, it is not known."""
    return bool(task.request) and (task.origin is Origin.OWNER or bool(task.sender))


def own_words(text: str, cues: Cues) -> str:
    """The message less everything in it that is someone else's text."""
    text = without_quotations(text)
    lines = [line for line in text.split("\n") if line.strip()]
    is_a_document = bool(lines) and lines[0].startswith("#")
    is_a_chat_log = len(_SPEAKER_LINE.findall(text[:2000])) > 1
    # Whatever comes before "is the grammar ok?" is the text in question.
    if is_a_document or is_a_chat_log or _closes_by_asking_about_it(text, cues):
        return ""
    text = "\n".join(line for paragraph in text.split("\n\n") for line in _own_lines(paragraph))
    if len(text) > 2 * _SPOKEN_LIMIT:
        text = text[:_SPOKEN_LIMIT]
    lowered = plain(text)
    if cue := cues.find_plain("hands-over-text", lowered):
        # What follows "translate this:" or "my boss wrote" is not addressed to the agent,
        # and nor is what comes before a closing "summarise".
        last_line = lowered.rpartition("\n")[2]
        return "" if cue in last_line and "\n" in lowered else text[: max(0, lowered.find(cue))]
    return text


def without_quotations(text: str) -> str:
    return _QUOTED.sub(lambda found: found["term"] or "“”", _FENCED.sub(" ", text))


def _own_lines(paragraph: str) -> list[str]:
    lines = takewhile(lambda line: not _OPENS_A_PASTE.match(line), paragraph.split("\n"))
    return [line for line in lines if line.strip() and not _PASTED_LINE.match(line)]


def _closes_by_asking_about_it(text: str, cues: Cues) -> bool:
    closing = text.rstrip()[-_CLOSING:]
    if "\n" not in text.strip() and text.count("你") > 2:  # one line, and all of it to the agent
        return False
    return bool(cues.find("asks-about-text", closing)) and not cues.find("reproaches", text[:200])


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def is_all_quoted(text: str) -> bool:
    return text[:1] + text[-1:] in ("“”", "「」", '""') and text[-1] not in text[1:-1]
