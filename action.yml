name: crdplane validate
description: Check Kubernetes manifests, kustomizations and Helm charts as the API server would.
inputs:
  paths:
    description: The files and folders to check, one on each line.
    default: .
  args:
    description: More flags for crdplane validate, separated by spaces.
    default: ""
  sarif-file:
    description: Also write the findings to this file, for code scanning.
    default: ""
runs:
  using: composite
  steps:
  - name: Build crdplane, unless it is on the PATH
    shell: bash
    run: |
      if ! command -v crdplane >/dev/null; then
        cargo install --locked --path "$GITHUB_ACTION_PATH/crates/crdplane" --root "$RUNNER_TEMP/crdplane"
        echo "$RUNNER_TEMP/crdplane/bin" >>"$GITHUB_PATH"
      fi
  - name: Validate
    shell: bash
    env:
      PATHS: ${{ inputs.paths }}
      ARGS: ${{ inputs.args }}
      SARIF_FILE: ${{ inputs.sarif-file }}
    run: |
      read -r -d '' -a words <<<"$ARGS" || true
      words+=(--)
      while IFS= read -r path; do
        if [ -n "$path" ]; then words+=("$path"); fi
      done <<<"$PATHS"
      if [ -n "$SARIF_FILE" ]; then
        crdplane validate -o sarif "${words[@]}" >"$SARIF_FILE" || [ $? = 1 ]
      fi
      crdplane validate -o github "${words[@]}"
