"""The daemon's log: one JSON object a line, masked, private and rotated."""

import io
import logging
import logging.handlers
import os
import sys
from pathlib import Path

import structlog
from structlog.typing import EventDict, WrappedLogger

from selfevod.daemon.instance import LOG
from selfevod.text.redact import redact

_FILE_BYTES, _OLD_FILES = 2**20, 3


def open_log(state: Path, echo: bool) -> structlog.stdlib.BoundLogger:
    (state / LOG).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    logger = logging.getLogger("selfevod")
    logger.setLevel(logging.INFO)
    logger.propagate = logging.raiseExceptions = False  # a full disk must not stop the daemon
    logger.handlers = [
        _PrivateFile(state / LOG, maxBytes=_FILE_BYTES, backupCount=_OLD_FILES, encoding="utf-8")
    ]
    if echo and sys.stderr:
        logger.addHandler(logging.StreamHandler(sys.stderr))
    log: structlog.stdlib.BoundLogger = structlog.wrap_logger(
        logger,
        wrapper_class=structlog.stdlib.BoundLogger,
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            _masked,
            structlog.processors.JSONRenderer(ensure_ascii=False),
        ],
    )
    return log


class _PrivateFile(logging.handlers.RotatingFileHandler):
    def _open(self) -> io.TextIOWrapper:
        os.close(os.open(self.baseFilename, os.O_CREAT | os.O_APPEND, 0o600))
        return super()._open()


def _masked(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    return {key: redact(value) if isinstance(value, str) else value for key, value in event.items()}
