"""What the sections of the config share."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator


def check_model_name(name: str) -> str:
    if not re.fullmatch(r"claude-[\w.-]+|local(:.+)?|(bedrock|vertex|openai):\w[\w./:@+-]{0,200}", name):
        raise ValueError(
            "must be a Claude id such as `claude-sonnet-5-6`, `local`, `local:HUB_ID_OR_FOLDER`, "
            "`bedrock:ID`, `vertex:ID` or `openai:NAME`"
        )
    return name


ModelName = Annotated[str, AfterValidator(check_model_name)]
Effort = Literal["low", "medium", "high", "xhigh", "max"]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, data: Any) -> Any:
        """A key whose lines are all commented out reads as null."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}
