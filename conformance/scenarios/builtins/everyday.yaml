about: Things that operators and charts commonly do to built-in kinds, rightly and wrongly.
let:
  core: /api/v1/namespaces/${id}
  apps: /apis/apps/v1/namespaces/${id}
  batch: /apis/batch/v1/namespaces/${id}
  net: /apis/networking.k8s.io/v1/namespaces/${id}
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "a:1"}]}}
  once: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}
steps:
- name: a StatefulSet with a claim template
  request: POST ${apps}/statefulsets
  body:
    metadata: {name: db}
    spec:
      selector: ${selector}
      template: {metadata: {labels: {app: a}, creationTimestamp: null}, spec: {containers: [{name: a, image: a, volumeMounts: [{name: data, mountPath: /d}]}]}}
      volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
- name: a test marks it ready
  request: PATCH ${apps}/statefulsets/db/status
  type: merge
  body: {status: {readyReplicas: 1, availableReplicas: 2}}
- name: its claim template cannot grow
  request: PATCH ${apps}/statefulsets/db
  type: json-patch
  body: [{op: replace, path: /spec/volumeClaimTemplates/0/spec/resources/requests/storage, value: 2Gi}]
- name: a StatefulSet's template is checked
  request: POST ${apps}/statefulsets?dryRun=All
  body: {metadata: {name: bad}, spec: {selector: "${selector}", template: {metadata: {labels: {app: a}}, spec: {containers: [{name: A, volumeMounts: [{name: none, mountPath: /d}]}]}}}}
- name: an empty StatefulSet
  request: POST ${apps}/statefulsets
  body: {metadata: {name: bad}}
- name: an empty Deployment
  request: POST ${apps}/deployments
  body: {metadata: {name: bad}}
- name: an empty DaemonSet
  request: POST ${apps}/daemonsets
  body: {metadata: {name: bad}}
- name: an empty ReplicaSet
  request: POST ${apps}/replicasets
  body: {metadata: {name: bad}}
- name: an empty Job
  request: POST ${batch}/jobs
  body: {metadata: {name: bad}}
- name: an empty CronJob
  request: POST ${batch}/cronjobs
  body: {metadata: {name: bad}}
- name: an empty Ingress
  request: POST ${net}/ingresses
  body: {metadata: {name: bad}}
- name: an empty autoscaler
  request: POST /apis/autoscaling/v2/namespaces/${id}/horizontalpodautoscalers
  body: {metadata: {name: bad}}
- name: an empty volume
  request: POST /api/v1/persistentvolumes
  body: {metadata: {name: bad}}
- name: an empty EndpointSlice
  request: POST /apis/discovery.k8s.io/v1/namespaces/${id}/endpointslices
  body: {metadata: {name: bad}}
- name: an empty ControllerRevision
  request: POST ${apps}/controllerrevisions
  body: {metadata: {name: bad}}
- name: an empty ReplicationController
  request: POST ${core}/replicationcontrollers
  body: {metadata: {name: bad}}
- name: a Deployment
  request: POST ${apps}/deployments
  body: {metadata: {name: web}, spec: {selector: "${selector}", template: "${template}"}}
  only: [metadata.generation]
- name: switching to Recreate by a merge patch leaves the old strategy behind
  request: PATCH ${apps}/deployments/web
  type: merge
  body: {spec: {strategy: {type: Recreate}}}
- name: its selector cannot change
  request: PATCH ${apps}/deployments/web
  type: merge
  body: {spec: {selector: {matchLabels: {app: b}}}}
- name: a restart is an annotation
  request: PATCH ${apps}/deployments/web
  type: strategic
  body: {spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}}
  only: [metadata.generation]
- name: environment mistakes
  request: PATCH ${apps}/deployments/web
  type: strategic
  body: {spec: {template: {spec: {containers: [{name: a, envFrom: [{}, {configMapRef: {name: A_}}], env: [{name: "A=B"}, {name: B, value: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: C, valueFrom: {fieldRef: {fieldPath: spec.none}}}, {name: D, valueFrom: {secretKeyRef: {name: ""}}}, {name: E, valueFrom: {}}, {name: F, valueFrom: {resourceFieldRef: {resource: cpu}}}]}]}}}}
- name: a number where a string belongs
  request: PATCH ${apps}/deployments/web?fieldManager=chart
  type: apply
  body: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: a, env: [{name: A, value: 1}]}]}}}}
