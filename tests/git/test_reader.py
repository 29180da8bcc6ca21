"""What the one reader gives, from a clone that real git fetches."""

import asyncio
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.analysis import diffs
from bot.domain import Change
from bot.services.git.grep import Query, matching_files
from bot.services.git.hunks import with_hunks
from tests.standins.github.code import commit, resolve
from tests.standins.github.git import Link, Submodule, blob_id, downloads

CART = "".join(f"line {number}\n" for number in range(1, 31))
FILES = {
    "shop/cart.py": CART,
    "shop/[id].py": "Grüße\r\n",
    "docs/cart.py": Link("../shop/cart.py"),
    "outside": Link("../../etc/passwd"),
    "loop": Link("loop"),
    "lib": Submodule("1" * 40),
    "big.txt": "needle\n" * 200_000,
    os.fsdecode(b"caf\xe9.txt"): "A Needle\n",
}


@pytest.fixture
def start(github):
    github.files |= FILES
    return resolve(github)


@pytest.fixture
def reader(open_repo):
    return open_repo().reader


async def found(reader, commit_, text):
    return await matching_files(reader.source, commit_, Query(re.escape(text), ignores_case=True))


def test_listing_downloads_no_file_and_reading_only_those_asked_for(reader, github, start):
    assert list(asyncio.run(reader.files(start, ["shop"]))) == ["shop/[id].py", "shop/cart.py"]
    assert asyncio.run(reader.read(start, "shop/cart.py")) == CART.encode()
    trees, blobs = downloads(github)
    assert "deepen 1" in trees
    assert "filter blob:none" in trees
    assert (blobs.count("want "), blob_id(CART) in blobs) == (1, True)


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("shop/[id].py", "Grüße\r\n".encode()),
        ("docs/cart.py", CART.encode()),
        ("big.txt", b" " * 1_000_001),
        *((path, None) for path in ["outside", "loop", "lib", "shop", "shop/*.py", "../x", "/etc/passwd", "", "a\0"]),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_path_is_taken_literally_and_never_leads_out_of_the_commit(reader, start, path, data):
    assert asyncio.run(reader.read(start, path)) == data


def test_search_ignores_case_and_never_downloads_a_large_file(reader, github, start):
    asyncio.run(reader.files(start))  # so the commit is there first, without its files
    assert asyncio.run(found(reader, start, "NEEDLE")) == ["caf\ufffd.txt"]
    assert asyncio.run(found(reader, start, "GRÜ")) == ["shop/[id].py"]
    assert [asyncio.run(found(reader, start, text)) for text in ("--help", "l.ne")] == [[], []]
    assert len(downloads(github)) == 2
    assert "big.txt" not in asyncio.run(reader.small_files(start))


def test_a_later_commit_brings_only_what_is_new(reader, github, start, tmp_path):
    github.files["data.txt"] = os.urandom(200_000).hex()
    first = resolve(github)
    asyncio.run(reader.small_files(first))
    second = commit(github, first, {"new.txt": "A needle\n"})
    assert asyncio.run(found(reader, second, "needle")) == ["caf\ufffd.txt", "new.txt"]
    small, large = sorted(pack.stat().st_size for pack in tmp_path.glob("clones/**/*.pack"))
    assert small < 2_000 < 200_000 < large


def test_a_diff_has_both_sides_renames_and_submodules(reader, github, start):
    edits = {"shop/cart.py": None, "shop/basket.py": CART.replace("line 9\n", "nine\n"), "lib": Submodule("2" * 40)}
    head = commit(github, start, edits | {"big.txt": "small\n", "logo.png": b"\x89PNG\0"})
    changes = {change.path: change for change in asyncio.run(reader.changes(start, head))}
    assert {path: change.unread for path, change in changes.items() if change.unread} == {
        "big.txt": "too large",
        "logo.png": "binary",
    }
    assert diffs.edited_lines(changes["lib"]) == ([f"Subproject commit {'1' * 40}"], [f"Subproject commit {'2' * 40}"])
    assert changes["shop/basket.py"].old_path == "shop/cart.py"
    assert diffs.with_line_numbers(changes["shop/basket.py"]).split("\n")[2:6] == [
        "8   line 8",
        "9 - line 9",
        "9 + nine",
        "10   line 10",
    ]


def test_a_folder_that_is_named_like_media_hides_no_file_from_a_diff_with_renames(reader, github, start):
    edits = {"shop/cart.py": None, "icons.png/cart.py": CART, "deep/Pack.ZIP/new.py": "x = 1\n"}
    changes = asyncio.run(reader.changes(start, commit(github, start, edits)))
    assert [(change.old_path, change.path, change.unread) for change in changes] == [
        ("deep/Pack.ZIP/new.py", "deep/Pack.ZIP/new.py", ""),
        ("shop/cart.py", "icons.png/cart.py", ""),
    ]


def test_history_deepens_a_shallow_clone_and_follows_a_path(reader, github, start):
    line = [start]
    for number in range(6):
        line.append(commit(github, line[-1], {f"{number % 2}.txt": str(number)}, f"Step {number}\n\nWhy."))
    [last] = asyncio.run(reader.history(line[-1], depth=1))
    assert (last.id, last.parents, last.author, last.message) == (line[-1], (line[-2],), "Writer", "Step 5\n\nWhy.")
    assert [entry.id for entry in asyncio.run(reader.history(line[-1], "0.txt", depth=4))] == [line[5], line[3]]
    assert [entry.id for entry in asyncio.run(reader.history(line[-1]))] == line[::-1]


def test_a_commit_has_its_files_even_if_history_had_brought_it_without_them(reader, github, start):
    child = commit(github, start, {"shop/cart.py": "Rewritten\n"})
    asyncio.run(reader.small_files(child))
    asyncio.run(reader.history(child))
    assert asyncio.run(found(reader, start, "line 30")) == ["shop/cart.py"]


LINES = ["a\n", "b\n", "\n", "@@ -1 +1 @@\n", "diff --git a/before/0 b/after/0\n", "\\ x\n", "é\f\r", "c"]
TEXT = st.lists(st.sampled_from(LINES), max_size=25).map("".join)


@settings(max_examples=40)
@given(st.lists(st.tuples(TEXT, TEXT), max_size=8))
def test_hunks_lead_from_one_side_to_the_other_whether_or_not_git_found_them(pairs):
    plain = [Change(path="a", old_path="a", before=before, after=after) for before, after in pairs]
    for change in [*plain, *asyncio.run(with_hunks(plain))]:
        lines = [line for block in diffs.blocks(change, 1_000) for line in block]
        before, after = ([text for _, sign, text in lines if sign != other] for other in "+-")
        assert (before, after) == (([], []) if change.before == change.after else diffs.sides(change))
