about: Probes, the version, media types that a path does not have, and parameters that are refused or passed over.
steps:
- name: readiness lists its checks
  request: GET /readyz?verbose
- name: liveness lists its checks
  request: GET /livez?verbose
- name: health lists its checks
  request: GET /healthz?verbose
- name: one check
  request: GET /readyz/etcd
- name: one start hook
  request: GET /healthz/poststarthook/rbac/bootstrap-roles?verbose
- name: a check of another probe
  request: GET /livez/shutdown
- name: checks are excluded
  request: GET /readyz?verbose&exclude=etcd&exclude=absent
- name: the version has no parts
  request: GET /version/major
- name: the version cannot be written
  request: POST /version
- name: the version in YAML
  request: GET /version
  headers: {Accept: "application/yaml"}
  showHeaders: [Content-Type]
- name: the core versions as text
  request: GET /api
  headers: {Accept: "text/plain"}
  showHeaders: [Content-Type]
- name: the groups as text
  request: GET /apis
  headers: {Accept: "text/plain"}
  showHeaders: [Content-Type]
- name: one version as text
  request: GET /apis/apps/v1
  headers: {Accept: "text/plain"}
  showHeaders: [Content-Type]
- name: a ConfigMap
  request: POST /api/v1/namespaces/${id}/configmaps
  body: {metadata: {name: a}}
- name: an object as text
  request: GET /api/v1/namespaces/${id}/configmaps/a
  headers: {Accept: "text/plain"}
  showHeaders: [Content-Type]
- name: a list as text
  request: GET /api/v1/namespaces/${id}/configmaps
  headers: {Accept: "text/plain"}
  showHeaders: [Content-Type]
- name: an object in protobuf
  request: GET /api/v1/namespaces/${id}/configmaps/a
  headers: {Accept: "application/vnd.kubernetes.protobuf"}
  showHeaders: [Content-Type]
  only: [kind]
- name: a table has no protobuf form
  request: GET /api/v1/namespaces/${id}/configmaps
  headers: {Accept: "application/vnd.kubernetes.protobuf;as=Table;g=meta.k8s.io;v=v1"}
  showHeaders: [Content-Type]
- name: a watch in YAML
  request: GET /api/v1/namespaces/${id}/configmaps?watch=1&timeoutSeconds=1
  headers: {Accept: "application/yaml"}
  showHeaders: [Content-Type]
- name: an unknown kind of stream
  request: GET /api/v1/namespaces/${id}/configmaps?watch=1&timeoutSeconds=1
  headers: {Accept: "application/json;stream=other"}
  showHeaders: [Content-Type]
- name: export is refused
  request: GET /api/v1/namespaces/${id}/configmaps/a?export=true
- name: unless it is false
  request: GET /api/v1/namespaces/${id}/configmaps/a?export=false
- name: a pair with a semicolon is passed over
  request: GET /api/v1/namespaces/${id}/configmaps?labelSelector=a;b
  only: [items.*.metadata.name]
- name: a watch cannot continue a list
  request: GET /api/v1/namespaces/${id}/configmaps?watch=1&timeoutSeconds=1&continue=x
- name: an old watch path
  request: GET /api/v1/watch/namespaces/${id}/configmaps/a?timeoutSeconds=1
- name: with a selector for another name
  request: GET /api/v1/watch/namespaces/${id}/configmaps/a?timeoutSeconds=1&fieldSelector=metadata.name=b
- name: a type that cannot be watched has no such path
  request: GET /api/v1/watch/componentstatuses
- name: the default flow schemas
  request: GET /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas
  only: [items.*.metadata.name, items.*.spec, items.*.status]
- name: the default priority levels
  request: GET /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations
  only: [items.*.metadata.name, items.*.spec]
