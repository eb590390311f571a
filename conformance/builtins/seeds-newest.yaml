# Seeds that older releases refuse.
apiVersion: v1
kind: PodTemplate
metadata: {name: newest}
template:
  spec:
    containers:
    - name: a
      image: "a:1"
      restartPolicy: Never
      restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]
      env: [{name: A, valueFrom: {fileKeyRef: {volumeName: files, path: a, key: A, optional: true}}}]
    volumes:
    - {name: files, emptyDir: {}}
    - name: identity
      projected:
        sources:
        - podCertificate: {signerName: example.com/a, keyType: ED25519, keyPath: key, certificateChainPath: chain, maxExpirationSeconds: 3600}
        - podCertificate: {signerName: example.com/a, keyType: ED25519, credentialBundlePath: both, userAnnotations: {example.com/a: b}}
        - clusterTrustBundle: {signerName: example.com/a, labelSelector: {matchLabels: {a: b}}, path: roots}
---
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: newest}, spec: {extendedResourceName: example.com/a}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: devices}
spec:
  driver: a
  pool: {name: b, generation: 1, resourceSliceCount: 2}
  perDeviceNodeSelection: true
  devices:
  - {name: a, nodeName: a, bindingConditions: [Ready], bindingFailureConditions: [Failed]}
  - {name: b, nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}
  - name: c
    allNodes: true
    allowMultipleAllocations: true
    capacity:
      a: {value: "8", requestPolicy: {default: "2", validValues: ["2", "4"]}}
      b: {value: "8", requestPolicy: {default: "2", validRange: {min: "2", max: "6", step: "2"}}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: counters}
spec: {driver: a, pool: {name: b, generation: 1, resourceSliceCount: 2}, allNodes: true, sharedCounters: [{name: a, counters: {a: {value: "1"}}}]}
---
apiVersion: certificates.k8s.io/v1
kind: PodCertificateRequest
metadata: {name: seed}
spec:
  {signerName: example.com/a, podName: a, podUID: a, serviceAccountName: a, serviceAccountUID: a, nodeName: a, nodeUID: a, stubPKCS10Request: "MH8wMwIBADAAMCowBQYDK2VwAyEAqjLmsz/GEkCkMybrxdzr30OHkfyS2nA7oP/2RIuP/wSgADAFBgMrZXADQQDBzH9LNyGU+717zSJ8+UI2ey52jK430pzbR7+wqnzsGqW+NS6R3H8oJDY2HfiQvAyIBXIqqD3okkPF3gNhhX0I"}
