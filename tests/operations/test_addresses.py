"""What set-up says of an address. Nothing is sent to any of these."""

import pytest

from bot.entrances.server import addresses

GITHUB = "https://github.com"


@pytest.mark.parametrize(
    "address",
    [
        *("", "bot.example.com", "ftp://bot.example.com", "https://bot.example.com/?a", "https://[1]"),
        *("https://localhost", "https://LOCALHOST.:8000", "https://bot.localhost"),
        *("http://127.0.0.2", "http://[::1]:8000", "http://0.0.0.0:8000"),
    ],
)
def test_what_no_github_can_reach_is_refused(address):
    assert "GitHub can reach" in addresses.fault(address)


@pytest.mark.parametrize(
    "host",
    ["10.0.0.5", "172.16.3.1", "192.168.1.20:8000", "100.64.0.1", "[fd00::1]", "wardmote", "Bot.LOCAL", "a.b.svc"],
)
def test_a_private_address_is_allowed_with_a_warning(host):
    assert addresses.fault(address := f"https://{host}") is None
    assert "github.com cannot reach" in addresses.warning(address, GITHUB)
    assert "acme.ghe.com cannot reach" in addresses.warning(address, "https://acme.ghe.com")
    assert "only if your GitHub server is on that network" in addresses.warning(address, "https://git.example.com")


@pytest.mark.parametrize("host", ["bot.example.com", "localhost.example.com", "127.example.com:8443/bot", "172.32.0.1"])
def test_a_public_address_needs_only_https(host):
    assert (addresses.fault(f"https://{host}"), addresses.warning(f"https://{host}", GITHUB)) == (None, None)
    assert "unencrypted" in addresses.warning(f"http://{host}", GITHUB)
