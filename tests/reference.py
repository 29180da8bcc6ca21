"""Writes what is derived from other files: the config's reference and schema, and the packaged manifest: `make reference`."""

import json
import re
from pathlib import Path

from bot import config

ROOT = Path(__file__).parents[1]


def generated():
    page = ROOT / "docs/configuration.md"
    rows = "".join(f"| `{key}` | {text} |\n" for key, text in config.keys().items())
    return {
        ROOT / "docs/wardmote.schema.json": json.dumps(config.json_schema(), indent=2) + "\n",
        ROOT / "bot/entrances/app.yml": (ROOT / "app.yml").read_text(),
    } | {page: re.sub(r"(?<=\| Key \| Meaning \|\n\|---\|---\|\n)(\|.*\n)+", lambda _: rows, page.read_text())}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
