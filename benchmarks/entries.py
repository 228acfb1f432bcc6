"""How the time to list a `.learnings` file grows with its size: python benchmarks/entries.py"""

import contextlib
import io
import json
import os
import tempfile
import time
from pathlib import Path

from selfevod.cli.app import selfevod
from selfevod.learnings.folder import entries_in

SIZES = (500, 5_000, 20_000)
RUNS = 3
ENTRY = """## [ERR-20260401-{n:05}] job_{n}

**Logged**: 2026-04-01T09:00:00Z
**Priority**: high
**Status**: pending
**Area**: infra

### Summary
Job {n} timed out while reading the tide feed.

### Error
```
TimeoutError: job {n}
```

### Metadata
- Pattern-Key: net.timeout-{n}
- Recurrence-Count: 1

---

"""
SHAPES = {
    "template": ENTRY,
    "unclosed fences": ENTRY.replace("```\nTimeoutError: job {n}\n```", "```text\nTimeoutError"),
    "dated bullets": "- [2026-04-01] Job {n} timed out while reading the tide feed.\n",
}


def seconds_to_list(folder: Path, expected: int) -> float:
    entries_in.cache_clear()
    printed = io.StringIO()
    started = time.process_time()
    with contextlib.redirect_stdout(printed):
        selfevod(["learnings", "list", "--dir", str(folder), "--json"], standalone_mode=False)
    seconds = time.process_time() - started
    if (listed := len(json.loads(printed.getvalue()))) != expected:
        raise SystemExit(f"{listed} entries were listed, not {expected}")
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.update(HOME=scratch, USERPROFILE=scratch, SELFEVOD_HOME=str(folder / "state"))
        print(f"{'shape':16} {'entries':>8} {'CPU s':>7} {'time an entry, to the first':>28}")
        for shape, text in SHAPES.items():
            first = 0.0
            for size in SIZES:
                entries = "".join(text.format(n=n) for n in range(size))
                (folder / "ERRORS.md").write_text(entries, encoding="utf-8")
                seconds = min(seconds_to_list(folder, size) for _ in range(RUNS))
                first = first or seconds / size
                print(f"{shape:16} {size:8} {seconds:7.2f} {seconds / size / first:28.2f}")


if __name__ == "__main__":
    main()
