"""OpenClaw can hand a turn to Codex or Claude Code, whose own tools' results no plugin can add to."""

from collections.abc import Iterator

from selfevod.hosts.entries import Entry, mapping, string
from selfevod.messages import msg

CODEX, CLAUDE = "codex", "claude-cli"
_BY_PROVIDER = {"openai": CODEX, "openai-codex": CODEX, CODEX: CODEX, CLAUDE: CLAUDE}


def undelivered(config: Entry, connected: list[str]) -> list[tuple[str, str]]:
    in_use = set(_runtimes(config))
    found: list[tuple[str, str]] = []
    if CODEX in in_use:
        fault = msg(
            "OpenClaw may run turns on Codex. A shell command that fails there gets its fix only with the next prompt."
        )
        found.append((fault, msg("selfevod enforce ID   # gives the fix before the command runs")))
    if CLAUDE in in_use and "claude-code" not in connected:
        fault = msg(
            "OpenClaw runs turns on the Claude CLI. A call that fails there gets its fix only from Claude Code's own hook."
        )
        found.append((fault, "selfevod connect claude-code"))
    return found


def _runtimes(config: Entry) -> Iterator[str]:
    """Of each model that an agent is set to use. Only the host knows for sure."""
    section = mapping(config.get("agents"))
    defaults = mapping(section.get("defaults"))
    others = [*mapping(section.get("entries")).values(), *_list(section.get("list"))]
    providers = mapping(mapping(config.get("models")).get("providers"))
    for agent in map(mapping, [defaults, *others]):
        policies = mapping(defaults.get("models")) | mapping(agent.get("models"))
        for model in _models(agent.get("model") or defaults.get("model")):
            name, _, model_id = model.partition("/")
            provider = mapping(providers.get(name))
            own = [m for m in _list(provider.get("models")) if mapping(m).get("id") == model_id]
            places = (policies.get(model), *own, policies.get(f"{name}/*"), provider)
            chosen = (string(mapping(mapping(p).get("agentRuntime")).get("id")) for p in places)
            is_official = "openai.com" in (string(provider.get("baseUrl")) or "openai.com")
            implied = _BY_PROVIDER.get(name, "") if is_official or name != "openai" else ""
            yield next((id_ for id_ in chosen if id_ not in ("", "auto")), implied)


def _models(setting: object) -> list[str]:
    if isinstance(setting, str):
        return [setting]
    named = [mapping(setting).get("primary"), *_list(mapping(setting).get("fallbacks"))]
    return list(map(string, named))


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else []
