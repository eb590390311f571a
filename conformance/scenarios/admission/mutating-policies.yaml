about: A MutatingAdmissionPolicy changes objects by an apply configuration or a JSON Patch.
since: "1.36"
let:
  policies: /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies
  bindings: /apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicybindings
  policy: &policy {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicy, metadata: {name: "${id}"}}
  binding: &binding {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, metadata: {name: "${id}"}}
  scope: &scope
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${id}"}}
    resourceRules: [{apiGroups: ["", "${id}.example.com"], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, things]}]
  base: &base {matchConstraints: *scope, reinvocationPolicy: Never}
  check: &check {request: "POST ${policies}?dryRun=All"}
  pods: &pods {request: "POST /api/v1/namespaces/${id}/pods?dryRun=All", only: [metadata.labels, metadata.annotations, spec.containers]}
  things: &things {request: "POST /apis/${id}.example.com/v1/namespaces/${id}/things?dryRun=All", only: [metadata.labels, spec]}
  pod: &pod {apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: "a:1", args: [x]}]}}
  thing: &thing {apiVersion: "${id}.example.com/v1", kind: Thing, spec: {ports: [{name: a, port: 1}], tags: [x]}}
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
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                properties:
                  size: {type: integer, maximum: 5}
                  tags: {type: array, items: {type: string}}
                  ports:
                    type: array
                    x-kubernetes-list-type: map
                    x-kubernetes-list-map-keys: [name]
                    items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer, default: 80}}}
- name: a policy gets its defaults
  <<: *check
  body: {<<: *policy, spec: {<<: *base, mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'test'}]"}}]}}
- name: a policy needs constraints, mutations and a reinvocation policy
  <<: *check
  body: {<<: *policy, spec: {}}
- name: a mutation has the one field that its type names
  <<: *check
  body:
    <<: *policy
    spec:
      <<: *base
      mutations:
      - {patchType: JSONPatch, applyConfiguration: {expression: "Object{}"}}
      - {patchType: ApplyConfiguration, jsonPatch: {expression: "[]"}}
      - {patchType: Other}
      - {}
      - {patchType: JSONPatch, jsonPatch: {expression: " "}}
- name: a mutation has the right type
  <<: *check
  body:
    <<: *policy
    spec:
      <<: *base
      mutations:
      - {patchType: JSONPatch, jsonPatch: {expression: "Object{}"}}
      - {patchType: ApplyConfiguration, applyConfiguration: {expression: "1"}}
- name: a patch has no other fields
  <<: *check
  anyWording: true
  body: {<<: *policy, spec: {<<: *base, mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{what: 1}]"}}]}}
- name: deletions cannot be mutated
  <<: *check
  body:
    <<: *policy
    spec:
      reinvocationPolicy: Sometimes
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]}
      mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[]"}}]
- name: a binding needs its policy's name
  request: POST ${bindings}?dryRun=All
  body: {<<: *binding, spec: {paramRef: {}}}
- name: create the parameters
  request: POST /api/v1/namespaces/${id}/configmaps
  only: [data]
  body: {metadata: {name: settings}, data: {team: blue}}
