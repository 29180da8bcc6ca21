name: A stand-in for actions/checkout
description: Copies the folder that stands for a repository at a ref.
inputs:
  repository: {required: true}
  ref: {required: true}
  token: {required: true}
  path: {required: true}
  persist-credentials: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FROM: ${{ inputs.repository }}@${{ inputs.ref }}
        INTO: ${{ inputs.path }}
      run: cp -r "$STANDIN_FOLDER/repositories/$FROM" "$GITHUB_WORKSPACE/$INTO"
