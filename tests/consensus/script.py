"""Scripted votes, in the order of the default panel."""

QUESTION = "Is a UUIDv4 safe to use as a session token?"
PERSONAS = ["sceptical staff", "security reviewer", "lover of simplicity", "five years from now", "Give:"]


def vote(answer, reason="It has 122 random bits.", **more):
    return {"answer": answer, "reason": reason, "missing": "", "is_a_trade_off": False} | more


def votes(claude, *answers):
    for place, answer in enumerate(answers):
        claude.expect("Vote", vote(answer) if isinstance(answer, str) else answer, to=PERSONAS[min(place, 4)])
