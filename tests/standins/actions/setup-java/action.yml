name: A stand-in for actions/setup-java
description: Puts a program named java on the PATH, which does nothing.
inputs:
  java-version: {required: true}
  distribution: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.java-version }}
      run: |
        install -D /bin/true "$STANDIN_FOLDER/tools/java-$VERSION/bin/java"
        echo "$STANDIN_FOLDER/tools/java-$VERSION/bin" >> "$GITHUB_PATH"
