name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: rust
          create-args: rust=1.95
      - name: Check, and build the archives and wheels
        shell: bash -el {0}
        run: |
          .ci/run
          # `crdplane new` writes this source into the projects that it makes.
          CRDPLANE_SOURCE="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY#$GITHUB_SHA" cargo xtask release
      - name: Publish them
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md dist/*
