"""Takes out of a version 1 ledger what this release would not have stored."""

import functools
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from selfevod.calls import masking
from selfevod.calls.keys import slug
from selfevod.model.task import identity
from selfevod.text.personal import impersonal, without_home
from selfevod.text.redact import redact, redact_message, secrets_given, strike_out

_CALLS = ("call", "failed", "steps")
_WORDS = ("words", "message", "before", "after", "rule")
_NO_TEXT = ("id", "kind", "about", "task", "cause", "change", "held")
_KEYS = ("key", "restates", "replaces")
_MADE_OF_WORDS = ("said.", "wish.")
# Each table with JSON in it: that column, the one that names the row, and the one with its task.
_BODIES = {
    "signals": ("body", "row", "task"),
    "tasks": ("exchange", "id", "id"),
    "verdicts": ("body", "subject", "subject"),
    "reflections": ("body", "id", "id"),
}


def scrub(connection: sqlite3.Connection) -> dict[str, str]:
    """Gives the new key for each one that had such text in it."""
    run = connection.execute
    secrets: defaultdict[str, set[str]] = defaultdict(set)  # by task
    signals = [
        (t, key, _loaded(body)) for t, key, body in run("SELECT task, key, body FROM signals")
    ]
    for task, _, signal in signals:
        secrets[task].update(_secrets_in(signal))
    keys = {
        key: f"{key.partition('.')[0]}.{identity(key)[:8]}"
        for task, key, signal in signals
        if _gives_away(key, str(signal.get("words", "")), secrets[task])
    }
    for table, (column, name, task) in _BODIES.items():
        rows = run(f"SELECT {name}, {task}, {column} FROM {table} WHERE {column} IS NOT NULL")
        for row, task, body in rows.fetchall():
            old = _loaded(body)
            is_an_order = bool(old.get("lasting")) and "words" in old
            if (new := _cleaned(old, "", secrets[task], keys, is_an_order)) != old:
                update = f"UPDATE {table} SET {column} = ? WHERE {name} = ? AND {column} = ?"
                run(update, (json.dumps(new, ensure_ascii=False).encode(), row, body))
    for table, column in (("signals", "key"), ("names", "key"), ("uses", "failure_key")):
        pairs = [(new, old) for old, new in keys.items()]
        connection.executemany(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", pairs)
    for row, task, program, marks in run("SELECT row, task, program, marks FROM uses").fetchall():
        if (kept := strike_out(_masked_marks(program, marks), secrets[task])) != marks:
            run("UPDATE uses SET marks = ? WHERE row = ?", (kept, row))
    return keys


def _gives_away(key: str, words: str, secrets: set[str]) -> bool:
    if key.startswith(_MADE_OF_WORDS):
        return impersonal(redact_message(words)) != words
    message = key.rpartition(".")[2]
    return any(slug(secret) in message for secret in secrets if len(slug(secret)) > 3)


def _loaded(body: bytes) -> dict[str, Any]:
    try:
        value = json.loads(body)
    except (ValueError, TypeError):
        return {}
    return value if isinstance(value, dict) else {}


def _secrets_in(value: object, field: str = "") -> Iterator[str]:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else ((field, item) for item in value)
        for name, item in items:
            yield from _secrets_in(item, name)
    elif isinstance(value, str) and field in _WORDS:
        yield from (secret for secret in secrets_given(value) if len(secret) > 3)
    elif isinstance(value, str) and field in _CALLS:
        yield from masking.secrets_in_call(value)


def _cleaned(
    value: object, field: str, secrets: set[str], keys: dict[str, str], is_an_order: bool
) -> object:
    if field in _NO_TEXT:
        return value
    if isinstance(value, dict):
        if isinstance(value.get("marks"), list):
            marks = _masked_marks(str(value.get("program")), "\t".join(value["marks"]))
            return value | {"marks": strike_out(marks, secrets).split("\t")}
        return {n: _cleaned(item, n, secrets, keys, is_an_order) for n, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item, field, secrets, keys, is_an_order) for item in value]
    if not isinstance(value, str):
        return value
    if field in _KEYS:
        return keys.get(value, value)
    if field in _CALLS:
        return masking.masked_call(value)
    text = strike_out(value, secrets)
    if field in _WORDS:
        return (without_home if is_an_order else impersonal)(redact_message(text))
    return masking.masked_error(text, {}) if field == "error" else impersonal(redact(text))


@functools.lru_cache(maxsize=4096)
def _masked_marks(program: str, marks: str) -> str:
    """A command's marks are its words in order. A tool's have no values but its choices."""
    if re.search(r":(?:str|int|float|bool)(?:\t|$)", marks):
        return impersonal(marks)
    return masking.masked_line(f"{program}\t{marks}").partition("\t")[2]
