"""The owner's model: what it would cost and be sent, turning it on and off, and what waits for it."""

import dataclasses
import math
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from selfevod import places
from selfevod.app import config_edit, rereading
from selfevod.app.learner import Learner
from selfevod.config import OFF, Settings, config_file, load_settings
from selfevod.errors import UserError
from selfevod.hosts import NAMES, asking, registry
from selfevod.ledger import verdicts as stored
from selfevod.ledger.store import Ledger
from selfevod.lessons import verdicts
from selfevod.messages import msg
from selfevod.model.verdict import Topic
from selfevod.witness import command, models
from selfevod.witness.docket import Docket
from selfevod.witness.spend import read_spend

# In tokens. A message's packet with its answer, and the instructions that open each request.
_A_PACKET, _A_REQUEST = 250, 450
_PACKETS_A_REQUEST = 2  # the daemon asks as messages come, so few share a request
_DAYS_LOOKED_AT = 14
_RUNTIMES = ("node",)  # that a host's launcher looks for on PATH


def docket(learner: Learner, only: Topic | None = None) -> Docket:
    """What waits for the owner's model, in every project."""
    projects = [path for path in learner.ledger.revisions() if not learner.is_excluded(path)]
    return docket_in(learner.state, learner.ledger, learner.settings, projects, only)


def docket_in(
    state: Path,
    ledger: Ledger,
    settings: Settings,
    projects: Iterable[str],
    only: Topic | None = None,
) -> Docket:
    name, with_calls = models.name_of(settings.model), settings.model.send_calls
    return Docket(state, ledger, settings, projects, rereading.turns, name, with_calls, only)


def require(learner: Learner) -> None:
    if not learner.settings.model.is_set:
        raise UserError(
            msg(
                "No model is set up. Run `selfevod model --use HOST`, or set `url` or `command` under [model] in config.toml, with no `use` beside it."
            )
        )


def faults(learner: Learner) -> list[str]:
    model = learner.settings.model
    found: list[str] = []
    if model.is_set and (fault := read_spend(learner.ledger).fault):
        found.append(
            msg("The model failed ({fault}), so only the rules were applied.", fault=fault)
        )
    if model.is_set and (why := verdicts.distrusted(learner.ledger).get(models.name_of(model))):
        found.append(msg("The model is not believed, as {why}. Try a more capable one.", why=why))
    return found


def hints(learner: Learner) -> list[str]:
    """What the owner could set up better."""
    model = learner.settings.model
    found: list[str] = []
    if host := models.host_run_by(model):
        found.append(
            msg(
                "Your command starts {host}, which may have its tools on, and its tokens are estimated. `selfevod model --use {name}` is the safer way.",
                host=registry.named(host).title,
                name=host,
            )
        )
    if not model.send_calls:
        found.append(
            msg(
                "Only messages are sent. For failures and routes too, `selfevod model --send-calls` adds calls and the start of their results, masked."
            )
        )
    return found


def can_be_offered(host_name: str) -> bool:
    """Only where every tool can be turned off."""
    return not asking.of(host_name).tools_left()


def offer(learner: Learner, host_name: str) -> list[str]:
    """What the owner should know before saying yes to `use`."""
    host, title = asking.of(host_name), registry.named(host_name).title
    cap = learner.settings.model.daily_tokens
    messages = stored.messages_a_day(learner.ledger, _DAYS_LOOKED_AT)
    requests = math.ceil(messages / _PACKETS_A_REQUEST)
    likely = min(cap, round(messages * _A_PACKET + requests * (_A_REQUEST + host.overhead), -2))
    if likely:
        cost = msg(
            "Cost: about {likely:,.0f} tokens on a day like your recent ones, and at most {cap:,} tokens a day, on your {title} login. Your history is worked through first, within that limit.",
            likely=likely,
            cap=cap,
            title=title,
        )
    else:
        cost = msg(
            "Cost: at most {cap:,} tokens a day, on your {title} login. Your history is worked through first, within that limit.",
            cap=cap,
            title=title,
        )
    if _would_send_calls(learner):
        sent = msg(
            "Sent, with secrets masked: your messages with a little of the agent's answers, the lessons that are told, and the calls of failures and routes with the start of their results. It covers every host that is read."
        )
    else:
        sent = msg(
            "Sent, with secrets masked: your messages with a little of the agent's answers, the lessons that are told. It covers every host that is read."
        )
    lines = [
        cost,
        sent,
        *host.caveats,
    ]
    if not host.reads_stdin:
        lines.append(
            msg(
                "{title} takes a prompt as an argument, which other users of this machine can see.",
                title=title,
            )
        )
    if tools := host.tools_left():
        lines.append(
            msg(
                "{title} cannot turn all of its tools off. These stay on: {tools}.",
                title=title,
                tools=tools,
            )
        )
    return lines


def _would_send_calls(learner: Learner) -> bool:
    """An owner whose model is sent only messages agreed to that much, and has to say more."""
    model = learner.settings.model
    return model.send_calls or not (model.use in NAMES or model.url or model.command)


def use(learner: Learner, host_name: str) -> None:
    """Make that host's own model the witness, as `offer` describes. It asks nothing yet."""
    program, path = asking.of(host_name).program, command.search_path(learner.settings.model)
    found = [shutil.which(name, path=path) for name in (program, *_RUNTIMES)]
    if not found[0]:
        raise UserError(
            msg("`{program}` is not on PATH, so its model cannot be asked.", program=program)
        )
    folders = [
        *learner.settings.model.path,
        *(os.path.dirname(os.path.abspath(at)) for at in found if at),
    ]
    _set(
        learner,
        use=host_name,
        send_calls=_would_send_calls(learner),
        path=list(dict.fromkeys(folders)),
    )


def turn_off(learner: Learner) -> None:
    """Its verdicts stay. The messages that were kept for it go."""
    model = learner.settings.model
    if model.is_set:
        _set(learner, use=OFF if model.url or model.command else "", send_calls=False)
    stored.forget_messages(learner.ledger)


def allow_calls(learner: Learner, is_allowed: bool) -> None:
    _set(learner, send_calls=is_allowed)


def _set(learner: Learner, **values: object) -> None:
    path = config_file(Path(places.state_folder()))
    with learner.writing():
        config_edit.set_in(path, "model", values)
    learner.settings = dataclasses.replace(learner.settings, model=load_settings(path).model)
