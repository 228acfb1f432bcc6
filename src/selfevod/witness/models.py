"""The three ways to reach a model: a host's own login, a command, or an endpoint."""

import os
from pathlib import Path

from selfevod.config import Model
from selfevod.hosts import NAMES, asking
from selfevod.messages import msg
from selfevod.text.redact import redact
from selfevod.text.words import one_line
from selfevod.witness import command
from selfevod.witness.answer import Answer, ModelError

PROMPT = "{prompt}"  # stands for it among a command's arguments
_LONGEST_ARGUMENT = 30_000 if os.name == "nt" else 120_000  # bytes that the system allows


def name_of(model: Model) -> str:
    """As the owner knows it. Its record is kept under this."""
    words = [os.path.basename(model.command[0]), *model.command[1:]] if model.command else []
    return model.use or one_line(redact(" ".join(words)), 60) or model.name


def host_run_by(model: Model) -> str:
    """The host that the owner's command starts, with its tools and its whole system prompt."""
    program = Path(model.command[0]).stem if model.command and not model.use else ""
    return next((name for name in NAMES if asking.of(name).program == program), "")


def overhead(model: Model) -> int:
    """The tokens that a host adds to each request."""
    if model.use in NAMES:
        return asking.of(model.use).overhead
    return asking.of(host).plain_overhead if (host := host_run_by(model)) else 0


def can_carry(model: Model, prompt: str) -> bool:
    on_stdin = (
        asking.of(model.use).reads_stdin if model.use in NAMES else PROMPT not in model.command
    )
    return on_stdin or len(prompt.encode()) <= _LONGEST_ARGUMENT


def send(model: Model, prompt: str, most_tokens: int, folder: Path) -> Answer:
    if model.use:
        return _through_a_host(model, prompt, folder)
    if model.command:
        arguments = [prompt if word == PROMPT else word for word in model.command]
        stdin = "" if PROMPT in model.command else prompt
        return Answer(command.run(arguments, stdin, model, folder).checked())
    from selfevod.witness import endpoint  # so that no networking code is loaded without a url

    return endpoint.ask(model, prompt, most_tokens)


def _through_a_host(model: Model, prompt: str, folder: Path) -> Answer:
    if model.use not in NAMES:
        raise ModelError(
            msg(
                "model.use is {use}, and should be one of {names} or off",
                use=model.use,
                names=", ".join(NAMES),
            )
        )
    host, usage = asking.of(model.use), folder / "usage.json"
    usage.unlink(missing_ok=True)
    arguments = [host.program, *host.arguments(prompt, usage)]
    done = command.run(arguments, prompt if host.reads_stdin else "", model, folder)
    try:
        said = host.read(done.stdout, usage)
    except (ValueError, LookupError, TypeError, AttributeError):
        done.checked()
        raise done.fault(
            "printed no answer in the form that selfevod knows", was_spent=True
        ) from None
    if said.error:
        raise done.fault("failed", said.error)
    done.checked()
    return Answer(said.text, said.tokens or None)
