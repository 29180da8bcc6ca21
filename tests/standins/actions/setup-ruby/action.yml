name: A stand-in for ruby/setup-ruby
description: Puts a program named ruby on the PATH, which does nothing.
inputs:
  ruby-version: {required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.ruby-version }}
      run: |
        install -D /bin/true "$STANDIN_FOLDER/tools/ruby-$VERSION/bin/ruby"
        echo "$STANDIN_FOLDER/tools/ruby-$VERSION/bin" >> "$GITHUB_PATH"
