"""Whether GitHub can reach the address that is given at set-up. This goes by its form alone, and sends nothing."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[\w./~-]*)?", re.IGNORECASE)
_PRIVATE_ENDINGS = (".local", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".home.arpa", ".corp", ".svc")


def fault(address: str) -> str | None:
    """Return why no GitHub could send events to this address, or None if one might."""
    host = _host(address)
    ip = _ip(host)
    if not host or f".{host}".endswith(".localhost") or (ip and (ip.is_loopback or ip.is_unspecified)):
        return "The address must be a URL that GitHub can reach, such as https://wardmote.example.com."
    return None


def warning(address: str, github_url: str) -> str | None:
    """Return what is doubtful about an address that has no fault, or None if nothing is."""
    host, github = _host(address), _host(github_url)
    ip = _ip(host)
    is_private = not ip.is_global if ip else "." not in host or host.endswith(_PRIVATE_ENDINGS)
    if is_private and (github == "github.com" or github.endswith(".ghe.com")):
        return f"{host} is a private address, which {github} cannot reach. The App would get no events."
    if is_private:
        return f"{host} is a private address. The App gets events only if your GitHub server is on that network."
    if urlsplit(address).scheme == "http":
        return "This address does not use HTTPS, so GitHub would send your issues and comments unencrypted."
    return None


def _host(address: str) -> str:
    """Return the host of an address in lower case, or an empty string if it is no web address."""
    try:
        return (urlsplit(address).hostname or "").rstrip(".") if _URL.fullmatch(address) else ""
    except ValueError:
        return ""


def _ip(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
