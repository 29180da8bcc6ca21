import re

import pytest

from tests.done.project import CONFIG, FILES, PY, PY_TEST
from tests.standins.github import checks
from tests.standins.github.pulls import open_pull

ISSUE = "## Acceptance criteria\n\n- [x] Tax is a fifth\n- [ ] The tests pass\n"
TAX = {
    PY: FILES[PY] + "\n\ndef tax(amount):\n    return amount // 5\n",
    "tests/test_tax.py": "from shop import cart\n\n\ndef test_tax():\n    assert cart.tax(10) == 2\n",
}
SKIP = {PY_TEST: FILES[PY_TEST].replace("def test_discount", "@pytest.mark.skip\ndef test_discount")}
QUOTE = {"path": PY, "line": 10, "quote": "return amount // 5"}


def for_each_criterion(call, answer):
    """The reply to a request about several criteria. `answer` gives the judgement of a criterion's text."""
    asked = re.findall(r"(?s)(C\d+):\n<criterion>\n(.*?)\n</criterion>", call.task)
    return {"judgements": [{"id": id_} | answer(text) for id_, text in asked]}


class Gate:
    """A repository with one issue, and what people and CI do to its pull requests."""

    def __init__(self, world, claude):
        self.world, self.github, self.claude = world, world.github, claude
        self.github.files |= {path: FILES[path] for path in (PY, PY_TEST)}
        self.issue = self.github.open_issue("Add tax", ISSUE)
        self.github.clock_offset -= 600
        self.later()

    def later(self):
        """GitHub's clock starts behind, so that it can be moved on without getting ahead."""
        self.github.clock_offset += 10

    def configure(self, text):
        self.github.files[CONFIG] = text

    def open(self, changes=TAX, body="", *, ci="success", **more):
        self.issue.at = min(self.issue.at, self.github.timestamp(-1))
        self.pull = open_pull(self.github, changes, body, **more)
        self.later()
        if ci:
            self.ci(ci)
        return self.pull

    def ci(self, conclusion="success", commit=None, **more):
        commit = commit or self.pull.head
        event = checks.workflow(self.github, commit, conclusion, **more)
        checks.job(self.github, commit, "test", conclusion, path="ci.yml")
        return event

    def judged(self, status="met", evidence=(QUOTE,), **more):
        reply = {"evidence": list(evidence), "explanation": "It divides by five.", "status": status}
        self.claude.expect("Judgement", reply, **more)

    def judged_together(self, status="met", evidence=(QUOTE,), **more):
        """Give one answer to each criterion of a request that holds several."""
        reply = {"evidence": list(evidence), "explanation": "It divides by five.", "status": status}
        self.claude.expect("Judgements", lambda call: for_each_criterion(call, lambda text: reply), **more)

    def hear(self, event=None, **environment):
        """Let the Action handle the event, and give the check's conclusion, or None while it is pending."""
        self.result = self.world.action(event or self.pull.event(), "--lane", "checks", **environment)
        return self.run["conclusion"]

    def say(self, body, by="maintainer"):
        return self.hear(self.world.comment(body, by, self.pull.issue))

    @property
    def runs(self):
        return checks.own(self.github, self.pull.head)

    @property
    def run(self):
        return self.runs[-1]

    @property
    def summary(self):
        return self.steady(self.run["output"]["summary"])

    @property
    def ids(self):
        return re.findall(r"<sub>`(\w+)`</sub>", self.summary)

    def replies(self):
        return [self.steady(reply) for reply in self.world.replies()]

    def steady(self, text):
        text = text.replace("https://github.example/acme/shop", "").replace(self.pull.head, "HEAD")
        return re.sub(r"(/runs/|issuecomment-)\d+", r"\1N", text.replace(self.pull.head[:7], "HEAD"))

    def skim(self):
        """For a test about the check, and not about the comment that a red one brings."""
        assert all(reply.startswith("### ") for reply in self.replies())


@pytest.fixture
def gate(world, claude):
    return Gate(world, claude)
