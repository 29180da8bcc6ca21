"""Reads a config file, and says what is wrong with it."""

import re
from typing import TYPE_CHECKING, Any

import yaml
from pydantic import ValidationError

from bot.config.base import Section
from bot.config.sections import Config, Seat
from bot.errors import SettingsError, did_you_mean

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

PATH = ".github/wardmote.yml"
MAX_BYTES = 64_000


class _Loader(yaml.SafeLoader):
    """PyYAML lets the last of two equal keys win, which would silently drop a cap."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse(source: bytes) -> Config:
    """Read a config file. A mistake raises an error that names its key or line."""
    if len(source) > MAX_BYTES:
        raise SettingsError(f"`{PATH}` is larger than {MAX_BYTES:,} bytes.")
    try:
        data = yaml.load(source, _Loader)
        return Config.model_validate({} if data is None else data)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = " It holds a non-breaking space, which cannot indent." if "\u00a0".encode() in source else ""
        raise SettingsError(f"`{PATH}` is not valid YAML{line}: {error.problem}.{cause}") from None
    except yaml.YAMLError:
        raise SettingsError(f"`{PATH}` is not readable text. Save it as UTF-8.") from None
    except ValidationError as error:
        faults = "\n".join(f"- {_explain(fault)}" for fault in error.errors())
        raise SettingsError(f"`{PATH}` needs a correction:\n\n{faults}") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"`{PATH}` is not valid YAML: {error}.") from None


def keys(section: type[Section] = Config, prefix: str = "") -> dict[str, str]:
    """Every dotted key, with its description."""
    found: dict[str, str] = {}
    for name, field in section.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            found |= keys(field.annotation, f"{prefix}{name}.")
        else:
            found[prefix + name] = field.description or ""
    return found


def _explain(fault: "ErrorDetails") -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] in ("extra_forbidden", "invalid_key"):
        if "." in str(fault["loc"][-1]):
            return f"`{key}` must be nested: write the part after the dot on an indented line of its own."
        if re.fullmatch(r"triage\.mail\.(host|port|user|password|token|folder)", key):
            return f"`{key}` is the operator's to set, as `WARDMOTE_MAIL_{key.rpartition('.')[2].upper()}`."
        if "seats" in fault["loc"][:-1]:
            return f"`{key}` is not a setting. {did_you_mean(str(fault['loc'][-1]), Seat.model_fields)}"
        known = {*keys(), *(name.rpartition(".")[0] for name in keys())} - {""}
        return f"`{key}` is not a setting. {did_you_mean(key, known)}"
    if fault["type"] == "model_type":
        return f"{f'`{key}`' if key else 'The file'} must hold `key: value` lines."
    reason = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"`{key}` {reason}{'' if reason.endswith('?') else '.'}"
