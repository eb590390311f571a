about: How an error names a map's entry whose key is empty.
steps:
- name: a Node's capacity
  request: POST /api/v1/nodes?dryRun=All
  body: {metadata: {name: "${id}"}, status: {capacity: {"": "-1", cpu: "-1"}}}
