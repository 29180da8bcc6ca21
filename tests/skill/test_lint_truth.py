"""The linter reports no error that is untrue, and says what each true one does."""

import json

import pytest

from bot.commands.done.rules import evaluate
from bot.commands.done.snapshot import File, PullRequest, Snapshot
from bot.config import Done
from bot.domain import Change
from bot.formats.skills.lint import lint
from bot.text.markers import digest
from tests.skill.script import DESCRIPTION, FOLDER, KEY, NAME, TEXT, save
from tests.skill.test_lint import found

HEADER, CLAIMS = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9", "eyJzdWIiOiJrYWkiLCJpYXQiOjE3MDk4NzY1NDN9"
SIGNATURE = "q7Rk2LmZ9vB4nC8xW1pT6yH3sD5fG0jKaEuI_4mZ9vB"


@pytest.mark.parametrize("start", ["{baseDir}/", "${CLAUDE_SKILL_DIR}/", "$CLAUDE_SKILL_DIR/", "{baseDir}/./", ""])
def test_a_link_may_start_at_the_skills_folder_from_any_file(start):
    files = {"references/a.md": f"[b]({start}references/b.md#top) [back]({start}SKILL.md)"}
    assert found(**files, **{"references/b.md": ""}) == []
    assert found(**files) == [("error", "link")]


def test_a_variable_means_only_the_skills_folder():
    assert found(**{"docs/a.md": "[b]({baseDir}/b.md)", "docs/b.md": ""}) == [("error", "link")]
    assert found(**{"docs/a.md": "[b]({baseDir}/../b.md)"}) == [("warning", "link")]


def test_a_broken_link_in_a_file_for_people_is_a_warning_unless_the_skill_sends_agents_there():
    files = {"CHANGELOG.md": "[a](src/a.go)"}
    assert found(**files) == [("warning", "link")]
    assert found(TEXT + "\nRead `CHANGELOG.md`.", **files) == [("error", "link")]


def test_a_broken_link_names_the_file_that_was_probably_meant():
    [problem] = lint(NAME, {"SKILL.md": TEXT + "[a](reference/a.md)", "references/a.md": ""})
    assert problem.message == "The linked file `reference/a.md` does not exist. There is `references/a.md`."


@pytest.mark.parametrize(
    "example",
    [
        f'{{"access_token": "{HEADER}..."}}',
        f"Authorization: Bearer {HEADER}.{CLAIMS}…",
        f"token={HEADER}.{CLAIMS}.{SIGNATURE[:12]}...",
        f"token={HEADER}.eyJzdWIiOiIxMjM0NTY3ODkwIn0.{SIGNATURE}",
        f"GITHUB_TOKEN={KEY[:28]}...",
        f"{KEY[:28]}[…]",
        f"api_key={KEY[4:28]}…",
        f"api_key: {KEY[4:22]}...{KEY[-4:]}",
        "AIza" + "SyA1B2C3D4E5F6G7H8I9J0K1L2M3N4O5P6Q",
        f"-----BEGIN PRIVATE KEY-----\n{KEY[4:] * 4}...\n-----END PRIVATE KEY-----",
        "System.Web, Culture=neutral, PublicKeyToken=b03f5f7f11d50a3a",
    ],
)
def test_a_shortened_or_public_token_is_no_secret(example):
    assert found(**{"a.txt": example}) == []


@pytest.mark.parametrize(
    "secret",
    [
        f'{{"access_token": "{HEADER}.{CLAIMS}.{SIGNATURE}"}}',
        f"Signing in with {HEADER}.{CLAIMS}.{SIGNATURE}...",
        f"GITHUB_TOKEN={KEY}...",
        f"The token is {KEY[4:]}.",
        "API_KEY=" + "4092790071583ecbdfa5165938402471",
        "Trying AKIA" + "Q7RK2LMZ9VB4NC8X…",
        f"-----BEGIN PRIVATE KEY-----\n{KEY[4:] * 4}\n-----END PRIVATE KEY-----...",
        f"-----BEGIN PRIVATE KEY-----\n{KEY[4:] * 40}\n...\n-----END PRIVATE KEY-----",
        f"curl https://api.test/v1?api_key={KEY[4:28]}&q=...",
        f"curl https://api.test/v1?api_key={KEY[4:28]}&q=…",
        f"connect(token={KEY[4:28]},...)",
        f"Signing in with token={KEY[4:]}...",
        "run --key sk-" + "4f9c7b0e7a5d3ecb8fa5c6e9d8b0a4f1 ...",
    ],
)
def test_a_whole_token_is_a_secret_whatever_follows_it(secret):
    assert found(**{"a.txt": secret}) == [("error", "secret")]


@pytest.mark.parametrize(
    ("text", "effect"),
    [
        (None, "loading"),
        ("Hello", "loading"),
        (TEXT.replace('"', ""), "loading"),
        (TEXT.replace(DESCRIPTION, ""), "loading"),
        (TEXT.replace(f'name: "{NAME}"\n', ""), "format"),
        (TEXT.replace(NAME, "other"), "format"),
        (TEXT.replace("Drafts", "Word " * 210), "format"),
        (TEXT + "[More](more.md)", "content"),
        (TEXT.replace("## Constraints", "## More"), None),
    ],
)
def test_an_error_says_whether_the_skill_loads(text, effect):
    assert [problem.effect for problem in lint(NAME, {"SKILL.md": text})] == [effect]


def test_the_json_says_which_skills_load(world, tmp_path):
    save(tmp_path, {".claude/skills/a/SKILL.md": "Hello", f"{FOLDER}/SKILL.md": TEXT.replace(NAME, "other")})
    result = world.terminal("skill", "lint", ".", "--json")
    assert (result.exit_code, [skill["loads"] for skill in json.loads(result.stdout)["skills"]]) == (1, [False, True])


@pytest.mark.parametrize(
    ("target", "other", "shown", "stored"),
    [
        ("more.md", "a.md", "`more.md` does not exist.", "`more.md` does not exist."),
        ("more.md", "docs/more.md", "There is `docs/more.md`.", "`more.md` does not exist."),
        ("more.md", "More.md", "There is `More.md`.", "`more.md` does not exist. There is `More.md`."),
        ("{baseDir}/more.md", "a.md", "`{baseDir}/more.md` does not exist.", "`more.md` does not exist."),
        ("${CLAUDE_SKILL_DIR}/more.md", "a.md", "_DIR}/more.md` does not exist.", "`more.md` does not exist."),
    ],
)
def test_a_waiver_that_the_first_release_stored_still_holds(target, other, shown, stored):
    path, text = f"{FOLDER}/SKILL.md", TEXT + f"[More]({target})\n"
    file = File(Change(path=path, old_path=path, before=TEXT, after=text))
    snapshot = Snapshot([file], pull=PullRequest("head"), skills={FOLDER: {"SKILL.md": text, other: "More."}})
    [finding] = [found for found in evaluate(snapshot, Done()).findings if found.kind == "skill-invalid"]
    assert finding.message.startswith("(still loads) ")
    assert finding.message.endswith(shown)
    assert finding.covers == digest("skill-invalid", f"The linked file {stored}", file.patch_id)


def test_a_file_is_linted_with_its_skill_from_a_folder_inside_that(world, tmp_path, monkeypatch):
    save(tmp_path, {f"{FOLDER}/SKILL.md": TEXT, f"{FOLDER}/docs/a.md": "[b](b.md)"})
    monkeypatch.chdir(tmp_path / FOLDER / "docs")
    assert world.terminal("skill", "lint", "a.md").stdout.startswith("../docs/a.md:1: error: (still loads)")
