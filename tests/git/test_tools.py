"""What each read-only tool gives an agent, from a clone that real git fetches."""

import asyncio
import re

import pytest

from bot.agents.code_tools import CodeTools
from bot.agents.scout.excerpts import Copier, Span
from bot.agents.tools import read_only
from bot.services.durable.steps import Steps
from tests.standins.github.code import commit, resolve
from tests.standins.github.git import downloads
from tests.standins.tools import span

TOKEN = f"ghp_{'a' * 36}"
KEY = "-----BEGIN PRIVATE KEY-----\n" + "MIIEplanted\n" * 9 + "-----END PRIVATE KEY-----\n"
LONG = "".join(f"def step_{number}():\n    return {number}\n\n" for number in range(1_000))
CART = """\
import math


class Cart:
    @property
    def total(self):
        price = sum(self.items)
        return math.ceil(price)

    def clear(self):
        self.items = []
"""
FILES = {
    "shop/cart.py": CART,
    "shop/long.py": LONG,
    "shop/[id].py": "\ufeffceil = 1\r\nfloor = 2\r\n",
    "api/cart_pb2.py": "ceil = 0\n",
    "docs/cart.md": "We ceil prices.\n",
    "a_tests/test_cart.py": "assert ceil\n",
    "conf.py": f"TOKEN = '{TOKEN}'\nPEM = '''\n{KEY}'''\nDEBUG = True\n",
    ".env": "PASSWORD=planted\n",
    "logo.png": b"\x89PNG\0ceil",
}


@pytest.fixture
def code(github, open_repo):
    github.files |= FILES
    repo = open_repo()
    return lambda at=None: CodeTools(repo, at or resolve(github))


@pytest.fixture
def use(code):
    def use(name, at=None, window=200_000, **given):
        [tool] = [tool for tool in read_only(code(at), Steps(), window=window) if tool.name == name]
        return asyncio.run(tool.run(tool.takes(**given)))

    return use


def test_files_are_listed_with_sizes_and_a_large_folder_by_its_subfolders(use, github):
    assert use("list_files", path="./shop/") == f"shop/[id].py 24\nshop/cart.py {len(CART)}\nshop/long.py {len(LONG)}"
    assert use("list_files", path="**/*.{md,png}") == "logo.png 9\ndocs/cart.md 16"
    many = commit(github, resolve(github), {f"data/{number}.txt": "" for number in range(301)})
    root = use("list_files", many).split("\n")
    assert ("data/ (301 files)" in root, "logo.png 9" in root, any(".env" in line for line in root)) == (
        True,
        True,
        False,
    )


def test_any_range_is_read_with_its_numbers_however_it_is_asked_for(use):
    wanted = "shop/long.py, lines 2401-2402 of 3000:\n2401: def step_800():\n2402:     return 800"
    assert use("read_file", path="shop/long.py", first_line=2401, last_line=2402) == wanted
    assert (
        use("read_file", path="shop/long.py:2401-2402") == use("read_file", path="/shop/long.py#L2401-L2402") == wanted
    )
    assert (
        use("read_file", path="shop/[id].py", last_line=-1)
        == "shop/[id].py, lines 1-2 of 2:\n1: ceil = 1\n2: floor = 2"
    )
    assert use("read_file", path="shop/cart.py", first_line=50) == "That range is empty. `shop/cart.py` has 11 lines."
    assert use("read_file", path="shop") == "`shop` is a folder. Use list_files."
    assert use("read_file", path="logo.png") == "`logo.png` is not a text file."
    assert use("read_file", path="src/Cart.py").endswith("These have that name: shop/cart.py")


def test_following_the_pages_of_a_file_gives_every_line_once(use):
    numbers, first = [], 1
    while first:
        page = use("read_file", path="shop/long.py", first_line=first)
        numbers += map(int, re.findall(r"(?m)^(\d+):", page))
        first = int(more[1]) if (more := re.search(r"first_line=(\d+)\.\]$", page)) else 0
    assert numbers == list(range(1, 3001))


