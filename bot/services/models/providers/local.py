"""An open model that runs inside this process."""

import os
from functools import cache

from bot.errors import SettingsError
from bot.services.models.interface import Model
from bot.settings import Settings

DEFAULT_LOCAL = "Qwen/Qwen3-4B-Instruct-2507"


def open_model(name: str, settings: Settings) -> Model:
    """Return the embedded model with this name. Its weights are loaded only once."""
    return _loaded(name.partition(":")[2] or DEFAULT_LOCAL)


@cache
def _loaded(source: str) -> Model:
    os.environ.setdefault("RUST_LOG", "error")  # mistral.rs reads it on import
    try:
        from bot.services.models.local import Local
    except ModuleNotFoundError:
        raise SettingsError(
            'The embedded model needs the `local` extra: `pip install ".[local]"` in a clone.'
        ) from None
    return Local(source)
