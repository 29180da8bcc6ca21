import pytest

from tests.standins.dovecot import PROGRAM, Dovecot


@pytest.fixture(scope="session")
def dovecot():
    if PROGRAM is None:
        pytest.skip("needs Dovecot 2.3: apt install dovecot-imapd")
    with Dovecot() as dovecot:
        yield dovecot


@pytest.fixture
def mailbox(dovecot, monkeypatch):
    with dovecot.account() as account:
        for name, value in account.environment.items():
            monkeypatch.setenv(name, value)
        yield account