def test_search_puts_source_before_tests_docs_and_generated_files(use):
    assert re.findall("=== (.*)", use("search", pattern=r"\bceil\b")) == [
        "shop/[id].py",
        "shop/cart.py",
        "a_tests/test_cart.py",
        "docs/cart.md",
        "api/cart_pb2.py",
    ]
    assert use("search", pattern=r"CEIL\(", ignore_case=True, context=1, path="shop") == (
        "=== shop/cart.py\n[line 8 is in Cart > total, lines 5-8]\n"
        "7:         price = sum(self.items)\n8:         return math.ceil(price)\n9:"
    )
    assert use("search", pattern=r"= \d$", path="shop/[id].py") == "=== shop/[id].py\n1: ceil = 1\n2: floor = 2"
    assert use("search", pattern="--help") == "No line matches."
    assert use("search", pattern="ceil", path="lib") == "No readable file is at `lib`."
    assert "missing closing parenthesis" in use("search", pattern="ceil(")


def test_one_file_does_not_crowd_out_the_others_and_its_pages_hold_every_match(use):
    assert use("search", pattern="return").endswith("[988 more in this file. Give it as `path` to see them all.]")
    assert use("search", pattern=r"return \d\d$").count("return") == 90  # as there is room for them
    pages = [use("search", pattern="return", path="shop/long.py", page=page) for page in range(1, 7)]
    assert re.findall(r"return (\d+)", "\n".join(pages)) == [str(number) for number in range(1_000)]
    assert pages[0].endswith("from shop/long.py on. Narrow the search, or ask for page=2.]")
    assert pages[1].startswith("=== shop/long.py\n")
    assert pages[-1] == "There are no more matches."


def test_a_picture_that_is_embedded_in_a_document_is_never_shown(use, github):
    text = f"Totals are rounded. ![](data:image/png;base64,{'iVBO' * 50})\nSo is tax.\n"
    github.files |= {"docs/prd.md": text, "shop/logo.py": text}
    assert use("read_file", path="docs/prd.md").endswith("1: Totals are rounded. ![](data:…)\n2: So is tax.")
    assert use("search", pattern="are rounded", path="docs") == "=== docs/prd.md\n1: Totals are rounded. ![](data:…)"
    assert "iVBO" in use("read_file", path="shop/logo.py")


def test_a_search_cannot_confirm_a_guess_at_a_secret(use):
    assert {use("search", pattern=guess) for guess in ("ghp_aaa", "ghp_b", "MIIE", "PASSWORD=pl")} == {
        "No line matches."
    }
    assert "planted" not in use("search", pattern="DEBUG", context=20) + use("read_file", path="conf.py", first_line=5)
    assert use("search", pattern="DEBUG") == "=== conf.py\n15: DEBUG = True"


@pytest.mark.parametrize("most_paths", [1_000, 2], ids=["files named", "secrets skipped"])
def test_a_pattern_sees_one_line_and_no_file_of_secrets(use, github, monkeypatch, most_paths):
    monkeypatch.setattr("bot.services.git.grep.MOST_PATHS", most_paths)
    github.files[".env"] = f"PASSWORD={'planted' * 9}\n"
    assert use("search", pattern=r"PASSWORD=p(.*)*(.*)*\d\d") == "No line matches."
    assert use("search", pattern=r"PEM(?![\s\S]*MIIEp)").endswith("\n2: PEM = '''")
    assert use("search", pattern=r"\ADEBUG = True(?!\s)") == "=== conf.py\n15: DEBUG = True"
    assert use("search", pattern="^ceil = 1") == "=== shop/[id].py\n1: ceil = 1"


def test_a_file_outside_the_path_cannot_spoil_a_search(use, github):
    github.files["bundle.js"] = "a=ceil(b);" * 70_000
    assert "backtracks too much" in use("search", pattern=r"\w+.*ceil.*\d")
    assert use("search", pattern=r"\w+.*ceil.*\d", path="docs") == "No line matches."


def test_an_outline_gives_each_definition_with_its_lines_in_pages(use):
    assert use("outline", path="shop/cart.py") == (
        "shop/cart.py, 11 lines:\n4-11 class Cart\n  5-8 def total(self)\n  10-11 def clear(self)"
    )
    assert re.search(
        r"\[Page 1 of \d+\. For more, ask again with page=2\.\]$", use("outline", window=12_000, path="shop/long.py")
    )


