"""Claude on Amazon Bedrock."""

from bot.errors import SettingsError
from bot.services.models.interface import Model
from bot.settings import Settings


def open_model(name: str, settings: Settings) -> Model:
    """Return a model on Bedrock, or raise an error that names the setting which is missing."""
    if not settings.aws_region:
        raise SettingsError(f"`{name}` needs `AWS_REGION`, and AWS credentials, where Wardmote runs.")
    from bot.services.models.claude import bedrock

    return bedrock(name, settings.aws_region, settings.bedrock_base_url)
