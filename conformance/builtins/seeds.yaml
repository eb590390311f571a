# Valid objects from which `cargo xtask interop spoiled-builtins` starts. They are stored in this order, so none may
# affect a later one. A field needs to be set here only if it is valid with certain values of others alone.
apiVersion: v1
kind: Pod
metadata: {name: a, labels: {app: a}}
spec:
  restartPolicy: OnFailure
  terminationGracePeriodSeconds: 20
  activeDeadlineSeconds: 100
  dnsPolicy: None
  dnsConfig: {nameservers: [10.1.0.1], searches: [example.com], options: [{name: ndots, value: "2"}]}
  nodeSelector: {disk: fast}
  serviceAccountName: a
  schedulerName: other
  hostname: a
  subdomain: b
  os: {name: linux}
  hostAliases: [{ip: 10.1.0.2, hostnames: [a.example.com]}]
  imagePullSecrets: [{name: a}]
  readinessGates: [{conditionType: example.com/ready}]
  resourceClaims: [{name: gpu, resourceClaimName: gpu}]
  tolerations: [{key: a, operator: Equal, value: b, effect: NoExecute, tolerationSeconds: 5}]
  topologySpreadConstraints:
  - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, nodeAffinityPolicy: Honor, nodeTaintsPolicy: Ignore, labelSelector: {matchLabels: {app: a}}, matchLabelKeys: [track]}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}], matchFields: [{key: metadata.name, operator: In, values: [a]}]}]
      preferredDuringSchedulingIgnoredDuringExecution: [{weight: 5, preference: {matchExpressions: [{key: cores, operator: Gt, values: ["2"]}]}}]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 5
        podAffinityTerm: {topologyKey: zone, namespaces: [a], namespaceSelector: {matchLabels: {a: b}}, labelSelector: {matchExpressions: [{key: app, operator: In, values: [a]}]}, matchLabelKeys: [track]}
  securityContext:
    {runAsUser: 1, runAsGroup: 1, fsGroup: 1, fsGroupChangePolicy: Always, supplementalGroups: [2], seLinuxChangePolicy: Recursive, seccompProfile: {type: Localhost, localhostProfile: a.json}, appArmorProfile: {type: Localhost, localhostProfile: a}}
  containers: [{name: a, image: "a:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: b}
spec:
  initContainers: [{name: side, image: "a:1", restartPolicy: Always, startupProbe: {grpc: {port: 90}}}]
  containers:
  - name: a
    image: "a:1"
    imagePullPolicy: Never
    ports: [{name: http, containerPort: 80, hostPort: 80, protocol: TCP}]
    envFrom: [{prefix: A_, configMapRef: {name: a}}, {secretRef: {name: a}}]
    env:
    - {name: A, value: a}
    - {name: B, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: "metadata.labels['a']"}}}
    - {name: C, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
    - {name: D, valueFrom: {secretKeyRef: {name: a, key: a}}}
    resources: {requests: {cpu: 100m}, limits: {cpu: "1", example.com/gpu: "1"}}
    resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
    volumeMounts: [{name: claim, mountPath: /a, subPath: a, mountPropagation: None}]
    volumeDevices: [{name: block, devicePath: /dev/a}]
    livenessProbe: {httpGet: {path: /, port: http, scheme: HTTP, httpHeaders: [{name: A, value: b}]}, periodSeconds: 5, terminationGracePeriodSeconds: 5}
    readinessProbe: {tcpSocket: {port: 80}, successThreshold: 2}
    lifecycle: {postStart: {exec: {command: [a]}}, preStop: {sleep: {seconds: 5}}}
    securityContext: {runAsUser: 1, procMount: Default, capabilities: {drop: [ALL]}}
  volumes: [{name: claim, persistentVolumeClaim: {claimName: a}}, {name: block, persistentVolumeClaim: {claimName: b}}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: a}
template:
  metadata: {labels: {a: b}, annotations: {a: b}}
  spec:
    containers: [{name: a, image: "a:1"}]
    volumes:
    - {name: a, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
    - {name: b, hostPath: {path: /a, type: Directory}}
    - {name: c, secret: {secretName: a, defaultMode: 256, items: [{key: a, path: a, mode: 256}]}}
    - {name: d, nfs: {server: a, path: /a}}
    - {name: e, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}, {path: b, resourceFieldRef: {containerName: a, resource: limits.cpu}}]}}
    - {name: f, projected: {sources: [{configMap: {name: a}}, {serviceAccountToken: {path: t, expirationSeconds: 600}}]}}
    - {name: g, csi: {driver: a.example.com, nodePublishSecretRef: {name: a}}}
    - {name: h, ephemeral: {volumeClaimTemplate: {metadata: {labels: {a: b}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
---
apiVersion: v1
kind: Service
metadata: {name: a}
spec:
  type: LoadBalancer
  clusterIP: 10.0.0.9
  ipFamilies: [IPv4]
  ipFamilyPolicy: SingleStack
  selector: {app: a}
  ports: [{name: http, port: 80, targetPort: web, nodePort: 30019, protocol: TCP, appProtocol: http}]
  externalIPs: [192.0.2.1]
  loadBalancerIP: 192.0.2.2
  loadBalancerClass: example.com/a
  loadBalancerSourceRanges: [192.0.2.0/24]
  externalTrafficPolicy: Local
  healthCheckNodePort: 30020
  internalTrafficPolicy: Local
  trafficDistribution: PreferClose
  sessionAffinity: ClientIP
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 5}}
status:
  loadBalancer: {ingress: [{ip: 192.0.2.3, ipMode: VIP, hostname: a.example.com, ports: [{port: 80, protocol: TCP}]}]}
---
apiVersion: v1
kind: Endpoints
metadata: {name: a}
subsets: [{addresses: [{ip: 10.1.0.1, hostname: a, nodeName: a}], notReadyAddresses: [{ip: 10.1.0.2}], ports: [{name: a, port: 80, protocol: TCP, appProtocol: http}]}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: a}
addressType: IPv4
endpoints: [{addresses: [10.1.0.1], hostname: a, nodeName: a, zone: a, hints: {forZones: [{name: a}]}}]
ports: [{name: a, port: 80, protocol: TCP, appProtocol: http}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, immutable: true, data: {a: b}, binaryData: {b: YQ==}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}, type: kubernetes.io/basic-auth, data: {username: YQ==}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: a}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  storageClassName: a
  volumeName: a
  volumeMode: Block
  volumeAttributesClassName: a
  selector: {matchLabels: {a: b}}
  dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: a}
