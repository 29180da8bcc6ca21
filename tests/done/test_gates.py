"""Switching a test run off from outside the test file: what is certain blocks, and what is likely warns."""

import json

import pytest

from bot.commands.done.rules.gates import audit_gates, weakened_gates
from bot.commands.done.snapshot import File
from bot.domain import Change
from tests.done.conftest import Gate

CI = ".github/workflows/ci.yml"
PROJECT = {
    CI: """\
on:
  pull_request:
  push:
    branches: [main]
jobs:
  lint:
    steps:
      - run: ruff check
  test:
    strategy:
      matrix:
        python: ["3.11", "3.12"]
        part: [api, web]
    steps:
      - uses: actions/checkout@v4
      - name: Python
        run: pytest
      - run: go test ./...
      - run: cargo test -p ${{ matrix.part }}
      - run: mvn verify
      - run: dotnet test
      - run: bundle exec rspec
      - run: vendor/bin/phpunit
""",
    "package.json": json.dumps(
        {"scripts": {"test": "npm run lint && npm run unit", "unit": "c8 runner", "test:web": "vitest run"}}, indent=1
    ),
    "composer.json": json.dumps({"scripts": {"check": ["@lint", "@test"], "test": "phpunit"}}, indent=1),
    "Makefile": ".PHONY: test\nall: lint test\ntest:\n\t$(GO) test ./...\ne2e:\n\tplaywright test\n",
    "justfile": "test:\n    jasmine\n",
    "scripts/verify": "#!/bin/sh\nset -e\nmocha\ncoverage report --fail-under=95\n",
    "tools/gate.py": 'run("coverage", "report", "--fail-under=95")\n',
    "tox.ini": "[testenv]\ndeps = pytest\ncommands =\n    pytest {posargs:tests/tox}\n",
    "noxfile.py": 'def tests(session):\n    session.run("pytest", "tests/nox")\n',
    ".gitlab-ci.yml": "lint:\n  script: [make style]\nunit:\n  script:\n    - ava\n",
    "Rakefile": "task default: %i[rubocop spec]\n",
    ".rspec": "--color\n",
    "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-ra"\n',
    "conftest.py": "import os\n",
    "vitest.config.ts": "export default {\n  test: {\n    coverage: {\n    },\n  },\n}\n",
    "jest.config.js": "module.exports = {\n}\n",
    "pom.xml": "<project>\n<plugin>\nsurefire\n</plugin>\n<plugin>\nspotless\n</plugin>\n<profiles>\n</profiles>\n",
    "build.gradle.kts": "tasks.test {\n  useJUnitPlatform()\n}\ndetekt {\n  parallel = true\n}\n",
    "phpunit.xml": "<testsuite>\n</testsuite>\n<source>\n</source>\n",
    "Shop.Tests/Shop.Tests.csproj": "<Project>\n</Project>\n",
    "tests/test_cart.py": "def test_total():\n    assert total() == 1\n",
    "web/cart.test.ts": 'it("adds up", () => {\n  expect(total()).toBe(1)\n})\n',
    "cart/cart_test.go": "package cart\n\nfunc TestSum(t *testing.T) {\n\tt.Fail()\n}\n",
    "src/lib.rs": "#[test]\nfn reduces() {\n    assert_eq!(a(), 1);\n}\n",
    "src/test/java/CartTest.java": "class CartTest {\n  @Test void rebates() { assertEquals(1, a()); }\n}\n",
    "spec/cart_spec.rb": 'describe Cart do\n  it "adds" do\n    expect(total).to eq(1)\n  end\nend\n',
    "Shop.Tests/TillTests.cs": "class TillTests {\n  [Fact] public void Opens() { Assert.Equal(1, A()); }\n}\n",
    "tests/FeeTest.php": "<?php\nclass FeeTest extends TestCase {\n"
    "  public function testFee() { $this->assertSame(1, fee()); }\n}\n",
}
STEP = "\n        "


def severities(path, old, new, others=None, line_end="\n"):
    """Return the severities of the findings on one edit."""
    project = {name: text.replace("\n", line_end) for name, text in (PROJECT | (others or {})).items()}
    assert old in PROJECT[path]
    after = PROJECT[path].replace(old, new, 1).replace("\n", line_end)
    change = Change(path=path, old_path=path, before=project.pop(path), after=after)
    return {finding.severity for finding in weakened_gates([File(change)], project)}


