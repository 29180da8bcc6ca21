"""A test or check task that loses a step gets a warning, unless the step lives on or went with its subject."""

import json

import pytest

from bot.commands.done.rules.gates import weakened_gates
from bot.commands.done.snapshot import File
from bot.domain import Change

CI = ".github/workflows/ci.yml"
SCRIPTS = {
    "pretest": "xo",
    "test": "npm run build && npm run style && jest && yarn ts",
    "check": "run-s style ts size:*",
    "ci": 'concurrently "npm:style" "npm:ts"',
    "build": "rollup -c",
    "style": "eslint .",
    "ts": "node tools/typings.js",
    "size:web": "size-limit",
}
PROJECT = {
    "Gruntfile.js": """\
grunt.initConfig({ ts: { src: 'typings' } });
grunt.registerTask('test', ['clean', 'eslint', 'mocha', 'ts']);
grunt.registerTask('verify', 'Checks the rest', [
  'karma:single',
  'links',
]);
grunt.registerTask('ci', function () {
  grunt.task.run(['test', 'sauce']);
});
grunt.registerTask('default', ['webpack', 'banner', 'test']);
""",
    "gulpfile.js": """\
gulp.task('test', gulp.series('compile', gulp.parallel('unit', 'typings')));
gulp.task('verify', ['links', 'spelling'], function () { return done(); });
exports.check = series(
  styles,
  scripts,
);
export default parallel(bundle, lint);
""",
    "Rakefile": "task default: %i[rubocop spec yard]\ntask :ci => [\n  :steep,\n  :mutant,\n] do\n  puts 1\nend\n",
    "Makefile": "check: build vet race out/app\nvet:\n\tgo vet ./...\nrace:\n\t./race\n"
    "test:\n\tsleep 1\n\t$(MAKE) examples\n\tgolangci-lint run\n\tgo test ./...\n",
    "justfile": "ci: style unit\nstyle:\n    ruff check\nunit:\n    pytest\n",
    "package.json": json.dumps({"scripts": SCRIPTS}, indent=1),
    "composer.json": json.dumps({"scripts": {"check": ["@phpcs", "@unit"], "phpcs": "phpcs", "unit": "pest"}}),
    "tox.ini": "[tox]\nenvlist =\n    py{311,312}-django{42,50}\n    pypy3\n    style\n    docs\n"
    "[testenv]\ncommands = pytest\n[testenv:style]\ncommands = flake8\n",
    "pyproject.toml": '[tool.tox]\nenv_list = [\n    "3.12",\n    "typing",\n]\n',
    "noxfile.py": 'nox.options.sessions = ["lint", "tests", "docs"]\n'
    'def tests(session):\n    session.run("pytest")\n    session.notify("examples")\n',
    "api/noxfile.py": '@nox.session\ndef typing(session):\n    session.run("mypy")\n',
    "build.gradle": "check.dependsOn integrationTest, japicmp\ntask verify(dependsOn: ['pitest', 'jar'])\n",
    "build.gradle.kts": 'tasks.named("check") {\n  dependsOn(\n    "apiDump",\n    tasks.named("detekt"),\n  )\n}\n'
    'tasks.jar {\n  dependsOn("lintSources")\n}\n',
    CI: "on: pull_request\njobs:\n  a:\n    steps:\n      - run: grunt test\n",
}
DROPS_TS = ("Gruntfile.js", ", 'ts']", "]")


def findings(*edits, deleted=(), line_end="\n"):
    after = {}
    for path, old, new in edits:
        assert old in after.setdefault(path, PROJECT[path])
        after[path] = after[path].replace(old, new, 1)
    changes = [
        Change(path=p, old_path=p, before=PROJECT[p].replace("\n", line_end), after=text.replace("\n", line_end))
        for p, text in after.items()
    ]
    changes += [Change(path=path, old_path=path, before="a\n") for path in deleted]
    return list(weakened_gates([File(change) for change in changes]))


