"""One package a host. Only these packages know a host's folders, formats and tool names."""

# A host's package has `host.py`, which defines HOST, `hook.py`, which the hook imports, and
# `asking.py`, which defines ASKING.
NAMES = ("openclaw", "claude-code", "codex", "copilot", "hermes")
GUARD = "guard"  # the last word of the hook's command, when it runs before a call


def module_name(host: str, part: str) -> str:
    return f"{__name__}.{host.replace('-', '_')}.{part}"
