"""Service definitions, and installing them. The service managers here are stand-in scripts."""

import os
import plistlib
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from selfevod.errors import UserError
from selfevod.service import manager, units
from tests.conftest import posix_only
from tests.service.test_health import finding

AWKWARD = ["my 数据 100% $HOME", 'it\'s "a\\b" & <c>']
MANAGERS = {"systemd": "systemctl", "launchd": "launchctl", "windows": "schtasks"}


@pytest.fixture
def managers(home, monkeypatch):
    """Each logs its arguments, and fails if they hold a word from the file `refuse`."""
    folder = home.path / "bin"
    folder.mkdir()
    for name in MANAGERS.values():
        (folder / name).write_text(
            '#!/bin/sh\necho "$*" >> "$HOME/calls"\nread word < "$HOME/refuse"\n'
            'case "$*" in *"$word"*) echo "Failed to connect to bus" >&2; exit 1;; esac\n'
        )
        (folder / name).chmod(0o755)
    (home.path / "refuse").write_text("nothing\n")
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(manager, "_TRIES", 2)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="it needs systemd-analyze")
@pytest.mark.parametrize("name", ["plain", "my 数据 100%", *AWKWARD])
def test_systemd_accepts_the_unit_wherever_python_is(home, monkeypatch, name):
    (home.path / name).mkdir()
    (python := home.path / name / "python").symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(home.path / name))
    unit = home.path / "selfevod.service"
    unit.write_text(home.run("service", "print", "--kind", "systemd"), encoding="utf-8")
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "selfevod.service" not in done.stderr


def test_systemd_expands_nothing_in_a_path():
    text = units.systemd(["/opt/$a 5%/python", "run"], {"CODEX_HOME": "/数据/$b 5%\nUser=root"})
    lines = text.decode().splitlines()
    assert 'ExecStart="/usr/bin/env" "/opt/$$a 5%%/python" "run"' in lines
    assert 'Environment="CODEX_HOME=/数据/$b 5%%\\nUser=root"' in lines


@pytest.mark.parametrize("name", AWKWARD)
def test_the_launchd_agent_carries_the_variables_that_locate_hosts(home, monkeypatch, name):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", name)
    monkeypatch.setenv("OPENCLAW_PROFILE", "work")
    monkeypatch.setenv("SOME_API_KEY", "not for a plist")
    folder = str(home.path / "bin")
    monkeypatch.setenv("PATH", os.pathsep.join([folder, "", ".", "node_modules/.bin", folder]))
    agent = plistlib.loads(home.run("service", "print", "--kind", "launchd").encode())
    assert agent["EnvironmentVariables"] == {
        "SELFEVOD_HOME": str(home.state),
        "OPENCLAW_PROFILE": "work",
        "CLAUDE_CONFIG_DIR": str(home.path / name),
        "PATH": folder,
    }
    assert "--detach" not in agent["ProgramArguments"]


@posix_only
@pytest.mark.parametrize("kind", ["systemd", "launchd"])
def test_a_program_from_npm_starts_with_the_services_variables(home, monkeypatch, kind):
    (folder := home.path / "nvm bin").mkdir()
    for name, text in {"node": "#!/bin/sh\necho ran\n", "host": "#!/usr/bin/env node\n"}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    text = home.run("service", "print", "--kind", kind)
    if kind == "launchd":
        variables = plistlib.loads(text.encode())["EnvironmentVariables"]
    else:
        variables = dict(re.findall(r'(?m)^Environment="(\w+)=(.*)"$', text))
    assert subprocess.run(["host"], env=variables, capture_output=True).stdout == b"ran\n"


def test_the_scheduled_task_is_started_again_for_ever_and_never_twice(home):
    task = ElementTree.fromstring(home.run("service", "print", "--kind", "windows"))
    (repetition,) = task.findall(".//{*}TimeTrigger/{*}Repetition")
    assert [(part.tag.partition("}")[2], part.text) for part in repetition] == [
        ("Interval", "PT1M")
    ]
    assert task.findtext(".//{*}MultipleInstancesPolicy") == "IgnoreNew"