- name: create the policy, whose mutation depends on the object's name
  request: POST ${policies}
  only: [metadata.name]
  body:
    <<: *policy
    spec:
      <<: *base
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConditions: [{name: wanted, expression: "object.metadata.name != 'exempt'"}]
      variables: [{name: name, expression: object.metadata.name}]
      mutations:
      - patchType: ApplyConfiguration
        applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'team': params.data.team}}}"}
      - patchType: ApplyConfiguration
        applyConfiguration:
          expression: >-
            variables.name == 'sidecar' ? Object{spec: Object.spec{containers: [Object.spec.containers{name: 'b', image: 'b:1'}]}}
            : variables.name == 'atomic' ? Object{spec: Object.spec{containers: [Object.spec.containers{name: 'a', args: ['y']}]}}
            : variables.name == 'unknown' ? Object{spec: Object.spec{nothing: 1}}
            : variables.name == 'misnamed' ? Object{spec: Object.status{hostname: 'a'}}
            : variables.name == 'failing' ? Object{spec: Object.spec{hostname: object.spec.absent}}
            : variables.name == 'ports' ? Object{spec: Object.spec{ports: [Object.spec.ports{name: 'b'}]}}
            : variables.name == 'large' ? Object{spec: Object.spec{size: 6}}
            : Object{}
      - patchType: JSONPatch
        jsonPatch:
          expression: >-
            variables.name == 'patched' ? [JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey('example.com/a'), value: object.metadata.labels.team}]
            : variables.name == 'tested' ? [JSONPatch{op: 'test', path: '/metadata/name', value: 'other'}, JSONPatch{op: 'remove', path: '/spec'}]
            : variables.name == 'copied' ? [JSONPatch{op: 'copy', from: '/metadata/labels', path: '/metadata/annotations'}]
            : variables.name == 'object' ? [JSONPatch{op: 'add', path: '/spec/containers/-', value: Object.spec.containers{name: 'c', image: 'c:1'}}]
            : variables.name == 'absent' ? [JSONPatch{op: 'remove', path: '/spec/absent'}]
            : variables.name == 'extra' ? [JSONPatch{op: 'add', path: '/spec/extra', value: 1}]
            : []
- name: bind it
  request: POST ${bindings}
  only: [spec]
  body: {<<: *binding, spec: {policyName: "${id}", paramRef: {name: settings, parameterNotFoundAction: Deny}}}
- {name: a label comes from the parameters, <<: *pods, body: {<<: *pod, metadata: {name: plain}}, until: {body.metadata.labels.team: blue}}
- {name: a match condition exempts, <<: *pods, body: {<<: *pod, metadata: {name: exempt}}}
- {name: a keyed list is merged and its new item gets defaults, <<: *pods, body: {<<: *pod, metadata: {name: sidecar}}}
- {name: an atomic list cannot be applied, <<: *pods, body: {<<: *pod, metadata: {name: atomic}}}
- {name: an unknown field cannot be applied, <<: *pods, body: {<<: *pod, metadata: {name: unknown}}}
- {name: a type's name must fit its place, <<: *pods, body: {<<: *pod, metadata: {name: misnamed}}}
- {name: an expression fails, <<: *pods, body: {<<: *pod, metadata: {name: failing}}}
- {name: a patch sees the mutation before it, <<: *pods, body: {<<: *pod, metadata: {name: patched}}}
- {name: a failed test skips the patch, <<: *pods, body: {<<: *pod, metadata: {name: tested}}}
- {name: a patch copies, <<: *pods, body: {<<: *pod, metadata: {name: copied}}}
- {name: a patch adds an object, <<: *pods, body: {<<: *pod, metadata: {name: object}}}
- {name: a patch removes what is absent, <<: *pods, body: {<<: *pod, metadata: {name: absent}}}
- {name: a patch adds an unknown field, <<: *pods, body: {<<: *pod, metadata: {name: extra}}}
- {name: a custom kind's keyed list is merged, <<: *things, body: {<<: *thing, metadata: {name: ports}}, until: {status: 201}}
- {name: the result is validated, <<: *things, body: {<<: *thing, metadata: {name: large}}}
- {name: a patch adds an unknown field to a custom object, <<: *things, body: {<<: *thing, metadata: {name: extra}}}
- name: ignore failures
  request: PATCH ${policies}/${id}
  type: merge
  only: [metadata.generation]
  body: {spec: {failurePolicy: Ignore}}
- {name: the other mutations still apply, <<: *pods, body: {<<: *pod, metadata: {name: failing}}, until: {status: 201}}
- {name: delete the binding, request: "DELETE ${bindings}/${id}"}
- {name: delete the policy, request: "DELETE ${policies}/${id}"}
