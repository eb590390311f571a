about: What becomes of a custom object between a mutating webhook's patch and the store.
let:
  mutating: /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations
  rule: &rule {apiGroups: ["${id}.example.com"], apiVersions: [v1], operations: [CREATE, UPDATE], resources: ["*/*"]}
  hook: &hook {admissionReviewVersions: [v1], sideEffects: None}
  things: /apis/${id}.example.com/v1/namespaces/${id}/things
  thing: &thing {apiVersion: "${id}.example.com/v1", kind: Thing}
  trial: &trial {request: "POST ${things}?dryRun=All", body: {<<: *thing, metadata: {name: trial}, spec: {size: 1}}}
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
      versions:
      - name: v1
        served: true
        storage: true
        subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
        schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}, note: {type: string}}}}}}
      - name: v2
        served: true
        storage: false
        schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}, mode: {type: string, default: auto}}}}}}
- name: script the webhooks
  webhooks: {first: {patch: [{op: add, path: /spec/junk, value: 1}, {op: add, path: /metadata/labels, value: {seen: "yes"}}]}, second: {}}
- name: register them, the second for v2 and for what the first has seen
  request: POST ${mutating}
  only: [metadata.name]
  body:
    apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    metadata: {name: "${id}"}
    webhooks:
    - {<<: *hook, name: first.example.com, rules: [*rule], clientConfig: {url: "${webhook}/first", caBundle: "${caBundle}"}}
    - {<<: *hook, name: second.example.com, rules: [{<<: *rule, apiVersions: [v2]}], objectSelector: {matchLabels: {seen: "yes"}}, clientConfig: {url: "${webhook}/second", caBundle: "${caBundle}"}}
- name: they are in force
  <<: *trial
  until: {body.metadata.labels.seen: "yes"}
- name: the next webhook sees an unknown field, and no default of its version
  calls: second
  only: [0.object.apiVersion, 0.object.spec]
- name: let the second patch too
  webhooks: {second: {patch: [{op: add, path: /spec/note, value: kept}]}}
- name: its patch is carried back to the version of the request
  <<: *trial
- name: create one
  request: POST ${things}
  body: {<<: *thing, metadata: {name: a}, spec: {size: 1}}
  only: [spec]
- name: an unknown field from a patch raises the generation
  request: PATCH ${things}/a
  type: merge
  body: {}
  only: [metadata.generation]
- name: patch a Scale
  webhooks: {first: {patch: [{op: replace, path: /spec/replicas, value: 7}]}, second: {}}
- name: the patched Scale is stored
  request: PATCH ${things}/a/scale
  type: merge
  body: {spec: {replicas: 2}}
  only: [spec]
- name: patch in a null
  webhooks: {first: {patch: [{op: add, path: /spec/note, value: null}]}}
- name: a null from a patch
  <<: *trial
- name: patch in a label that is no string
  webhooks: {first: {patch: [{op: add, path: /metadata/labels, value: {a: 1}}]}}
- name: malformed metadata from a patch
  anyWording: "1.37"
  <<: *trial
- name: patch in unknown metadata
  webhooks: {first: {patch: [{op: add, path: /metadata/junk, value: 1}, {op: add, path: /metadata/annotations, value: {}}]}}
- name: unknown metadata from a patch
  <<: *trial
- name: patch the kind
  webhooks: {first: {patch: [{op: replace, path: /kind, value: Other}]}}
- name: another kind from a patch
  <<: *trial
- name: remove the kind
  webhooks: {first: {patch: [{op: remove, path: /kind}]}}
- name: no kind after a patch
  <<: *trial
  anyWording: true
- name: name a patch type and send none
  webhooks: {first: {response: {patchType: JSONPatch}}}
- name: a patch type needs its patch
  <<: *trial
- name: name another patch type
  webhooks: {first: {patch: [{op: remove, path: /spec}], response: {patchType: Merge}}}
- name: only JSONPatch is known
  <<: *trial
- name: deny with a conflict
  webhooks: {first: {response: {allowed: false, status: {status: Success, code: 409, reason: Conflict, details: {retryAfterSeconds: 0}}}}}
- name: a denial is a failure whatever it calls itself
  <<: *trial
