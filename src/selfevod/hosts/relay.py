"""OpenClaw can run its turns through another host, whose transcript then has everyone's words."""

from collections.abc import Sequence

from msgspec.structs import replace

from selfevod.hosts.openclaw import envelopes
from selfevod.hosts.openclaw.parser import request_in
from selfevod.model.events import Request
from selfevod.model.task import Origin


def at_its_source(
    request: Request, host: str, in_a_workspace: bool, owners: Sequence[str]
) -> Request:
    """The request with the words and the origin that its envelope shows, if it was relayed."""
    if host == "openclaw" or request.origin is not Origin.OWNER:
        return request
    is_driven = in_a_workspace and request.scripted
    if not (is_driven or envelopes.opens_with_one(request.text)):
        return request
    inner = request_in({"content": request.text}, "", owners, request.time)
    # With no envelope, nothing shows who wrote it.
    origin = Origin.AGENT if inner.text == request.text.strip() else inner.origin
    return replace(request, words=inner.text, origin=origin, sender=inner.sender, scripted=False)
