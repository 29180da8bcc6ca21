"""The proxies, mirrors and certificates of this machine that setting up is given. None holds a credential."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from bot.text.secrets import SHAPES

_ROUTES = """
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST POETRY_PYPI_MIRROR_URL
    UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_PYTHON_INSTALL_MIRROR UV_NATIVE_TLS UV_SYSTEM_CERTS
    NPM_CONFIG_REGISTRY NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY COREPACK_NPM_REGISTRY
    YARN_REGISTRY YARN_NPM_REGISTRY_SERVER YARN_HTTP_PROXY YARN_HTTPS_PROXY
    GOPROXY GOSUMDB GONOSUMDB GONOPROXY GOPRIVATE CARGO_HTTP_PROXY MVNW_REPOURL BUNDLE_MIRROR__ALL
"""
# Each of these names a whole bundle, so one can stand in for another that is not set.
_BUNDLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO")
_CERTIFICATES = (
    *_BUNDLES,
    *("PIP_CERT", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_CAFILE", "YARN_HTTPS_CA_FILE_PATH", "BUNDLE_SSL_CA_CERT"),
)
_JAVA_OPTIONS = ("JAVA_TOOL_OPTIONS", "MAVEN_OPTS", "GRADLE_OPTS")
_JAVA_ROUTE = re.compile(r"-D(https?\.(proxyHost|proxyPort|nonProxyHosts)|javax\.net\.ssl\.trustStoreType)=[^@\s]+")
_TRUST_STORE = "-Djavax.net.ssl.trustStore="
# Registries take a token before the host, in the query, or as a part of the path that is long and random.
_CREDENTIAL = re.compile(r"[@?]|(?<!/)/(?=[\w-]*\d)(?=[\w-]*[A-Za-z])(?:\w{16,}|[\w-]{32,})(?![\w.-])")


def variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that lead package managers to this machine's proxies, mirrors and certificates."""
    found = {}
    for name, value in environment.items():
        is_route = name.upper() in _ROUTES.split() and not (_CREDENTIAL.search(value) or SHAPES.search(value))
        if is_route or (name.upper() in _CERTIFICATES and _is_certificate(value)):
            found[name] = value
        elif name in _JAVA_OPTIONS and (options := [option for option in value.split() if _is_java_route(option)]):
            found[name] = " ".join(options)
    if keys := environment.get("COREPACK_INTEGRITY_KEYS"):  # the public keys with which a mirror signs
        found["COREPACK_INTEGRITY_KEYS"] = keys
    if bundle := found.get("SSL_CERT_FILE") or found.get("REQUESTS_CA_BUNDLE"):
        return dict.fromkeys((*_BUNDLES, "NODE_EXTRA_CA_CERTS"), bundle) | found
    return found


def files(given: Mapping[str, str]) -> Iterator[Path]:
    """Yield the certificate files that the result of `variables` names."""
    for name, value in given.items():
        if name.upper() in _CERTIFICATES:
            yield Path(value)
        elif name in _JAVA_OPTIONS:
            yield from (Path(o.removeprefix(_TRUST_STORE)) for o in value.split() if o.startswith(_TRUST_STORE))


def _is_java_route(option: str) -> bool:
    if option.startswith(_TRUST_STORE):
        return _is_certificate(option.removeprefix(_TRUST_STORE))
    return bool(_JAVA_ROUTE.fullmatch(option))


def _is_certificate(path: str) -> bool:
    """Return whether this is a file that holds no private key, as a bundle for client authentication would."""
    with suppress(OSError):
        return path.startswith("/") and Path(path).is_file() and b"PRIVATE KEY-----" not in Path(path).read_bytes()
    return False
