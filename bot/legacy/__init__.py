"""Keeps released names working. Nothing here is for new code, and only `bot/__init__.py` imports it.

`moves` is the table of what went where, `importer` applies it, and the other modules are adapters over today's code.
"""
