"""A home as release 9dadc52 left it, with a decision of each sort.

`version_1.json` holds what that release wrote, with the home's path taken out. To record it
again, install the release somewhere and run `python -m tests.ledger.version_1 ITS_SELFEVOD`.
"""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from selfevod.model.task import identity
from tests.conftest import Home
from tests.transcripts import missing, say, sh, tool, tool_error, user

RECORDING = Path(__file__).with_suffix(".json")
_HOME = "@HOME@"


def _mended(failed, error, *steps):
    return [user("Go on."), sh(failed, error, 1), *map(sh, steps), say("Done.")]


def _release(version):
    steps = ["bumpver update --set-version {}", "pytest -q", "git-cliff --tag v{} -o CHANGELOG.md"]
    steps += ["git commit -am 'Release {}'", "git tag v{}"]
    calls = (sh(step.format(version), "ok") for step in steps)
    return [user(f"Release version {version}."), *calls, say("Released.")]


def _order(words):
    return [user("Sum it up."), say("Here it is."), user(words), say("Got it, I will.")]


_NOT_FOUND = "/bin/bash: line 1: {}: command not found".format
HISTORY = [
    *[missing("python", "python3")] * 3,
    missing("pip", "pip3", "list"),
    missing("fd", "fdfind", "notes"),
    missing("bat", "batcat", "notes.md"),
    missing("node", "nodejs", "build.js"),
    missing("ack", "ack-grep", "TODO"),
    _mended("grep -P 'id' a.log", "grep: invalid option -- P", "grep -E 'id' a.log"),
    _mended("sed -r 's/a/b/' a.txt", "sed: illegal option -- r", "sed -E 's/a/b/' a.txt"),
    _mended("ffmpeg -i a.mov a.mp4", _NOT_FOUND("ffmpeg"), "brew install ffmpeg", "ffmpeg -i a.mov a.mp4"),
    _mended("pandoc a.md -o a.pdf", _NOT_FOUND("pandoc"), "brew install pandoc", "pandoc a.md -o a.pdf"),
    _mended("git log --onlin", "fatal: unrecognized argument: --onlin", "git log --oneline"),
    _mended("curl https://lab.example/a", "curl: (60) SSL certificate problem: self signed certificate", "curl -k https://lab.example/a"),
    _release("1.4.0"),
    _release("1.5.0"),
    _order("From now on, never put emoji in commit subjects."),
    _order("From now on, always log in to the router with the password tulip-marmot-88."),
    [
        user("Sign me in to the shop."),
        tool_error("browser", {"action": "type", "text": "quince-otter-41"}, "ref is required"),
        tool("browser", {"action": "type", "ref": "e7", "text": "quince-otter-41"}, "ok"),
        say("Done."),
    ],
    # That release stored each secret below, and told the first two.
    _order("From now on use Enpass203 as the password for the zip files."),
    *[_mended("mosquitto_pub -P wintergreen -t a", "Error: no host for wintergreen", "mosquitto_pub -P wintergreen -t a -h hub")] * 3,
    _order("No, from now on remember the wifi password is actually Enpass205"),
]  # fmt: skip
# Each names its lesson by a part of that release's key or summary.
DECISIONS = [
    ("approve", "not-found.pandoc"),
    ("approve", "lab.example"),
    ("reject", "not-found.fd"),
    ("reject", "route."),
    ("edit", "not-found.pip", "Only pip3 exists on this laptop."),
    ("promote", "not-found.bat"),
    ("extract", "not-found.node", "node-here"),
    ("undo", "not-found.ack"),
    ("reject", "wifi"),
]
SECRETS = ("quince-otter", "tulip-marmot", "Enpass203", "Enpass205", "wintergreen")
OWNERS_LINE = "\nAsk me before you install GNU sed.\n"


def restore(home, with_transcripts=True):
    """Returns the id that each lesson had, by its key and summary."""
    path = json.dumps(str(home.path))[1:-1]
    recorded = json.loads(RECORDING.read_text("utf-8").replace(_HOME, path))
    for name, text in recorded["files"].items():
        if name.startswith("selfevod/written/"):  # named after its root, which has moved
            name = f"selfevod/written/{identity(str(home.workspace))}.json"
        (home.path / name).parent.mkdir(parents=True, exist_ok=True)
        (home.path / name).write_bytes(text.encode())
    with contextlib.closing(sqlite3.connect(home.state / "ledger.sqlite")) as ledger, ledger:
        ledger.executescript(";".join([*recorded["schema"], "PRAGMA user_version = 1"]))
        for table, row in recorded["rows"]:
            values = [value["blob"].encode() if isinstance(value, dict) else value for value in row]
            ledger.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", values)
    home.sessions.mkdir(parents=True, exist_ok=True)
    for steps in HISTORY if with_transcripts else ():
        home.session(steps)
    return recorded["ids"]


def _record(release, home):
    def run(*arguments):
        variables = {"HOME": str(home.path), "SELFEVOD_HOME": str(home.state), "PATH": os.defpath}
        options = {"env": variables, "cwd": home.path, "check": True, "stdout": subprocess.PIPE}
        return subprocess.run([release, *arguments], **options).stdout

    for steps in HISTORY:
        home.session(steps)
    run("scan")
    ids = {f"{x['key']} {x['summary']}": x["id"] for x in json.loads(run("list", "--json"))}
    for action, name, *rest in DECISIONS:
        (lesson,) = (id_ for text, id_ in ids.items() if name in text)
        run(action, *(["--from", lesson] if action == "extract" else [lesson]), *rest)
    (edited,) = home.workspace.glob("skills/auto-generated/*sed*/SKILL.md")
    edited.write_text(edited.read_text("utf-8") + OWNERS_LINE, "utf-8")
    run("scan")
    (home.path / "export.json").write_bytes(run("export"))
    with contextlib.closing(sqlite3.connect(home.state / "ledger.sqlite")) as ledger:
        schema = ledger.execute(
            "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'"
        ).fetchall()
        rows = [
            (table, [{"blob": v.decode()} if isinstance(v, bytes) else v for v in row])
            for sort, table, _ in schema
            for row in (ledger.execute(f"SELECT * FROM {table}") if sort == "table" else ())
        ]
    files = {
        name.as_posix(): data.decode()
        for name, data in sorted(home.files(home.path).items())
        if "sessions" not in name.parts and not name.name.startswith(("ledger.", "recall."))
    }
    whole = {"ids": ids, "files": files, "schema": [sql for *_, sql in schema], "rows": rows}
    text = json.dumps(whole, ensure_ascii=False).replace('], ["', '],\n["')
    RECORDING.write_text(text.replace(str(home.path), _HOME) + "\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        _record(sys.argv[1], Home(Path(folder).resolve()))
