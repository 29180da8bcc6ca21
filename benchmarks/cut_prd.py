"""Times the cutting of a PRD, by shape and size: `.venv/bin/python -m benchmarks.cut_prd`."""

import time

from bot.formats.passages import cut

SHAPES = {
    "list items": "- A shopper can save product {n} to a wish list.\n",
    "table rows": "| FR-{n} | A shopper can share the list | High |\n",
    "paragraphs": "## Feature {n}\n\nShoppers keep asking for a way to\nremember product {n} between visits.\n\n",
    "scenarios": "```\nGiven a list with {n} products\nWhen one is removed\nThen it is gone\n```\n\n",
    "one-letter items": "- a\n",
}


def main() -> None:
    for name, shape in SHAPES.items():
        for size in (500_000, 1_000_000):
            text = "".join(shape.format(n=n) for n in range(size // len(shape) + 1))[:size]
            started = time.perf_counter()
            passages = cut(text)
            print(f"{name}, {size:,} bytes: {len(passages):,} passages in {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
