"""`make fuzz`: coverage-guided fuzzing of one parser. `python -m tests.fuzz PARSER [SECONDS]`.

Each input must keep the parser's properties, and be parsed within the benchmark's limits of time and memory. Those are
measured in a process that is not instrumented, and so runs as fast as Wardmote does. A costly text is mostly a short
one many times over, which a fuzzer is slow to build, so some inputs are grown to the longest that GitHub takes.
"""

import atexit
import multiprocessing
import sys
import tempfile
import zlib
from pathlib import Path

import atheris

COSTS = {
    "comment": "commands",
    "prd": "PRDs",
    "criteria": "criteria",
    "marker": "markers",
    "links": "closing keywords",
    "reply": "defusing",
    "config": "config",
}
_ONE_IN = 20


def _grown(text, size):
    """Return a text of `size` characters, in which the part between the first two NULs, or all of it, is repeated."""
    head, unit, tail = text.split("\0", 2) if text.count("\0") > 1 else ("", text, "")
    return (head + unit * ((size - len(head) - len(tail)) // max(1, len(unit))) + tail)[:size]


def _measure(name, texts):
    """Answer each text with its cost if that is over a limit, or else with nothing, until the fuzzer ends."""
    from benchmarks.parsers import cost_on_a_second_try, is_within_targets, warm_up
    from tests.costly import PARSERS

    parse, size = PARSERS[name]
    warm_up(parse)
    while True:
        try:
            text = texts.recv()
        except EOFError:
            return
        if zlib.crc32(text.encode()) % _ONE_IN == 0:  # by its content, so that a saved input fails again
            text = _grown(text, size)
        seconds, megabytes = cost_on_a_second_try(parse, text)
        texts.send("" if is_within_targets(seconds, megabytes) else f"{seconds:.2f} s and {megabytes:.0f} MB")


def main(parser, seconds="600"):
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.get_context("spawn").Process(target=_measure, args=(COSTS[parser], theirs)).start()
    theirs.close()
    atexit.register(ours.close)  # which ends that process, for which Python waits
    with atheris.instrument_imports(include=["bot.text", "bot.formats", "bot.config", "markdown_it", "yaml"]):
        from tests.parsers import PROPERTIES, WORDS
    from tests.costly import LONGEST

    def check(data):
        text = data.decode(errors="replace")
        PROPERTIES[parser](text)
        ours.send(text)
        excess = ours.recv()
        assert not excess, f"This input, or what it grows to, takes {excess}."

    with tempfile.NamedTemporaryFile("w") as words:
        words.writelines('"{}"\n'.format("".join(f"\\x{byte:02x}" for byte in word.encode())) for word in WORDS[parser])
        words.flush()
        (corpus := Path(".cache/fuzz", parser)).mkdir(parents=True, exist_ok=True)
        options = [f"-max_total_time={seconds}", f"-dict={words.name}", f"-artifact_prefix={corpus}-"]
        # At libFuzzer's usual pace, of 100, its own inputs would still be a line or two long after ten minutes.
        limits = [f"-max_len={LONGEST}", "-len_control=5", "-timeout=30", "-rss_limit_mb=1024"]
        atheris.Setup([sys.argv[0], *options, *limits, "-seed=1", str(corpus)], check)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
