"""Maven and Gradle builds.

Both fetch plugins and test runners only as they come to use them, so setting up runs the tests once, online.
"""

from collections.abc import Iterator

from bot.analysis.projects.project import Project
from bot.analysis.projects.recipes import Candidate, Recipe, Role

_GRADLE = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
FILES = ("pom.xml", "mvnw", "gradlew", *_GRADLE)
SOURCES = r".*\.(java|kt|scala|groovy)"


def recipes(project: Project) -> Iterator[Recipe]:
    """Yield the recipes for Maven and for Gradle. Where a project has both, the one that CI runs comes first."""
    maven, gradle = list(_maven(project)), list(_gradle(project))
    programs = [step.program for step in project.steps if step.program in ("mvn", "mvnw", "gradle", "gradlew")]
    yield from gradle + maven if programs and programs[0].startswith("gradle") else maven + gradle


def _maven(project: Project) -> Iterator[Recipe]:
    if not project.files.has("pom.xml", "mvnw"):
        return
    pom = project.files.text("pom.xml")
    steps = [*project.runs("mvn"), *project.runs("mvnw")]
    # One module may need another's jar, which `test` does not make.
    packs = "<modules>" in pom and any({"verify", "install", "package"} & set(step.words) for step in steps)
    for program in ["./mvnw", "mvn"] if project.files.has("mvnw") else ["mvn"]:
        for goal in ("package", "test") if packs else ("test", "package"):
            setup = f"{program} -B -q {goal} -Dmaven.test.failure.ignore=true"
            candidates: dict[Role, list[Candidate]] = {"test": [Candidate(f"{program} -B -o {goal}", "pom.xml")]}
            plugins: tuple[tuple[Role, str, str], ...] = (
                ("format", "spotless", "apply"),
                ("lint", "checkstyle", "check"),
            )
            for role, plugin, action in plugins:
                if f"{plugin}-maven-plugin" in pom or any(f"{plugin}:check" in step.words for step in steps):
                    setup += f" && ({program} -B -q {plugin}:check || true)"
                    candidates[role] = [Candidate(f"{program} -B -o -q {plugin}:{action}", "pom.xml")]
            yield Recipe.of(Candidate(setup, "pom.xml"), candidates)


def _gradle(project: Project) -> Iterator[Recipe]:
    files = project.files
    if not (source := next((name for name in (*_GRADLE, "gradlew") if files.has(name)), None)):
        return
    build = "".join(map(files.text, _GRADLE))
    program = f"{'./gradlew' if files.has('gradlew') else 'gradle'} --no-daemon"
    # Kotlin Multiplatform has no task `test`.
    for task in ("jvmTest", "test") if "multiplatform" in build else ("test",):
        setup = f"({program} {task} --continue || {program} {task}Classes)"
        candidates: dict[Role, list[Candidate]] = {
            "test": [Candidate(f"{program} --offline {task} --continue", source)]
        }
        if "spotless" in build:
            setup += f" && ({program} spotlessCheck || true)"
            candidates["format"] = [Candidate(f"{program} --offline spotlessApply", source)]
        yield Recipe.of(Candidate(setup, source), candidates)
