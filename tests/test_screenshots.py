import asyncio
import base64
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.agents.screenshots import MAX_BYTES, gather
from bot.formats.image_headers import read_header
from bot.formats.pictures import is_attachment, shown_in
from bot.services.durable.steps import Steps
from bot.services.github.auth import Token
from bot.services.github.http import Http, Pacer
from bot.services.github.repo import Repo
from bot.settings import Settings
from tests.standins.github import REPO
from tests.standins.github.attachments import png
from tests.standins.loopback import Loopback, Reply

COM, ENTERPRISE = "https://github.com", "https://git.example"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\ufeff![one](a)\r\n\r\n- [![two](b 'Title')](link)", ["a", "b"]),
        (
            '<img width="9" alt="Image" src="a?x=1&amp;y=2" />\nand <IMG\nSRC=b> <img src=\'c\'>',
            ["a?x=1&y=2", "b", "c"],
        ),
        ("| Before | After |\n|-|-|\n| ![](a) | <img src=b> |", ["a", "b"]),
        ("<details>\n\n![][ref]\n\n</details>\n\n[ref]: a", ["a"]),
        ("`![](a)`\n\n```\n<img src=b>\n```\n\n    ![](c)\n\n<!-- ![](d) <img src=e> -->", []),
        ("[a link](a), ![Uploading shot.png…]() and <img data-src=b>", []),
        ("[" * 60_000 + "![](a) <img src=b>", ["a", "b"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_pictures_that_a_post_shows(text, shown):
    assert shown_in(text) == shown


@pytest.mark.parametrize(
    ("web", "url", "is_allowed"),
    [
        (COM, f"{COM}/user-attachments/assets/0a-1b", True),
        (COM, "https://GitHub.com/acme/.github/assets/15/0a-1b#gh-dark-mode-only", True),
        (COM, "https://user-images.githubusercontent.com/15/2-0a.png", True),
        (COM, "https://private-user-images.githubusercontent.com/15/2-0a.png?jwt=a.b-c", True),
        (COM, "https://github-production-user-asset-6210df.s3.amazonaws.com/15/2-0a.png?X-Amz-Date=1&b=%2F", True),
        (COM, "https://github-production-user-asset-other.s3.amazonaws.com/15/2-0a.png", False),
        (COM, "https://camo.githubusercontent.com/0a/1b", False),
        (COM, "https://raw.githubusercontent.com/acme/shop/main/a.png", False),
        (COM, f"{COM}/acme/shop/raw/main/a.png", False),
        (COM, "http://github.com/user-attachments/assets/0a", False),
        (COM, "https://github.com:8443/user-attachments/assets/0a", False),
        (COM, "https://github.com.other.example/user-attachments/assets/0a", False),
        (COM, "https://github.com@other.example/user-attachments/assets/0a", False),
        (COM, "https://other.example\\@github.com/user-attachments/assets/0a", False),
        (COM, f"https://other.example/?{COM}/user-attachments/assets/0a", False),
        (COM, f"{COM}/user-attachments/assets/..", False),
        (COM, f"{COM}/user-attachments/assets/..#", False),
        (COM, f"{COM}/user-attachments/assets/%2e%2e", False),
        (COM, f"{COM}/user-attachments/assets/0a\n", False),
        (COM, "/user-attachments/assets/0a", False),
        (ENTERPRISE, f"{ENTERPRISE}/user-attachments/assets/0a", True),
        (ENTERPRISE, f"{ENTERPRISE}/storage/user/5/files/0a", True),
        (ENTERPRISE, "https://media.git.example/user/5/files/0a?token=b", True),
        (ENTERPRISE, f"{ENTERPRISE}/api/v3/user", False),
        (ENTERPRISE, "https://pages.git.example/user/5/files/0a", False),
        (ENTERPRISE, "https://user-images.githubusercontent.com/15/2-0a.png", False),
    ],
)
def test_only_githubs_own_attachments_may_be_fetched(web, url, is_allowed):
    assert is_attachment(url, web) is is_allowed


def webp(kind, payload):
    return b"RIFF" + struct.pack("<I", 12 + len(payload)) + b"WEBP" + kind + struct.pack("<I", len(payload)) + payload


FILES = [
    ("png", png(300, 200)),
    ("jpeg", b"\xff\xd8\xff\xe1\0\x04\xff\xd9\xff\xff\xc2\0\x08\x08\0\xc8\x01\x2c\x01\xff\xd9"),
    ("gif", b"GIF89a\x2c\x01\xc8\0\0\0\0\0;"),
    ("webp", webp(b"VP8 ", b"\0\0\0\x9d\x01\x2a\x2c\x01\xc8\0")),
    ("webp", webp(b"VP8L", b"\x2f" + struct.pack("<I", 299 | 199 << 14))),
    ("webp", webp(b"VP8X", b"\0\0\0\0\x2b\x01\0\xc7\0\0")),
]


@pytest.mark.parametrize(("kind", "data"), FILES, ids=[kind for kind, _ in FILES])
def test_a_picture_is_typed_and_measured_by_its_bytes_and_must_be_whole(kind, data):
    assert read_header(data) == (f"image/{kind}", 300, 200)
    assert [length for length in range(len(data)) if read_header(data[:length])] == []


@given(st.sampled_from(FILES), st.integers(0, 40), st.binary(max_size=8))
def test_damaged_bytes_give_a_usable_header_or_none(file, at, damage):
    header = read_header(file[1][:at] + damage + file[1][at + len(damage) :])
    assert header is None or min(header.width, header.height) > 0


class Elsewhere(Loopback):
    """Another host, which has a picture at every address."""

    def __init__(self):
        super().__init__()
        self.requests = []

    def answer(self, request):
        self.requests.append(request)
        return Reply(200, png())


@pytest.fixture
def elsewhere():
    with Elsewhere() as server:
        yield server


@pytest.fixture
def look(github):
    """Gather the pictures of issue 1. The names of the steps that it took are in `look.steps`."""
    repo = Repo(Settings(), REPO, Token(Settings(), "workflow-token"))

    async def record(name, run):
        look.steps.append(name)
        return await run()

    def look(can_see=True):
        thread = asyncio.run(repo.thread(1))
        github.traffic.clear()
        look.steps = []
        return asyncio.run(gather(repo, thread, Steps(record), can_see=can_see))

    return look


def showing(*urls):
    return "\n".join(f"![Image]({url})" for url in urls)


def test_the_pictures_of_an_issue_and_its_comments_are_fetched_once_and_with_no_login(github, look, tmp_path):
    (tmp_path / ".netrc").write_text("default login someone password something")
    first, second = github.attachments.add(png()), github.attachments.add(FILES[2][1])
    issue = github.open_issue("Broken", showing(first))
    github.add_comment(issue, "reader", f'> {showing(first)}\n\n<img width="9" src="{second}" />')
    images, note = look()
    assert [(image.name, image.media_type, base64.b64decode(image.data)) for image in images] == [
        ("Screenshot 1, from the issue's text (its address has 000000000001)", "image/png", png()),
        ("Screenshot 2, from a comment by reader (its address has 000000000002)", "image/gif", FILES[2][1]),
    ]
    assert (note, look.steps) == ("", ["screenshots"])
    assert [request.headers.get("authorization") for request in github.attachments.requests] == [None] * 4


def test_a_private_repositorys_pictures_come_by_addresses_that_are_freshly_signed(github, look):
    github.is_private = True
    first, second = (github.attachments.add(png(width), is_private=True) for width in (1, 2))
    github.add_comment(github.open_issue("Broken", showing(first)), "reader", showing(first, second))
    for github.attachments.signature in ("first", "later"):
        images, note = look()
        assert ([base64.b64decode(image.data) for image in images], note) == ([png(1), png(2)], "")
    assert [request for request in github.requests(path="/issues/") if "if-none-match" in request.headers] == []


def test_a_private_picture_stays_out_of_a_public_thread(github, look):
    github.open_issue("Broken", showing(github.attachments.add(png(), is_private=True)))
    assert look() == ((), "The model did not see 1 picture in the thread: not available from GitHub.")


def test_a_thread_without_pictures_costs_nothing(github, look):
    issue = github.open_issue("Broken", "No `![picture](here)`.")
    github.add_comment(issue, "coverage[bot]", showing("https://badges.example/90.svg"))
    assert (look(), look(can_see=False)) == (((), ""), ((), ""))
    assert (look.steps, github.requests()) == ([], [])


def test_nothing_is_fetched_for_a_model_that_cannot_see(github, look):
    github.open_issue("Broken", showing(github.attachments.add(png()), github.attachments.add(png())))
    assert look(can_see=False) == ((), "The model cannot see pictures, so it did not see the thread's 2 pictures.")
    assert (look.steps, github.requests(), github.attachments.requests) == ([], [], [])


@pytest.mark.parametrize("is_private", [False, True])
def test_another_host_is_never_asked_even_by_a_redirect(github, look, elsewhere, is_private):
    github.is_private, url = is_private, f"{elsewhere.origin}/user-attachments/assets/0a"
    redirects = [github.attachments.add(Reply(302, b"", {"Location": to})) for to in (url, "/api/v3/user", "//[")]
    github.open_issue("Broken", showing(url, *redirects))
    assert look() == (
        (),
        "The model did not see 4 pictures in the thread: 3 not available from GitHub; 1 not attached on GitHub.",
    )
    assert (elsewhere.requests, github.requests(path="/user$")) == ([], [])


def test_the_token_goes_only_to_the_apis_own_host(github, elsewhere):
    url = github.attachments.add(Reply(302, b"", {"Location": f"{elsewhere.origin}/a"}))
    http = Http(github.api, Token(Settings(), "workflow-token"), Pacer(0))
    assert asyncio.run(http.fetch(url, lambda url: True, 1_000, with_token=True)) == png()
    assert {request.headers.get("authorization") for request in github.attachments.requests} == {
        "Bearer workflow-token"
    }
    assert [request.headers.get("authorization") for request in elsewhere.requests] == [None]


@pytest.mark.parametrize(
    ("file", "why"),
    [
        (lambda: png(padding=MAX_BYTES), "larger than 3.75 MB or 8,000 pixels a side"),
        (lambda: Reply(chunks=iter(lambda: bytes(100_000), None)), "larger than 3.75 MB or 8,000 pixels a side"),
        (lambda: png(1, 8_001), "larger than 3.75 MB or 8,000 pixels a side"),
        (lambda: b"<svg></svg>", "not a whole PNG, JPEG, GIF or WebP file"),
        (lambda: Reply(503, b""), "not available from GitHub"),
        (lambda: Reply(302, b"", {"Location": "?jwt=first"}), "not available from GitHub"),
    ],
    ids=["long", "endless", "tall", "svg", "failing", "circular"],
)
def test_a_picture_that_cannot_be_shown_is_reported_and_the_others_are_shown(github, look, file, why):
    github.open_issue("Broken", showing(github.attachments.add(file()), github.attachments.add(png(1, 8_000))))
    images, note = look()
    assert [base64.b64decode(image.data) for image in images] == [png(1, 8_000)]
    assert note == f"The model did not see 1 picture in the thread: {why}."


def test_of_too_many_pictures_the_first_and_the_last_are_shown(github, look):
    github.open_issue("Broken", showing(*(github.attachments.add(png(width)) for width in range(1, 10))))
    images, note = look()
    assert [read_header(base64.b64decode(image.data)).width for image in images] == [1, 2, 3, 7, 8, 9]
    assert note == "The model did not see 3 pictures in the thread: past the limit of 6 pictures."
    assert len(github.attachments.requests) == 2 * 6


def test_pictures_have_a_limit_in_all(github, look):
    sizes = [3_700_000, 3_700_000, 3_700_000, 0]
    github.open_issue("Broken", showing(*(github.attachments.add(png(padding=size)) for size in sizes)))
    images, note = look()
    assert (len(images), note) == (3, "The model did not see 1 picture in the thread: past the limit of 9 MB in all.")
