"""Reads the simplify-and-harden feed: YAML that a review skill puts at the end of an answer."""

import json
import re
import textwrap
from collections.abc import Iterator

from selfevod.detectors.context import Context
from selfevod.messages import msg
from selfevod.model.signal import Candidate, Kind, Signal
from selfevod.model.task import Origin, Task, identity
from selfevod.text.redact import redact
from selfevod.text.words import one_line

_TOP_KEY = "simplify_and_harden"
_YAML_OPENING = re.compile(rf"\s*{_TOP_KEY}:\s*(?:#|$)")
_JSON_OPENING = re.compile(rf'\{{\s*"{_TOP_KEY}"')
_NOTHING = ("", "null", "~")  # as YAML that is read with no types gives them
_LIMIT = 200_000  # characters
_MAX_CANDIDATES = 100


def detect(task: Task, context: Context) -> Iterator[Signal]:
    if _TOP_KEY not in task.answer or task.origin is Origin.PERSON:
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
    document = _load(text[-_LIMIT:])
    feed = _mapping(document.get(_TOP_KEY, document))
    items = _mapping(feed.get("learning_loop")).get("candidates")
    if items in _NOTHING:
        return []
    if not isinstance(items, list):
        raise ValueError(msg("it has no {top_key}.learning_loop.candidates list", top_key=_TOP_KEY))
    task = _field(feed, "task_id", 60) or default_task
    return [
        Candidate(
            pattern_key=_field(item, "pattern_key", 100).replace(" ", "_"),
            rule=_field(item, "suggested_rule") or _field(item, "finding_type"),
            task=task,
            severity=_field(item, "severity", 10).lower(),
            file=_field(item, "source_file"),
        )
        for item in map(_mapping, items[:_MAX_CANDIDATES])
        if _field(item, "pattern_key")
    ]


def _load(text: str) -> dict[str, object]:
    from ruamel.yaml import YAML  # slow to import, and seldom needed
    from ruamel.yaml.error import YAMLError

    try:
        if opening := _JSON_OPENING.search(text):
            return _mapping(json.JSONDecoder().raw_decode(text, opening.start())[0])
        return _mapping(YAML(typ="base", pure=True).load(_yaml_part(text)))
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        cause = one_line(redact(str(error)), 120)
        raise ValueError(msg("it is not valid YAML or JSON: {cause}", cause=cause)) from None


def _yaml_part(text: str) -> str:
    """From the feed's key to the end of what is indented under it."""
    lines = text.splitlines()
    start = next((at for at, line in enumerate(lines) if _YAML_OPENING.match(line)), None)
    if start is None:
        return text
    block = [lines[start]]
    for line in lines[start + 1 :]:
        if line.strip() and _indent(line) <= _indent(block[0]):
            break
        block.append(line)
    return textwrap.dedent("\n".join(block))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _mapping(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def _field(item: dict[str, object], name: str, limit: int = 300) -> str:
    value = item.get(name)
    return one_line(redact(str(value)), limit) if isinstance(value, str | int) else ""
