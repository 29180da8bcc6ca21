"""What of this machine a sandbox can read: the system's programs, and the toolchain on the caller's PATH."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

_TOP = ("/bin", "/sbin", "/lib", "/lib32", "/lib64")
_ETC = "alternatives ca-certificates fonts group hosts ld.so.cache localtime maven nsswitch.conf passwd pki/tls/certs"
_ETC += " protocols resolv.conf services ssl/certs ssl/openssl.cnf"
# Never a whole prefix: `~/.cargo` and `~/.local` keep credentials beside their programs.
_PARTS = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
_MORE_PARTS = {
    "VERSION": ("VERSION", "go.env", "pkg", "src"),  # Go
    "release": ("release", "conf", "jmods"),  # a JDK
    "shims": ("shims", "versions", "version", "installs", "plugins", "pyenv.d"),  # pyenv, rbenv, asdf
}
_CERTIFICATES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO")
_ROUTES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "PIP_INDEX_URL", "UV_INDEX_URL", "NPM_CONFIG_REGISTRY", "GOPROXY")
_HOMES = {"RUSTUP_HOME": ".rustup", "JAVA_HOME": None, "GOROOT": None}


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


def system() -> Iterator[str]:
    """Yield the bubblewrap arguments that mount the system's programs and a few parts of `/etc`, read-only."""
    yield from ("--ro-bind", "/usr", "/usr")
    for path in map(Path, _TOP):
        yield from ("--symlink", str(path.readlink())) if path.is_symlink() else ("--ro-bind-try", str(path))
        yield str(path)
    for name in [*_ETC.split(), *(path.name for path in Path("/etc").glob("java*"))]:
        yield from ("--ro-bind-try", f"/etc/{name}", f"/etc/{name}")


def toolchain(environment: Mapping[str, str], checkout: Path | None, *, borrows_from_checkout: bool) -> Toolchain:
    """Return the toolchain on this environment's PATH.

    A project with no setup command `borrows_from_checkout` the dependencies that its user installed there.
    """
    path = [Path(entry) for entry in environment.get("PATH", "").split(os.pathsep) if entry.startswith("/")]
    home = Path(environment.get("HOME", "/"))
    homes = {name: environment.get(name) or (usual and str(home / usual)) for name, usual in _HOMES.items()}
    variables = {name: folder for name, folder in homes.items() if folder and Path(folder).is_dir()}
    own = [checkout / ".venv/bin", checkout / "node_modules"] if checkout and borrows_from_checkout else []
    first = [folder / ".bin" if folder.name == "node_modules" else folder for folder in own if folder.is_dir()]
    network = _network(environment)
    certificates = [value for name, value in network.items() if name in _CERTIFICATES]
    found = {*variables.values(), *certificates, *(str(part) for folder in [*path, *own] for part in _around(folder))}
    # A PATH that names the home folder, or the checkout itself, must not bring all of it in.
    safe = sorted(f for f in found if not any(Path(f) in (p, *p.parents) for p in (home, checkout or home)))
    inside = [folder for folder in safe if checkout and Path(folder).is_relative_to(checkout)]
    return Toolchain(
        path=tuple(dict.fromkeys([*map(str, first), *map(str, path), *Toolchain.path])),
        folders=tuple(folder for folder in safe if folder not in inside and not _is_system(Path(folder))),
        in_checkout=tuple(folder for folder in inside if borrows_from_checkout and _is_installed(Path(folder))),
        variables=variables,
        network=network,
    )


def _network(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables for proxies, mirrors and certificates, without any address that could hold a credential."""
    routes = {k: v for k, v in environment.items() if k.upper() in _ROUTES and not re.search("[@?]", v)}
    return routes | {name: environment[name] for name in _CERTIFICATES if Path(environment.get(name, "/")).is_file()}


def _is_system(path: Path) -> bool:
    return any(path.is_relative_to(top) for top in ("/usr", *_TOP))


def _is_installed(path: Path) -> bool:
    """Return whether a folder holds installed dependencies.

    A `bin` or `lib` of the project's own does not count, as the workspace has its own version of that.
    """
    return "node_modules" in path.parts or (path.parent / "pyvenv.cfg").exists()


def _around(folder: Path, *, follow: bool = True) -> Iterator[Path]:
    """Yield a folder of programs, what they need beside them, and the folders that its links lead to."""
    if _is_system(folder) or not folder.is_dir():
        return
    yield folder
    if folder.name in ("bin", "shims"):
        parts = [
            *_PARTS,
            *(part for sign, more in _MORE_PARTS.items() if (folder.parent / sign).exists() for part in more),
        ]
        yield from (folder.parent / part for part in parts if (folder.parent / part).exists())
        targets = {program.resolve().parent for program in folder.iterdir() if program.is_symlink()}
        config = folder.parent / "pyvenv.cfg"
        targets |= set(map(Path, re.findall(r"(?m)^home *= *(/.*)", config.read_text() if config.is_file() else "")))
        for target in sorted(targets) if follow else ():
            yield from _around(target, follow=False) if target.name == "bin" else ()
