about: A kind that is never stored has no Table.
let:
  table: application/json;as=Table;v=v1;g=meta.k8s.io
  review: {spec: {nonResourceAttributes: {path: /, verb: get}}}
steps:
- name: a review as a Table is refused
  request: POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews
  headers: {Accept: "${table}"}
  body: ${review}
- name: the next wish is granted
  request: POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews
  headers: {Accept: "${table}, application/json"}
  body: ${review}
  only: [kind]
- name: its metadata can be had
  request: POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews
  headers: {Accept: "application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io"}
  body: ${review}
  only: [kind]
- name: an eviction as a Table is refused
  request: POST /api/v1/namespaces/${id}/pods/a/eviction
  headers: {Accept: "${table}"}
  body: {apiVersion: policy/v1, kind: Eviction, metadata: {name: a}}
- name: and so is a token
  request: POST /api/v1/namespaces/${id}/serviceaccounts/a/token
  headers: {Accept: "${table}"}
  body: {}
