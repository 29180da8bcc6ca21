"""Any server that speaks OpenAI's chat completions."""

from bot.errors import SettingsError
from bot.services.models import keys
from bot.services.models.interface import Model
from bot.settings import Settings


def open_model(name: str, settings: Settings) -> Model:
    """Return a model of the server at `OPENAI_BASE_URL`, or raise an error that names the setting which is missing."""
    if not settings.openai_base_url:
        raise SettingsError(
            f"`{name}` needs `OPENAI_BASE_URL` where Wardmote runs, such as `http://localhost:11434/v1`."
        )
    from bot.services.models.compatible import Compatible

    key = keys.checked(settings.openai_api_key, "OPENAI_API_KEY") if settings.openai_api_key else "none"
    return Compatible(name, key, settings.openai_base_url, settings.openai_window, can_see=settings.openai_vision)
