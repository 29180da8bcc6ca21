"""Claude on Vertex AI."""

from bot.errors import SettingsError
from bot.services.models import keys
from bot.services.models.interface import Model
from bot.settings import Settings


def open_model(name: str, settings: Settings) -> Model:
    """Return a model on Vertex AI, or raise an error that names the setting which is missing."""
    if not (settings.vertex_region and settings.vertex_project):
        raise SettingsError(f"`{name}` needs `CLOUD_ML_REGION` and `ANTHROPIC_VERTEX_PROJECT_ID` where Wardmote runs.")
    from bot.services.models.claude import vertex

    token = keys.checked(settings.vertex_token, "WARDMOTE_VERTEX_TOKEN") if settings.vertex_token else None
    return vertex(name, settings.vertex_region, settings.vertex_project, settings.vertex_base_url, token)
