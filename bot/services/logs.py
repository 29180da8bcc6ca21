"""Logs go to standard error, one JSON object a line, with credentials removed."""

import logging
import sys
from typing import Any

import structlog

from bot.settings import Settings
from bot.text.secrets import redact


def configure(settings: Settings, level: int = logging.INFO) -> None:
    def redacted(logger: Any, method: str, event: structlog.typing.EventDict) -> structlog.typing.EventDict:
        return {
            key: redact(value, settings.secrets) if isinstance(value, str) else value for key, value in event.items()
        }

    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            redacted,
            structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
