"""`make gallery`: pictures, in `.cache/gallery`, of all that some tests make Wardmote post.

They are close to GitHub's rendering, and are not it: markdown-it, the stylesheet github-markdown-css, and Mermaid.
"""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from tests.operations.conftest import CHROMIUM

FOLDER = Path(__file__).parents[1] / ".cache/gallery"
TESTS = (
    "tests/debate/test_rounds.py::test_over_a_long_thread_all_rounds_read_one_cache_entry_and_the_result_is_the_same",
    "tests/test_decide.py::test_a_debate_becomes_the_next_record_with_no_model_call",
    (
        "tests/triage/test_issues.py::"
        "test_all_takes_each_open_issue_alone_and_skips_pull_requests_slices_and_labelled_ones"
    ),
    "tests/skill/test_writing.py::test_a_request_becomes_a_pull_request_with_its_trigger_table",
    "tests/skill/test_conversion.py::test_a_comment_opens_a_pull_request_and_no_secret_reaches_it_or_the_model",
    "tests/test_conversation.py::test_help_comes_from_the_registry",
    "tests/ship/test_loop.py::test_a_prd_goes_from_its_label_to_merged_pull_requests_until_only_the_qa_issue_is_left",
    "tests/consensus/test_voting.py::test_an_outlier_is_shown_word_for_word_and_flagged_if_its_point_is_real",
    "tests/done/test_check.py::test_a_red_check_has_annotations_and_one_comment_that_follows_it",
    "tests/split_prd/test_filing.py::test_a_prd_becomes_sub_issues_in_dependency_order",
)


class Collector:
    def __init__(self):
        self.posts = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        result = yield
        github = item.funcargs["github"]
        posts = [post for issue in github.issues.values() for post in (issue, *issue.comments)]
        texts = [post.body for post in posts if post.author.endswith("[bot]")]
        texts += [run["output"]["summary"] for run in github.check_runs if run["output"].get("summary")]
        self.posts |= {f"{item.path.stem.removeprefix('test_')}-{place}": text for place, text in enumerate(texts)}
        return result


def _checkbox(box):
    checked = "checked" if box[1] == "x" else ""
    return f"<li><input type=checkbox disabled {checked}>"


def _html(text):
    html = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"]).render(text)
    html = re.sub(r"<li>\[([ x])\]", _checkbox, html)
    html = re.sub(r"<blockquote>\n<p>\[!(\w+)\]", lambda alert: f"<blockquote><p><b>{alert[1].title()}</b>", html)
    return re.sub(r'(?s)<pre><code class="language-mermaid">(.*?)</code></pre>', r"<div class=mermaid>\1</div>", html)


def main():
    if pytest.main(["-q", *TESTS], plugins=[collector := Collector()]):
        raise SystemExit(1)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(viewport={"width": 900, "height": 700})
        for name, text in collector.posts.items():
            frame = "padding: 16px; border: 1px solid #d1d9e0; border-radius: 6px; font-size: 14px"
            page.set_content(f'<article class="markdown-body" style="{frame}">{_html(text)}</article>')
            page.add_style_tag(path=FOLDER / "node_modules/github-markdown-css/github-markdown-light.css")
            if "```mermaid" in text:
                page.add_script_tag(path=FOLDER / "node_modules/mermaid/dist/mermaid.min.js")
                page.evaluate("mermaid.run()")
            page.locator("article").screenshot(path=FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()
