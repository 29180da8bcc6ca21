name: A stand-in for actions/setup-python
description: Gives the Python that the tests' own environment was made from, and puts a fresh environment of it on the PATH.
inputs:
  python-version: {required: true}
  update-environment: {default: "true"}
outputs:
  python-path:
    value: ${{ steps.find.outputs.path }}
runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: echo "path=$STANDIN_PYTHON" >> "$GITHUB_OUTPUT"
    - if: inputs.update-environment == 'true'
      shell: bash
      env:
        VERSION: ${{ inputs.python-version }}
      run: |
        "$STANDIN_PYTHON" -m venv "$STANDIN_FOLDER/tools/python-$VERSION"
        echo "$STANDIN_FOLDER/tools/python-$VERSION/bin" >> "$GITHUB_PATH"
