"""`make fuzz`: coverage-guided fuzzing of one parser. `python -m tests.fuzz PARSER [SECONDS]`."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["bot.text", "markdown_it"]):
    from tests.parsers import PROPERTIES, WORDS


def main(parser, seconds="600"):
    with tempfile.NamedTemporaryFile("w") as words:
        words.writelines('"{}"\n'.format("".join(f"\\x{byte:02x}" for byte in word.encode())) for word in WORDS[parser])
        words.flush()
        (corpus := Path(".cache/fuzz", parser)).mkdir(parents=True, exist_ok=True)
        options = [f"-max_total_time={seconds}", f"-dict={words.name}", f"-artifact_prefix={corpus}-", "-timeout=10"]
        check = PROPERTIES[parser]
        atheris.Setup(
            [sys.argv[0], *options, "-seed=1", str(corpus)], lambda data: check(data.decode(errors="replace"))
        )
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
