name: A stand-in for actions/cache/save
description: Packs a folder under a key. Where GitHub would only warn that the event may not write, this fails.
inputs:
  path: {required: true}
  key: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        KEY: ${{ inputs.key }}
        FROM: ${{ inputs.path }}
      run: |
        [[ $GITHUB_EVENT_NAME =~ ^(push|schedule|workflow_dispatch)$ ]] || exit 1
        tar -cf "$STANDIN_CACHE/$KEY" -C "$FROM" .
