"""A pull request's description, whose proof each revision replaces without losing what people wrote."""

import hashlib
import re

from bot.command import Context
from bot.commands.ship.records import ProofEndMarker, ProofMarker
from bot.services.durable.steps import step_named
from bot.text.split import MAX_BYTES, size, split

_PROOF_BYTES = 40_000
_LEAST_PROOF_BYTES = 2_000
_HASH_CHARACTERS = 6
_SECTION = re.compile(r"(?ms)^(<!-- wardmote:proof:1 [^\n]*)\n(.*?)^<!-- wardmote:proof-end:1 \{\} -->")
_LONE_MARKER = re.compile(r"(?m)^<!-- wardmote:proof(-end)?:1 .*\n?")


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
    body = body.replace("\r\n", "\n")  # as GitHub's editor saves it
    found = _SECTION.search(body)
    if found and (marker := ProofMarker.read(found[1])):
        own = set(re.findall(f".{{{_HASH_CHARACTERS}}}", marker.lines))
        lines = [line for line in found[2].split("\n") if not line.strip() or _hash(line) not in own]
        theirs = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")
        before, after = body[: found.start()], (f"\n\n{theirs}" if theirs.strip() else "") + body[found.end() :]
    else:
        before, after = _LONE_MARKER.sub("", body).rstrip() + "\n\n**The proof of the latest revision**\n\n", ""
    room = MAX_BYTES - size(before + after)
    return before + section(proof, min(room, _PROOF_BYTES)) + after if room >= _LEAST_PROOF_BYTES else None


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
