"""A pull request's description, whose proof each revision replaces without losing what people wrote."""

import hashlib
import re

from bot.command import Context
from bot.commands.ship.records import ProofEndMarker, ProofMarker
from bot.services.durable.steps import step_named
from bot.text.budget import TooComplex
from bot.text.markdown import BLOCKS, tidy
from bot.text.split import MAX_BYTES, size, split

_PROOF_BYTES = 40_000
_LEAST_PROOF_BYTES = 2_000
_HASH_CHARACTERS = 6
_MARKER = re.compile(r"<!-- wardmote:proof(-end)?:1 ")


def section(proof: str, most_bytes: int = _PROOF_BYTES) -> str:
    """Return as much of a proof as fits, between the markers by which a revision finds it."""
    limit = most_bytes
    while size(whole := _marked(proof, limit)) > most_bytes:  # the marker grows with the number of lines
        limit = limit * 3 // 4
    return whole


def _marked(proof: str, limit: int) -> str:
    shown, *rest = split(proof, limit)
    if rest:
        shown += "\n\n*The rest of the proof did not fit.*"
    hashes = dict.fromkeys(_hash(line) for line in shown.split("\n"))
    return f"{ProofMarker(lines=''.join(hashes))}\n\n{shown.strip()}\n\n{ProofEndMarker()}"


def with_proof(body: str, proof: str) -> str | None:
    """Return a description with this proof in place of its old one, or None if it has no room for it.

    Lines that a person wrote into the old proof move below the new one. If the markers are gone, the proof is added.
    """
    lines = tidy(body).split("\n")  # GitHub's editor saves other line ends
    try:
        marked = _marker_lines(lines)
    except TooComplex:
        return None
    start = next((at for at in marked if ProofMarker.read(lines[at])), len(lines))
    end = next((at for at in marked if at > start and lines[at].startswith(str(ProofEndMarker()))), None)
    if end and (marker := ProofMarker.read(lines[start])):
        own = set(re.findall(f".{{{_HASH_CHARACTERS}}}", marker.lines))
        added = [line for line in lines[start + 1 : end] if not line.strip() or _hash(line) not in own]
        theirs = re.sub(r"\n{3,}", "\n\n", "\n".join(added)).strip("\n")
        rest = "\n".join(lines[end:]).removeprefix(str(ProofEndMarker()))
        before, after = "\n".join([*lines[:start], ""]), (f"\n\n{theirs}" if theirs.strip() else "") + rest
    else:
        unmarked = "\n".join(line for at, line in enumerate(lines) if at not in marked)
        before, after = unmarked.rstrip() + "\n\n**The proof of the latest revision**\n\n", ""
    room = MAX_BYTES - size(before + after)
    return before + section(proof, min(room, _PROOF_BYTES)) + after if room >= _LEAST_PROOF_BYTES else None


def _marker_lines(lines: list[str]) -> list[int]:
    """Return the places of the proof's markers. A copy in a code block is none, as a test or the agent can write it."""
    blocks = (token for token in BLOCKS.parse("\n".join(lines)) if token.type == "html_block" and token.level == 0)
    return [token.map[0] for token in blocks if token.map and _MARKER.match(token.content)]


async def update(ctx: Context, number: int, proof: str) -> bool:
    """Put a revision's proof into the pull request's description, and return whether it is there."""

    @step_named("update_proof")
    async def rewrite(proof: str) -> bool:
        pull = await ctx.github.pulls.get(number)  # in the same step, so that no edit of a person's is written over
        body = with_proof(pull.body, proof) if pull else None
        if pull and body and body != pull.body:
            await ctx.github.proposals.describe(number, body)
        return body is not None

    return await ctx.step(rewrite, proof)


def _hash(line: str) -> str:
    return hashlib.sha256(line.strip().encode()).hexdigest()[:_HASH_CHARACTERS]
