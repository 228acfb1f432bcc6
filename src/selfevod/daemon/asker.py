"""Asks the owner's model on a thread of its own, so that a slow one never holds up the loop."""

import contextlib
import sqlite3
import threading
from pathlib import Path

from selfevod.config import Settings
from selfevod.ledger import database
from selfevod.ledger.store import Ledger
from selfevod.witness.spend import FIRST_PAUSE, read_spend, spend_on

GATHER_SECONDS = 3.0  # a task's last lines, and the next messages, are worth waiting for


class Asker:
    def __init__(self, state: Path, on_verdicts: threading.Event) -> None:
        self._state, self._on_verdicts = state, on_verdicts
        self._has_work, self._stopping = threading.Event(), threading.Event()
        self._settings, self._left_out = Settings(), frozenset[str]()
        self._settled: dict[str, tuple[int, Settings]] = {}  # when a project last had no packet
        self._thread = threading.Thread(target=self._work, daemon=True)

    def consider(self, settings: Settings, left_out: frozenset[str]) -> None:
        self._settings, self._left_out = settings, left_out
        if settings.model.is_set:
            self._has_work.set()
            if self._thread.ident is None:
                self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._has_work.set()

    def _work(self) -> None:
        pause = None  # with none, only new work wakes it
        while True:
            self._has_work.wait(pause)
            if self._stopping.wait(GATHER_SECONDS):
                return
            self._has_work.clear()
            try:
                pause = self._ask_what_waits()
            except (OSError, sqlite3.Error):
                pause = FIRST_PAUSE
            except Exception as error:  # noqa: BLE001 - the thread must live, and `status` must know
                pause = self._note_fault(f"selfevod could not ask: {type(error).__name__}")

    def _note_fault(self, fault: str) -> float:
        with contextlib.suppress(OSError, sqlite3.Error), self._ledger() as ledger:
            spend = spend_on(self._settings.model, ledger)
            spend.back_off(fault)
            spend.save(ledger)
            return spend.seconds_to_wait
        return FIRST_PAUSE

    def _ledger(self) -> contextlib.AbstractContextManager[Ledger]:
        return contextlib.closing(Ledger(database.connect(self._state)))

    def _ask_what_waits(self) -> float | None:
        """Gives the seconds after which to try again, if the model has failed."""
        # Only now, as most owners set up no model, and its checks take much memory.
        from selfevod.app import model
        from selfevod.witness import judge

        settings = self._settings
        if not settings.model.is_set:
            return None
        with self._ledger() as ledger:
            changed = {
                project: (revision, settings)
                for project, revision in ledger.revisions().items()
                if project not in self._left_out
                and self._settled.get(project) != (revision, settings)
            }
            docket = model.docket_in(self._state, ledger, settings, changed)
            if judge.ask(docket, self._stopping):
                self._on_verdicts.set()
            self._settled |= {project: changed[project] for project in docket.settled()}
            return read_spend(ledger).seconds_to_wait or None
