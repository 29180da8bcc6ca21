"""Claude, from Anthropic's own API."""

from bot.errors import SettingsError
from bot.services.models import keys
from bot.services.models.interface import Model
from bot.settings import Settings


def open_model(name: str, settings: Settings) -> Model:
    """Return a Claude model, or raise an error that names the setting which is missing."""
    if settings.anthropic_api_key is None:
        raise SettingsError(
            "There is no key for Claude. Set `ANTHROPIC_API_KEY` where Wardmote runs (in Actions, as a secret), "
            "or choose the model `local`, which needs none."
        )
    from bot.services.models.claude import Claude

    return Claude(name, keys.checked(settings.anthropic_api_key, "ANTHROPIC_API_KEY"), settings.anthropic_base_url)
