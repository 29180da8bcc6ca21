"""The commands and toolchains that are proposed for a project, from its files alone."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.analysis import projects
from bot.analysis.projects import suggest
from bot.config import Verify

CI = ".github/workflows/ci.yml"
VENV = "python3 -m venv ~/.local && pip install "
PROJECT = '[project]\nname = "shop"\n'


def likeliest(files):
    return suggest(files.get, files)


def candidates(files, role="test"):
    return [candidate.command for candidate in projects.detect(files.get, files)[0].candidates[role]]


def workflow(*steps, **job):
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return json.dumps({"on": ["push"], "jobs": {"check": {"steps": steps, **job}}})


def package(scripts, **more):
    return {"package.json": json.dumps({"scripts": scripts, **more})}


@pytest.mark.parametrize(
    ("files", "typecheck", "test"),
    [
        ({}, None, None),
        ({"pyproject.toml": "[tool.mypy]", "uv.lock": ""}, "uv run --no-sync mypy .", "uv run --no-sync pytest"),
        ({"setup.py": "", "Makefile": "test: deps\n\tpytest\ntypecheck := x"}, None, "make test"),
        (
            {"package.json": '{"scripts": {"test": "vitest"}}', "tsconfig.json": "", "pnpm-lock.yaml": ""},
            "npx tsc --noEmit",
            "pnpm run test",
        ),
        (
            {"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\"", "typecheck": "tsc"}}'},
            "npm run typecheck",
            None,
        ),
        ({"package.json": '{"scripts": {"test": "jest"}}', "requirements.txt": "mkdocs"}, None, "npm run test"),
        ({"Makefile": "lint test: deps"}, None, "make test"),
        ({"package.json": "{", "Cargo.toml": ""}, "cargo check --all-targets", "cargo test --no-fail-fast"),
    ],
)
def test_verify_commands_are_suggested_from_a_projects_files(files, typecheck, test):
    suggested = suggest(files.get)
    assert (suggested.typecheck, suggested.test) == (typecheck, test)


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        ({"requirements.txt": "flask"}, VENV + "-r requirements.txt pytest"),
        (
            {"pyproject.toml": PROJECT + "optional-dependencies = {tests = ['pytest'], docs = ['x']}"},
            VENV + "-e '.[tests]'",
        ),
        ({"setup.py": "setup(extras_require={'testing': ['pytest']})"}, VENV + "-e '.[testing]'"),
        ({"setup.py": "", "setup.cfg": "[options.extras_require]\ndev =\n  pytest\n"}, VENV + "-e '.[dev]'"),
        (
            {"pyproject.toml": PROJECT + "[dependency-groups]\nbase = ['pytest']\ntest = [{include-group = 'base'}]"},
            VENV + "-U pip && pip install -e . --group test",
        ),
        (
            {"setup.py": "", "requirements/test.txt": "pytest==8 \\\n  --hash=sha256:0"},
            VENV + "-r requirements/test.txt && pip install -e .",
        ),
        (
            {
                "setup.py": "",
                "more.txt": "",
                "tox.ini": "[testenv]\ndeps =\n pytest>=8\n -r{toxinidir}/more.txt\n py27: mock\ncommands = pytest",
            },
            VENV + "-e . -r more.txt 'pytest>=8'",
        ),
        (
            {
                "setup.py": "",
                "noxfile.py": "def tests(session):\n session.install('pytest', 'freezegun')\n session.run('pytest')",
            },
            VENV + "-e . pytest freezegun",
        ),
        (
            {"setup.py": "", CI: workflow("python -m pip install -U pip tox pytest respx", "pytest")},
            VENV + "-e . pytest respx",
        ),
        (
            {"setup.py": "extras = {'fast': []}", "tox.ini": "[testenv]\nextras = fast: fast\ncommands = pytest"},
            VENV + "-e '.[fast]' pytest",
        ),
        ({"setup.py": "", "pytest.ini": "[pytest]\naddopts = --cov=shop"}, VENV + "-e . pytest pytest-cov"),
        (
            {
                "setup.py": "",
                ".pre-commit-config.yaml": "repos:\n- repo: x/ruff-pre-commit\n  rev: abc # frozen: v0.9.1\n"
                "  hooks:\n  - id: ruff\n",
            },
            VENV + "-e . pytest ruff==0.9.1",
        ),
        (
            {
                "uv.lock": "",
                "pyproject.toml": PROJECT + "[dependency-groups]\ndev = ['x']\ntests = ['pytest']\ndocs = ['y']",
            },
            "uv sync --frozen --group tests",
        ),
        ({"uv.lock": "", "pyproject.toml": PROJECT}, "uv sync --frozen && uv pip install pytest"),
        (
            {"pyproject.toml": "[tool.poetry.group.test]\noptional = true\ndependencies = {pytest = '^8'}"},
            "poetry install --with test",
        ),
        (package({}) | {"package-lock.json": ""}, "npm ci"),
        (
            package({}, packageManager="pnpm@9.1.0+sha512.ab"),
            "npm install -g --prefix ~/.local pnpm@9.1.0 && pnpm install",
        ),
        (
            package({}) | {"pnpm-lock.yaml": "lockfileVersion: '6.0'"},
            "npm install -g --prefix ~/.local pnpm@8 && pnpm install",
        ),
        (package({}) | {"yarn.lock": ""}, "npm install -g --prefix ~/.local yarn@1 && yarn install --frozen-lockfile"),
        (
            package({}, packageManager="yarn@4.1.0"),
            "npm install -g --prefix ~/.local @yarnpkg/cli-dist@4.1 && yarn install",
        ),
        ({"Gemfile": ""}, "bundle config set --global path ~/.gems && bundle install"),
    ],
)
def test_the_set_up_installs_what_the_project_says_that_its_checks_need(files, setup):
    assert likeliest(files).setup == setup


@pytest.mark.parametrize(
    ("files", "test"),
    [
        (package({"test": "xo && ava && tsd"}), "npx ava"),
        (package({"test": "npm run lint && npm run unit", "lint": "eslint test", "unit": "jest"}), "npm run unit"),
        (package({"pretest": "eslint .", "test": "mocha", "posttest": "npm audit"}), "npx mocha --exit"),
        (
            package({"test": "run-s test:*", "test:types": "tsc --noEmit", "test:unit": "vitest run"}),
            "npm run test:unit",
        ),
        (package({"test": "c8 --100 node --test"}), "node --test"),
        (package({"test": "nyc --reporter lcov npm run spec", "spec": "mocha --exit -R dot"}), "npm run spec"),
        (package({"test": "cross-env TZ=UTC jest --coverage --watchAll"}), "TZ=UTC npx jest"),
        (package({"test": "tap", "posttest": "eslint .", "snap": "tap"}), "npx tap"),
        (package({"test": "tap"}, devDependencies={"tap": "^16"}), "npx tap --no-coverage"),
        (
            package({"test": "jest"}, jest={"collectCoverage": True, "coverageThreshold": {}}),
            "npx jest --coverage=false",
        ),
        (package({"test": "xo && npm run make && ava", "make": "del out && tsc"}), "npm run make && npx ava"),
        (package({"test": "tsc && vitest run"}), "npx vitest run"),
        (package({"test": "vitest watch"}), "npx vitest run"),
        (package({"test": "tsc && mocha out && eslint ."}), "npx tsc && npx mocha out --exit"),
        (package({"test": "npm test"}, devDependencies={"mocha": "1"}), "npx mocha --exit"),
        (
            package({"test": "ava", "build": "tsc"}) | {"test/a.js": "require('../dist/index.js')"},
            "npm run build && npm run test",
        ),
        ({"setup.py": "", "pytest.ini": "[pytest]\naddopts = -x --cov=shop"}, "pytest --no-cov --maxfail=0"),
        (
            {
                "setup.py": "",
                "tests/a.py": "",
                "tox.ini": "[testenv]\nsetenv = TZ = UTC\n"
                "commands = coverage run -m pytest -v --cov shop {posargs:tests}",
            },
            "TZ=UTC pytest tests",
        ),
        (
            {"setup.py": "", CI: workflow('uv run pytest -m "not net" --junitxml=${{ runner.temp }}/x | tee log')},
            'pytest -m "not net"',
        ),
        ({"setup.py": "", "tests/test_a.py": "", CI: workflow("pytest tests/test_a.py")}, "pytest"),
        ({"setup.py": "", "Makefile": "test: lint\n\tpytest\nlint:\n\truff check"}, "pytest"),
        ({"requirements.txt": "", "manage.py": ""}, "python manage.py test"),
        (
            {
                "go.mod": "",
                CI: workflow("go test -race -tags ${{ matrix.tags }} ./...", strategy={"matrix": {"tags": ["sql"]}}),
            },
            "go test -tags sql ./...",
        ),
        ({"go.work": "use (\n\t./a\n\t./b\n)"}, "go test ./a/... ./b/..."),
        (
            {"Cargo.toml": "[workspace]", CI: workflow("cargo test", "cargo test --all-features")},
            "cargo test --workspace --no-fail-fast --all-features",
        ),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw -B -o test"),
        ({"pom.xml": "<modules>", CI: workflow("mvn verify")}, "mvn -B -o package"),
        (
            {"pom.xml": "", "build.gradle": "", "gradlew": "", CI: workflow("./gradlew build")},
            "./gradlew --no-daemon --offline test --continue",
        ),
        ({"Gemfile": "", ".rspec": "", "Rakefile": "task default: :rubocop"}, "bundle exec rspec"),
        ({"Gemfile": "", "Rakefile": "Rake::TestTask.new(:unit) do"}, "bundle exec rake unit"),
        ({"my api/go.mod": "", "docs/package.json": "{}"}, "cd 'my api' && go test ./..."),
        (package({"test": "jest"}) | {"go.mod": "", "a.go": "", "b.go": "", "a.js": ""}, "go test ./..."),
    ],
)
def test_the_first_test_command_runs_the_whole_suite_and_nothing_else(files, test):
    assert likeliest(files).test == test
    as_saved_on_windows = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}
    assert likeliest(as_saved_on_windows) == likeliest(files)


def test_react_scripts_is_told_not_to_watch():
    assert candidates(package({"test": "react-scripts test"}))[0] == "npx react-scripts test --watchAll=false"


def test_a_test_script_that_does_more_is_the_last_resort():
    assert candidates(package({"test": "xo && ava"})) == ["npx ava", "npm run test"]


@pytest.mark.parametrize(
    ("files", "role", "command"),
    [
        ({"pyproject.toml": "[tool.mypy]\nfiles = ['src']", CI: workflow("mypy .")}, "typecheck", "mypy"),
        ({"setup.py": "", CI: workflow("python -m mypy --strict shop")}, "typecheck", "mypy --strict shop"),
        ({"mypy.ini": "[mypy]", "shop/__init__.py": "", "tests/__init__.py": ""}, "typecheck", "mypy shop"),
        ({"pyproject.toml": "[tool.ruff]\nfix = true"}, "lint", "ruff check --no-fix"),
        ({"setup.py": "", CI: workflow("black --check --diff shop")}, "format", "black shop"),
        (package({"lint": "eslint --fix ."}), "lint", "npx eslint ."),
        (package({"lint": "eslint . && prettier -c src"}), "format", "npx prettier src --write"),
        ({"Cargo.toml": "", CI: workflow("cargo fmt --check")}, "format", "cargo fmt --all"),
        ({"Gemfile": "group :style, optional: true do\n gem 'rubocop'\nend"}, "lint", None),
    ],
)
def test_the_linter_only_checks_and_the_formatter_rewrites(files, role, command):
    assert getattr(likeliest(files), role) == command


def test_each_candidate_says_where_it_came_from():
    files = {"setup.py": "", "tox.ini": "[testenv:typing]\ncommands = mypy shop", CI: workflow("mypy tools")}
    found = projects.detect(files.get, files)[0].candidates["typecheck"]
    assert [candidate.source for candidate in found] == ["tox.ini, [testenv:typing]", f"{CI}, job check"]


def setting_up(language, version, **matrix):
    return {
        CI: workflow(
            {"uses": f"actions/setup-{language}@v1", "with": {f"{language}-version": version}},
            strategy={"matrix": matrix},
        )
    }


@pytest.mark.parametrize(
    ("command", "files", "needed"),
    [
        (
            "pytest",
            setting_up("python", "${{ matrix.v }}", v=["3.9", "3.10", "pypy3.11"]),
            {"versions": {"python": "3.10"}},
        ),
        ("pytest", {"pyproject.toml": PROJECT + "requires-python = '>=3.14'"}, {"versions": {"python": "3.14"}}),
        ("npm ci", setting_up("node", "${{ matrix.v }}", include=[{"v": "22.x"}]), {"versions": {"node": "22"}}),
        ("npm ci", setting_up("node", "22") | {".nvmrc": "v20.1.0\n"}, {"versions": {"node": "20.1.0"}}),
        ("npm ci", setting_up("node", '1"\nrun: x'), {"versions": {"node": "24"}}),
        ("pnpm i", package({}, packageManager="pnpm@9.1.0"), {"versions": {"node": "24"}, "from_npm": ("pnpm@9.1.0",)}),
        ("npm install -g pnpm@9 && pnpm i", {}, {"versions": {"node": "24"}}),
        ("python3.12 -m pytest", {".python-version": "3.14"}, {"versions": {"python": "3.12"}}),
        ("tox -e py", {}, {"versions": {"python": "3.13"}, "from_pypi": ("tox",)}),
        ("go test", setting_up("go", "1.21") | {"go.mod": "go 1.24.2"}, {"versions": {"go": "1.24.2"}}),
        ("cargo test", {"rust-toolchain.toml": "toolchain.channel = '1.80'"}, {"versions": {"rust": "1.80"}}),
        ("cargo test", {"rust-toolchain": "$(id)"}, {"versions": {"rust": "stable"}}),
        (
            "(mvn test || true)",
            setting_up("java", "${{ matrix.v }}", v=["8", "17", "23"]),
            {"versions": {"java": "17"}, "build_tools": ("mvn",)},
        ),
        ("make test", {"Makefile": "test:\n\tbundle exec rake"}, {"versions": {"ruby": "3.4"}}),
        ("just test", {"go.mod": ""}, {"versions": {"go": "stable"}}),
    ],
)
def test_the_toolchain_is_what_the_commands_run_at_the_projects_version(command, files, needed):
    assert projects.toolchain(Verify(test=command), files.get, files) == projects.Toolchain(**needed)


@pytest.mark.parametrize(
    ("files", "test"),
    [
        ({"setup.py": "", CI: workflow('"pip install shop"\npytest')}, "pytest"),
        (package({"test": "c8 yarn && jest"}), "npx jest"),
    ],
)
def test_an_odd_step_is_passed_over(files, test):
    assert likeliest(files).test == test


def test_groups_that_all_include_each_other_are_each_read_once():
    everything = "".join(f'{{include-group = "g{number}"}}, ' for number in range(40))
    groups = "".join(f'g{number} = [{everything}"pytest"]\n' for number in range(40))
    files = {"pyproject.toml": f"{PROJECT}[dependency-groups]\ntest = [{everything}]\n{groups}"}
    assert likeliest(files).setup.endswith("-e . --group test")


KEYS = st.sampled_from(["on", "jobs", "steps", "run", "uses", "with", "env", "strategy", "matrix", "scripts", "test"])
ANYTHING = st.recursive(
    st.text(max_size=8)
    | st.sampled_from([None, 1, "push", "npm run", "pytest -m", "${{ matrix.test }}", "uv run", "c8"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(st.dictionaries(st.sampled_from([CI, *projects.FILES]), st.text(max_size=30) | ANYTHING.map(json.dumps)))
def test_no_file_is_too_odd_to_read(files):
    verify = likeliest(files)
    assert all(version.strip() for version in projects.toolchain(verify, files.get, files).versions.values())