status: {phase: Bound, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: seed}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  storageClassName: a
  persistentVolumeReclaimPolicy: Delete
  volumeMode: Filesystem
  csi: {driver: a.example.com, volumeHandle: a, nodeStageSecretRef: {name: a, namespace: a}}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists}]}]}}
---
apiVersion: v1
kind: Node
metadata: {name: seed}
spec: {podCIDRs: [10.2.0.0/24], providerID: a, taints: [{key: a, value: b, effect: NoSchedule}]}
status: {capacity: {cpu: "2", pods: "10"}, addresses: [{type: InternalIP, address: 10.1.0.1}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: a}
spec:
  replicas: 2
  minReadySeconds: 1
  revisionHistoryLimit: 2
  progressDeadlineSeconds: 60
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 10%}}
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "a:1"}]}}
status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, collisionCount: 1}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: a}
spec:
  replicas: 2
  selector: {matchExpressions: [{key: app, operator: In, values: [a]}]}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "a:1"}]}}
status: {replicas: 2, fullyLabeledReplicas: 2, readyReplicas: 2, availableReplicas: 2}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: a}
spec:
  replicas: 2
  serviceName: a
  podManagementPolicy: Parallel
  revisionHistoryLimit: 2
  ordinals: {start: 1}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Retain}
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "a:1"}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
status: {observedGeneration: 1, replicas: 2, currentReplicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: a}
spec:
  revisionHistoryLimit: 2
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 10%}}
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "a:1"}]}}
status: {desiredNumberScheduled: 1, numberReady: 1}
---
apiVersion: batch/v1
kind: Job
metadata: {name: a, labels: {a: b}}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 2
  backoffLimitPerIndex: 1
  maxFailedIndexes: 2
  activeDeadlineSeconds: 5
  ttlSecondsAfterFinished: 5
  podReplacementPolicy: Failed
  successPolicy: {rules: [{succeededIndexes: 0-1, succeededCount: 1}]}
  podFailurePolicy:
    rules: [{action: FailJob, onExitCodes: {containerName: a, operator: In, values: [1]}}, {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]
  template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}
