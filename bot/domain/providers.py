"""The providers of models beside Anthropic. Each has a module of its name in `bot/services/models/providers/`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    """A provider, whose models are named `PREFIX:REST`. An extra with the prefix's name holds what it imports."""

    prefix: str
    placeholder: str
    """The word that stands for the rest of a model's name in a message, such as `NAME`."""
    pattern: str = r":\w[\w./:@+-]{0,200}"
    """The pattern for what may follow the prefix in a model's name."""
    is_on_premises: bool = False
    """Whether it may keep text inside the company, so that its work is never moved to another provider."""
    sells_claude: bool = False
    """Whether Anthropic's price list applies."""
    secret_variables: tuple[str, ...] = ()
    """The credentials that its module reads from the environment itself. They are kept out of replies and logs."""


PROVIDERS = (
    Provider("local", "HUB_ID_OR_FOLDER", pattern="(:.+)?", is_on_premises=True),
    Provider("bedrock", "ID", sells_claude=True),
    Provider("vertex", "ID", sells_claude=True),
    Provider("openai", "NAME", is_on_premises=True),
)


def provider_named(model: str) -> Provider | None:
    """Return the provider that a model's name starts with. A plain Claude id has none."""
    return next((provider for provider in PROVIDERS if provider.prefix == model.partition(":")[0]), None)


def name_forms() -> list[str]:
    """Return how each provider's models are named, such as `openai:NAME`."""
    return ["local", *(f"{provider.prefix}:{provider.placeholder}" for provider in PROVIDERS)]
