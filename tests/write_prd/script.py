"""A rough idea, and scripted replies that ask about it and draft it."""

import re

from bot.formats import drafts

IDEA = "Shoppers keep asking for a way to remember products. They should be able to save one, and share the list."


def quote(source, words, line=0):
    return {"source": source, "quote": words, "line": line}


def question(text, suggestion, *quotes):
    return {"question": text, "why": "It changes what is built.", "suggestion": suggestion, "quotes": list(quotes)}


def statement(text, *quotes, section="Requirements", **more):
    return {"section": section, "text": text, "quotes": list(quotes)} | more


EXPIRY = question("Should a shared link expire?", "A link expires after 30 days.")
GUESTS = question("Should guests have a list?", "A guest has a list too.")

PROBLEM = statement("Shoppers forget products.", quote("issue", "a way to remember products"), section="Problem")
SAVE = statement("A shopper can save a product.", quote("issue", "should be able to save one"))
LIMIT = statement("A list holds 100 products.", assumption="Nobody gave a limit.")


def questions(claude, *asked, settled=(), **more):
    claude.expect("Questions", {"settled": list(settled), "questions": list(asked)}, **more)


def changes(claude, *statements, title="", removals=(), times=1, **more):
    reply = {"title": title, "statements": list(statements), "removals": list(removals)} | more
    claude.expect("PrdChanges", reply, times=times)


def draft(claude, *statements, **more):
    changes(claude, *(statements or (PROBLEM, SAVE, LIMIT)), title="Wish lists", **more)


def plain(text):
    """Without addresses, which change from run to run, and without the footer."""
    return re.sub(r"\]\(https://[^)]+\)", "](URL)", re.sub(r"\n+<sub>claude.*", "", text))


def say(world, typed, **more):
    [reply] = world.say(typed, **more)
    return plain(reply)


def prd(reply):
    return reply.partition(drafts.START)[2].partition(drafts.END)[0].strip()


def latest_draft(world):
    return next(comment for comment in reversed(world.issue.comments) if "wardmote:draft" in comment.body)


def edit_draft(world, old, new):
    """Edit the draft as a browser does, which sends CRLF."""
    comment = latest_draft(world)
    assert old in comment.body
    world.edit(comment, comment.body.replace(old, new).replace("\n", "\r\n"))