status: {active: 2, ready: 1, succeeded: 1, completedIndexes: "0", startTime: "2030-01-01T00:00:00Z"}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: a}
spec:
  schedule: "*/5 * * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 5
  failedJobsHistoryLimit: 2
  jobTemplate: {metadata: {labels: {a: b}}, spec: {backoffLimit: 1, template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: a}
spec:
  ingressClassName: a
  defaultBackend: {resource: {apiGroup: example.com, kind: Bucket, name: a}}
  tls: [{hosts: [a.example.com], secretName: a}]
  rules: [{host: a.example.com, http: {paths: [{path: /a, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.1, hostname: a.example.com}]}}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: seed}
spec: {controller: example.com/a, parameters: {apiGroup: example.com, kind: Settings, name: a, scope: Namespace, namespace: a}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: a}
spec:
  podSelector: {matchLabels: {a: b}}
  policyTypes: [Ingress, Egress]
  ingress: [{ports: [{port: 80, endPort: 90, protocol: TCP}], from: [{namespaceSelector: {matchLabels: {a: b}}}]}]
  egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}]}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: a}
spec: {minAvailable: 50%, selector: {matchLabels: {a: b}}, unhealthyPodEvictionPolicy: AlwaysAllow}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: a}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
  minReplicas: 1
  maxReplicas: 3
  metrics:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  - {type: External, external: {metric: {name: queue}, target: {type: Value, value: "5"}}}
  - {type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: a}, metric: {name: hits}, target: {type: Value, value: "5"}}}
  behavior: {scaleDown: {stabilizationWindowSeconds: 5, selectPolicy: Min, policies: [{type: Pods, value: 1, periodSeconds: 5}]}}
status: {currentReplicas: 1, desiredReplicas: 1}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: a}, spec: {holderIdentity: a, leaseDurationSeconds: 5, leaseTransitions: 1}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: seed}
provisioner: example.com/a
parameters: {a: b}
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: seed}, value: 5, preemptionPolicy: Never}
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: a}
eventTime: "2030-01-01T00:00:00.000000Z"
type: Normal
reason: Made
action: Make
note: a
reportingController: example.com/a
reportingInstance: a
regarding: {kind: Pod, namespace: default, name: a}
series: {count: 2, lastObservedTime: "2030-01-01T00:00:00.000000Z"}
---
{apiVersion: v1, kind: Event, metadata: {name: b}, involvedObject: {kind: Pod, namespace: default, name: a}, reason: Made, count: 1, type: Normal}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}, secrets: [{name: a}]}
---
{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: a}, revision: 1, data: {a: b}}
---
apiVersion: v1
kind: Pod
metadata: {name: windows}
spec:
  os: {name: windows}
  hostNetwork: true
  restartPolicy: Never
  securityContext: {windowsOptions: {hostProcess: true, runAsUserName: a}}
  containers: [{name: a, image: "a:1"}]
