"""Writes the parts of the docs that come from the config's own declarations: `make reference`."""

import re
from pathlib import Path

from bot import config

ROOT = Path(__file__).parents[1]


def generated():
    page = ROOT / "docs/configuration.md"
    rows = "".join(f"| `{key}` | {text} |\n" for key, text in config.keys().items())
    return {page: re.sub(r"(?<=\| Key \| Meaning \|\n\|---\|---\|\n)(\|.*\n)+", lambda _: rows, page.read_text())}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
