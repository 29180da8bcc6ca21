"""Finds the files that a folder of programs needs: their libraries, and where their links and interpreters lead."""

# The tests of `os.path` say no where those of `Path` raise, as in a folder that is another user's.
# ruff: noqa: PTH110, PTH112, PTH113, PTH114

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

TOP = ("/bin", "/sbin", "/lib", "/lib32", "/lib64")

_PROGRAMS = ("bin", "sbin", "shims")
# Never a whole prefix: `~/.cargo` and `~/.local` keep credentials beside their programs.
_PARTS = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
_MORE_PARTS = {
    "pkg/tool": "VERSION go.env pkg src",  # Go
    "lib/jvm.cfg": "release conf jmods",  # a JDK
    "bin/m2.conf": "boot conf/logging",  # Maven, without the passwords in `conf/settings.xml`
    "bin/yarn.js": "package.json",
    "shims": "shims versions version installs plugins pyenv.d rbenv.d",  # pyenv, rbenv, asdf
    "conda-meta": "share ssl x86_64-conda-linux-gnu aarch64-conda-linux-gnu",
    "Cellar": "Cellar opt share",  # Homebrew
    "pyvenv.cfg": "share",
}
_MOST_LINKS = 40


def is_system(path: Path) -> bool:
    """Return whether a path is in the system's own folders of programs, which every sandbox has."""
    return f"{path}/".startswith(("/usr/", *(f"{top}/" for top in TOP)))


def real(path: Path) -> Path:
    """Return a path without links. Unlike `Path.resolve`, it does not raise on a loop."""
    return Path(os.path.realpath(path))


def links_on_the_way(path: Path) -> dict[Path, str]:
    """Return every link that is followed to reach a path, with its target."""
    links: dict[Path, str] = {}
    here, ahead = Path("/"), list(path.parts)
    followed = 0
    while ahead and followed < _MOST_LINKS:
        step = Path(os.path.normpath(here / ahead.pop(0)))
        if os.path.islink(step):
            links[step] = str(step.readlink())
            ahead[:0] = step.readlink().parts
            followed += 1
        else:
            here = step
    return links


def needed_by(folders: list[Path], checkout: Path | None) -> set[Path]:
    """Return these folders of programs, and all that those need. The paths may lead through links.

    What a `checkout` holds may have come with its code, so a link there brings in nothing but a folder of programs.
    """
    needed, seen, waiting = set[Path](), set[Path](), list(folders)
    while waiting:
        folder = waiting.pop()
        if not os.path.isdir(folder):
            continue
        needed.add(folder)
        if (folder := real(folder)) in seen:
            continue
        seen.add(folder)
        is_trusted = not (checkout and folder.is_relative_to(checkout))
        if not is_system(folder):
            needed.update(part for part in _beside(folder) if is_trusted or real(part).is_relative_to(folder.parent))
            waiting += _base_python(folder)
        for program in _led_to(folder):
            home = real(program).parent
            if home.name in _PROGRAMS:
                waiting.append(home)
            if home.name in _PROGRAMS or is_trusted:
                needed.update([program, *_packages(home)])
            # The `python` of a virtual environment leads on, but finds its packages beside the link.
            if os.path.exists(program.parent.parent / "pyvenv.cfg"):
                waiting.append(program.parent)
    return needed


def _beside(folder: Path) -> Iterator[Path]:
    """Yield what the programs of a folder need from the installation that it is part of."""
    yield from _packages(folder)
    if folder.name in _PROGRAMS:
        prefix = folder.parent
        more = (part for sign, parts in _MORE_PARTS.items() if os.path.exists(prefix / sign) for part in parts.split())
        yield from (prefix / part for part in (*_PARTS, *more) if os.path.exists(prefix / part))


def _packages(folder: Path) -> list[Path]:
    """Return the outermost `node_modules` that a folder is in, if any, as a package needs those beside it."""
    return [above for above in folder.parents if above.name == "node_modules"][-1:]


def _base_python(folder: Path) -> list[Path]:
    """Return the folder of the Python that a virtual environment was made from, if this is one's `bin`."""
    with suppress(OSError):
        config = (folder.parent / "pyvenv.cfg").read_text(errors="replace")
        homes = map(Path, re.findall(r"(?m)^home *= *(/.*)", config))
        return [home for home in homes if real(home).name == "bin"]
    return []


def _led_to(folder: Path) -> set[Path]:
    """Return the links of a folder that lead to programs, and the interpreters of its scripts."""
    found = set()
    reads_scripts = not is_system(folder) or folder.is_relative_to("/usr/local")
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.is_symlink():
                    found.add(entry.path)
                elif reads_scripts and entry.is_file():
                    found.update(_interpreter(Path(entry.path)))
    return {Path(path) for path in found if os.path.isfile(path) and os.access(path, os.X_OK)}


def _interpreter(script: Path) -> list[str]:
    with script.open("rb") as file:
        # Where a path is too long for the first line, pip and uv start Python from the second.
        named = re.match(rb"#! *(?:/bin/sh\n'''exec' [\"']?)?(/[^\s\"']+)", file.read(512))
    return [os.fsdecode(named[1])] if named else []
