"""Which model a name stands for, and what it costs. Each SDK is imported only when it is needed."""

import os
import re
from functools import cache
from typing import TYPE_CHECKING

from bot.config import check_model_name
from bot.domain import Usage
from bot.errors import SettingsError
from bot.services.models import keys
from bot.services.models.interface import Model
from bot.settings import Price, Settings

if TYPE_CHECKING:
    from bot.services.models.local import Local

DEFAULT = "claude-sonnet-5-6"
CHEAP = "claude-haiku-5-5"
DEFAULT_LOCAL = "Qwen/Qwen3-4B-Instruct-2507"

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
"""Past this many prompt tokens, the whole request costs this many times as much."""


def is_local(name: str) -> bool:
    return name.partition(":")[0] == "local"


def provider_of(name: str) -> str:
    return "anthropic" if name.startswith("claude-") else name.partition(":")[0]


def open_model(name: str, settings: Settings) -> Model:
    try:
        check_model_name(name)
    except ValueError as error:
        raise SettingsError(f"The model `{name}` {error}.") from None
    provider, _, rest = name.partition(":")
    if provider == "local":
        return _local(rest or DEFAULT_LOCAL)
    try:
        return _PROVIDERS.get(provider, _claude)(name, settings)
    except ModuleNotFoundError:
        raise SettingsError(
            f'`{name}` needs the `{provider}` extra: `pip install ".[{provider}]"` in a clone.'
        ) from None


def _claude(name: str, settings: Settings) -> Model:
    if settings.anthropic_api_key is None:
        raise SettingsError(
            "There is no key for Claude. Set `ANTHROPIC_API_KEY` where Wardmote runs (in Actions, as a secret), "
            "or choose the model `local`, which needs none."
        )
    from bot.services.models.claude import Claude

    return Claude(name, keys.checked(settings.anthropic_api_key, "ANTHROPIC_API_KEY"), settings.anthropic_base_url)


def _bedrock(name: str, settings: Settings) -> Model:
    if not settings.aws_region:
        raise SettingsError(f"`{name}` needs `AWS_REGION`, and AWS credentials, where Wardmote runs.")
    from bot.services.models.claude import bedrock

    return bedrock(name, settings.aws_region, settings.bedrock_base_url)


def _vertex(name: str, settings: Settings) -> Model:
    if not (settings.vertex_region and settings.vertex_project):
        raise SettingsError(f"`{name}` needs `CLOUD_ML_REGION` and `ANTHROPIC_VERTEX_PROJECT_ID` where Wardmote runs.")
    from bot.services.models.claude import vertex

    token = keys.checked(settings.vertex_token, "WARDMOTE_VERTEX_TOKEN") if settings.vertex_token else None
    return vertex(name, settings.vertex_region, settings.vertex_project, settings.vertex_base_url, token)


def _compatible(name: str, settings: Settings) -> Model:
    if not settings.openai_base_url:
        raise SettingsError(
            f"`{name}` needs `OPENAI_BASE_URL` where Wardmote runs, such as `http://localhost:11434/v1`."
        )
    from bot.services.models.compatible import Compatible

    key = keys.checked(settings.openai_api_key, "OPENAI_API_KEY") if settings.openai_api_key else "none"
    return Compatible(name, key, settings.openai_base_url, settings.openai_window)


_PROVIDERS = {"bedrock": _bedrock, "vertex": _vertex, "openai": _compatible}


@cache
def _local(source: str) -> "Local":
    os.environ.setdefault("RUST_LOG", "error")  # mistral.rs reads it on import
    try:
        from bot.services.models.local import Local
    except ModuleNotFoundError:
        raise SettingsError(
            'The embedded model needs the `local` extra: `pip install ".[local]"` in a clone.'
        ) from None
    return Local(source)


def list_name(name: str) -> str:
    """A cloud's id, or a dated one, as Anthropic's price list has it. Any other name, as it is."""
    found = re.match(r"(?:(?:bedrock|vertex):.*?|(?=.*-\d{8}$))(claude-[a-z]+-\d+(?:-\d\b)?)", name)
    return found[1] if found else name


def cost(name: str, usage: Usage, settings: Settings) -> float | None:
    """US dollars for one call, or None if the price is unknown."""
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
