"""Checks that no text makes masking, fingerprints or cues slower than linear.

Each function gets a repeated unit at two lengths, and the ratio of the two times is reported.
"""

import sys
import time
import timeit
from collections.abc import Callable
from functools import partial

from selfevod.calls.fingerprint import fingerprint
from selfevod.calls.hazards import hazard
from selfevod.calls.pitfalls import pitfalls_in
from selfevod.detectors.cue_tables import Cues
from selfevod.text import placeholders
from selfevod.text.redact import redact

SHORT, GROWTH = 10_000, 8
ALLOWED = GROWTH * 3  # quadratic growth would be 64
NOISE = 0.02  # seconds; below this a ratio means nothing
UNITS = [
    "a", " ", "/", "a/", "a.", "-", "'", '"', "\n", "1", "=", "密码", "以后都", "password ", "token=",
    "://a:", "bearer ", "-----BEGIN PRIVATE KEY-----", "error: ", "curl ", "git push ", "rm -",
    "always ", "no, ", "you ", "a: not found", "a@", "$(", "key", "--a ", ";foreach (a) {",
]  # fmt: skip


def subjects() -> dict[str, Callable[[str], object]]:
    cues = Cues()
    return {
        "redact": redact,
        "hazard": hazard,
        "pitfalls": pitfalls_in,
        "placeholders": placeholders.one_off_values,
        "fingerprint of an output": lambda text: fingerprint("shell", {"command": "a"}, text),
        "fingerprint of a command": lambda text: fingerprint("shell", {"command": text}, "error"),
        "cues": lambda text: [cues.find(witness, text) for witness in cues.witnesses],
    }


def seconds(function: Callable[[str], object], unit: str, length: int) -> float:
    call = partial(function, unit * (length // len(unit)))
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=3))


def main() -> int:
    worst_of_all = 0.0
    for name, function in subjects().items():
        ratios = {"": 0.0}
        for unit in UNITS:
            if (long := seconds(function, unit, SHORT * GROWTH)) > NOISE:
                ratios[unit] = long / seconds(function, unit, SHORT)
        unit, ratio = max(ratios.items(), key=lambda pair: pair[1])
        print(f"{name}: " + (f"{ratio:.1f}x on {unit!r}" if ratio else "too fast to measure"))
        worst_of_all = max(worst_of_all, ratio)
    print(f"For {GROWTH}x the text, the limit is {ALLOWED}x the time.")
    return worst_of_all > ALLOWED


if __name__ == "__main__":
    sys.exit(main())
