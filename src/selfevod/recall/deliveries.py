"""What the hook has told whom. These are plain appends, so the hook never waits for a lock."""

import os
import time

from selfevod.text import quick_json

LOG = "deliveries.jsonl"
SESSIONS = "sessions"
HOOK_CALLS = "hook-calls"
_SESSION_DAYS = 14
_MODULUS = 0xF1357AEA2E62A9C5  # any odd number of 64 bits with no pattern in them


def digest(text: str) -> str:
    """It need only tell texts apart, and to load a library for that would slow every call."""
    return f"{int.from_bytes(ascii(text).encode()) % _MODULUS:016x}"


class Session:
    def __init__(self, state: str, host: str, session: str) -> None:
        self._state, self._host, self._id = state, host, session
        # An id is the host's text, and no safe name for a file.
        self._path = os.path.join(state, SESSIONS, f"{host}-{digest(session)}")

    def told(self) -> list[str]:
        try:
            with open(self._path, encoding="utf-8") as file:
                return file.read().split() if self._id else []
        except OSError:
            return []

    def forget(self) -> None:
        """After a compaction, the agent no longer has what it was told."""
        if os.path.exists(self._path):
            os.unlink(self._path)

    def is_withheld(self, lesson: str, share: float, salt: str) -> bool:
        """At random, but the same every time for one lesson in one session."""
        if not share:
            return False
        import hashlib  # slow to import, and most owners hold nothing out

        draw = hashlib.blake2b(ascii((salt, self._id, lesson)).encode(), digest_size=4).digest()
        return int.from_bytes(draw) < share * 2**32

    def mark(self, ids: list[str]) -> None:
        if ids:
            _append(self._path, "".join(f"{id_}\n" for id_ in ids))

    def record(self, told: list[str], withheld: list[str], occasion: str) -> None:
        lessons = told + withheld
        if not lessons:
            return
        base = {"time": time.time(), "host": self._host, "session": self._id, "occasion": occasion}
        rows = [base | {"lesson": id_, "withheld": id_ in withheld} for id_ in lessons]
        # The newline comes first, so that a line that was cut short cannot spoil the next.
        _append(
            os.path.join(self._state, LOG), "".join(f"\n{quick_json.dumps(row)}" for row in rows)
        )


def note_call(state: str, host: str) -> None:
    path = os.path.join(state, HOOK_CALLS, host)
    try:
        os.utime(path)
    except OSError:
        _append(path, "")


def last_call(state: str, host: str) -> float | None:
    try:
        return os.path.getmtime(os.path.join(state, HOOK_CALLS, host))
    except OSError:
        return None


def drop_old_sessions(state: str) -> None:
    folder = os.path.join(state, SESSIONS)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if time.time() - os.path.getmtime(os.path.join(folder, name)) > _SESSION_DAYS * 86400:
            os.unlink(os.path.join(folder, name))


def _append(path: str, text: str) -> None:
    """A full disk or a sandbox must not cost the agent its answer, so faults are dropped."""
    try:
        if not os.path.isdir(os.path.dirname(path)):
            os.mkdir(os.path.dirname(path), 0o700)
        handle = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.write(handle, text.encode())
        os.close(handle)
    except OSError:
        return
