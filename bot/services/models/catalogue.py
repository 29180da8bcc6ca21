"""Which model a name stands for, and what it costs. Each SDK is imported only when it is needed."""

import re
from importlib import import_module

from bot.config import check_model_name
from bot.domain import Usage
from bot.domain.providers import provider_named
from bot.errors import SettingsError
from bot.services.models.interface import Model
from bot.settings import Price, Settings

DEFAULT = "claude-sonnet-5-6"
CHEAP = "claude-haiku-5-5"

PRICES = {
    "claude-opus-5-6": Price(input=4, output=20, cache_read=0.20),
    "claude-sonnet-5-6": Price(input=2, output=10),
    "claude-haiku-5-5": Price(input=0.10, output=0.50),
    "claude-fable-5-2": Price(input=8, output=40, cache_read=0.20),
    "claude-opus-5-5": Price(input=4, output=20, cache_read=0.20),
    "claude-sonnet-5-5": Price(input=2, output=10, cache_read=0.10),
    "claude-haiku-4-5": Price(input=1, output=5),
}

FALLBACKS = {
    "claude-opus-5-6": "claude-opus-5-5",
    "claude-sonnet-5-6": "claude-sonnet-5-5",
    "claude-haiku-5-5": "claude-sonnet-5-5",
    "claude-fable-5-2": "claude-opus-5-5",
}
"""The model to ask when one refuses, unless the config names another."""

_LONG_PROMPT = {"claude-haiku-5-5": (100_000, 5)}
"""The prompt tokens past which a model's whole request costs more, and how many times as much it then costs."""


def is_local(name: str) -> bool:
    return name.partition(":")[0] == "local"


def provider_of(name: str) -> str:
    return "anthropic" if name.startswith("claude-") else name.partition(":")[0]


def open_model(name: str, settings: Settings) -> Model:
    """Return the model with this name, or raise SettingsError if the name is wrong or its provider is not set up."""
    try:
        check_model_name(name)
    except ValueError as error:
        raise SettingsError(f"The model `{name}` {error}.") from None
    provider = provider_of(name)
    try:
        model: Model = import_module(f"{__package__}.providers.{provider}").open_model(name, settings)
    except ModuleNotFoundError:
        raise SettingsError(
            f'`{name}` needs the `{provider}` extra: `pip install ".[{provider}]"` in a clone.'
        ) from None
    return model


def list_name(name: str) -> str:
    """Return the name that Anthropic's price list has for a cloud's id or a dated one, and any other name as it is."""
    provider = provider_named(name)
    start = ".*?" if provider and provider.sells_claude else r"(?=.*-\d{8}$)"
    found = re.match(start + r"(claude-[a-z]+-\d+(?:-\d\b)?)", name)
    return found[1] if found else name


def cost(name: str, usage: Usage, settings: Settings) -> float | None:
    """Return the cost of one call in US dollars, or None if the price is unknown."""
    if is_local(name):
        return 0.0
    listed = list_name(name)
    price = settings.prices.get(name) or settings.prices.get(listed) or PRICES.get(listed)
    if price is None:
        return None
    write = price.input * 1.25 if price.cache_write is None else price.cache_write
    read = price.input * 0.1 if price.cache_read is None else price.cache_read
    total = (
        usage.input * price.input + usage.cache_write * write + usage.cache_read * read + usage.output * price.output
    )
    threshold, factor = _LONG_PROMPT.get(listed, (0, 1))
    return total * (factor if usage.prompt > threshold else 1) / 1e6
