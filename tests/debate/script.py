"""Scripted replies for one good debate. A test changes the one part that it is about."""

QUESTION = "Should the job queue live in PostgreSQL or in Redis?"
SEATS = {"A": "the boldest", "B": "most conservative", "C": "cheapest to maintain"}


def _opening(position, choice, first, second, third, objection):
    arguments = {"first_argument": first, "second_argument": second, "third_argument": third}
    return {"position": position, "choice": choice, "strongest_objection": objection} | arguments


OPENINGS = {
    "A": _opening(
        "Move the queue to Redis.",
        "Redis",
        "It handles far more jobs a second.",
        "Workers need not poll.",
        "Queue load stays off the database.",
        "It is one more server to run.",
    ),
    "B": _opening(
        "Keep the queue in PostgreSQL.",
        "PostgreSQL",
        "A job and its data commit together.",
        "Backups already cover it.",
        "200 jobs a minute is a light load.",
        "Dead rows need vacuuming.",
    ),
    "C": _opening(
        "Use a queue library on PostgreSQL.",
        "A library on PostgreSQL",
        "Others maintain the retry logic.",
        "There is one system to upgrade.",
        "Jobs can be inspected with SQL.",
        "The library may be abandoned.",
    ),
}


def points(**texts):
    return [{"argument_id": id_, "text": text} for id_, text in texts.items()]


def _defence(letter, rebuttals, concessions):
    kept = {key: OPENINGS[letter][key] for key in ("position", "choice")}
    return {"all_chose_the_same": False, "rebuttals": rebuttals, "concessions": concessions, "moved": False} | kept


DEFENCES = {
    "A": _defence("A", points(C2="Redis upgrades are rare."), points(B1="Redis would need an outbox."))
    | {"moved": True, "position": "Stay on PostgreSQL until load grows.", "choice": "PostgreSQL"},
    "B": _defence("B", points(A1="We need 4 a second."), points(A3="Queue churn will load the database.")),
    "C": _defence("C", points(A2="LISTEN wakes workers too."), []),
}
CONVERGENCE = {
    "agreements": ["PostgreSQL is enough today."],
    "differences": [{"difference": "Whether to use a library.", "settled_by": "Whether jobs need retries."}],
}
SYNTHESIS = {
    "recommendation": "Keep the queue in PostgreSQL.",
    "surviving_arguments": points(B1="Its opponent conceded it."),
    "known_costs": points(A3="The queue competes with orders for the database."),
    "losing_option_wins_when": "Load passes a thousand jobs a second.",
}


def openings(claude, letters="ABC", **changes):
    for letter in letters:
        claude.expect("Opening", OPENINGS[letter] | changes.get(letter, {}), to=SEATS[letter])


def defences(claude, letters="ABC", hold=None, **changes):
    for letter in letters:
        claude.expect("Defence", DEFENCES[letter] | changes.get(letter, {}), to=f"Defend position {letter}", hold=hold)


def ending(claude, **changes):
    claude.expect("Convergence", CONVERGENCE)
    claude.expect("Synthesis", SYNTHESIS | changes)


def full(claude):
    openings(claude)
    defences(claude)
    ending(claude)


def settled(claude, hold=None):
    claude.expect("Opening", OPENINGS["B"], times=3, hold=hold)
