"""Reads the simplify-and-harden feed: YAML that a review skill puts at the end of an answer."""

import textwrap
from collections.abc import Iterator

from selfevod.detectors.context import Context
from selfevod.model.signal import Candidate, Kind, Signal
from selfevod.model.task import Origin, Task, identity
from selfevod.text.redact import redact
from selfevod.text.words import one_line

_TOP_KEY = "simplify_and_harden"
_LIMIT = 200_000  # characters
_MAX_CANDIDATES = 100


def detect(task: Task, context: Context) -> Iterator[Signal]:
    if f"{_TOP_KEY}:" not in task.answer or task.origin is Origin.PERSON:
        return
    try:
        candidates = read_feed(task.answer, default_task=task.id)
    except ValueError:
        return
    for candidate in candidates:
        yield Signal(
            id=identity("feed", candidate.task, candidate.pattern_key),
            kind=Kind.NOTE,
            key=candidate.pattern_key,
            line=task.line,
            time=task.end,
            why="a candidate in the simplify-and-harden feed",
            candidate=candidate,
        )


def read_feed(text: str, default_task: str) -> list[Candidate]:
    """The candidates in YAML or JSON, alone or inside other text. Raises ValueError."""
    from ruamel.yaml import YAML  # slow to import, and seldom needed
    from ruamel.yaml.error import YAMLError

    try:
        document = YAML(typ="base", pure=True).load(_yaml_part(text[-_LIMIT:]))
        feed = document.get(_TOP_KEY, document)
        items = feed["learning_loop"]["candidates"] or []
        task = _field(feed, "task_id", 60) or default_task
        return [
            Candidate(
                pattern_key=_field(item, "pattern_key", 100).replace(" ", "_"),
                rule=_field(item, "suggested_rule") or _field(item, "finding_type"),
                task=task.replace(",", " "),
                severity=_field(item, "severity", 10).lower(),
                file=_field(item, "source_file"),
            )
            for item in items[:_MAX_CANDIDATES]
            if _field(item, "pattern_key")
        ]
    except (YAMLError, RecursionError) as error:
        raise ValueError(f"it is not valid YAML: {one_line(redact(str(error)), 120)}") from None
    except (AttributeError, KeyError, TypeError):
        raise ValueError(f"it has no {_TOP_KEY}.learning_loop.candidates list") from None


def _yaml_part(text: str) -> str:
    lines = text.replace("\r\n", "\n").split("\n")
    start = next((at for at, line in enumerate(lines) if line.strip() == f"{_TOP_KEY}:"), None)
    if start is None:
        return text
    indent = len(lines[start]) - len(lines[start].lstrip())
    block = [lines[start]]
    for line in lines[start + 1 :]:
        if line.strip() and len(line) - len(line.lstrip()) <= indent:
            break
        block.append(line)
    return textwrap.dedent("\n".join(block))


def _field(item: dict[str, object], name: str, limit: int = 300) -> str:
    value = item.get(name)
    return one_line(redact(value), limit) if isinstance(value, str) else ""
