- id: crdplane-validate
  name: crdplane validate
  description: Check Kubernetes manifests and CRDs as the API server would.
  # pre-commit installs this repository's Python package, which holds the binary.
  language: python
  entry: crdplane validate
  # Whole folders, and not only the changed files: an object needs its CRD, and a changed CRD concerns every object.
  args: [.]
  pass_filenames: false
  files: '(?i)\.(ya?ml|json)$'
