"""What a step stores, and what a replay makes of it."""

import asyncio

import pytest
from pydantic import ValidationError

from bot import errors
from bot.command import Invocation
from bot.domain import Usage
from bot.errors import GitHubError, TooLarge, WardmoteError
from bot.follow_ups import CheckPull
from bot.services.durable.steps import Diverged, Steps, step_named
from bot.services.github.http import Unclear


class Recording:
    """A run of one step, which the first call records and later ones replay."""

    def __init__(self):
        self.name = self.record = None

    async def __call__(self, name, run):
        if self.record is None:
            self.name, self.record = name, await run()
        return self.record


def test_a_step_is_stored_under_the_name_that_it_declares():
    @step_named("count")
    async def renamed_since() -> int:
        return 3

    assert asyncio.run(Steps(recording := Recording())(renamed_since)) == 3
    assert recording.name == "count"


@pytest.mark.parametrize("kind", [Unclear, TooLarge])
def test_an_error_keeps_its_type_when_it_is_raised_and_when_it_is_replayed(kind):
    async def failing() -> None:
        raise kind("No.")

    step = Steps(Recording())
    for _ in range(2):
        with pytest.raises(kind, match="No"):
            asyncio.run(step(failing))


def test_an_error_whose_type_is_gone_comes_back_as_the_nearest_that_is_left():
    async def failing() -> None:
        raise Unclear("No.")

    with pytest.raises(Unclear):
        asyncio.run(Steps(recording := Recording())(failing))
    recording.record["types"][0] = "bot.services.github.http:SinceRemoved"
    with pytest.raises(GitHubError) as raised:
        asyncio.run(Steps(recording)(failing))
    assert raised.type is GitHubError


def test_a_programs_own_errors_keep_their_words_and_take_no_type_of_ours():
    class Cancelled(WardmoteError):
        def __init__(self, used, limit):
            super().__init__(f"{used} of {limit}")

    async def failing(is_ours: bool) -> None:
        raise errors.Cancelled("Stopped") if is_ours else Cancelled(3, 2)

    with pytest.raises(Cancelled, match=r"^3 of 2$"):
        asyncio.run(Steps()(failing, False))
    with pytest.raises(errors.Cancelled):
        asyncio.run(Steps(recording := Recording())(failing, True))
    del recording.record["types"]  # as release 0.1.0 stored it
    with pytest.raises(errors.Cancelled):
        asyncio.run(Steps(recording)(failing, True))


def test_a_stored_result_that_no_longer_fits_its_type_starts_the_run_over():
    async def earlier() -> str:
        return "many"

    async def today() -> Usage:
        return Usage()

    step = Steps(Recording())
    asyncio.run(step(earlier))
    with pytest.raises(Diverged):
        asyncio.run(step(today))


@pytest.mark.filterwarnings("ignore:Pydantic serializer")
def test_a_fresh_result_that_does_not_fit_is_a_bug_and_no_reason_to_start_over_for_ever():
    async def wrong() -> int:
        return "many"

    with pytest.raises(ValidationError):
        asyncio.run(Steps(Recording())(wrong))


def test_a_value_takes_no_field_that_it_does_not_have():
    with pytest.raises(TypeError, match="Usage has no field inptu"):
        Usage().but(inptu=1)


def test_a_follow_up_is_known_by_its_flag_and_one_that_a_release_stored_by_its_cause():
    typed = Invocation(command="done", cause="comment-1", at="")
    follow_up = typed.follow_up(CheckPull(asked=True), 3)
    assert (follow_up.command, follow_up.arguments) == ("check-pull", {"asked": True})
    assert (typed.is_follow_up, follow_up.but(cause="another").is_follow_up) == (False, True)
    assert Invocation.from_stored(follow_up.model_dump(exclude={"is_follow_up"})).is_follow_up
