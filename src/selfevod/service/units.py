"""The text of a systemd unit, a launchd agent and a Windows scheduled task."""

import re
import subprocess
from html import escape, unescape
from pathlib import Path, PureWindowsPath

LABEL = "dev.selfevod.daemon"
_BAD_CALL_OR_CONFIG = 2
_IN_A_UNIT = re.compile(r'^ExecStart=(?:"/usr/bin/env" )?"((?:[^"\\%]|\\["\\]|%%)*)"', re.MULTILINE)
_IN_XML = re.compile(r"(?:<Command>|<key>ProgramArguments</key>\s*<array>\s*<string>)([^<]*)<")


def systemd(command: list[str], variables: dict[str, str]) -> bytes:
    # systemd expands $ in arguments but not in the program's own path, and refuses quotes there.
    through_env = ["/usr/bin/env"] if set(command[0]) & set("$'\"\\") else []
    words = " ".join(_quoted(word).replace("$", "$$") for word in [*through_env, *command])
    environment = "".join(f"Environment={_quoted(f'{k}={v}')}\n" for k, v in variables.items())
    return f"""[Unit]
Description=selfevod: learns from agents' transcripts

[Service]
Type=exec
ExecStart={words}
{environment}Restart=on-failure
RestartSec=5
RestartPreventExitStatus={_BAD_CALL_OR_CONFIG}
UMask=0077
Nice=10

[Install]
WantedBy=default.target
""".encode()


def launchd(command: list[str], variables: dict[str, str], error_log: Path) -> bytes:
    import plistlib  # with an XML parser, which the daemon would hold for nothing

    return plistlib.dumps(
        {
            "Label": LABEL,
            "ProgramArguments": command,
            "EnvironmentVariables": variables,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ProcessType": "Standard",  # a Background job gets almost no time on a busy Mac
            "StandardErrorPath": str(error_log),
            "Umask": 0o077,
        }
    )


def windows(command: list[str], variables: dict[str, str], user: str) -> bytes:
    """A task cannot set variables, so they go on the command line.

    `RestartOnFailure` misses a process that dies after it has started. So the task is started every
    minute, which does nothing while it runs.
    """
    program = PureWindowsPath(command[0])
    windowless = (
        str(program.with_name("pythonw.exe")) if program.name == "python.exe" else command[0]
    )
    arguments = [
        *command[1:],
        *(word for k, v in variables.items() for word in ("--env", f"{k}={v}")),
    ]
    return f"""<?xml version="1.0"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>selfevod: learns from agents' transcripts</Description></RegistrationInfo>
  <Triggers>
    <LogonTrigger><UserId>{escape(user)}</UserId></LogonTrigger>
    <TimeTrigger>
      <Repetition><Interval>PT1M</Interval></Repetition>
      <StartBoundary>2026-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author"><LogonType>InteractiveToken</LogonType><RunLevel>LeastPrivilege</RunLevel></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{escape(windowless)}</Command>
      <Arguments>{escape(subprocess.list2cmdline(arguments))}</Arguments>
    </Exec>
  </Actions>
</Task>
""".encode()


def program_in(text: str) -> str:
    """The one that any of the three starts, or "" if its line is not as it is written here."""
    if found := _IN_A_UNIT.search(text):
        return re.sub(r"[\\%$](.)", r"\1", found[1])
    return unescape(found[1]) if (found := _IN_XML.search(text)) else ""


def _quoted(word: str) -> str:
    for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("\n", "\\n"), ("\r", "\\r")):
        word = word.replace(plain, escaped)
    return f'"{word}"'
