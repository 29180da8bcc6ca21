name: A stand-in for actions/upload-artifact
description: Copies one file to where the runner's stand-in looks for it.
inputs:
  name: {required: true}
  path: {required: true}
  overwrite: {default: "false"}
  retention-days: {default: "0"}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FROM: ${{ inputs.path }}
      run: if [[ -f $FROM ]]; then cp "$FROM" "$STANDIN_FOLDER/$NAME.artifact"; fi
