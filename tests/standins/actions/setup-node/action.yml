name: A stand-in for actions/setup-node
description: Keeps this machine's Node, and gives npm a fresh folder for global packages, on the PATH.
inputs:
  node-version: {required: true}
  package-manager-cache: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.node-version }}
      run: |
        echo "NPM_CONFIG_PREFIX=$STANDIN_FOLDER/tools/node-$VERSION" >> "$GITHUB_ENV"
        echo "$STANDIN_FOLDER/tools/node-$VERSION/bin" >> "$GITHUB_PATH"
