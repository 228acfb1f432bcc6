import json

import pytest


@pytest.fixture
def signals(home):
    """What `inspect` finds in some steps, each signal with the number of its step."""

    def inspect(*steps, kinds=None):
        path = home.session(steps)
        step_at, line = {}, 1
        for number, step in enumerate(steps):
            line += 2 if "tool" in step else 1
            step_at[line] = number
        found = [json.loads(row) for row in home.run("inspect", "--json", path).splitlines()]
        return [
            signal
            | {"step": step_at[signal["line"]], "fix": [step_at[n] for n in signal["fix_lines"]]}
            for signal in found
            if kinds is None or signal["kind"] in kinds
        ]

    return inspect
