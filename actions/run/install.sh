#!/usr/bin/env bash
# Installs this copy of Wardmote, with `pdf` and $EXTRAS, into $RUNNER_TEMP/wardmote.
set -euo pipefail
# Away from the workspace, where a checkout could have modules or settings of its own.
cd "$(dirname "$0")/../.."

venv="$RUNNER_TEMP/wardmote"
wanted=(--quiet --constraint constraints.txt ".[pdf${EXTRAS:+,$EXTRAS}]")
only_the_app_needs=(dbos fastapi httptools prometheus-client sqlalchemy uvicorn uvloop)
only_drawing_a_pdf_needs=(pillow pypdfium2)

pip() {
  "$PYTHON" -I -m pip --disable-pip-version-check "$@"
}

with_uv() {
  pip install --quiet --upgrade --no-compile --constraint constraints.txt --target "$venv-uv" uv &&
    "$venv-uv/bin/uv" pip install --python "$venv/bin/python" --no-cache --system-certs \
      --excludes <(printf '%s\n' "${only_the_app_needs[@]}" "${only_drawing_a_pdf_needs[@]}") "${wanted[@]}"
}

"$PYTHON" -I -m venv --clear --without-pip "$venv"
if ! with_uv; then
  echo "uv failed, so pip installs Wardmote. If this runner has a package mirror, name it in UV_DEFAULT_INDEX."
  pip --python "$venv/bin/python" install "${wanted[@]}"
fi
