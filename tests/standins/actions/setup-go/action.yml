name: A stand-in for actions/setup-go
description: Puts a program named go on the PATH, which does nothing.
inputs:
  go-version: {required: true}
  cache: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.go-version }}
      run: |
        install -D /bin/true "$STANDIN_FOLDER/tools/go-$VERSION/bin/go"
        echo "$STANDIN_FOLDER/tools/go-$VERSION/bin" >> "$GITHUB_PATH"