status:
  phase: Running
  hostIP: 192.0.2.1
  hostIPs: [{ip: 192.0.2.1}]
  containerStatuses: [{name: a, state: {terminated: {exitCode: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: gated}
spec:
  schedulingGates: [{name: a}]
  nodeSelector: {a: b}
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}
  resourceClaims: [{name: a, resourceClaimTemplateName: a}]
  resources: {limits: {cpu: "2", memory: 2Gi}}
  containers: [{name: a, image: "a:1", resources: {limits: {memory: 1Gi, hugepages-2Mi: 4Mi}, claims: [{name: a}]}}]
status: {resourceClaimStatuses: [{name: a, resourceClaimName: a}], containerStatuses: [{name: a, user: {linux: {uid: 1, gid: 1}}}]}
---
{apiVersion: v1, kind: Service, metadata: {name: headless}, spec: {clusterIP: None, ports: [{port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: a.example.com}}
---
{apiVersion: v1, kind: Service, metadata: {name: plain}, spec: {clusterIP: 10.0.0.10, selector: {a: b}, ports: [{port: 80}]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  local: {path: /a}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: Exists}]}]}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: a}
spec: {selector: {app: a}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: "a:1"}]}}}
status: {replicas: 2, readyReplicas: 1}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: suspended}, spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: done}
spec: {manualSelector: true, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {restartPolicy: Never, containers: [{name: a, image: "a:1"}]}}}
status:
  startTime: "2030-01-01T00:00:00Z"
  completionTime: "2030-01-02T00:00:00Z"
  conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: b}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
  maxReplicas: 3
  metrics:
  - {type: Pods, pods: {metric: {name: hits}, target: {type: AverageValue, averageValue: "5"}}}
  - {type: ContainerResource, containerResource: {name: cpu, container: a, target: {type: Utilization, averageUtilization: 50}}}
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: c}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 3}}
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: seed}, spec: {tokenRequests: [{audience: a, expirationSeconds: 600}], volumeLifecycleModes: [Ephemeral], fsGroupPolicy: File}}
---
{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: seed}, spec: {drivers: [{name: a, nodeID: a, topologyKeys: [a], allocatable: {count: 1}}]}}
---
{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: a}, storageClassName: a, capacity: 1Gi, nodeTopology: {matchLabels: {a: b}}}
---
{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: seed}, spec: {attacher: a, nodeName: a, source: {persistentVolumeName: a}}}
---
{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: inline}, spec: {attacher: a, nodeName: a, source: {inlineVolumeSpec: {accessModes: [ReadWriteOnce], csi: {driver: a, volumeHandle: a}}}}}
---
{apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: {name: seed}, driverName: a, parameters: {a: b}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: seed}, handler: a, overhead: {podFixed: {cpu: "1"}}, scheduling: {nodeSelector: {a: b}, tolerations: [{key: a}]}}
---
{apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 192.0.2.5}, spec: {parentRef: {group: example.com, resource: a, name: a}}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: seed}
spec: {selectors: [{cel: {expression: "device.driver == 'a'"}}], config: [{opaque: {driver: a, parameters: {a: b}}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: a}
spec:
  devices:
    requests: [{name: a, exactly: {deviceClassName: a, count: 1}}, {name: b, firstAvailable: [{name: a, deviceClassName: a}]}]
    constraints: [{requests: [a], matchAttribute: example.com/a}]
    config: [{requests: [b/a], opaque: {driver: a, parameters: {a: b}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: allocated}
spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}
status:
  allocation: {devices: {results: [{request: a, driver: a, pool: a, device: a}], config: [{source: FromClaim, requests: [a], opaque: {driver: a, parameters: {a: b}}}]}}
  reservedFor: [{resource: pods, name: a, uid: a}]
  devices: [{driver: a, pool: a, device: a, networkData: {ips: [192.0.2.1/24]}}]
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: a}, spec: {metadata: {labels: {a: b}}, spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a}}]}}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: seed}
spec:
  driver: a
  nodeName: a
  pool: {name: a, generation: 1, resourceSliceCount: 1}
  devices: [{name: a, attributes: {a: {int: 1}, b: {version: 1.2.3}, example.com/c: {string: a}}, capacity: {a: {value: 1Gi}}}]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: seed}
spec: {type: Limited, limited: {lendablePercent: 5, limitResponse: {type: Queue, queuing: {queues: 8, handSize: 2}}}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: seed}
spec:
  priorityLevelConfiguration: {name: seed}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects: [{kind: User, user: {name: a}}, {kind: Group, group: {name: a}}, {kind: ServiceAccount, serviceAccount: {name: a, namespace: a}}]
    resourceRules: [{verbs: [get], apiGroups: [a], resources: [a], namespaces: [a]}]
    nonResourceRules: [{verbs: [get], nonResourceURLs: [/a]}]
status: {conditions: [{type: Dangling, status: "False", reason: Found, lastTransitionTime: "2030-01-01T00:00:00Z", message: This FlowSchema references the PriorityLevelConfiguration object named "seed" and it exists}]}
---
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: seed}
spec: {signerName: example.com/a, usages: [client auth], expirationSeconds: 600, request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlISk1IRUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWMyVmxaREJaTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSApBMElBQk5pc3JDeXRzSTBkOTRaRzRrREZVc2phTHlmKy94M0xlNFp5TWdNaDBNUnE3cmplZVA0bkRQaEx6djRICjlQanR0VjUzNy9IaDBYbzRFcDdaZkxNVjJzS2dBREFLQmdncWhrak9QUVFEQWdOSUFEQkZBaUVBL3FhZ2hBbTgKNW8yMzR4TjE4M2plc1c5WXMxQm9kZ0k3dEZRbEd3bjd3OWtDSUV3bE9Cbit3N0UvNFZVZm1MR0hjcmJzOFpzTApINm1vWDFmMmhDSTdHcG1NCi0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=}
status: {conditions: [{type: Failed, status: "True"}], certificate: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJHekNCd1FJVU4rdzZrc3QvUkZzdS9mL1IwYmd4Z1EwSC9TZ3dDZ1lJS29aSXpqMEVBd0l3RHpFTk1Bc0cKQTFVRUF3d0VjMlZsWkRBZ0Z3MHlOakV5TXpFeE5ETTJNamxhR0E4eU1EVXhNRGd5TWpFME16WXlPVm93RHpFTgpNQXNHQTFVRUF3d0VjMlZsWkRCWk1CTUdCeXFHU000OUFnRUdDQ3FHU000OUF3RUhBMElBQk5pc3JDeXRzSTBkCjk0Wkc0a0RGVXNqYUx5ZisveDNMZTRaeU1nTWgwTVJxN3JqZWVQNG5EUGhMenY0SDlQanR0VjUzNy9IaDBYbzQKRXA3WmZMTVYyc0l3Q2dZSUtvWkl6ajBFQXdJRFNRQXdSZ0loQUxGOE1tck81M21GM2dXZ2FScjMzM25Canhzdwoxc2sxb2c0ajRKTmNONlVLQWlFQW90VnR5cE1aZ25TN2wzeDNNeDNSUGRxZXRDSTJCNmd6YWMyUE9hVTIvTUk9Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [{verbs: [get], apiGroups: [a], resources: [a]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: seed}, rules: [{verbs: [get], nonResourceURLs: [/a]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {kind: Role, name: a}, subjects: [{kind: User, name: a}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: seed}, roleRef: {kind: ClusterRole, name: seed}, subjects: [{kind: ServiceAccount, name: a, namespace: a}]}
---
# The webhooks and the policy match no type that exists, so nothing is ever called.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: seed}
webhooks:
- {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:1"}, rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [a]}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: seed}
webhooks:
- {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: a, namespace: a, path: /a}}, rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [a]}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: seed}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [a]}]}
  validations: [{expression: "true", reason: Invalid}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: seed}, spec: {policyName: seed, validationActions: [Deny], paramRef: {name: a, parameterNotFoundAction: Deny}}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.com}, spec: {group: example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1}}