- name: scheduling mistakes
  request: PATCH ${apps}/deployments/web
  type: merge
  body:
    spec:
      template:
        spec:
          tolerations: [{key: a, operator: Exists, value: b}, {value: b}, {key: a, tolerationSeconds: 1}, {key: a, effect: Never}]
          affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: []}}, podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 0, podAffinityTerm: {}}]}}
          topologySpreadConstraints: [{}]
- name: a Job
  request: POST ${batch}/jobs
  body: {metadata: {name: once}, spec: {template: "${once}"}}
  only: [status]
- name: a test cannot just call it complete
  request: PATCH ${batch}/jobs/once/status
  type: merge
  body: {status: {succeeded: 1, conditions: [{type: Complete, status: "True"}]}}
- name: nor failed
  request: PATCH ${batch}/jobs/once/status
  type: merge
  body: {status: {active: 1, conditions: [{type: Failed, status: "True"}]}}
- name: this is how
  request: PATCH ${batch}/jobs/once/status
  type: merge
  body: {status: {succeeded: 1, startTime: "2030-01-01T00:00:00Z", completionTime: "2030-01-01T00:01:00Z", conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}}
  only: [status]
- name: and it cannot be undone
  request: PATCH ${batch}/jobs/once/status
  type: merge
  body: {status: {succeeded: 0, completionTime: null, conditions: null}}
- name: a Job's template cannot change
  request: PATCH ${batch}/jobs/once
  type: strategic
  body: {spec: {template: {spec: {containers: [{name: a, image: "a:2"}]}}}}
  anyWording: true
- name: a Job's name must fit a label
  request: POST ${batch}/jobs
  body: {metadata: {name: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}, spec: {template: "${once}"}}
- name: failure and success policies
  request: POST ${batch}/jobs
  body: {metadata: {name: bad}, spec: {completionMode: Indexed, completions: 2, successPolicy: {rules: [{}, {succeededCount: 3}]}, podFailurePolicy: {rules: [{action: FailIndex, onExitCodes: {containerName: b, operator: In, values: [2, 0]}}]}, template: "${once}"}}
- name: a bad schedule
  request: POST ${batch}/cronjobs
  body: {metadata: {name: bad}, spec: {schedule: "61 * * * *", timeZone: Mars/Base, jobTemplate: {spec: {template: "${once}"}}}}
