"""Sets up `.venv` if it has to, and runs something in it. It needs nothing but Python.

python3 scripts/dev.py run demo    the selfevod command
python3 scripts/dev.py test        the tests; further arguments go to pytest
python3 scripts/dev.py lowest      the same, in `.venv-lowest`, with each dependency at its floor
python3 scripts/dev.py check       ruff, strict mypy and the layers
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYPROJECT = ROOT / "pyproject.toml"
CHECKS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def set_up(name: str, extra: str, *pins: str) -> Path:
    """Gives the folder of its programs."""
    programs = ROOT / name / ("Scripts" if os.name == "nt" else "bin")
    wanted, done = PYPROJECT.read_bytes(), ROOT / name / f"installed{extra}"
    if not done.exists() or done.read_bytes() != wanted:
        print(f"Setting up {name} …", file=sys.stderr)
        venv.create(ROOT / name, with_pip=True, symlinks=os.name != "nt")
        install = [programs / "python", "-m", "pip", "install", "-q", "--disable-pip-version-check"]
        subprocess.run([*install, "--editable", f".{extra}", *pins], cwd=ROOT, check=True)
        done.write_bytes(wanted)
    return programs


def floors() -> list[str]:
    """Exact pins, so that a floor that cannot be installed beside the others is an error."""
    import tomllib  # an older Python is turned away first

    project = tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]
    needed = [*project["dependencies"], *project["optional-dependencies"]["mcp"]]
    return [requirement.replace(">=", "==", 1) for requirement in needed]


def main(action: str = "", *arguments: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - any python3 may be running this
        sys.exit("selfevod needs Python 3.11 or later.")
    if action == "run":
        return subprocess.call([set_up(".venv", "") / "selfevod", *arguments])
    if action == "lowest":
        programs = set_up(".venv-lowest", "[test]", *floors())
    elif action in ("test", "check"):
        programs = set_up(".venv", "[dev]")
    else:
        sys.exit(__doc__)
    commands = CHECKS if action == "check" else [["pytest", "-n", "auto", *arguments]]
    return max(subprocess.call([programs / name, *rest], cwd=ROOT) for name, *rest in commands)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
