name: A stand-in for actions/cache/restore
description: Unpacks the archive that has the key, if there is one.
inputs:
  path: {required: true}
  key: {required: true}
outputs:
  cache-hit:
    value: ${{ steps.unpack.outputs.hit }}
runs:
  using: composite
  steps:
    - id: unpack
      shell: bash
      env:
        KEY: ${{ inputs.key }}
        INTO: ${{ inputs.path }}
      run: |
        if [[ -f "$STANDIN_CACHE/$KEY" ]]; then
          mkdir -p "$INTO" && tar -xf "$STANDIN_CACHE/$KEY" -C "$INTO"
          echo "hit=true" >> "$GITHUB_OUTPUT"
        fi
