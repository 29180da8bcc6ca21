"""Which quotes count as being in a file, what a model is told of those that do not, and how a reply shows them."""

import pytest
from inline_snapshot import snapshot

from bot.agents.citations import Citation, Cited, deleted, repair_note, verify
from bot.commands.ask.rules import Source, look_up
from bot.text.markdown import GITHUB
from bot.text.safe import is_live

CODE = """\
class Client:
    retries = 3

    def send(
        self,
        request: Request,
        hooks: tuple[Hook, ...] = (),
    ) -> Response:
        for attempt in range(self.retries):
            response = self.post(request, timeout=5)
            if response.ok:
                return response
        raise GaveUp(request)

    def close(self) -> None: ...

    def resend(self, request):
        response = self.post(request, timeout=5)
        return response
"""
LOOP, RAISE = "for attempt in range(self.retries):", "raise GaveUp(request)"


def check(quote, line=1, code=CODE, path="client.py"):
    return verify(Cited(path=path, first_line=line, last_line=line, quote=quote), {"client.py": code})


def lines(citation):
    return (citation.first_line, citation.last_line) if citation.verified else None


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "gap",
    [
        *("...", "…", "....", "⋮", "[...]", "[…]", "(...)", "... (3 more lines)", "... [snip] ..."),
        *("# ...", "#...", "// ...", "-- ...", "# [...]", "# ... the request is sent", "/* ... */", "<!-- ... -->"),
    ],
)
def test_a_quote_with_lines_left_out_is_verified_and_shows_the_real_lines(gap, line_end):
    found = check(f"{LOOP}\n    {gap}\n{RAISE}".replace("\n", line_end), code=CODE.replace("\n", line_end))
    assert (lines(found), found.quote) == ((9, 13), f"{LOOP}\n…\n{RAISE}")


@pytest.mark.parametrize(
    ("quote", "near", "expected"),
    [
        (f"{LOOP} ... {RAISE}", 9, (9, 13)),
        (f"{LOOP}  # ...\n{RAISE}", 9, (9, 13)),
        (f"9: {LOOP}\n...\n13: {RAISE}", 9, (9, 13)),
        (f"9\t{LOOP}\n...\n13\t{RAISE}", 9, (9, 13)),
        (f"...\n{RAISE}\n...", 1, (13, 13)),
        ("def send(...) -> Response:", 4, (4, 8)),
        ("response = self.post(…)", 10, (10, 10)),
        ("self.post(request, ... 5)", 18, (18, 18)),
        ("self.post(request, timeout=5)\n...\nreturn response", 18, (18, 19)),
        ("self.post(request, timeout=5)\n...\nif response.ok:", 18, (10, 11)),
        ("hooks: tuple[Hook, ...] = (),", 1, (7, 7)),
        ("def close(self) -> None: ...", 1, (15, 15)),
        (f"hooks: tuple[Hook, ...] = (),\n...\n{RAISE}", 1, (7, 13)),
        (f"{RAISE}\n...\n{LOOP}", 9, None),
        (f"{LOOP}\n...\ntime.sleep(attempt)\n...\n{RAISE}", 9, None),
        (f"{RAISE}\n...\n{RAISE}", 13, None),
        (f"{LOOP}\n{RAISE}", 9, None),
        ("retries = ... 5", 2, None),
        ("if ... ok ... :", 11, None),
        ("# ...", 1, None),
        ("", 1, None),
    ],
)
def test_every_piece_must_be_there_in_order(quote, near, expected):
    assert lines(check(quote, near)) == expected


def test_a_bracket_that_a_gap_leaves_open_is_closed_by_its_own_line():
    filler = "log(step)\n" * 100
    code = f"reply = send(\n    request,\n)\n{filler}return reply.json(strict=True)\n"
    assert check("reply = send(...)\n...\nreturn reply.json(strict=True)", code=code).quote == (
        "reply = send(\n…\n)\n…\nreturn reply.json(strict=True)"
    )


