#!/usr/bin/env bash
# Prints the step's outputs: how to run Python, the extras to install, the cache's key, and whether to save it.
set -euo pipefail
cd "$(dirname "$0")/../.."

# On a self-hosted runner, the Python of setup-python does not find its own library.
LD_LIBRARY_PATH="$(dirname "$(dirname "$PYTHON")")/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export LD_LIBRARY_PATH

extras=$(tr -d "[:space:]" <<< "${EXTRAS:-}")
provider="${MODEL%%:*}"
if [[ $provider =~ ^[a-z]+$ && -f bot/services/models/providers/$provider.py ]] && grep -q "^$provider = " pyproject.toml; then
  extras="$provider${extras:+,$extras}"
fi

# A virtual environment links to its Python, so that is part of the key.
digest=$(
  "$PYTHON" -I - "$extras" << 'PYTHON'
import hashlib, pathlib, platform, sys

digest = hashlib.sha256(repr([sys.argv[1:], sys.executable, sys.version, platform.libc_ver()]).encode())
named = [pathlib.Path(name) for name in ("pyproject.toml", "constraints.txt", "actions/run/install.sh")]
for path in [*named, *sorted(pathlib.Path("bot").rglob("*"))]:
    if path.is_file():
        digest.update(repr([str(path), path.read_bytes()]).encode())
print(digest.hexdigest())
PYTHON
)

echo "libraries=$LD_LIBRARY_PATH"
echo "extras=$extras"
echo "key=wardmote-$RUNNER_OS-$RUNNER_ARCH-$digest"
echo "save=$MAY_SAVE"
