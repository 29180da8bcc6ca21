"""Where a repository keeps its decision records."""

import pytest

from bot import config
from bot.config import Config
from bot.formats import decisions


@pytest.mark.parametrize(
    ("paths", "folder"),
    [
        ("README.md src/app.py", "docs/decisions"),
        ("doc/adr/0001-a.md", "doc/adr"),
        ("docs/ADRs/001-a.md", "docs/ADRs"),
        ("adr/0001-a.md docs/source/adr.rst docs/source/adr/.gitignore", "adr"),
        ("docs/architecture/decisions/0001-a.md docs/architecture/overview.md", "docs/architecture/decisions"),
        ("docs/architecture-decisions/adr001-a.md", "docs/architecture-decisions"),
        ("docs/09_decision_records/2026-01-05-a.adoc", "docs/09_decision_records"),
        ("docs/architecture/adr-002-a.md docs/architecture/README.md", "docs/architecture"),
        (".adr-dir notes/why/0001-record-architecture-decisions.md", "notes/why"),
        ("src/adr/0001-a.md", "src/adr"),
        ("docs/adr/use-redis.md", "docs/adr"),
        ("docs/adr/template.md", "docs/adr"),
        ("docs/adr/0001-a/README.md docs/adr/0002-b/README.md", "docs/adr"),
        ("docs/adr/accepted/0001-a.md", "docs/adr"),
        ("docs/adr/README.md doc/decisions/0001-a.md", "doc/decisions"),
        ("doc/adr/0001-a.md doc/adr/0002-b.md docs/decisions/0001-a.md", "doc/adr"),
        ("docs/adr/1-a.md packages/core/docs/adr/1-a.md packages/core/docs/adr/2-b.md", "docs/adr"),
        ("src/decisions/README.md src/decisions/engine.py", "docs/decisions"),
        ("tests/project/doc/adr/0001-a.md node_modules/x/adr/0001-a.md integration-tests/adr/1.md", "docs/decisions"),
        ("template/0000-use-markdown-architectural-decision-records.md", "docs/decisions"),
        ("docs/01-intro.md blog/2026-01-05-news.md docs/quadrants/1-a.md ADR-001.md", "docs/decisions"),
    ],
)
def test_the_existing_folder_is_found(paths, folder):
    assert decisions.folder_of(paths.split(), None) == folder
    assert decisions.folder_of(reversed(paths.split()), None) == folder


@pytest.mark.parametrize(
    ("source", "folder"),
    [
        (b"", "doc/adr"),
        (b"decide:\n  folder:\n", "doc/adr"),
        (b"decide: {folder: docs/decisions}", "docs/decisions"),
        (b"decide: {folder: ./why/}", "why"),
    ],
)
def test_a_folder_in_the_config_wins_even_after_a_step_has_stored_it(source, folder):
    stored = Config.model_validate(config.parse(source).model_dump(mode="json"))
    assert decisions.folder_of(["doc/adr/0001-a.md"], stored.decide.chosen_folder) == folder
    assert Config().decide.folder == decisions.DEFAULT_FOLDER