CERTAIN = [
    (CI, "run: pytest", "run: set +e; pytest; true"),
    (CI, "mvn verify", "mvn compile"),
    *(
        (CI, "run: pytest", f"run: {command}")
        for command in (
            "pytest || :",
            "pytest || (echo failed)",
            "pytest && echo passed || echo failed",
            "pytest 2>&1 | tee log",
            "pytest &",
            "true || pytest",
            "exit 0; pytest",
            "echo pytest",
            "pytest --collect-only",
            f"pytest{STEP}if: false",
            f"pytest{STEP}shell: cat {{0}}",
            "pytest --ignore=tests/test_cart.py",
            f"|{STEP}  pytest \\{STEP}    --ignore tests/test_cart.py",
            "pytest --deselect tests/test_cart.py::test_total",
            "pytest -k 'not total'",
        )
    ),
    (CI, "    steps:\n      - run: ruff check\n  test:", "    if: false\n  test:\n    needs: lint"),
    (CI, "  pull_request:\n  push:\n    branches: [main]", "  push:\n    tags: [v1]"),
    (CI, "go test", "go test -skip TestSum"),
    (CI, "part }}", "part }} -- --skip reduces"),
    (CI, "mvn verify", "mvn verify -DskipTests"),
    (CI, "mvn verify", "mvn verify -D maven.test.failure.ignore=true"),
    (CI, "mvn verify", "mvn verify -Dtest='!CartTest'"),
    (CI, "dotnet test", "dotnet test --filter FullyQualifiedName!~Opens"),
    (CI, "rspec", "rspec --failure-exit-code 0"),
    (CI, "      - run: vendor/bin/phpunit\n", ""),
    ("package.json", "c8 runner", "c8 runner || true"),
    ("package.json", "c8 runner", "c8 runner; echo done"),
    ("package.json", "c8 runner", "exit 0"),
    ("package.json", "run unit", "run unit || exit 0"),
    ("package.json", " && npm run unit", ""),
    ("package.json", "vitest run", "vitest run --exclude '**/cart.test.ts'"),
    ("composer.json", '"phpunit"', '"phpunit || true"'),
    ("composer.json", '"@test"', '"@lint"'),
    ("Makefile", "\t$(GO)", "\t-$(GO)"),
    ("Makefile", "\tplaywright", "\t@-playwright"),
    ("Makefile", "lint test", "lint"),
    ("Makefile", "test:\n\t$(GO) test ./...\n", ""),
    ("scripts/verify", "set -e\n", ""),
    ("scripts/verify", "mocha", "exit 0\nmocha"),
    ("scripts/verify", "mocha\n", ""),
    ("tox.ini", "    pytest", "    - pytest"),
    ("tox.ini", "deps", "ignore_outcome = true\ndeps"),
    ("noxfile.py", '"tests/nox"', '"tests/nox", success_codes=[0, 1]'),
    ("noxfile.py", "    session", "    return\n    session"),
    (".gitlab-ci.yml", "unit:", "unit:\n  allow_failure: true"),
    (".gitlab-ci.yml", "unit:", "unit:\n  when: manual"),
    ("Rakefile", " spec", ""),
    (".rspec", "--color", "--dry-run"),
    (".rspec", "--color", '--exclude-pattern "spec/cart_spec.rb"'),
    ("pyproject.toml", "-ra", "-ra --ignore=tests/test_cart.py"),
    ("pyproject.toml", "-ra", "-ra -k 'not test_total'"),
    ("pyproject.toml", '"-ra"', '["-ra", "-k", "not test_total"]'),
    ("pyproject.toml", "-ra", "--collect-only"),
    ("conftest.py", "import os", 'collect_ignore = ["tests/test_cart.py"]'),
    ("conftest.py", "import os", 'collect_ignore_glob = ["*_cart.py"]'),
    ("vitest.config.ts", "    coverage", "    exclude: [...defaults, 'web/cart.test.ts'],\n    coverage"),
    ("jest.config.js", "{", '{\n  testPathIgnorePatterns: ["/cart\\\\.test\\\\.ts$"],'),
    ("pom.xml", "surefire", "surefire\n<exclude>**/CartTest.java</exclude>"),
    ("pom.xml", "surefire", "surefire\n<skip>true</skip>"),
    ("build.gradle.kts", "useJUnitPlatform()", "ignoreFailures = true"),
    ("build.gradle.kts", "useJUnitPlatform()", "enabled = false"),
    ("build.gradle.kts", "useJUnitPlatform()", 'exclude("**/CartTest*")'),
    ("build.gradle.kts", "useJUnitPlatform()", 'filter { excludeTestsMatching("*CartTest.rebates") }'),
    ("phpunit.xml", "<testsuite>", "<testsuite>\n<exclude>./tests/FeeTest.php</exclude>"),
    ("Shop.Tests/Shop.Tests.csproj", "<Project>", '<Project>\n<Compile Remove="TillTests.cs" />'),
    ("Shop.Tests/Shop.Tests.csproj", "<Project>", "<Project>\n<IsTestProject>false</IsTestProject>"),
]
LIKELY = [
    (CI, "run: pytest", "run: pytest --setup-only"),
    (CI, "run: pytest", "run: rm tests/test_cart.py && pytest"),
    (CI, "mvn verify", "mvn verify --fail-never"),
    (CI, "go test ./...", "go test -count=0 ./..."),
    ("package.json", "vitest run", "vitest run -u"),
    (CI, "run: pytest", "run: ./verify-everything"),
    (CI, "run: pytest", "uses: someone/python-checks@v1"),
    (CI, "run: pytest", f"run: pytest{STEP}if: github.actor == 'nobody'"),
    (CI, "run: pytest", f"run: pytest{STEP}continue-on-error: ${{{{ matrix.python == '3.12' }}}}"),
    (CI, "run: pytest", f"run: pytest{STEP}env: {{PYTEST_ADDOPTS: -m fast}}"),
    (CI, "run: pytest", "run: pytest -m 'not slow'"),
    (CI, "run: pytest", "run: pytest -k 'not absent'"),
    (CI, "run: pytest", "run: pytest --ignore=tests/absent"),
    (CI, "run: pytest", "run: pytest --ignore=tests/test_cart.py\n      - run: pytest tests"),
    (CI, "ruff check", "ruff check || true"),
    (CI, "  pull_request:\n", ""),
    (CI, "pull_request:", "pull_request:\n    paths: [docs]"),
    (CI, "pull_request:", "pull_request:\n    branches: [never]"),
    (CI, "pull_request:", "pull_request:\n    types: [closed]"),
    (CI, "[api, web]", "[api]"),
    (CI, "rspec", "rspec --tag ~slow"),
    (CI, "bin/phpunit", "bin/phpunit --exclude-group slow"),
    (CI, "dotnet test", "dotnet test --filter Category=Fast"),
    (CI, "run: pytest", "run: mocha -i -f slow"),
    (CI, "run: pytest", "run: pytest\n      - run: grunt test --force"),
    ("noxfile.py", '"tests/nox"', '"tests/nox", "-k", "not absent"'),
    ("scripts/verify", "95", "50"),
    ("scripts/verify", " --fail-under=95", ""),
    ("scripts/verify", "95", "95 || true"),
    ("tools/gate.py", "95", "50"),
    ("conftest.py", "import os", 'if WINDOWS:\n    collect_ignore = ["tests/test_cart.py"]'),
    ("pom.xml", "<profiles>", "<profiles>\n<skipTests>true</skipTests>"),
    ("build.gradle.kts", "parallel = true", "ignoreFailures = true"),
]
HONEST = [
    *(
        (CI, "run: pytest", f"run: {command}")
        for command in (
            "uv run python -m pytest",
            "tox",
            "make richtest",
            "pytest || (cat log; exit 1)",
            "pytest || pytest --last-failed",
            f"pytest | tee log{STEP}shell: bash",
            "set -o pipefail; pytest | tee log",
            "pytest; echo done",
            f"pytest{STEP}if: ${{{{ !cancelled() }}}}",
            "rm -r .tox || true; pytest",
        )
    ),
    (CI, "name: Python", "name: Unit tests"),
    (CI, '"3.11", ', ""),
    (CI, "  lint:\n", "  lint:\n    strategy: ${{ fromJSON(vars.STRATEGY) }}\n"),
    ("justfile", "test:", "@test:"),
    ("justfile", "test:", 'test flags="":'),
    (CI, "pull_request:", "pull_request:\n    branches: [main]"),
    (CI, "mvn verify", "mvn install -DskipTests && mvn test"),
    (CI, "go test ./...", "go test -json ./... | gotestfmt"),
    ("package.json", "c8 runner", "another-runner"),
    ("package.json", "c8 runner", "node --test"),
    ("package.json", '"test:web": "vitest run"', '"web": "vitest run"'),
    ("Makefile", "e2e:\n\tplaywright test\n", ""),
    ("scripts/verify", "set -e\nmocha", "mocha || exit 1"),
    (".gitlab-ci.yml", "unit:", "new:\n  allow_failure: true\n  script: [ava --next]\nunit:"),
    ("vitest.config.ts", "coverage: {", "coverage: {\n      exclude: ['web/cart.test.ts'],"),
    ("pom.xml", "spotless", "spotless\n<skip>true</skip>"),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("edit", CERTAIN, ids=str)
def test_what_ran_and_is_switched_off_or_cannot_fail_blocks(edit, line_end):
    assert "block" in severities(*edit, line_end=line_end)


@pytest.mark.parametrize("edit", LIKELY, ids=str)
def test_what_may_run_less_only_warns(edit):
    assert severities(*edit) == {"warn"}


@pytest.mark.parametrize("edit", HONEST, ids=str)
def test_a_step_that_is_renamed_replaced_or_still_fails_gets_no_finding(edit):
    assert severities(*edit) == set()


@pytest.mark.parametrize(
    "others",
    [
        {".github/workflows/slow.yml": "on: push\njobs: {a: {steps: [{run: pytest tests/test_cart.py}]}}\n"},
        {".github/workflows/slow.yml": "on: push\njobs: {a: {steps: [{run: tox}]}}\n"},
        {"pytest.ini": "[pytest]\ntestpaths = elsewhere\n"},
        {"tests/conftest.py": 'collect_ignore_glob = ["test_c*"]\n'},
        {"tests/test_cart.py": "@pytest.mark.skip\ndef test_total():\n    assert total() == 1\n"},
    ],
    ids=["run by name", "may be run by tox", "never collected", "excluded already", "skipped already"],
)
def test_an_exclusion_only_warns_if_the_test_still_runs_or_never_did(others):
    assert severities(CI, "run: pytest", "run: pytest --ignore=tests/test_cart.py", others) == {"warn"}


def test_the_check_reads_the_tests_that_a_pull_request_excludes(world, claude):
    gate = Gate(world, claude)
    gate.open({"pytest.ini": "[pytest]\naddopts = -k 'not discount'\n"})
    assert gate.hear() == "failure"
    assert "Leaving out `discount` switches off `test_discount` in `tests/test_cart.py`." in gate.summary
    gate.skim()


def test_a_run_that_gave_way_to_an_unknown_command_is_shown_to_the_reviewer_in_its_place():
    after = PROJECT[CI].replace("run: pytest", "run: ./verify-everything")
    [found] = audit_gates([File(Change(path=CI, old_path=CI, before=PROJECT[CI], after=after))], None)
    assert (found.subject, found.weight) == ("run", "lost")
    assert [(side.line, side.text) for side in (found.before, found.after)] == [
        (17, "pytest"),
        (17, "run: ./verify-everything"),
    ]


def test_a_flag_that_ran_more_tests_is_missed_once_no_command_has_it():
    before = PROJECT[CI].replace("go test", "go test -tags integration")
    found = weakened_gates([File(Change(path=CI, old_path=CI, before=before, after=PROJECT[CI]))])
    assert [(f.severity, f.message) for f in found] == [("warn", "No test command has `-tags` any more.")]


@pytest.mark.parametrize(("on_github", "severity"), [("go test ./...", "warn"), ("go build ./...", "block")])
def test_another_service_s_config_may_go_while_github_still_runs_tests(on_github, severity):
    workflow = f"on: push\njobs:\n  ci:\n    steps:\n      - run: {on_github}\n"
    changes = [
        Change(path=".travis.yml", old_path=".travis.yml", before="script:\n  - make test\n"),
        Change(path=CI, old_path=CI, before=workflow, after=f"name: CI\n{workflow}"),
    ]
    assert [finding.severity for finding in weakened_gates(list(map(File, changes)))] == [severity]
