about: Empty lists that are not none, warnings of pairs, and other rules that few objects meet.
let:
  core: /api/v1/namespaces/${id}
  jobs: /apis/batch/v1/namespaces/${id}/jobs
  policies: /apis/networking.k8s.io/v1/namespaces/${id}/networkpolicies
  slices: /apis/resource.k8s.io/v1/resourceslices
steps:
- name: a Job without labels gains those of its template
  request: POST ${jobs}?dryRun=All
  body:
    metadata: {name: a}
    spec: &job
      template:
        metadata: {labels: {app: a}}
        spec: {restartPolicy: Never, containers: &containers [{name: a, image: "a:1"}]}
  only: [metadata.labels]
- name: a Job with the same labels keeps its own
  request: POST ${jobs}?dryRun=All
  body: {metadata: {name: a, labels: {app: a}}, spec: *job}
  only: [metadata.labels]
- name: a NetworkPolicy
  request: POST ${policies}
  body: {metadata: {name: a}, spec: {ingress: [{}]}}
- name: an empty list counts as a change
  request: PUT ${policies}/a
  body: {metadata: {name: a}, spec: {ingress: [{ports: []}], egress: []}}
- name: empty claims of a template are refused
  request: POST ${core}/podtemplates
  body: {metadata: {name: a}, template: {spec: {containers: *containers, resources: {claims: []}}}}
- name: empty finalizers of a claim template are refused
  request: POST ${core}/pods
  body:
    metadata: {name: a}
    spec:
      containers: *containers
      volumes:
      - name: a
        ephemeral:
          volumeClaimTemplate:
            metadata: {finalizers: []}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- name: empty groups are refused on Windows
  request: POST ${core}/pods
  body: {metadata: {name: a}, spec: {containers: *containers, os: {name: windows}, securityContext: {supplementalGroups: []}}}
- name: and are dropped elsewhere
  request: POST ${core}/pods?dryRun=All
  body: {metadata: {name: a}, spec: {containers: *containers, securityContext: {supplementalGroups: []}}}
  only: [spec.securityContext]
- name: an empty overhead needs a RuntimeClass
  request: POST ${core}/pods
  body: {metadata: {name: a}, spec: {containers: *containers, overhead: {}}}
- name: a refused Pod is warned of its AppArmor annotation
  request: POST ${core}/pods
  body:
    metadata: {name: a, annotations: {container.apparmor.security.beta.kubernetes.io/a: none}}
    spec: {containers: *containers}
- name: each pair of files and of ports gets a warning, and so does a hidden variable
  request: POST ${core}/podtemplates?dryRun=All
  body:
    metadata: {name: a}
    template:
      spec:
        containers:
        - name: a
          image: "a:1"
          ports: [{containerPort: 80}, {containerPort: 80}, {containerPort: 80, hostPort: 80}]
          env: [{name: A, value: a}, {name: B, value: $(A)}, {name: A, value: b}, {name: B, value: "$(B):c"}]
        volumes:
        - {name: a, configMap: {name: a, items: [{key: a, path: a/b}, {key: a, path: a}, {key: a, path: ab}]}}
        - name: b
          projected:
            sources:
            - secret: {name: a, items: [{key: a, path: a/}]}
            - serviceAccountToken: {path: a/token}
  only: [kind]
- name: a request policy is held to its step
  request: POST ${slices}?dryRun=All
  body:
    metadata: {name: "${id}"}
    spec:
      driver: example.com
      allNodes: true
      pool: {name: a, resourceSliceCount: 1}
      devices:
      - name: a
        allowMultipleAllocations: true
        capacity:
          memory: {value: "8", requestPolicy: {default: "3", validRange: {min: "2", max: "7", step: "2"}}}
  only: [spec.devices]
- name: an attribute to match has a name
  request: POST /apis/resource.k8s.io/v1/namespaces/${id}/resourceclaims
  body:
    metadata: {name: a}
    spec: {devices: {constraints: [{matchAttribute: ""}, {matchAttribute: example.com/}]}}
- name: a port without a number gives none to the host
  request: POST ${core}/pods?dryRun=All
  body: {metadata: {name: a}, spec: {hostNetwork: true, containers: [{name: a, image: "a:1", ports: [{}]}]}}
