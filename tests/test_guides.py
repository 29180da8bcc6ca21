"""Which guides for agents a repository has, which files a task names, and what a guide imports."""

import pytest

from bot.formats import guides
from bot.text.fitting import shared_out

PATHS = {
    *("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "README.md", "docs/style.md", "docs/my notes.md"),
    *("docs/__init__.md", "web/AGENTS.md", "web/app/cart.ts", "web/app/.claude/CLAUDE.md", "website/index.html"),
    *(f"lib/{name}/index.js" for name in "abcd"),
}


def test_a_guide_in_dot_claude_is_for_the_folder_above():
    assert guides.by_folder(PATHS) == {
        "": ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"),
        "web": ("web/AGENTS.md",),
        "web/app": ("web/app/.claude/CLAUDE.md",),
    }


@pytest.mark.parametrize(
    ("path", "over"),
    [("web/app/cart.ts", ["web", "web/app"]), ("web", ["web"]), ("website/index.html", []), ("README.md", [])],
)
def test_the_guides_for_a_path_are_those_of_the_folders_above_it(path, over):
    assert guides.folders_over([path], ["web/app", "web"]) == over


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("It is in `web/app/cart.ts`.", ["web/app/cart.ts"]),
        ("See cart.ts:12, please.", ["web/app/cart.ts"]),
        ("Look under ./web/app/.", ["web/app"]),
        ("https://github.com/acme/shop/blob/main/web/app/cart.ts#L3", ["web/app/cart.ts"]),
        ('File "/home/me/shop/web/app/cart.ts", line 3', ["web/app/cart.ts"]),
        ("The web page is slow, and so is index.js", []),
        ("https://example.com/docs", []),
    ],
)
def test_a_task_names_files_by_their_path_their_end_a_link_or_a_trace(text, named):
    assert guides.named(text, PATHS) == named


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("See @README.md, and (@docs/style.md).", ["README.md", "docs/style.md"], []),
        ("- **@./docs/style.md#names**\n- @docs/__init__.md", ["docs/style.md", "docs/__init__.md"], []),
        (r"@docs/my\ notes.md", ["docs/my notes.md"], []),
        ("`@README.md`\n\n```\n@README.md\n```\n\n    @README.md\n\n<!-- @README.md -->", [], []),
        ("Ask @octocat or me@README.md about @types/node.", [], []),
        ("@~/.claude/mine.md @/etc/hosts @../up.md", [], ["~/.claude/mine.md", "/etc/hosts", "../up.md"]),
    ],
)
def test_an_import_is_a_file_of_the_repository_that_is_named_outside_code(text, inside, outside):
    assert guides.imports("CLAUDE.md", text, PATHS) == (inside, outside)


def test_an_import_is_relative_to_the_file_that_has_it():
    assert guides.imports(".claude/CLAUDE.md", "@../AGENTS.md @README.md", PATHS) == (["AGENTS.md"], [])


def test_a_long_text_is_cut_at_a_line_and_crowds_no_short_one_out():
    assert shared_out(["one\ntwo\nthree\nfour", "short"], 15) == ["one\ntwo", "short"]
