import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.commands.consensus import rules
from bot.commands.consensus.rules import Ballot

ANSWERS = st.lists(
    st.sampled_from(["Yes", "yes.", "No", "Use Redis", "redis", "PostgreSQL", "^1.2", "~1.2"]), max_size=9
)


def ballots(answers):
    return [Ballot(number=number, persona="", model="", answer=answer) for number, answer in enumerate(answers, 1)]


def count(cast, question=""):
    listed = rules.options(question)
    return rules.tally(rules.by_wording(cast, listed), listed)


@given(ANSWERS, st.randoms())
def test_order_never_matters(answers, random):
    shuffled = random.sample(answers, len(answers))
    one, other = count(ballots(answers)), count(ballots(shuffled))
    assert (one.winner, one.confidence) == (other.winner, other.confidence)
    assert [(row.answer, len(row.votes)) for row in one.rows] == [(row.answer, len(row.votes)) for row in other.rows]


@given(ANSWERS, st.lists(st.lists(st.integers(0, 10), max_size=5), max_size=5), st.lists(st.integers(0, 2), min_size=9))
def test_votes_are_conserved_whatever_grouping_a_model_proposes(answers, noise, homes):
    groups = rules.by_wording(ballots(answers), {})
    partition = [[b.number for g, home in zip(groups, homes, strict=False) if home == n for b in g] for n in range(3)]
    for proposed in (noise, partition):
        tally = rules.tally(rules.regrouped(groups, proposed, {}) or groups, {})
        assert sorted(number for row in tally.rows for number in row.votes) == list(range(1, len(answers) + 1))


@given(ANSWERS)
def test_only_more_than_half_wins_so_a_tie_names_no_winner(answers):
    tally = count(ballots(answers))
    most = max((len(row.votes) for row in tally.rows), default=0)
    assert (tally.winner is not None) == (len(answers) >= 3 and most > len(answers) - most)


@pytest.mark.parametrize(
    ("answers", "confidence"),
    [
        ("AAA", "unanimous"),
        ("AAAAB", "strong"),
        ("AAAB", "strong"),
        ("AAABB", "narrow"),
        ("AAABC", "narrow"),
        ("AABB", "none"),
        ("AABCD", "none"),
        ("AA", "too-few"),
    ],
)
def test_confidence(answers, confidence):
    assert count(ballots(answers)).confidence == confidence


@pytest.mark.parametrize(
    "question",
    [
        "Which is relational: Redis, PostgreSQL or Kafka?",
        "Which is relational?\n\n- Redis\n- PostgreSQL\n- Kafka",
        "Which is relational?\r\nA) Redis\r\nB) PostgreSQL\r\nC) Kafka\r\n",
        "Which is relational?\n* a. Redis,\n* b. PostgreSQL,\n* c. Kafka",
        "Is it (a) Redis, (b) PostgreSQL or (c) Kafka?",
    ],
)
def test_the_options_of_a_question(question):
    assert set(rules.options(question).values()) == {"Redis", "PostgreSQL", "Kafka"}


def test_an_option_can_be_named_by_its_label_unless_that_is_another_option():
    tally = count(ballots(["b", "(B)", "B) PostgreSQL", "Option B", "postgresql"]), "Which?\na) Redis\nb) PostgreSQL")
    assert (tally.winner, tally.confidence) == ("PostgreSQL", "unanimous")
    assert count(ballots(["2", "2", "2"]), "How many?\n1. 2\n2. 4").winner == "2"


@pytest.mark.parametrize(
    ("answers", "proposed"),
    [
        (["PG", "PostgreSQL", "Redis"], [[1, 2]]),
        (["PG", "PostgreSQL", "Redis"], [[1, 2], [2, 3]]),
        (["PG", "PostgreSQL", "Redis"], [[1, 2, 4], [3]]),
        (["PG", "pg", "PG."], [[1, 2], [3]]),
        (["Yes, mostly", "No", "Sure"], [[1, 2, 3]]),
        (["128", "122", "Many"], [[1, 2, 3]]),
    ],
    ids=["lost", "twice", "invented", "equals parted", "yes with no", "two numbers"],
)
def test_a_grouping_that_code_can_see_is_wrong_is_refused(answers, proposed):
    assert rules.regrouped(rules.by_wording(ballots(answers), {}), proposed, {}) is None


@pytest.mark.parametrize(
    ("question", "answers", "rows"),
    [
        ("Which is right for text: string or String?", ["string", "`string`", "String"], {"string": 2, "String": 1}),
        ("Is it Vec or vec?", ["vec", "Vec", "vec."], {"vec": 2, "Vec": 1}),
        ("Weekly?", ["0 0 * * 1", "0 0 1 * *", "**0 0 1**"], {"0 0 * * 1": 1, "0 0 1 * *": 1, "**0 0 1**": 1}),
        ("How many charges?\n1. We call\n2. It times out", ["2", "2", "2"], {"2": 3}),
    ],
)
def test_an_answer_is_never_turned_into_another(question, answers, rows):
    assert {row.answer: len(row.votes) for row in count(ballots(answers), question).rows} == rows