DROPPED = [
    (DROPS_TS, "test", "ts"),
    (("Gruntfile.js", ", 'ts']", " /* , 'ts' */]"), "test", "ts"),
    (("Gruntfile.js", "'ts']", "'copy']"), "test", "ts"),
    (("Gruntfile.js", "  'links',", "  // 'links',"), "verify", "links"),
    (("Gruntfile.js", ", 'sauce'", ""), "ci", "sauce"),
    (("Gruntfile.js", "'banner', 'test'", "'banner'"), "default", "test"),
    (("gulpfile.js", ", 'typings'", ""), "test", "typings"),
    (("gulpfile.js", "'links', ", ""), "verify", "links"),
    (("gulpfile.js", "  scripts,\n", ""), "check", "scripts"),
    (("gulpfile.js", ", lint", ""), "default", "lint"),
    (("Rakefile", "rubocop ", ""), "default", "rubocop"),
    (("Rakefile", "  :mutant,\n", ""), "ci", "mutant"),
    (("Makefile", " vet race", " race"), "check", "vet"),
    (("Makefile", " race out/app\nvet:\n\tgo vet ./...\nrace:\n\t./race", "\nvet:\n\tgo vet ./..."), "check", "race"),
    (("Makefile", "\t$(MAKE) examples\n", ""), "test", "examples"),
    (("Makefile", "\tgolangci-lint run\n", ""), "test", "golangci-lint"),
    (("justfile", "ci: style", "ci:"), "ci", "style"),
    (("package.json", " && yarn ts", ""), "test", "ts"),
    (("package.json", "npm run style && jest", "jest --ci"), "test", "style"),
    (("package.json", '"pretest": "xo",', ""), "test", "xo"),
    (("package.json", "run-s style ts", "run-s style"), "check", "ts"),
    (("package.json", '"size:web"', '"web"'), "check", "size:web"),
    (("package.json", ' \\"npm:ts\\"', ""), "ci", "ts"),
    (("composer.json", '"@phpcs", ', ""), "check", "phpcs"),
    (("tox.ini", "    style\n", ""), "envlist", "style"),
    (("pyproject.toml", '    "typing",\n', ""), "envlist", "typing"),
    (("pyproject.toml", '    "3.12",\n', ""), "envlist", "py"),
    (("noxfile.py", '"tests", ', ""), "sessions", "tests"),
    (("noxfile.py", '    session.notify("examples")\n', ""), "tests", "examples"),
    (("api/noxfile.py", "@nox.session", "@nox.session(default=False)"), "sessions", "typing"),
    (("build.gradle", "integrationTest, ", ""), "check", "integrationTest"),
    (("build.gradle", "check.dependsOn integrationTest, japicmp\n", ""), "check", "integrationTest"),
    (("build.gradle", "'pitest', ", ""), "verify", "pitest"),
    (("build.gradle.kts", '    tasks.named("detekt"),\n', ""), "check", "detekt"),
]
HARMLESS = {
    "reordered": [("Gruntfile.js", "'mocha', 'ts'", "'ts', 'mocha'")],
    "renamed": [("Gruntfile.js", "'ts']", "'typings']")],
    "merged into a new tool": [("Gruntfile.js", "'eslint', 'mocha', 'ts'", "'mocha', 'biome'")],
    "grouped": [("Gruntfile.js", "'mocha', 'ts']);", "'rest']);\ngrunt.registerTask('rest', ['mocha', 'ts']);")],
    "moved to another check": [DROPS_TS, ("Gruntfile.js", "'sauce'", "'sauce', 'ts'")],
    "moved to CI": [DROPS_TS, (CI, "grunt test", "grunt test ts")],
    "its tool moved to CI": [("justfile", "ci: style", "ci:"), (CI, "grunt test", "ruff check && grunt test")],
    "written out": [("composer.json", '"@phpcs"', '"phpcs"')],
    "tidying": [("Gruntfile.js", "'clean', ", "")],
    "no check in a default task": [("Gruntfile.js", "'banner', ", ""), ("Rakefile", " yard", "")],
    "a build": [("package.json", "npm run build && ", ""), ("build.gradle", ", 'jar'", "")],
    "a file or a pause": [("Makefile", " out/app", ""), ("Makefile", "\tsleep 1\n", "")],
    "versions": [("tox.ini", "{311,312}-django{42,50}\n    pypy3", "312-django50")],
    "docs": [("tox.ini", "    docs\n", ""), ("noxfile.py", ', "docs"', "")],
    "no check task": [("build.gradle.kts", '  dependsOn("lintSources")\n', "")],
    "wrapped": [("Rakefile", "%i[rubocop spec yard]", "[\n  :rubocop,\n  :spec,\n  :yard\n]")],
    "a task that is deleted whole": [("gulpfile.js", "exports.check = series(\n  styles,\n  scripts,\n);\n", "")],
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("edit", "task", "step"), DROPPED, ids=str)
def test_a_check_task_that_loses_a_step_warns(edit, task, step, line_end):
    found = findings(edit, line_end=line_end)
    assert [(f.severity, f.message) for f in found] == [("warn", f"`{task}` no longer runs `{step}`.")]


@pytest.mark.parametrize("name", HARMLESS)
def test_a_step_that_lives_on_or_checked_nothing_gets_no_finding(name):
    assert findings(*HARMLESS[name]) == []


def test_a_step_may_go_only_if_both_its_definition_and_its_subject_do():
    undefined = ("Gruntfile.js", "ts: { src: 'typings' }", "")
    assert findings(DROPS_TS, undefined, deleted=["typings/axes.ts"]) == []
    assert findings(DROPS_TS, undefined, deleted=["README.md"])
    assert findings(DROPS_TS, deleted=["typings/axes.ts"])


def test_a_step_is_not_saved_by_a_new_task_that_nothing_calls():
    parked = ("Gruntfile.js", ", 'ts']);", "]);\ngrunt.registerTask('test:types', ['ts']);")
    assert [(f.path, f.line) for f in findings(parked)] == [("Gruntfile.js", 2)]


def test_a_run_that_is_certainly_gone_is_reported_once():
    assert [f.kind for f in findings(("Rakefile", " spec", ""))] == ["ci-disabled"]
