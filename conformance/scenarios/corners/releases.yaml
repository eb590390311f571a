about: Answers that differ between releases, and that no other scenario asks for.
let:
  core: /api/v1/namespaces/${id}
  container: &container {name: a, image: "a:1"}
  table: &table {headers: {Accept: "application/json;as=Table;v=v1;g=meta.k8s.io"}, only: [columnDefinitions.*.name, rows.0.cells.0]}
steps:
- {name: the groups, request: GET /apis/admissionregistration.k8s.io/v1, only: [resources.*.name]}
- {name: the certificate types, request: GET /apis/certificates.k8s.io/v1, only: [resources.*.name]}
- {name: the device types, request: GET /apis/resource.k8s.io/v1, only: [resources.*.name]}
- {name: the migration group, request: GET /apis/storagemigration.k8s.io/v1}
- name: an image volume and a host name of its own
  request: POST ${core}/pods?dryRun=All
  only: [spec.volumes, spec.hostnameOverride]
  body: {metadata: {name: a}, spec: {hostnameOverride: b, containers: [*container], volumes: [{name: a, image: {reference: "a:1"}}]}}
- name: restart rules
  request: POST ${core}/pods?dryRun=All
  only: [spec.containers]
  body:
    metadata: {name: a}
    spec: {containers: [{<<: *container, restartPolicy: Never, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [1]}}]}]}
- name: a Service whose name starts with a digit
  request: POST ${core}/services?dryRun=All
  only: [metadata.name]
  body: {metadata: {name: 1a}, spec: {clusterIP: None, trafficDistribution: PreferClose}}
- name: external addresses
  request: POST ${core}/services?dryRun=All
  only: [spec.externalIPs]
  body: {metadata: {name: a}, spec: {externalIPs: [192.0.2.1], ports: [{port: 80}]}}
- name: an autoscaler that scales to zero, with a tolerance
  request: POST /apis/autoscaling/v2/namespaces/${id}/horizontalpodautoscalers?dryRun=All
  body:
    metadata: {name: a}
    spec: {minReplicas: 0, maxReplicas: 1, behavior: {scaleUp: {tolerance: "0.5"}}, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
- name: a quota above its limit
  request: POST ${core}/resourcequotas?dryRun=All
  only: [spec]
  body: {metadata: {name: a}, spec: {hard: {requests.cpu: "2", limits.cpu: "1"}}}
- name: a default IngressClass
  request: POST /apis/networking.k8s.io/v1/ingressclasses
  only: [spec]
  body: {metadata: {name: "${id}", annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}, spec: {controller: example.com/a}}
- {name: its table, request: "GET /apis/networking.k8s.io/v1/ingressclasses/${id}", <<: *table}
- {name: delete it, request: "DELETE /apis/networking.k8s.io/v1/ingressclasses/${id}"}
- name: a long node ID
  request: POST /apis/storage.k8s.io/v1/csinodes?dryRun=All
  only: [metadata.name]
  body:
    metadata: {name: a}
    spec:
      drivers:
      - name: a
        nodeID: "a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789"
- name: let a user impersonate one other, only to list Pods
  request: POST /apis/rbac.authorization.k8s.io/v1/clusterroles
  only: [metadata.name]
  body:
    metadata: {name: "${id}"}
    rules:
    - {apiGroups: [authentication.k8s.io], resources: [users], resourceNames: ["${id}-ann"], verbs: ["impersonate:user-info"]}
    - {apiGroups: [""], resources: [pods], verbs: ["impersonate-on:user-info:list"]}
- name: bind that role to a service account
  request: POST /apis/rbac.authorization.k8s.io/v1/clusterrolebindings
  only: [metadata.name]
  body: {metadata: {name: "${id}"}, roleRef: {kind: ClusterRole, name: "${id}"}, subjects: [{kind: ServiceAccount, name: proxy, namespace: "${id}"}]}
- {name: create the account, request: "POST ${core}/serviceaccounts", only: [metadata.name], body: {metadata: {name: proxy}}}
- {name: get its token, request: "POST ${core}/serviceaccounts/proxy/token", only: [kind], save: {token: status.token}, body: {spec: {}}}
- {sleep: 1}
- {name: the listing is judged as the other user's, request: "GET ${core}/pods", <<: &proxy {admin: false, headers: {Authorization: "Bearer ${token}"}}, as: "${id}-ann"}
- {name: another request is refused, request: "GET ${core}/secrets", <<: *proxy, as: "${id}-ann"}
- {name: another user is refused, request: "GET ${core}/pods", <<: *proxy, as: "${id}-bob"}
- name: restrict the namespace
  request: PATCH ${core}
  type: merge
  only: [metadata.labels]
  body: {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: restricted}}}
- name: root in a user namespace
  request: POST ${core}/pods?dryRun=All
  only: [metadata.name]
  body: {metadata: {name: a}, spec: {hostUsers: false, containers: [{<<: *container, securityContext: {runAsUser: 0, procMount: Unmasked}}]}}
- name: a sysctl that became safe
  request: POST ${core}/pods?dryRun=All
  only: [metadata.name]
  body: {metadata: {name: a}, spec: {securityContext: {sysctls: [{name: net.ipv4.tcp_notsent_lowat, value: "1"}]}, containers: [*container]}}
