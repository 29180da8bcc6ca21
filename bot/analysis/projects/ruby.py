"""Ruby projects that use Bundler."""

import re
from collections.abc import Iterator

from bot.analysis.projects.project import Project
from bot.analysis.projects.recipes import Candidate, Recipe

FILES = ("Gemfile", "Rakefile", ".rspec", ".rubocop.yml", ".standard.yml", ".ruby-version")
SOURCES = r".*\.rb"

_SETUP = "bundle config set --global path ~/.gems && bundle install"


def recipes(project: Project) -> Iterator[Recipe]:
    """Yield the recipe for a project with a Gemfile."""
    files = project.files
    if not files.has("Gemfile"):
        return
    gems = "".join(map(files.text, ["Gemfile", *files.matching(r"[^/]+\.gemspec")]))
    # Bundler installs an optional group only on request.
    installed = re.sub(r"(?ms)^group [^\n]*optional: true.*?^end", "", gems)
    linters = [name for name in ("standard", "rubocop") if re.search(rf"""["']{name}\b""", installed)]
    linter = {"standard": "standardrb", "rubocop": "rubocop"}[linters[0]] if linters else None
    checkers = (("sorbet/config", "srb tc"), ("Steepfile", "steep check"))
    yield Recipe.of(
        Candidate(_SETUP, "Gemfile"),
        {
            "test": [found.after("bundle exec ") for found in _tests(project, gems)],
            "typecheck": [Candidate(f"bundle exec {command}", name) for name, command in checkers if files.has(name)],
            "lint": [Candidate(f"bundle exec {linter}", "Gemfile")] if linter else [],
        },
    )


def _tests(project: Project, gems: str) -> Iterator[Candidate]:
    """Yield the test runner before Rake's default task, which often lints too."""
    files, rakefile = project.files, project.files.text("Rakefile")
    if files.has(".rspec") or ("rspec" in gems and files.has("spec")):
        yield Candidate("rspec", ".rspec" if files.has(".rspec") else "Gemfile")
    if files.has("bin/rails") and files.has("test"):
        yield Candidate("rails test", "bin/rails")
    tasks = [name or "test" for name in re.findall(r"""TestTask\.(?:new|create)[ (]*(?:[:"']([\w:]+))?""", rakefile)]
    if re.search(r"""task[ (]+[:"']?test\b""", rakefile):
        tasks.insert(0 if len(tasks) > 1 else len(tasks), "test")
    yield from (Candidate(f"rake {task}", "Rakefile") for task in tasks)
    for step in project.runs("bundle", "exec"):
        if step.is_literal and step.words[2:3] in (("rake",), ("rspec",)):
            yield Candidate(" ".join(step.words[2:]), step.source)
    if rakefile:
        yield Candidate("rake", "Rakefile")
