"""Keeps a hook before each call in just the hosts on which some lesson is enforced."""

import contextlib
from pathlib import Path

from selfevod.connect import record, wiring
from selfevod.connect.record import Connection
from selfevod.errors import UserError
from selfevod.hosts import registry
from selfevod.messages import Mendable, msg


def keep_in_step(state: Path) -> list[str]:
    """Gives a message for each fault. A hook that the user has taken out is not put back."""
    faults: list[str] = []
    for connection in record.connected(state):
        host = registry.named(connection.host)
        if connection.is_guarded != wiring.needs_a_guard(state, host):
            try:
                wiring.GuardPlan(state, host, connection).carry_out()
            except (OSError, UserError) as error:
                faults.append(
                    msg(
                        "{host}: its hook before a call could not be changed: {error}",
                        host=host.title,
                        error=error,
                    )
                )
    return faults


def fault(state: Path, connection: Connection) -> str:
    """Why a host that should deny calls does not, and what to do about it."""
    host = registry.named(connection.host)
    if not wiring.needs_a_guard(state, host):
        return ""
    if found := host.hook_fault():
        return found
    with contextlib.suppress(OSError, UserError):
        if wiring.GuardPlan(state, host, connection).is_done():
            return ""
    return Mendable(
        msg("its hook before a call is missing or out of date"), f"selfevod connect {host.name}"
    )
