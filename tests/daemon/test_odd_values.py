"""Entries that are valid JSON and hold anything at all, in any field."""

import json
import shutil

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.daemon.support import SLOW, query
from tests.transcripts import entries, missing, say, tool, tool_error, user

STEPS = [
    *missing("pip", "pip3", "list"),
    user("From now on, always indent with tabs."),
    tool_error("cron", {"action": "add", "job": {"at": "9"}}, "invalid params: at"),
    tool("cron", {"action": "add", "job": {"schedule": "9"}}, "ok"),
    say("Understood."),
]
ODD = [None, True, -1, 2**70, 1e308, float("nan"), "", "\0", "\ud83d", "../..", "a\nb", [], {}]
values = st.recursive(
    st.sampled_from(ODD),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "text", "\0"]), inner)
    ),
    max_leaves=3,
)


def places_in(value):
    """Every container in `value`, once with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


@settings(
    max_examples=500 if SLOW else 10, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(changes=st.lists(st.tuples(st.integers(0, 999), values), min_size=3, max_size=12))
def test_no_value_in_any_field_breaks_a_scan_or_hides_the_next_file(home, changes):
    for folder in (home.state, home.path / ".openclaw"):
        shutil.rmtree(folder, ignore_errors=True)
    rows = json.loads(json.dumps(entries("odd", STEPS)))
    places = list(places_in(rows))
    for number, value in changes:
        container, key = places[number % len(places)]
        container[key] = value
    home.session(missing("python", "python3"), day=1, name="plain")
    (home.sessions / "odd.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    home.run("scan")
    assert "python3" in home.told()
    assert " broke" not in repr(query(home.state, "SELECT body FROM cursors"))
