"""Rust crates and workspaces."""

import shlex
from collections.abc import Iterator

from bot.analysis.projects.project import Project
from bot.analysis.projects.recipes import Candidate, Recipe
from bot.analysis.projects.shell import Step

FILES = ("Cargo.toml", "rust-toolchain.toml", "rust-toolchain", "rustfmt.toml", ".rustfmt.toml")
SOURCES = r".*\.rs"


def recipes(project: Project) -> Iterator[Recipe]:
    """Yield the recipe for a Cargo project. After `cargo fetch`, Cargo needs no network."""
    files = project.files
    if not files.has("Cargo.toml"):
        return
    scope = " --workspace" if "workspace" in files.toml("Cargo.toml") else ""
    steps = [step for step in project.runs("cargo") if "+nightly" not in step.words]
    tested = [step for step in steps if {"test", "nextest"} & set(step.words)]
    # The most features come first, as a change behind one that is off cannot be proved.
    features = sorted(filter(None, map(_features, tested)), key=lambda found: found.command != " --all-features")
    tests = [found.after(f"cargo test{scope} --no-fail-fast") for found in [*features[:3], Candidate("", "Cargo.toml")]]
    lints = [step for step in steps if "clippy" in step.words and step.is_literal and "--fix" not in step.words]
    is_formatted = files.has("rustfmt.toml", ".rustfmt.toml") or any("fmt" in step.words for step in steps)
    yield Recipe.of(
        # Every run starts from a copy of the set-up, so what that has not compiled is compiled each time.
        Candidate(f"cargo fetch && ({tests[0].command.replace('--no-fail-fast', '--no-run')} || true)", "Cargo.toml"),
        {
            "test": [*tests, Candidate("cargo test --no-fail-fast --tests", "Cargo.toml")],
            # Benchmarks often need a nightly compiler.
            "typecheck": [Candidate(f"cargo check{scope} --{what}", "Cargo.toml") for what in ("all-targets", "tests")],
            "lint": [Candidate(step.text, step.source) for step in lints],
            "format": [Candidate("cargo fmt --all", "Cargo.toml")] if is_formatted else [],
        },
    )


def _features(step: Step) -> Candidate | None:
    """Return the options by which a step turns features on."""
    if "--all-features" in step.words:
        return Candidate(" --all-features", step.source)
    named = ",".join(step.values("--features|-F"))
    return Candidate(f" --features {shlex.quote(named)}", step.source) if named else None