---
{apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, metadata: {name: seed}, spec: {cidrs: ["2001:db8::/112"]}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: seed}}
---
# Limits and quotas would affect the others, so they have a namespace to themselves.
apiVersion: v1
kind: LimitRange
metadata: {name: a, namespace: kube-public}
spec: {limits: [{type: Container, min: {cpu: "1"}, max: {cpu: "4"}, default: {cpu: "2"}, maxLimitRequestRatio: {cpu: "2"}}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: a, namespace: kube-public}
spec: {hard: {pods: "1", requests.cpu: "1"}, scopes: [Terminating], scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [a]}]}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: shared}, spec: {accessModes: [ReadWriteMany], capacity: {storage: 1Gi}, nfs: {server: a, path: /a}}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: b}
template:
  spec:
    containers: [{name: a, image: "a:1", volumeMounts: [{name: a, mountPath: /a, readOnly: true, recursiveReadOnly: Enabled}]}]
    volumes: [{name: a, fc: {targetWWNs: [a], lun: 1}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: seed}
spec:
  reinvocationPolicy: Never
  matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [things]}]}
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'test'}]"}}, {patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{}"}}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingAdmissionPolicyBinding, metadata: {name: seed}, spec: {policyName: seed, paramRef: {name: a, parameterNotFoundAction: Deny}}}
---
{apiVersion: resource.k8s.io/v1, kind: DeviceTaintRule, metadata: {name: seed}, spec: {deviceSelector: {driver: example.com}, taint: {key: a, effect: NoSchedule, timeAdded: "2020-01-01T00:00:00Z"}}}
---
apiVersion: certificates.k8s.io/v1
kind: ClusterTrustBundle
metadata: {name: "example.com:a:seed"}
spec:
  signerName: example.com/a
  trustBundle: |
    -----BEGIN CERTIFICATE-----
    MIIBNDCB56ADAgECAhR4zsH7GofOwq7v1zdI8fvGXJRrnzAFBgMrZXAwDzENMAsG
    A1UEAwwEc2VlZDAgFw0yNjEyMzExNTU4MTZaGA8yMTI2MTIwNzE1NTgxNlowDzEN
    MAsGA1UEAwwEc2VlZDAqMAUGAytlcAMhAFT7RLzGbXl29oXYWhA50eVYeJLABb2t
    53zxMahMFKEfo1MwUTAdBgNVHQ4EFgQUidLj4dmPEttii/NymdHE0avTyLowHwYD
    VR0jBBgwFoAUidLj4dmPEttii/NymdHE0avTyLowDwYDVR0TAQH/BAUwAwEB/zAF
    BgMrZXADQQCCBW2EUfMDTJPf79vU8znRMD0LU1GrShHWyPkOrhrpoyTl2aELKFnV
    Dl/oKpxyv7ofCneQ2yXcGpoR+gzPC+UM
    -----END CERTIFICATE-----
