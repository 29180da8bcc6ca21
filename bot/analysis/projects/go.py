"""Go modules and workspaces."""

import re
import shlex
from collections.abc import Iterator

from bot.analysis.projects.project import Project
from bot.analysis.projects.recipes import Candidate, Recipe

FILES = ("go.mod", "go.work")
SOURCES = r".*\.go"


def recipes(project: Project) -> Iterator[Recipe]:
    """Yield the recipe for a Go project. CI's build tags are kept, and its race detector and coverage are not."""
    files = project.files
    if not files.has(*FILES):
        return
    source = "go.work" if files.has("go.work") else "go.mod"
    modules = re.findall(r"(?m)^\s*(?:use\s+)?(\.[\w./-]*)\s*$", files.text("go.work")) or ["."]
    packages = " ".join(f"{module.rstrip('/')}/..." for module in modules)
    tagged = [
        Candidate(f"go test -tags {shlex.quote(tags)} {packages}", step.source)
        for step in project.runs("go", "test")
        for tags in step.values("--?tags")
    ]
    plain = Candidate(f"go test {packages}", source)
    is_always_tagged = len(tagged) == len(project.runs("go", "test"))
    tests = [*tagged, plain] if is_always_tagged else [plain, *tagged]
    yield Recipe.of(
        # Every run starts from a copy of the set-up, so what that has not compiled is compiled each time.
        Candidate(f"go mod download && (go test -run '^$' {packages} || true)", source),
        {
            "test": [*tests, Candidate(f"go test -short -vet=off {packages}", source)],
            "typecheck": [Candidate(f"go {verb} {packages}", source) for verb in ("vet", "build")],
            "format": [Candidate(f"go fmt {packages}", source)],
        },
    )
