about: What a policy's expressions see, the authorizer among it, and what becomes of their failures.
fresh: true
let:
  policies: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies
  bindings: /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings
  policy: &policy {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: "${id}"}}
  binding: &binding {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: "${id}"}}
  rbac: /apis/rbac.authorization.k8s.io/v1/namespaces/${id}
  maps: /api/v1/namespaces/${id}/configmaps
  trial: &trial
    request: POST ${maps}?dryRun=All
    as: alice
    body: {apiVersion: v1, kind: ConfigMap, metadata: {name: trial, labels: {checked: "${id}"}}}
  edit: &edit {request: "PATCH ${policies}/${id}", type: merge, only: [metadata.generation]}
  rebind: &rebind {request: "PATCH ${bindings}/${id}", type: merge, only: [metadata.generation]}
steps:
- name: create a role
  request: POST ${rbac}/roles
  only: [metadata.name]
  body: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: maker}, rules: [{apiGroups: [""], resources: [configmaps, pods/log], verbs: [create, approve]}]}
- name: grant it
  request: POST ${rbac}/rolebindings
  only: [metadata.name]
  body:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: makers}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: maker}
    subjects: [{kind: User, name: alice}, {kind: ServiceAccount, name: robot}]
- name: create a policy that reports what it sees
  request: POST ${policies}
  only: [metadata.name]
  body:
    <<: *policy
    spec:
      matchConstraints:
        objectSelector: {matchLabels: {checked: "${id}"}}
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps, namespaces]}]
      variables:
      - {name: may, expression: "authorizer.requestResource.check('approve').allowed()"}
      - {name: pods, expression: "authorizer.group('').resource('pods').namespace('${id}')"}
      validations:
      - {expression: "!variables.may", message: may approve, messageExpression: "'a message sees the authorizer: ' + string(variables.may)"}
      - {expression: "!authorizer.requestResource.check('delete').allowed()", message: may delete}
      - {expression: "!variables.pods.subresource('log').name('a').check('create').allowed()", message: may log}
      - {expression: "!variables.pods.check('create').allowed()", message: may create pods}
      - {expression: "!variables.pods.subresource('log').labelSelector('(').fieldSelector('a=b').check('create').errored()", message: errored}
      - {expression: "!authorizer.path('/version').check('get').allowed()", message: may get the version}
      - {expression: "!authorizer.requestResource.check('create').reason().startsWith('RBAC: allowed by RoleBinding')", message: has a reason}
      - {expression: "authorizer.path('/a').check('get').error() != ''", message: has no error}
      - {expression: "!authorizer.serviceAccount('${id}', 'robot').group('').resource('configmaps').namespace('${id}').check('approve').allowed()", message: so may the robot}
      - {expression: "authorizer.serviceAccount('${id}', 'robot').path('/version').check('get').allowed()", message: the robot is not authenticated}
      - {expression: "authorizer.serviceAccount('a', 'B').path('/').check('get').allowed()"}
      - {expression: "authorizer.serviceAccount('A', 'b').path('/').check('get').allowed()"}
      - {expression: "authorizer.path(' ').check('get').allowed()"}
      - {expression: "authorizer.group('').resource('').check('get').allowed()"}
      - {expression: "['a', 'b', 'c'].all(verb, !authorizer.path('/').check(verb).allowed())"}
      - {expression: "false", messageExpression: "'has: %s'.format([[has(request.subResource), has(dyn(request).uid), has(dyn(request).object), has(request.userInfo.extra), has(request.options.kind), request.dryRun]])"}
      - {expression: "false", messageExpression: "'namespace: %s'.format([[has(dyn(namespaceObject).kind), has(dyn(namespaceObject).metadata.managedFields), has(dyn(namespaceObject).metadata.uid), has(namespaceObject.status.phase)]])"}
      - {expression: "false", message: a message of two lines is dropped, messageExpression: "'a\\nb'"}
      - {expression: "false", message: " a blank one too ", messageExpression: "' '"}
