"""Sets up `.venv` if it has to, and runs something in it. It needs nothing but Python.

python3 scripts/dev.py run demo    the selfevod command
python3 scripts/dev.py test        the tests; further arguments go to pytest
python3 scripts/dev.py check       ruff, strict mypy and the layers
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def set_up(extra: str) -> None:
    wanted, done = (ROOT / "pyproject.toml").read_bytes(), VENV / f"installed{extra}"
    if done.exists() and done.read_bytes() == wanted:
        return
    print("Setting up .venv …", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    install = [BIN / "python", "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    subprocess.run([*install, "--editable", f".{extra}"], cwd=ROOT, check=True)
    done.write_bytes(wanted)


def main(action: str = "", *arguments: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - any python3 may be running this
        sys.exit("selfevod needs Python 3.11 or later.")
    if action not in ("run", "test", "check"):
        sys.exit(__doc__)
    set_up("" if action == "run" else "[dev]")
    if action == "run":
        return subprocess.call([BIN / "selfevod", *arguments])
    commands = CHECKS if action == "check" else [["pytest", "-n", "auto", *arguments]]
    return max(subprocess.call([BIN / name, *rest], cwd=ROOT) for name, *rest in commands)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
