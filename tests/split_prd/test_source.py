"""What is typed after `/split-prd`: a file's name, free text, or both."""

import pytest

from bot.commands.split_prd.source import file_and_guidance


@pytest.mark.parametrize(
    "typed",
    [
        "docs/prd.md",
        "docs/prd.dm",
        "docs/prd",
        "PRD",
        "docs\\prd.md",
        "Wish lists PRD (v2).docx",
        "docs/wish lists.PDF",
        "Product Design Docs/prd.md",
        "文档/需求",
        "需求.md",
        "`docs/wish lists`",
        '"wish lists.md"',
        "[the PRD](https://github.com/acme/shop/blob/main/prd.md)",
        "https://github.com/acme/shop/blob/main/prd.md",
    ],
)
def test_a_name_is_a_file_even_if_it_is_mistyped(typed):
    assert file_and_guidance(typed) == (typed, "")


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "make the slices smaller",
        "fold #5 into #4.\nKeep the rest.",
        "import/export is one slice",
        "follow the order in docs/roadmap.md",
        "leave README.md for the last slice",
        "`search` is a slice of its own",
        '"make the slices smaller"',
        "把切片拆得更小",
    ],
)
def test_free_text_is_guidance(typed):
    assert file_and_guidance(typed) == ("", typed)


@pytest.mark.parametrize("name", ["docs/prd.md", "docs/wish lists.docx", "`wish lists.md`"])
@pytest.mark.parametrize("between", [" ", ", ", "\r\n"])
def test_guidance_can_follow_a_name(name, between):
    assert file_and_guidance(f"{name}{between}keep slices small") == (name, "keep slices small")
