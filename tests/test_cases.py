"""Scores on the model-labelled cases, which must not fall below their targets."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import SELFEVOD

TARGETS = {
    "recoveries.jsonl": {
        "failure": (0.95, 0.95),
        "recovery": (0.90, 0.80),
        "lasting": (0.90, 0.75),
    },
    "messages.jsonl": {
        "correction": (0.90, 0.50),
        "lasting": (0.90, 0.55),
        "feature_request": (0.85, 0.60),
    },
}


def score(shared, name):
    path = f"{Path(SELFEVOD).parent}{os.pathsep}{os.environ['PATH']}"
    command = [
        sys.executable,
        "-B",
        shared / "cases" / "score.py",
        shared / "cases" / name,
        "--misses",
    ]
    return subprocess.check_output(command, env=os.environ | {"PATH": path}, text=True)


@pytest.mark.parametrize("name", TARGETS)
def test_the_detectors_reach_their_targets(shared, name):
    scores = re.findall(r"(?m)^(\w+): precision (\S+) recall (\S+)", score(shared, name))
    reached = {kind: (float(precision), float(recall)) for kind, precision, recall in scores}
    for kind, (precision, recall) in TARGETS[name].items():
        assert reached[kind][0] >= precision, kind
        assert reached[kind][1] >= recall, kind


@pytest.mark.skipif(not os.environ.get("SELFEVOD_SLOW_TESTS"), reason="set SELFEVOD_SLOW_TESTS=1")
def test_every_home_case_holds(shared):
    assert re.fullmatch(r"(\d+) of \1 cases hold\n", score(shared, "homes.jsonl"))
