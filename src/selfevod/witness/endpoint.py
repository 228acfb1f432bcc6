"""Sends one prompt to an OpenAI-compatible endpoint."""

import email.utils
import http.client
import json
import os
import time
import urllib.error
import urllib.parse
import urllib.request

from selfevod.config import Model
from selfevod.text.redact import MASK
from selfevod.witness.answer import ANSWER_LIMIT, Answer, ModelError, quoted, timed_out

_PATH = "/chat/completions"
_LIMIT, _NEWER_LIMIT = "max_tokens", "max_completion_tokens"  # some endpoints know only one
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        """A redirect would carry the key to a host that the owner did not name."""


def ask(model: Model, prompt: str, most_tokens: int, limit: str = _LIMIT) -> Answer:
    """No temperature is sent, as reasoning models refuse any but their own."""
    body: dict[str, object] = {
        "model": model.name,
        "messages": [{"role": "user", "content": prompt}],
    }
    if model.extra_body.keys().isdisjoint((_LIMIT, _NEWER_LIMIT)):
        body[limit] = most_tokens
    try:
        raw = _post(model, json.dumps(body | model.extra_body).encode())
    except urllib.error.HTTPError as error:
        with error:
            wait, said = _seconds(error.headers.get("Retry-After", "")), _message_in(error, model)
        if error.code in (400, 422) and _LIMIT in body and _LIMIT in said:
            return ask(model, prompt, most_tokens, _NEWER_LIMIT)
        raise ModelError(f"the endpoint answered {error.code}{quoted(said)}", wait) from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, TimeoutError):
            raise timed_out(model.timeout_seconds) from None
        # Only the error's type is kept: its text can quote a header, and so the key.
        raise ModelError(f"the endpoint cannot be reached ({type(cause).__name__})") from None
    return _answer_in(raw)


def _message_in(error: urllib.error.HTTPError, model: Model) -> str:
    """The endpoint's own words, less the key, which some repeat."""
    try:
        said = json.loads(error.read(ANSWER_LIMIT))
        said = said[0] if isinstance(said, list) else said
        inner = said.get("error") or said
        message = str(inner["message"] if isinstance(inner, dict) else inner)
    except (
        OSError,
        ValueError,
        LookupError,
        AttributeError,
        RecursionError,
        http.client.HTTPException,
    ):
        return ""
    key = os.environ.get(model.key_variable, "").strip()
    return message.replace(key, MASK) if key else message


def _post(model: Model, body: bytes) -> bytes:
    parts = urllib.parse.urlsplit(model.url)
    url = parts._replace(path=parts.path.rstrip("/").removesuffix(_PATH) + _PATH).geturl()
    proxies = urllib.request.ProxyHandler({} if parts.hostname in _LOOPBACK else None)
    opener = urllib.request.build_opener(_NoRedirects, proxies)
    request = urllib.request.Request(url, body, _headers(model))
    # The socket's timeout starts again at every byte, so a trickle needs a deadline too.
    deadline = time.monotonic() + model.timeout_seconds
    raw = b""
    with opener.open(request, timeout=model.timeout_seconds) as response:
        while len(raw) < ANSWER_LIMIT and (more := response.read1(ANSWER_LIMIT)):
            raw += more
            if time.monotonic() > deadline:
                raise TimeoutError
    return raw


def _headers(model: Model) -> dict[str, str]:
    headers = {"Content-Type": "application/json", "User-Agent": "selfevod"}
    if model.key_variable:
        if not (key := os.environ.get(model.key_variable, "").strip()):
            raise ModelError(f"the variable {model.key_variable} is not set")
        headers["Authorization"] = f"Bearer {key}"
    return headers


def _answer_in(raw: bytes) -> Answer:
    try:
        reply = json.loads(raw)
        choice = reply["choices"][0]
        tokens = (reply.get("usage") or {}).get("total_tokens")
        return Answer(
            text=str(choice["message"]["content"]),
            tokens=tokens if type(tokens) is int and tokens > 0 else None,
            is_cut_off=choice.get("finish_reason") == "length",
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        fault = "its answer was malformed: not a chat completion"
        raise ModelError(fault, was_spent=True) from None


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds or a date."""
    if retry_after.strip().replace(".", "", 1).isdecimal():
        return float(retry_after)
    try:
        return email.utils.parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0
