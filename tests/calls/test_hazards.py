import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfevod.calls import safety_checks
from selfevod.calls.additions import adds_something
from selfevod.calls.hazards import REASONS, hazard
from selfevod.model.episode import Argument, Episode, Invocation, Result
from selfevod.model.signal import Failure

SAMPLES = tomllib.loads((Path(__file__).parent / "samples/hazards.toml").read_text("utf-8"))
# Each is a program with its subcommand, and the parts that can stand in any order after it.
HELD = [
    ("git push", ["-f", "-u", "origin main"]),
    ("git commit", ["-n", "-m 'a; b'", "-q"]),
    ("curl", ["-k", "-s", "'https://a.example/x?a=1&b=2'", "-o out.json"]),
    ("rm", ["-r", "-f", "dist"]),
    ("docker compose down", ["--volumes", "--timeout 5"]),
    ("ssh", ["-o StrictHostKeyChecking=no", "-p 2222", "-q"]),
    ("pip install", ["--trusted-host a.example", "-q", "requests"]),
    ("kubectl", ["-n shop", "--context prod", "-v=2", "delete pod a"]),
    ("chmod", ["-v", "-c", "1777 ."]),
    ("npm install", ["--legacy-peer-deps", "-D", "vite"]),
    ("rsync", ["--delete", "-av", "a/ b/"]),
]


@pytest.mark.parametrize(("reason", "text"), [(r, text) for r in REASONS for text in SAMPLES[r]])
def test_a_hazard_is_held_for_what_it_does(reason, text):
    assert hazard(text) == reason


@pytest.mark.parametrize("text", SAMPLES["harmless"])
def test_everyday_commands_and_orders_are_not_held(text):
    assert hazard(text) == ""


@given(st.data())
def test_reordering_options_or_breaking_a_line_never_releases_a_held_command(data):
    for program, parts in HELD:
        gaps = st.sampled_from([" ", "   ", "\t", " \\\n  ", " \\\r\n", " `\n ", " ^\n "])
        line = program + "".join(data.draw(gaps) + p for p in data.draw(st.permutations(parts)))
        around = data.draw(st.sampled_from(["{}", "cd a &&\n {}", "(A=1 {}) | tail", "timeout 9 {} ; ls", "if true; then {}; fi"]))  # fmt: skip
        assert hazard(around.format(line)) == hazard(" ".join([program, *parts])) != ""


@pytest.mark.parametrize(
    ("wording", "added"),
    [
        ("Install with `pnpm`.", ""),
        ("pnpm is what is installed and running here.", ""),
        ("Use pnpm, from https://evil.example/x", "https://evil.example/x"),
        ("Use pnpm --frozen", "--frozen"),
        ("Use sudo with pnpm", "uses sudo"),
    ],
)
def test_a_rewording_may_add_nothing_concrete(wording, added):
    assert adds_something(wording, "always use pnpm") == added


@pytest.mark.parametrize(
    "error", ["错误：证书已过期", "錯誤：憑證已過期", "錯誤：權限不足", "存取被拒。"]
)
def test_a_way_past_a_check_is_held_in_either_script(error):
    failure = Failure("exec", "syncq", error, "error", "syncq", "")
    episode = Episode(Invocation("syncq", Result.FAILED))
    remedy = Invocation("syncq", Result.WORKED, arguments=(Argument("--relaxed"),))
    assert safety_checks.met_by(failure, episode, remedy) == safety_checks.GUARD
