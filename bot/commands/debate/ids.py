"""Takes the transcript's ids out of text for people, who have not read the transcript."""

import re
from collections.abc import Mapping

from bot.text.markdown import code_spans

_ID = r"[A-E][1-4]"
_MENTION = re.compile(
    rf" ?[(\[](?:see )?{_ID}(?:(?:, ?|,? and |/){_ID}){{0,14}}[)\]]|(?<![\w/.#=-]){_ID}(?![\w/-]|\.\w)"
)
_MOST_WORDS = 8


def spelt_out(text: str, arguments: Mapping[str, str], own_words: str) -> str:
    """Return the text with each argument's id left out if it is in brackets, or else replaced by its first words.

    Code is left alone, and so is a name such as "D1" that occurs in `own_words`, which were written before any id.
    """

    def spelt(match: re.Match[str]) -> str:
        ids = re.findall(_ID, match[0])
        if any(id_ not in arguments or re.search(rf"\b{id_}\b", own_words) for id_ in ids):
            return match[0]
        return _opening_words(arguments[match[0]]) if match[0] in arguments else ""

    plain = "".join(piece if is_code else _MENTION.sub(spelt, piece) for is_code, piece in code_spans(text))
    return plain if any(character.isalnum() for character in plain) else text


def _opening_words(argument: str) -> str:
    words = argument.replace("`", "").split()
    start = " ".join(words[:_MOST_WORDS])[:80].rstrip(".,;:。")
    return f"“{start}{'…' if words[_MOST_WORDS:] else ''}”"
