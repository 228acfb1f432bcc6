"""What the plays share. They run in isolation, and leave what they saw in ~/seen.json."""

import json
import socket
import subprocess
import sys
from pathlib import Path

if any(name.startswith(("eth", "en", "wl")) for _, name in socket.if_nameindex()):
    sys.exit("Run this through sandbox.sh or isolate.sh.")

HOME = Path.home()
SELFEVOD = str(Path(sys.executable).with_name("selfevod"))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), "utf-8")


def run(*command, **options):
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900, **options
    )
    print("$", *command, f"\n{done.stdout}{done.stderr}", flush=True)
    return done


def selfevod(*arguments, **options):
    done = run(SELFEVOD, *arguments, **options)
    done.check_returncode()
    return done.stdout


def report(**seen):
    write(HOME / "seen.json", seen)
