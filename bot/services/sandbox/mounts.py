"""What of this machine a sandbox can read: the system's programs, and the toolchain on the caller's PATH."""

# The tests of `os.path` say no where those of `Path` raise, as in a folder that is another user's.
# ruff: noqa: PTH110, PTH112

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bot.services.sandbox import network, programs
from bot.services.sandbox.programs import real

_ETC = """
    alternatives ca-certificates crypto-policies debian_version fonts gai.conf group host.conf hosts java* ld.so.cache
    ld.so.conf ld.so.conf.d localtime lsb-release magic maven mime.types nsswitch.conf os-release pki/ca-trust pki/java
    pki/tls/cert.pem pki/tls/certs protocols resolv.conf services ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo
    timezone
"""
_HOMES = {"RUSTUP_HOME": ".rustup", "JAVA_HOME": None, "GOROOT": None}
# These choose among the installed versions of a toolchain.
_VERSIONS = ("PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN", "GOTOOLCHAIN", "UV_PYTHON")
# The sandbox has its own of each.
_OWN = ("/proc", "/dev", "/sys", "/etc/passwd")


@dataclass(frozen=True)
class Toolchain:
    """The programs of this machine that a sandbox can use, with the folders and variables that they need."""

    path: tuple[str, ...] = ("/usr/local/bin", "/usr/bin", "/bin")
    folders: tuple[str, ...] = ()
    in_checkout: tuple[str, ...] = ()
    """The checkout's folders of installed dependencies, such as `.venv`. They are mounted over the workspace."""
    variables: Mapping[str, str] = field(default_factory=dict)
    network: Mapping[str, str] = field(default_factory=dict)
    """The variables for this machine's proxies, mirrors and certificates, which only setting up is given."""
    links: Mapping[str, str] = field(default_factory=dict)
    """The links by which `folders` are reached on this machine, each with its target."""


def system() -> Iterator[str]:
    """Yield the bubblewrap arguments that mount the system's programs and a few parts of `/etc`, read-only."""
    yield from ("--ro-bind", "/usr", "/usr")
    for path in map(Path, programs.TOP):
        yield from ("--symlink", str(path.readlink())) if path.is_symlink() else ("--ro-bind-try", str(path))
        yield str(path)
    for path in _etc():
        yield from ("--ro-bind-try", str(path), str(path))


def toolchain(environment: Mapping[str, str], checkout: Path | None, *, borrows_from_checkout: bool) -> Toolchain:
    """Return the toolchain on this environment's PATH.

    A project with no setup command `borrows_from_checkout` the dependencies that its user installed there.
    """
    home = Path(environment.get("HOME", "/"))
    borrowed = _installed_in(checkout) if checkout and borrows_from_checkout else []
    path = [*borrowed, *_folders(environment, "PATH"), *map(Path, Toolchain.path), *_pythons_of_uv(environment, home)]
    homes = {name: environment.get(name) or (usual and str(home / usual)) for name, usual in _HOMES.items()}
    variables = {name: folder for name, folder in homes.items() if folder and os.path.isdir(folder)}
    routes = network.variables(environment)

    def is_in_checkout(place: Path) -> bool:
        return checkout is not None and place.is_relative_to(checkout)

    # A folder of the project's own programs is the workspace's to give, and its links are the project's to choose.
    searched = [folder for folder in path if not is_in_checkout(folder) or _is_installed(folder)]
    needed = programs.needed_by(searched, checkout)
    needed |= {*map(Path, variables.values()), *network.files(routes)}
    needed |= {folder.parent for folder in borrowed if folder.name == ".bin"}
    # A PATH that names the home folder, or the checkout itself, must not bring all of it in.
    # Nor must an environment that was made in `~/.local` bring in its `share`, where other programs keep credentials.
    whole = (home, home / ".local/share", checkout or home)
    private = {above for folder in whole for above in (real(folder), *real(folder).parents)}
    safe = {place: found for place in needed if (found := real(place)) not in private}
    inside = [place for place in safe.values() if is_in_checkout(place)]
    given = [*_etc(), *map(Path, ("/usr", *programs.TOP, *_OWN))]
    folders = _outermost((place for place in safe.values() if not is_in_checkout(place)), given)
    visible = {*given, *folders}
    links = {link: target for place in safe for link, target in programs.links_on_the_way(place).items()}

    # The Python of setup-python finds its own library only by this.
    if libraries := [str(f) for f in _folders(environment, "LD_LIBRARY_PATH") if _is_under(real(f), visible)]:
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(libraries)
    return Toolchain(
        path=tuple(dict.fromkeys(map(str, path))),
        folders=tuple(map(str, folders)),
        in_checkout=tuple(str(place) for place in _outermost(inside) if borrows_from_checkout and _is_installed(place)),
        variables=variables | {name: environment[name] for name in _VERSIONS if name in environment},
        network=routes,
        links={str(at): to for at, to in sorted(links.items()) if not (_is_under(at, visible) or is_in_checkout(at))},
    )


def _etc() -> list[Path]:
    return [path for pattern in _ETC.split() for path in Path("/etc").glob(pattern)]


def _folders(environment: Mapping[str, str], name: str) -> list[Path]:
    return [Path(entry) for entry in environment.get(name, "").split(os.pathsep) if entry.startswith("/")]


def _installed_in(checkout: Path) -> list[Path]:
    """Return the folders of the programs that are installed in a checkout. A link must lead to one of its own kind."""
    folders = [real(checkout / ".venv") / "bin", real(checkout / "node_modules") / ".bin"]
    return [folder for folder in folders if folder.parent.is_dir() and _is_installed(folder)]


def _pythons_of_uv(environment: Mapping[str, str], home: Path) -> list[Path]:
    """Return the folders of the Pythons that uv installed. With another home, uv finds them only on the PATH."""
    data = Path(environment.get("XDG_DATA_HOME") or home / ".local/share")
    return sorted(Path(environment.get("UV_PYTHON_INSTALL_DIR") or data / "uv/python").glob("*/bin"), reverse=True)


def _is_installed(path: Path) -> bool:
    """Return whether a folder holds installed dependencies.

    A `bin` or `lib` of the project's own does not count, as the workspace has its own version of that.
    """
    return "node_modules" in real(path).parts or (real(path).parent / "pyvenv.cfg").exists()


def _is_under(path: Path, folders: Collection[Path]) -> bool:
    return any(above in folders for above in (path, *path.parents))


def _outermost(paths: Iterable[Path], given: Iterable[Path] = ()) -> list[Path]:
    """Return the paths that exist, and lie neither in another of them nor in one that is `given`."""
    covered, kept = set(given), []
    for path in sorted(set(paths)):
        if not _is_under(path, covered) and os.path.exists(path):
            covered.add(path)
            kept.append(path)
    return kept
