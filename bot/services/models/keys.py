"""Checks an API key before it is sent, as a server's 401 does not say what was pasted wrongly."""

import re

from pydantic import SecretStr

from bot.errors import SettingsError

_FAULTS = (
    (r"^[\"'`“‘]|[\"'`”’]$", "has quotation marks around it"),
    (r"(?i)^bearer\s", "starts with the word `Bearer`"),
    (r"^(export\s+)?[A-Z_]+_(KEY|TOKEN)\s*[=:]", "starts with a variable's name"),
    (r"[\r\n]", "has a line break in it"),
    (r"\s", "has a space in it"),
    (r"…|\.\.\.", "is the shortened form that a console shows, with dots in place of its middle"),
    (r"[^!-~]", "has a character that is not plain ASCII, which may be invisible"),
    (r"^sk-ant-oat", "is an OAuth token of a Claude subscription, and not an API key"),
    (r"^sk-ant-admin", "is an Admin API key, which cannot call a model"),
)


def checked(key: SecretStr, variable: str) -> str:
    """Return the key's text, or raise an error that names its fault and shows none of it."""
    text = key.get_secret_value()
    for pattern, fault in _FAULTS:
        if re.search(pattern, text):
            raise SettingsError(f"`{variable}` {fault}. Set it to a whole API key, and nothing else.")
    return text
