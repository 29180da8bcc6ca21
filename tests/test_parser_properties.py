import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.parsers import PROPERTIES, WORDS


@pytest.mark.parametrize("parser", PROPERTIES)
@settings(max_examples=150)
@given(st.data())
def test_a_parser_keeps_its_promises_for_any_text(parser, data):
    pieces = st.sampled_from(WORDS[parser]) | st.text(max_size=3)
    PROPERTIES[parser]("".join(data.draw(st.lists(pieces, min_size=3, max_size=30))))