- name: a faulty expression is named
  request: POST ${policies}?dryRun=All
  body: {<<: *policy, metadata: {name: other}, spec: {validations: [{expression: "authorizer.requestResource.allowed()"}]}}
- name: bind it
  request: POST ${bindings}
  only: [metadata.name]
  body: {<<: *binding, spec: {policyName: "${id}", validationActions: [Warn]}}
- name: bind it to deny as well
  request: POST ${bindings}
  only: [metadata.name]
  body: {<<: *binding, metadata: {name: "${id}-deny"}, spec: {policyName: "${id}", validationActions: [Deny]}}
- name: the warnings tell what it saw
  <<: *trial
  until: {status: 422}
- name: drop the second binding
  request: DELETE ${bindings}/${id}-deny
- name: spend the budget
  <<: *edit
  body:
    spec:
      validations:
      - &dear {expression: "!authorizer.path('/a').check('get').allowed() && !authorizer.path('/b').check('get').allowed()"}
      - *dear
      - *dear
      - *dear
      - *dear
      - *dear
      - *dear
      - *dear
      - *dear
      - *dear
      - *dear
      - *dear
      - *dear
      - *dear
      - *dear
- name: deny
  <<: *rebind
  body: {spec: {validationActions: [Deny]}}
- name: a policy may run out of budget
  <<: *trial
  until: {body.details.causes.0.message: "ValidatingAdmissionPolicy '${id}' with binding '${id}' denied request: validation failed due to running out of cost budget, no further validation rules will be run"}
- name: add conditions that fail
  <<: *edit
  body: {spec: {validations: [{expression: "false", reason: Forbidden}], matchConditions: [{name: a, expression: object.data.a == 'a'}, {name: b, expression: "namespaceObject.metadata.name == 'a'"}]}}
- name: their failures are listed
  <<: *trial
  until: {body.details.causes.0.message: "ValidatingAdmissionPolicy '${id}' with binding '${id}' denied request: [expression 'object.data.a == 'a'' resulted in error: no such key: data, expression 'namespaceObject.metadata.name == 'a'' resulted in error: no such key: metadata]"}
- name: only audit
  <<: *rebind
  body: {spec: {validationActions: [Audit]}}
- name: Audit lets a failure pass
  <<: *trial
  until: {status: 201}
  only: [metadata.name]
- name: add an annotation that fails
  <<: *edit
  body: {spec: {matchConditions: null, auditAnnotations: [{key: a, valueExpression: "string(object.data.a)"}]}}
- name: it denies whatever the binding's actions
  <<: *trial
  until: {status: 422}
- name: take namespaced parameters
  <<: *edit
  body: {spec: {auditAnnotations: null, paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: "false", reason: Forbidden, messageExpression: "params.kind + ' ' + params.metadata.name"}]}}
- name: name a parameter without a namespace
  <<: *rebind
  body: {spec: {validationActions: [Deny], paramRef: {name: limits, parameterNotFoundAction: Allow}}}
- name: create the parameter
  request: POST ${maps}
  only: [metadata.name]
  body: {apiVersion: v1, kind: ConfigMap, metadata: {name: limits}}
- name: a parameter has its kind
  <<: *trial
  until: {status: 403}
- name: take cluster-scoped parameters
  <<: *edit
  body: {spec: {paramKind: {kind: Namespace}}}
- name: give them a namespace
  <<: *rebind
  body: {spec: {paramRef: {name: default, namespace: default}}}
- name: a cluster-scoped parameter has no namespace
  <<: *trial
  until: {status: 422}
- name: take it back
  <<: *rebind
  body: {spec: {paramRef: {namespace: null}}}
- name: a cluster-scoped parameter is found
  <<: *trial
  until: {status: 403}
- name: take parameters of no kind
  <<: *edit
  body: {spec: {paramKind: {apiVersion: "${id}.example.com/v1", kind: Nothing}}}
- name: an unknown kind is the policy's fault
  <<: *trial
  until: {status: 422}
