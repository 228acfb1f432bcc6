"""Sends one prompt to the owner's model, over HTTP or to a command."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from msgspec import Struct

from selfevod.config import Model
from selfevod.recall.hook import SILENCE

_ANSWER_LIMIT = 2**20  # bytes


class Answer(Struct):
    text: str
    tokens: int | None = None  # as the endpoint counted them
    is_cut_off: bool = False


class ModelError(Exception):
    def __init__(self, message: str, retry_after: float = 0.0, was_spent: bool = False) -> None:
        super().__init__(message)
        self.retry_after, self.was_spent = retry_after, was_spent


def send(model: Model, prompt: str, most_tokens: int, folder: Path) -> Answer:
    return _run(model, prompt, folder) if model.command else _post(model, prompt, most_tokens)


def _post(model: Model, prompt: str, most_tokens: int) -> Answer:
    # Imported here, so that with no model set up, no networking code is even loaded.
    import http.client
    import urllib.error
    import urllib.parse
    import urllib.request

    class NoRedirects(urllib.request.HTTPRedirectHandler):
        def redirect_request(self, *_: object) -> None:
            """A redirect would carry the key to a host that the owner did not name."""

    headers = {"Content-Type": "application/json"}
    if model.key_variable:
        if not (key := os.environ.get(model.key_variable, "").strip()):
            raise ModelError(f"the variable {model.key_variable} is not set")
        headers["Authorization"] = f"Bearer {key}"
    body = {
        "model": model.name,
        "messages": [{"role": "user", "content": prompt}],
        "temperature": 0,
        "max_tokens": most_tokens,
    }
    url = model.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    is_local = urllib.parse.urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
    opener = urllib.request.build_opener(
        NoRedirects, urllib.request.ProxyHandler({} if is_local else None)
    )
    deadline = time.monotonic() + model.timeout_seconds
    try:
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        with opener.open(request, timeout=model.timeout_seconds) as response:
            raw = b""
            while len(raw) < _ANSWER_LIMIT and (more := response.read1(65536)):
                raw += more
                if time.monotonic() > deadline:
                    raise TimeoutError
    except urllib.error.HTTPError as error:
        raise ModelError(
            f"the endpoint answered {error.code}", _seconds(error.headers.get("Retry-After"))
        ) from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, TimeoutError):
            raise ModelError(
                f"it timed out after {model.timeout_seconds:g} s", was_spent=True
            ) from None
        raise ModelError(f"the endpoint cannot be reached ({type(cause).__name__})") from None
    try:
        reply = json.loads(raw)
        choice, tokens = reply["choices"][0], (reply.get("usage") or {}).get("total_tokens")
        return Answer(
            str(choice["message"]["content"]),
            tokens if type(tokens) is int else None,
            choice.get("finish_reason") == "length",
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelError(
            "its answer was malformed: not a chat completion", was_spent=True
        ) from None


def _seconds(retry_after: str | None) -> float:
    import email.utils

    with contextlib.suppress(ValueError, TypeError):
        if retry_after and retry_after.strip().isdecimal():
            return float(retry_after)
        return email.utils.parsedate_to_datetime(retry_after or "").timestamp() - time.time()
    return 0.0


def _run(model: Model, prompt: str, folder: Path) -> Answer:
    """The command may be an agent. It runs in a folder of ours, whose sessions are never read."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    pipe = subprocess.PIPE
    try:
        process = subprocess.Popen(
            model.command, cwd=folder, env=os.environ | {SILENCE: "1"}, stdin=pipe, stdout=pipe,
            stderr=subprocess.DEVNULL, start_new_session=True,
        )  # fmt: skip
    except OSError as error:
        raise ModelError(f"{model.command[0]} cannot be run: {error.strerror}") from None
    with process:
        try:
            printed, _ = process.communicate(prompt.encode(), timeout=model.timeout_seconds)
        except subprocess.TimeoutExpired:
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            raise ModelError(
                f"it timed out after {model.timeout_seconds:g} s", was_spent=True
            ) from None
    if process.returncode:
        raise ModelError(f"{model.command[0]} exited with {process.returncode}")
    return Answer(printed[:_ANSWER_LIMIT].decode(errors="replace"))