def test_real_dots_are_no_gap():
    assert check("hooks: tuple[Hook, ...] = (),\n) -> Response:").quote == (
        "    hooks: tuple[Hook, ...] = (),\n) -> Response:"
    )


def test_a_very_long_true_quote_is_not_cut_inside_a_word():
    code = "\n".join(f"setting_number_{number} = {number}" for number in range(200))
    assert lines(check(code, code=code)) == (1, 87)


def test_an_elided_quote_cannot_confirm_a_guess_at_a_secret():
    key = f"ghp_{'a' * 36}"
    assert not check(f"access_key = ... {key}", code=f"access_key = '{key}'").verified


def test_deleted_lines_can_be_quoted_with_a_gap():
    cited = Cited(path="a.py", first_line=4, last_line=6, quote="lock.acquire()\n...\nlock.release()")
    assert deleted(cited, "=== a.py\n4 - lock.acquire()\n5 - work()\n6 - lock.release()").first_line == 4


def test_the_repair_names_each_failed_quote_and_its_true_cause():
    failed = [
        check(RAISE, path="http.py"),
        check(f"{LOOP}\n...\ntime.sleep(attempt)"),
        check("ok"),
        check(f"{LOOP}\n{RAISE}"),
        check(f"{RAISE}\n...\n{LOOP}"),
    ]
    assert [citation.fault for citation in failed] == snapshot(
        [
            "there is no file at that path that can be read",
            "the file does not have this text: time.sleep(attempt)",
            "it is too short to identify any code, so quote a whole line",
            "its lines do not follow each other in the file, and no `...` marks the gap",
            "its pieces are in another order in the file, or one of them is too short to place",
        ]
    )
    note = repair_note([check("retries = 3"), *failed])
    assert all(citation.fault in note and citation.quote in note for citation in failed)
    assert "retries = 3" not in note
    assert repair_note([check("retries = 3")]) == ""


def test_a_quote_of_several_lines_is_shown_as_code():
    assert check("if response.ok: return response").as_item(1) == snapshot("""\
  - <kbd>verified</kbd> `client.py:11-12`

    ```py
    if response.ok:
        return response
    ```\
""")
    assert check("retries = 3").as_item() == "- <kbd>verified</kbd> `client.py:2` `retries = 3`"


@pytest.mark.parametrize("depth", [0, 1])
@pytest.mark.parametrize("quote", ["```\n<img src=x> @ada", "a\n````\r@ada\n\t<b>", "a\n" * 30 + "@ada"])
def test_a_quote_cannot_leave_its_code_block(quote, depth):
    item = Citation(path="a.py", first_line=1, last_line=2, quote=quote).as_item(depth)
    assert not is_live("- An argument\n" + item.replace("<kbd>not found</kbd>", ""))
    assert item.count("\n") < 20


@pytest.mark.parametrize(
    ("quote", "shown"),
    [
        ("We keep the queue -- ... and drop the backups", "We keep the queue …"),
        ("We keep the queue ... (for ever)", "We keep the queue …"),
        ("We keep the queue ... for now", "We keep the queue … for now"),
        ("for now... probably", "for now... probably"),
    ],
)
def test_words_in_a_gap_are_never_shown_as_verified(quote, shown):
    line = "We keep the queue in Redis for now... probably. " + "It has served us well. " * 20
    in_file = verify(Cited(path="a.md", first_line=1, last_line=1, quote=quote), {"a.md": line})
    in_thread = look_up(quote, [Source("a comment", "", line)])
    assert (in_file.verified, in_file.quote) == (in_thread.verified, in_thread.quote) == (True, shown)


@pytest.mark.parametrize("blank", ["\f", "\x85", "\u2028"])
@pytest.mark.parametrize("depth", [0, 1])
def test_a_form_feed_does_not_end_a_quotes_code_block(blank, depth):
    quote = f"a = 1\n{blank}\n@property\n/ship"
    item = Citation(path="a.py", first_line=1, last_line=4, quote=quote).as_item(depth)
    blocks = [token.content for token in GITHUB.parse("- Why\n" + item) if token.type == "fence"]
    assert blocks == [f"{quote}\n"]
