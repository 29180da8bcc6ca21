"""Commands as YAML, for a config file or for a person to paste into one."""

import math

import yaml

from bot.config import Verify


def scalar(value: object) -> str:
    """Return a value as YAML on one line, in quotes only if it needs them."""
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    return yaml.safe_dump(value, default_style=style, width=math.inf, allow_unicode=True).partition("\n")[0]


def section(verify: Verify) -> str:
    """Return the section `verify` of a config, with the keys that are set."""
    return "verify:\n" + "".join(
        f"  {key}: {scalar(value)}\n" for key, value in verify.model_dump(exclude_defaults=True).items()
    )
