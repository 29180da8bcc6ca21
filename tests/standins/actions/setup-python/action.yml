name: A stand-in for actions/setup-python
description: Gives the Python that the tests' own environment was made from.
inputs:
  python-version: {required: true}
  update-environment: {required: true}
outputs:
  python-path:
    value: ${{ steps.find.outputs.path }}
runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: echo "path=$STANDIN_PYTHON" >> "$GITHUB_OUTPUT"
