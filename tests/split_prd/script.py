"""A small PRD, and scripted replies that plan it well. Passages are named by a word of theirs."""

import re

from bot.text.markers import unmarked

PRD = """\
# Wish lists

Shoppers keep asking for a way to remember products.

## Requirements

- A shopper can save a product to a wish list.
- A shopper can remove a product from the list.
- A shopper can share the list by a link.
- Every page must load in under a second.

## Out of scope

- Price alerts.
"""


def slice_(key, passages, blocked_by=(), **changes):
    return {
        "key": key,
        "title": f"{key.capitalize()} from a wish list",
        "goal": f"A shopper can {key}, from the page to the database.",
        "passages": list(passages),
        "criteria": [f"After a shopper chooses {key}, a reload shows the change."],
        "kind": "afk",
        "decision": "",
        "verify": f"pytest tests/test_{key}.py",
        "non_goals": [],
        "blocked_by": list(blocked_by),
    } | changes


def aside(disposition, *passages):
    return {"disposition": disposition, "passages": list(passages), "reason": "The PRD says so."}


def place(path, name="", use="change", why=""):
    return {"path": path, "name": name, "why": why, "use": use}


def question(text, *passages, **changes):
    return {"question": text, "passages": list(passages), "code": [], "assumption": "", "blocks": False} | changes


SAVE = slice_("save", ["can save"], title="Save a product to a wish list", non_goals=["alerts"])
REMOVE = slice_("remove", ["can remove"], ["save"])
SHARE = slice_(
    "share",
    ["can share"],
    ["save"],
    title="Share a wish list",
    kind="hitl",
    decision="Do links expire?",
    verify="Open the link in a private window.",
)
ASIDE = [aside("background", "keep asking"), aside("constraint", "under a second"), aside("out_of_scope", "alerts")]
CHECKS = ["Save, share and remove a product on a phone."]


def id_of(call, words):
    """The id under which the prompt shows the passage with these words. An invented id stays as it is."""
    return (
        words
        if re.fullmatch(r"p[0-9a-f]{6}", words)
        else re.search(rf"\[(\S+)\] [^\n]*{re.escape(words)}", call.shared)[1]
    )


def amendment(claude, slices=(), set_aside=(), remove=(), checks=(), questions=(), **more):
    said = {name: more.pop(name) for name in more.keys() & {"why_removed", "answered", "cannot_do"}}

    def reply(call):
        def resolved(item):
            return item | {
                name: [id_of(call, words) for words in item[name]] for name in item.keys() & {"passages", "non_goals"}
            }

        lists = {
            "questions": map(resolved, questions),
            "slices": map(resolved, slices),
            "set_aside": map(resolved, set_aside),
            "remove_slices": remove,
            "qa_checks": checks,
        }
        return {name: list(items) for name, items in lists.items()} | said

    claude.expect("Amendment", reply, **more)


def plan(claude, slices=(REMOVE, SAVE, SHARE), set_aside=ASIDE, **more):
    amendment(claude, slices, set_aside, checks=CHECKS, **more)


def review(claude, misfiled=(), bad_slices=(), **more):
    def reply(call):
        return {
            "misfiled": [
                {"passage": id_of(call, words), "explanation": "It asks for something."} for words in misfiled
            ],
            "bad_slices": [{"key": key, "explanation": "It is only one layer."} for key in bad_slices],
        }

    claude.expect("Review", reply, **more)


def good(claude):
    plan(claude)
    review(claude)


def scouting(claude, brief="Routes are in shop/web.py. Run pytest."):
    claude.expect("Report", {"brief": brief})


def backlog(github):
    """One line for each issue that was filed."""
    return [
        f"#{i.number} {i.title} [{' '.join(sorted(i.labels))}]"
        + (f" in #{i.parent.number}" if i.parent else "")
        + "".join(f" after #{number}" for number in sorted(blocker.number for blocker in i.blocked_by))
        + (" closed" if i.state == "closed" else "")
        for i in github.issues.values()
        if "<!-- wardmote:issue:" in i.body
    ]


def body(github, number):
    return unmarked(github.issues[number].body)


def issue_writes(github, since=0):
    return [
        f"{r.verb} {r.path.partition('/shop')[2]}"
        for r, _, _ in github.traffic[since:]
        if r.verb != "GET" and "/comments" not in r.path
    ]


FILED = [
    "#2 Save a product to a wish list [afk ready] in #1",
    "#3 Remove from a wish list [afk] in #1 after #2",
    "#4 Share a wish list [hitl] in #1 after #2",
    "#5 Final QA: Wish lists [hitl] in #1 after #3 after #4",
]
