name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  release:
    name: Build the wheel and the image
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write # the draft release
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - name: Build the wheel, whose version must be the tag's
        run: |
          python -m pip wheel --quiet --no-deps --wheel-dir dist .
          if [[ ! -f "dist/wardmote-${GITHUB_REF_NAME#v}-py3-none-any.whl" ]]; then
            echo "The version in pyproject.toml is not that of the tag $GITHUB_REF_NAME."
            exit 1
          fi
      - name: Build the image, and see that it starts
        run: |
          image="wardmote:${GITHUB_REF_NAME#v}"
          docker build --tag "$image" .
          docker run --rm "$image" sh -c 'wardmote --version && git --version'
          docker save "$image" | gzip > "dist/wardmote-${GITHUB_REF_NAME#v}-image.tar.gz"
      - name: Attach both to a draft release
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
