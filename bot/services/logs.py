"""Logs go to standard error, one JSON object a line, with credentials removed."""

import logging
import sys
from contextlib import suppress

import structlog

from bot.settings import Settings
from bot.text.secrets import redact_json


class _StandardError:
    """A logger that drops the lines which it cannot write, so that a log on a full disk ends no run."""

    def msg(self, line: str) -> None:
        with suppress(OSError):
            sys.stderr.write(line + "\n")
            sys.stderr.flush()

    debug = info = warning = error = critical = msg


class _Library(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        structlog.get_logger().log(
            record.levelno, record.getMessage()[:2_000], source=record.name, exc_info=record.exc_info
        )


def include_libraries() -> None:
    """Send what libraries log through `logging` to Wardmote's own log."""
    for name, level in {"": logging.WARNING, "dbos": logging.WARNING, "uvicorn": logging.INFO}.items():
        library = logging.getLogger(name)
        library.handlers, library.propagate = [_Library()], False
        library.setLevel(level)


def configure(settings: Settings, level: int = logging.INFO) -> None:
    """Set up the log to write JSON lines to standard error, with the settings' secrets removed."""
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            lambda logger, method, event: redact_json(event, settings.secrets),
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _StandardError(),
    )