@pytest.mark.parametrize(("domain", "user"), [("LAB", "LAB\\sam"), ("WORKGROUP", "sam")])
def test_the_scheduled_task_names_its_user_in_full(home, monkeypatch, domain, user):
    monkeypatch.setenv("LOGNAME", "sam")
    monkeypatch.setenv("USERDOMAIN", domain)
    task = ElementTree.fromstring(home.run("service", "print", "--kind", "windows"))
    assert task.findtext(".//{*}UserId") == user


def test_the_scheduled_task_has_no_window_and_passes_variables_as_arguments():
    command, variables = ["C:\\我的 A&B\\python.exe", "run"], {"CODEX_HOME": "D:\\a b <c>"}
    task = ElementTree.fromstring(units.windows(command, variables, "R&D\\sam"))
    assert task.findtext(".//{*}Command") == "C:\\我的 A&B\\pythonw.exe"
    assert task.findtext(".//{*}Arguments") == 'run --env "CODEX_HOME=D:\\a b <c>"'
    assert task.findtext(".//{*}UserId") == "R&D\\sam"


@posix_only
@pytest.mark.usefixtures("managers")
@pytest.mark.parametrize(
    ("kind", "starts", "stops"),
    [
        ("systemd", "enable", "disable"),
        ("launchd", "bootstrap", "bootout"),
        ("windows", "/Run", "/Delete"),
    ],
)
def test_install_starts_it_and_uninstall_leaves_nothing(home, kind, starts, stops):
    service, calls = manager.describe(kind, home.state), home.path / "calls"
    home.run("service", "install", "--kind", kind)
    assert service.file.read_text(service.codec) == home.run("service", "print", "--kind", kind)
    assert starts in calls.read_text().splitlines()[-1]
    home.run("service", "uninstall", "--kind", kind)
    assert stops in calls.read_text().splitlines()[-1]
    assert not service.file.exists()
    assert home.run("service", "uninstall", "--kind", kind) == "It was not installed.\n"


@posix_only
@pytest.mark.usefixtures("managers")
@pytest.mark.parametrize("refused", ["show-environment", "enable"])
def test_with_no_working_user_bus_it_says_so_and_offers_start(home, refused):
    (home.path / "refuse").write_text(f"{refused}\n")
    with pytest.raises(UserError, match=r"Failed to connect to bus.*selfevod start"):
        home.run("service", "install", "--kind", "systemd")
    assert not (home.path / ".config").exists()


# It refuses a job that is disabled or loaded, and one that it has not yet finished unloading.
LAUNCHCTL = """#!/bin/sh
cd "$HOME"
case $1 in
enable) rm -f disabled;;
bootout) mv loaded unloading;;
bootstrap) if [ -e disabled ] || [ -e loaded ] || rm unloading; then exit 5; fi; cp "$3" loaded;;
esac
"""


@posix_only
@pytest.mark.parametrize("before", ["disabled", "loaded", "unloading"])
def test_launchd_takes_the_job_whatever_is_left_of_an_earlier_one(home, monkeypatch, before):
    (launchctl := home.path / "launchctl").write_text(LAUNCHCTL)
    launchctl.chmod(0o755)
    monkeypatch.setenv("PATH", str(home.path), prepend=os.pathsep)
    (home.path / before).touch()
    for profile in ("first", "second"):
        monkeypatch.setenv("OPENCLAW_PROFILE", profile)
        home.run("service", "install", "--kind", "launchd")
        job = plistlib.loads((home.path / "loaded").read_bytes())
        assert job["EnvironmentVariables"]["OPENCLAW_PROFILE"] == profile


@posix_only
@pytest.mark.parametrize("kind", MANAGERS)
@pytest.mark.parametrize("name", ["plain", *AWKWARD])
def test_doctor_names_a_service_whose_python_has_gone(home, managers, monkeypatch, kind, name):
    (home.path / name).mkdir()
    (python := home.path / name / "python").symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    describe = manager.describe
    monkeypatch.setattr(manager, "describe", lambda _, state: describe(kind, state))
    home.run("service", "install")
    assert finding("The service runs") is None
    python.unlink()
    assert finding(f"The service runs {python},")["mend"] == "selfevod service install"
    describe(kind, home.state).file.write_bytes(b"<?xml \xff")
    assert finding("The service runs") is None
