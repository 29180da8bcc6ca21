"""The App's manifest, `app.yml`."""

from importlib.resources import files
from typing import Any

import yaml


def manifest() -> dict[str, Any]:
    return dict(yaml.safe_load((files(__package__) / "app.yml").read_bytes()))
