"""Keeps credentials out of replies and logs."""

import re
from collections.abc import Iterable
from typing import Any

REDACTED = "[redacted]"

SHAPES = re.compile(
    r"""
    \b(?:
        gh[pousr]_[\w.-]{19,}[\w-]          # installation tokens hold dots, and have no fixed length
      | github_pat_\w{20,}
      | sk-(?:ant-|proj-)[\w-]{16,}
      | (?:AKIA|ASIA)[0-9A-Z]{16}\b
      | xox[abprs]-[\w-]{10,}
      | (?:[sr]k_live_|glpat-|whsec_|AIza)[\w-]{20,}
      | (?:npm_|hf_|sk-)[A-Za-z0-9]{32,}
      | SG\.[\w-]{20,}\.[\w-]{20,}
      | (?<=hooks\.slack\.com/services/)T\w+/B\w+/\w{20,}
      | (?<!-)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}
    )
    | -----BEGIN[A-Z ]{0,20}PRIVATE[ ]KEY-----
      (?:\s{1,80}(?:Proc-Type|DEK-Info):[ ][\w,-]{1,80}){0,2}     # the headers of an encrypted key
      [\w\s+/=\\]*
      (?:["'][\s,+]{0,80}["'][\w+/=\\]{8,})*+                     # a key in code, as one string for each line
      (?:-----END[A-Z ]{0,20}PRIVATE[ ]KEY-----)?
    """,
    re.VERBOSE | re.ASCII,
)
_SECRET_FILE = re.compile(
    r"(^|/)(\.env(rc|[.-](?!example|sample)[^/]*)?|\.(npmrc|pypirc|netrc|git-credentials|pgpass|htpasswd|dockercfg)"
    r"|id_(rsa|dsa|ecdsa|ed25519)|kubeconfig|\.?(credentials|secrets?)(([./][^/]*)?\.(json|ya?ml|toml|ini|txt|enc))?"
    r"|[^/]*\.(env|pem|key|p12|pfx|jks|keystore|tfstate(\.backup)?|tfvars))$",
    re.IGNORECASE,
)


def holds_secrets(path: str) -> bool:
    """Return whether a path is named like a file of secrets, such as `.env`."""
    return bool(_SECRET_FILE.search(path))


def redact(text: str, known: Iterable[str] = ()) -> str:
    """Remove whatever has the shape of a credential, and the `known` ones whatever their shape."""
    for secret in known:
        if len(secret) >= 12:  # a shorter one could be an ordinary word
            text = text.replace(secret, REDACTED)
    return SHAPES.sub(REDACTED, text)


def redact_lines(text: str) -> str:
    """Remove whatever has the shape of a credential, and keep every line's number.

    Use it on a whole file before its lines are numbered or shown apart, which would hide a key that spans several.
    """
    return SHAPES.sub(lambda secret: REDACTED + "\n" * secret[0].count("\n"), text)


def redact_json(value: Any, known: Iterable[str] = ()) -> Any:
    """Return a JSON value with credentials removed from its strings. Keys are left as they are."""
    if isinstance(value, dict):
        return {key: redact_json(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_json(item, known) for item in value]
    return redact(value, known) if isinstance(value, str) else value
