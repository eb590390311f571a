about: A StorageVersionMigration stores each object of a type anew, and trims the CRD's stored versions.
since: "1.37"
let:
  migrations: /apis/storagemigration.k8s.io/v1/storageversionmigrations
  migration: &migration {apiVersion: storagemigration.k8s.io/v1, kind: StorageVersionMigration, metadata: {name: "${id}"}}
  crd: /apis/apiextensions.k8s.io/v1/customresourcedefinitions/things.${id}.example.com
  version: &version {served: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
steps:
- name: register Thing
  install:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: "things.${id}.example.com"}
    spec:
      group: ${id}.example.com
      scope: Namespaced
      names: {kind: Thing, plural: things}
      versions: [{<<: *version, name: v1, storage: true}, {<<: *version, name: v2, storage: false}]
- name: store an object as v1
  request: POST /apis/${id}.example.com/v1/namespaces/${id}/things
  body: {apiVersion: "${id}.example.com/v1", kind: Thing, metadata: {name: a}, spec: {size: 1}}
- name: store v2 from now on
  request: PATCH ${crd}
  type: merge
  only: [status.storedVersions]
  body: {spec: {versions: [{<<: *version, name: v1, storage: false}, {<<: *version, name: v2, storage: true}]}}
- {name: a migration needs a resource, request: "POST ${migrations}", body: {<<: *migration, spec: {resource: {}}}}
- {name: its names are checked, request: "POST ${migrations}", body: {<<: *migration, spec: {resource: {group: A_, resource: B_}}}}
- name: migrate
  request: POST ${migrations}
  body: {<<: *migration, spec: {resource: {group: "${id}.example.com", resource: things}}}
- name: it succeeds
  request: GET ${migrations}/${id}
  until: {body.status.conditions.type=Running.status: "False"}
  only: [status.conditions]
- name: the CRD says so
  request: GET ${crd}
  only: [status.storedVersions, status.conditions.type=StorageMigrating]
- name: the resource is fixed
  anyWording: true
  request: PATCH ${migrations}/${id}
  type: merge
  body: {spec: {resource: {resource: others}}}
- name: v1 can go
  request: PATCH ${crd}
  type: merge
  only: [status.storedVersions]
  body: {spec: {versions: [{<<: *version, name: v2, storage: true}]}}
- {name: v1 has gone, request: "GET /apis/${id}.example.com/v1/namespaces/${id}/things", until: {status: 404}}
- {name: the object is readable, request: "GET /apis/${id}.example.com/v2/namespaces/${id}/things/a"}
- {name: delete the migration, request: "DELETE ${migrations}/${id}"}
