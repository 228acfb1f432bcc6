"""One question to Hermes's model."""

import contextlib
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from selfevod.hosts.asking import Asking, Said, report_in
from selfevod.hosts.hermes.host import HOST
from selfevod.messages import msg

_OWN_ENGINE = "compressor"


def _arguments(prompt: str, usage: Path) -> list[str]:
    # There is no empty toolset. This one is empty unless a context engine adds to it.
    return ["--ignore-rules", "-t", "context_engine", "--usage-file", str(usage), "-z", prompt]


def _read(stdout: str, usage: Path) -> Said:
    report = report_in(usage)
    if report.get("failed"):
        return Said(error=str(report.get("failure") or stdout))
    return Said(stdout, int(report.get("total_tokens") or 0))


def _tools_left() -> str:
    """`-z` approves every call, so any tool at all matters."""
    for config in (HOST.home() / "config.yaml", *HOST.home().glob("profiles/*/config.yaml")):
        with contextlib.suppress(OSError, ValueError, YAMLError, LookupError, TypeError):
            engine = YAML(typ="safe").load(config)["context"]["engine"]
            if engine and engine != _OWN_ENGINE:
                return msg(
                    "those of your context engine, {engine}, which would run unasked", engine=engine
                )
    return ""


ASKING = Asking(
    "hermes",
    _arguments,
    _read,
    reads_stdin=False,
    overhead=750,
    plain_overhead=12_000,
    tools_left=_tools_left,
    caveats=(msg("Each request leaves a session, which selfevod does not learn from."),),
)