def test_history_is_fetched_once_and_gives_the_log_a_commit_and_blame(use, github):
    start = resolve(github)
    rounded = commit(github, start, {"shop/cart.py": CART.replace("ceil", "floor")}, "Round down\n\nThe law says so.")
    head = commit(github, rounded, {"docs/cart.md": "We round down.\n"}, "Say so")
    heading, *commits = use("log", head, path="shop").split("\n")
    assert (heading, [line[:10] for line in commits]) == ("2 commits changed `shop`.", [rounded[:10], start[:10]])
    assert use("log", head, message="LAW").endswith(" Writer: Round down")
    assert len(downloads(github)) == 2
    shown = use("show_commit", head, commit=rounded[:7])
    assert "The law says so." in shown
    assert "8 -         return math.ceil(price)\n8 +         return math.floor(price)" in shown
    blamed = use("blame", head, path="shop/cart.py", first_line=7, last_line=8).split("\n")
    assert [line[:10] for line in blamed] == [start[:10], "  7:      ", rounded[:10], "  8:      "]
    assert blamed[0].endswith("[or before: the file's history ends here]")


def test_secrets_stay_unreadable_in_history_and_so_do_other_branches(use, github):
    start = resolve(github)
    added = commit(github, start, {"db.txt": "planted in db\n", "id_rsa": "planted\n"}, f"Add {TOKEN}")
    rotated = commit(github, added, {"conf.py": FILES["conf.py"].replace("planted\n", "planted2\n", 5)})
    moves = {"db.txt": None, "secrets.txt": "planted in db\n", "id_rsa": None, ".env": None, "env.txt": "x\n"}
    head = commit(github, rotated, moves)
    aside = commit(github, start, {"plan.md": "planted\n"})
    use("read_file", aside, path="plan.md")
    seen = [use("show_commit", head, commit=one) for one in (start, added, rotated, head, aside)]
    seen += [use("show_commit", head, commit=start, path=".env"), use("log", head), use("log", head, path=".env")]
    seen += [use("blame", head, path=path, first_line=1, last_line=20) for path in ("conf.py", "secrets.txt")]
    assert not re.search("planted|ghp_", "\n".join(seen))
    assert ("=== env.txt\n1 + x" in seen[3], seen[4]) == (True, "No commit in the log has that id.")


def test_blame_stops_where_a_file_was_moved_without_fetching_what_it_was(use, github):
    moved = commit(github, resolve(github), {"shop/cart.py": None, "shop/basket.py": CART + "# end\n"}, "Move")
    head = commit(github, moved, {"new.txt": "New\n"})
    assert "Move [or before" in use("blame", head, path="shop/basket.py", first_line=1, last_line=1)


def test_log_and_blame_say_where_a_file_came_from_unless_that_was_a_file_of_secrets(use, github):
    gone = dict.fromkeys(["shop/cart.py", "docs/cart.md", ".env"])
    new = {
        "src/cart.py": CART + "# end\n",
        "guide.md": FILES["docs/cart.md"],
        "env.txt": FILES[".env"],
        "new.py": "x\n",
    }
    head = commit(github, resolve(github), gone | new)
    assert [re.findall("moved it from `(.+)`", use("log", head, path=path)) for path in new] == [
        ["shop/cart.py"],
        ["docs/cart.md"],
        [],
        [],
    ]
    assert "moved it from `shop/cart.py`" in use("blame", head, path="src/cart.py", first_line=1, last_line=1)


def test_a_failed_download_is_told_to_the_agent(use, github):
    github.fail("GET", "/info/refs", 403)
    assert use("read_file", path="shop/cart.py").startswith("That failed. It could not be downloaded")


def test_named_lines_become_whole_functions_while_there_is_room(code):
    def copy(tokens, *spans):
        return asyncio.run(Copier(code()).copy([Span(**one) for one in spans], tokens))

    whole = copy(1_000, span("shop/long.py", 2402), span("./shop/cart.py", 7), span("shop/cart.py", 8), span(".env", 1))
    assert whole.text.split("\n") == [
        "=== shop/long.py",
        "2401: def step_800():",
        "2402:     return 800",
        "=== shop/cart.py",
        "[inside class Cart]",
        "5:     @property",
        "6:     def total(self):",
        "7:         price = sum(self.items)",
        "8:         return math.ceil(price)",
    ]
    tight = copy(20, span("shop/long.py", 1, 900), span("shop/cart.py", 7))
    assert tight.text == "=== shop/cart.py\n[inside class Cart, def total(self)]\n7:         price = sum(self.items)"
    assert tight.left_out == ("shop/long.py:1-900",)
