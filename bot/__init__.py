"""Wardmote: the model proposes and code checks."""

from bot.legacy import importer

importer.install()
