"""What the sections of the config share."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from bot.domain.providers import name_forms, provider_named


def check_model_name(name: str) -> str:
    """Return the name if it is a Claude id, or has the form of a provider's. Otherwise raise ValueError."""
    provider = provider_named(name)
    if not re.fullmatch(provider.prefix + provider.pattern if provider else r"claude-[\w.-]+", name):
        *forms, last = (f"`{form}`" for form in name_forms())
        raise ValueError(f"must be a Claude id such as `claude-sonnet-5-6`, {', '.join(forms)} or {last}")
    return name


ModelName = Annotated[str, AfterValidator(check_model_name)]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
OWN_LABELS = ("prd", "ready", "afk", "hitl")
"""The labels that start or steer Wardmote's work, which no setting may hand out."""
Names = Annotated[
    list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names, list[str] | str)
]
"""A list of names, which may be written as one name alone."""


# The base of every part of the config: strict, frozen, and with no unknown keys.
class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, data: Any) -> Any:
        """Drop the known keys that are null, so that they get their defaults.

        A key whose lines are all commented out reads as null.
        """
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}
