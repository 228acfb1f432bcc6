"""A web server that only the holder of its link can use, and only from this machine."""

import contextlib
import secrets
import socket
from collections.abc import Callable

import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from selfevod.errors import UserError
from selfevod.messages import msg

_ADDRESS = "127.0.0.1"
_HEADERS = [
    ("Cache-Control", "no-store"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
]


def run(app: ASGIApp, port: int, policy: str, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. `policy` is the Content-Security-Policy, and port 0 a free one."""
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError:
        raise UserError(
            msg("Port {port} cannot be used. Leave out --port for a free one.", port=port)
        ) from None
    # It stays in the link. A cookie would go to every other port of this machine too.
    token = secrets.token_urlsafe(24)
    port = listener.getsockname()[1]

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(Request(scope), port, token)
        await (PlainTextResponse(refusal, 403) if refusal else app)(scope, receive, send)

    config = uvicorn.Config(
        guarded,
        headers=[*_HEADERS, ("Content-Security-Policy", policy)],
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
    )
    with listener, contextlib.suppress(KeyboardInterrupt):
        announce(f"http://{_ADDRESS}:{port}/?token={token}")
        uvicorn.Server(config).run([listener])


def _refusal(request: Request, port: int, token: str) -> str:
    # Another site can point a name of its own at this address, but its name then shows here.
    host = request.headers.get("host", "")
    if (host if ":" in host else f"{host}:80") not in (f"{_ADDRESS}:{port}", f"localhost:{port}"):
        return "This page is served under another name."
    # Browsers name the origin of every request that changes something.
    origin = request.headers.get("origin")
    if origin != f"http://{host}" and (origin or request.method not in ("GET", "HEAD")):
        return "The request did not come from this page."
    if not secrets.compare_digest(request.query_params.get("token", "").encode(), token.encode()):
        return "Open the whole link that `selfevod report --serve` printed."
    return ""
