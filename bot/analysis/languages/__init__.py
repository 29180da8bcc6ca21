"""The languages whose tests are understood. A new one is a module here, and its entry in `LANGUAGES`."""

from bot.analysis.languages import csharp, go, java, javascript, kotlin, php, python, ruby, rust

LANGUAGES = (
    python.PYTHON,
    javascript.JAVASCRIPT,
    javascript.TYPESCRIPT,
    go.GO,
    rust.RUST,
    java.JAVA,
    kotlin.KOTLIN,
    csharp.CSHARP,
    ruby.RUBY,
    php.PHP,
)
BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