- name: Ingress mistakes
  request: POST ${net}/ingresses
  body:
    metadata: {name: bad, annotations: {kubernetes.io/ingress.class: a}}
    spec:
      ingressClassName: b
      tls: [{hosts: ["A_b"], secretName: "A_b"}]
      rules:
      - {host: 10.0.0.1, http: {paths: []}}
      - {host: "a.*.b", http: {paths: [{path: a, pathType: Prefix, backend: {}}, {path: /a//b, pathType: Exact, backend: {service: {name: a}}}, {path: /, backend: {service: {name: a, port: {name: a, number: 1}}}}]}}
- name: the old annotation for a class
  request: POST ${net}/ingresses
  body: {metadata: {name: old, annotations: {kubernetes.io/ingress.class: a}}, spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}
- name: NetworkPolicy mistakes
  request: POST ${net}/networkpolicies
  body: {metadata: {name: bad}, spec: {policyTypes: [Both], ingress: [{ports: [{port: 80, endPort: 70}, {port: http, endPort: 90}], from: [{}, {podSelector: {}, ipBlock: {cidr: 10.0.0.0/8, except: [11.0.0.0/16]}}]}]}}
- name: a range with host bits
  request: POST ${net}/networkpolicies
  body: {metadata: {name: loose}, spec: {egress: [{to: [{ipBlock: {cidr: 10.0.0.1/8}}]}]}}
- name: a budget with both bounds
  request: POST /apis/policy/v1/namespaces/${id}/poddisruptionbudgets
  body: {metadata: {name: bad}, spec: {minAvailable: 150%, maxUnavailable: a}}
- name: autoscaler mistakes
  request: POST /apis/autoscaling/v2/namespaces/${id}/horizontalpodautoscalers
  body: {metadata: {name: bad}, spec: {scaleTargetRef: {kind: Deployment, name: a}, minReplicas: 3, maxReplicas: 2, metrics: [{type: Resource}, {type: Resource, resource: {name: cpu, target: {type: Utilization}}}, {type: Pods, pods: {metric: {}, target: {}}}], behavior: {scaleUp: {stabilizationWindowSeconds: 5000, policies: [{type: Pods}]}}}}
- name: a ConfigMap with an unqualified finalizer
  request: POST ${core}/configmaps
  body: {metadata: {name: a, finalizers: [cleanup]}}
- name: a Lease may have one
  request: POST /apis/coordination.k8s.io/v1/namespaces/${id}/leases?dryRun=All
  body: {metadata: {name: a, finalizers: [cleanup]}}
- name: a Service with an unqualified finalizer
  request: POST ${core}/services
  body: {metadata: {name: a, finalizers: [cleanup]}, spec: {clusterIP: None}}
- name: a Deployment with an unqualified finalizer
  request: PATCH ${apps}/deployments/web
  type: merge
  body: {metadata: {finalizers: [cleanup]}}
  only: [metadata.finalizers]
- name: a balancer's source ranges
  request: POST ${core}/services?dryRun=All
  body: {metadata: {name: a}, spec: {type: LoadBalancer, loadBalancerSourceRanges: [10.0.0.1/8, " 10.0.0.0/8"], ports: [{port: 80}]}}
  only: [spec.loadBalancerSourceRanges]
- name: a headless Service without a selector
  request: POST ${core}/services
  body: {metadata: {name: manual}, spec: {clusterIP: None, ports: [{port: 80}]}}
- name: a Service that prefers two families
  request: POST ${core}/services?dryRun=All
  body: {metadata: {name: a}, spec: {ipFamilyPolicy: PreferDualStack, ports: [{port: 80}]}}
  only: [spec]
- name: a Service that needs two families
  request: POST ${core}/services
  body: {metadata: {name: a}, spec: {ipFamilyPolicy: RequireDualStack, ipFamilies: [IPv4, IPv6], ports: [{port: 80}]}}
- name: Endpoints are repacked
  request: POST ${core}/endpoints
  body: {metadata: {name: manual}, subsets: [{addresses: [{ip: 10.1.0.2}, {ip: 10.1.0.1}], ports: [{port: 80}]}, {addresses: [{ip: 10.1.0.3}], ports: [{port: 80}]}]}
- name: an EndpointSlice
  request: POST /apis/discovery.k8s.io/v1/namespaces/${id}/endpointslices
  body: {metadata: {name: a}, addressType: IPv4, endpoints: [{addresses: [10.1.0.1]}], ports: [{port: 80}]}
- name: a claim with a fractional size and the old class annotation
  request: POST ${core}/persistentvolumeclaims?dryRun=All
  body: {metadata: {name: a, annotations: {volume.beta.kubernetes.io/storage-class: a}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1.1Gi}}}}
  only: [spec]
- name: a volume to be recycled
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {metadata: {name: "${id}"}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 100m}, persistentVolumeReclaimPolicy: Recycle, nfs: {server: a, path: /a}}}
  only: [spec]
- name: a volume attributes class is protected
  request: POST /apis/storage.k8s.io/v1/volumeattributesclasses?dryRun=All
  body: {metadata: {name: "${id}"}, driverName: a.example.com, parameters: {a: b}}
- name: a CSI driver's defaults
  request: POST /apis/storage.k8s.io/v1/csidrivers?dryRun=All
  body: {metadata: {name: "${id}"}, spec: {}}
- name: the times of a Lease need microseconds
  request: POST /apis/coordination.k8s.io/v1/namespaces/${id}/leases
  body: {metadata: {name: a}, spec: {holderIdentity: "", renewTime: "2030-01-01T00:00:00Z"}}
- name: a token Secret
  request: POST ${core}/secrets
  body: {metadata: {name: token, annotations: {kubernetes.io/service-account.name: a}}, type: kubernetes.io/service-account-token}
- name: a ServiceAccount with empty references
  request: POST ${core}/serviceaccounts
  body: {metadata: {name: a}, imagePullSecrets: [{}], secrets: [{name: a, namespace: b}], automountServiceAccountToken: false}
- name: a Pod
  request: POST ${core}/pods
  body: {metadata: {name: a}, spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}}
  only: [kind]
- name: its resources change only through resize
  request: PATCH ${core}/pods/a/resize
  type: strategic
  body: {spec: {containers: [{name: a, resources: {requests: {cpu: 2}}}]}}
  only: [metadata.generation, spec.containers.0.resources]
- name: a debugging container
  request: PATCH ${core}/pods/a/ephemeralcontainers
  type: strategic
  body: {spec: {ephemeralContainers: [{name: debug, image: d}]}}
  only: [metadata.generation, spec.ephemeralContainers]
- name: a test gives it addresses
  request: PATCH ${core}/pods/a/status
  type: merge
  body: {status: {hostIP: 10.1.0.1, podIPs: [{ip: 10.1.0.2}, {ip: 10.1.0.3}]}}
