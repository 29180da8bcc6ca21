"""Logs go to standard error, one JSON object a line, with credentials removed."""

import logging
import sys

import structlog

from bot.settings import Settings
from bot.text.secrets import redact_json


def configure(settings: Settings, level: int = logging.INFO) -> None:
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
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
