about: Refused creates of volumes, claims and the kinds of CSI, picked by a script from the requests of spoiled-builtins, one for each field and reason.
steps:
- name: "CSIDriver .metadata = {}, .spec.fsGroupPolicy = \"/a\""
  request: POST /apis/storage.k8s.io/v1/csidrivers?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "CSIDriver", "metadata": {}, "spec": {"fsGroupPolicy": "/a", "tokenRequests": [{"audience": "a", "expirationSeconds": 600}], "volumeLifecycleModes": ["Ephemeral"]}}
- name: "CSIDriver .spec.tokenRequests = [{\"audience\":\"a\",\"expirationSeconds\":600},{\"audience\":\"a\",\"expirationSeconds\":60, .spec.volumeLifecycleModes = null"
  request: POST /apis/storage.k8s.io/v1/csidrivers?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "CSIDriver", "metadata": {"name": "seed"}, "spec": {"fsGroupPolicy": "File", "tokenRequests": [{"audience": "a", "expirationSeconds": 600}, {"audience": "a", "expirationSeconds": 600}]}}
- name: "CSIDriver .spec.tokenRequests[0] = {}, .spec.tokenRequests = [{\"audience\":\"a\",\"expirationSeconds\":1}]"
  request: POST /apis/storage.k8s.io/v1/csidrivers?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "CSIDriver", "metadata": {"name": "seed"}, "spec": {"fsGroupPolicy": "File", "tokenRequests": [{"audience": "a", "expirationSeconds": 1}], "volumeLifecycleModes": ["Ephemeral"]}}
- name: "CSIDriver .spec.volumeLifecycleModes = [\"Ephemeral\",\"a/b/c\"], .metadata = null"
  request: POST /apis/storage.k8s.io/v1/csidrivers?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "CSIDriver", "spec": {"fsGroupPolicy": "File", "tokenRequests": [{"audience": "a", "expirationSeconds": 600}], "volumeLifecycleModes": ["Ephemeral", "a/b/c"]}}
- name: "CSINode .spec.drivers = [{\"allocatable\":{\"count\":1},\"name\":\"a\",\"nodeID\":\"a\",\"topologyKeys\":[\"a\"]},{\"allo"
  request: POST /apis/storage.k8s.io/v1/csinodes?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": "seed"}, "spec": {"drivers": [{"allocatable": {"count": 1}, "name": "a", "nodeID": "a", "topologyKeys": ["a"]}, {"allocatable": {"count": 1}, "name": "a", "nodeID": "a", "topologyKeys": ["a"]}]}}
- name: "CSINode .spec.drivers[0] = {\"name\":\"a\",\"nodeID\":\"a\",\"topologyKeys\":[\"a\"]}, .spec.drivers[0] = {}"
  request: POST /apis/storage.k8s.io/v1/csinodes?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": "seed"}, "spec": {"drivers": [{}]}}
- name: "CSINode .spec.drivers[0].topologyKeys = [\"/a\"]"
  request: POST /apis/storage.k8s.io/v1/csinodes?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": "seed"}, "spec": {"drivers": [{"allocatable": {"count": 1}, "name": "a", "nodeID": "a", "topologyKeys": ["/a"]}]}}
- name: "CSINode .spec.drivers[0].topologyKeys = [\"a\",\"a\"]"
  request: POST /apis/storage.k8s.io/v1/csinodes?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": "seed"}, "spec": {"drivers": [{"allocatable": {"count": 1}, "name": "a", "nodeID": "a", "topologyKeys": ["a", "a"]}]}}
- name: "CSIStorageCapacity .capacity = \"-1\""
  request: POST /apis/storage.k8s.io/v1/namespaces/default/csistoragecapacities?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "capacity": "-1", "kind": "CSIStorageCapacity", "metadata": {"name": "a"}, "nodeTopology": {"matchLabels": {"a": "b"}}, "storageClassName": "a"}
- name: "CSIStorageCapacity .nodeTopology = {}, .storageClassName = \" a\""
  request: POST /apis/storage.k8s.io/v1/namespaces/default/csistoragecapacities?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "capacity": "1Gi", "kind": "CSIStorageCapacity", "metadata": {"name": "a"}, "nodeTopology": {}, "storageClassName": " a"}
- name: "CSIStorageCapacity .nodeTopology.matchExpressions = [{}]"
  request: POST /apis/storage.k8s.io/v1/namespaces/default/csistoragecapacities?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "capacity": "1Gi", "kind": "CSIStorageCapacity", "metadata": {"name": "a"}, "nodeTopology": {"matchExpressions": [{}], "matchLabels": {"a": "b"}}, "storageClassName": "a"}
- name: "CSIStorageCapacity .nodeTopology.matchLabels.a = \"/a\""
  request: POST /apis/storage.k8s.io/v1/namespaces/default/csistoragecapacities?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "capacity": "1Gi", "kind": "CSIStorageCapacity", "metadata": {"name": "a"}, "nodeTopology": {"matchLabels": {"a": "/a"}}, "storageClassName": "a"}
- name: "PersistentVolume .spec.accessModes = [\"ReadWriteOnce\",\"../a\"]"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "local"}, "spec": {"accessModes": ["ReadWriteOnce", "../a"], "capacity": {"storage": "1Gi"}, "local": {"path": "/a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}}}
- name: "PersistentVolume .spec.awsElasticBlockStore = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "awsElasticBlockStore": {}, "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.awsElasticBlockStore.partition = -1"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "awsElasticBlockStore": {"partition": -1, "volumeID": "a"}, "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.azureFile = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "azureFile": {}, "capacity": {"storage": "1Gi"}, "csi": {"driver": "a.example.com", "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.azureFile.readOnly = false, .spec.glusterfs = {\"endpoints\":\"a\",\"path\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "azureFile": {"readOnly": false, "secretName": "a", "shareName": "a"}, "capacity": {"storage": "1Gi"}, "glusterfs": {"endpoints": "a", "path": "a"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.azureFile.secretNamespace = \"\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "azureFile": {"secretName": "a", "secretNamespace": "", "shareName": "a"}, "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.capacity.storage = \"0\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "local"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "0"}, "local": {"path": "/a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}}}
- name: "PersistentVolume .spec.cephfs.monitors = [\"a\",\"a\",\"a\"], .spec.storageos = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "cephfs": {"monitors": ["a", "a", "a"]}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "storageos": {}, "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.cephfs.monitors = []"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "cephfs": {"monitors": []}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.cephfs.path = \"a\", .spec.vsphereVolume = {\"volumePath\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "cephfs": {"monitors": ["a"], "path": "a"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem", "vsphereVolume": {"volumePath": "a"}}}
- name: "PersistentVolume .spec.cinder = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "cinder": {}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.controllerExpandSecretRef = {\"name\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"controllerExpandSecretRef": {"name": "a"}, "driver": "a.example.com", "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.controllerExpandSecretRef.name = \"../a\", .spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0] = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"controllerExpandSecretRef": {"name": "../a", "namespace": "a"}, "driver": "a.example.com", "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.controllerExpandSecretRef.name = \"/a\", .spec.csi.controllerExpandSecretRef = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"controllerExpandSecretRef": {}, "driver": "a.example.com", "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.controllerExpandSecretRef.namespace = \"a.b\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"controllerExpandSecretRef": {"name": "a", "namespace": "a.b"}, "driver": "a.example.com", "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.controllerPublishSecretRef = {\"name\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"controllerPublishSecretRef": {"name": "a"}, "driver": "a.example.com", "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.controllerPublishSecretRef = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"controllerPublishSecretRef": {}, "driver": "a.example.com", "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.controllerPublishSecretRef.name = \"example.com/b\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"controllerPublishSecretRef": {"name": "example.com/b", "namespace": "a"}, "driver": "a.example.com", "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.controllerPublishSecretRef.namespace = \"/a\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"controllerPublishSecretRef": {"name": "a", "namespace": "/a"}, "driver": "a.example.com", "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.nodeExpandSecretRef = {\"name\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"driver": "a.example.com", "nodeExpandSecretRef": {"name": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.nodeExpandSecretRef.name = \"Bad Value!\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"driver": "a.example.com", "nodeExpandSecretRef": {"name": "Bad Value!", "namespace": "a"}, "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.nodeExpandSecretRef.namespace = \"/a\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"driver": "a.example.com", "nodeExpandSecretRef": {"name": "a", "namespace": "/a"}, "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.csi.nodePublishSecretRef.name = \"/a\", .spec.accessModes[0] = \"\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": [""], "capacity": {"storage": "1Gi"}, "csi": {"driver": "a.example.com", "nodePublishSecretRef": {"name": "/a", "namespace": "a"}, "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.fc = {\"targetWWNs\":[\"a\"]}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"fc": {"targetWWNs": ["a"]}}}
- name: "PersistentVolume .spec.fc = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"fc": {}}}
- name: "PersistentVolume .spec.fc.targetWWNs = [\"a\"]"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "fc": {"targetWWNs": ["a"], "wwids": ["a"]}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.fc.wwids[0] = \"zz\", .spec.storageClassName = \"/a\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "fc": {"wwids": ["zz"]}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "/a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.flexVolume.driver = null"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "flexVolume": {}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.flocker = {\"datasetName\":\"a\",\"datasetUUID\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"flocker": {"datasetName": "a", "datasetUUID": "a"}}}
- name: "PersistentVolume .spec.flocker = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"flocker": {}}}
- name: "PersistentVolume .spec.flocker.datasetName = \"example.com/b\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "flocker": {"datasetName": "example.com/b"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.gcePersistentDisk = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "gcePersistentDisk": {}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.glusterfs.endpointsNamespace = \"/a\", .spec.accessModes = []"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": [], "capacity": {"storage": "1Gi"}, "glusterfs": {"endpoints": "a", "endpointsNamespace": "/a", "path": "a"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.hostPath = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.hostPath.path = \"2001:DB8::1\", .spec.volumeMode = \"../a\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "2001:DB8::1"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "../a"}}
- name: "PersistentVolume .spec.hostPath.type = \"192.0.02.7\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "a", "type": "192.0.02.7"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.iscsi = {}, .spec.nodeAffinity = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"driver": "a.example.com", "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "iscsi": {}, "nodeAffinity": {}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.iscsi.chapAuthDiscovery = true, .metadata = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "iscsi": {"chapAuthDiscovery": true, "iqn": "iqn.2001-04.com.example:a", "lun": 1, "targetPortal": "a"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.iscsi.chapAuthDiscovery = true, .spec.iscsi.iqn = \"beta.kubernetes.io/os\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "iscsi": {"chapAuthDiscovery": true, "iqn": "beta.kubernetes.io/os", "lun": 1, "targetPortal": "a"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.iscsi.initiatorName = \"\", .spec.persistentVolumeReclaimPolicy = null"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "iscsi": {"initiatorName": "", "iqn": "iqn.2001-04.com.example:a", "lun": 1, "targetPortal": "a"}, "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.iscsi.iscsiInterface = \"/a\", .spec.cinder = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "cinder": {}, "iscsi": {"iqn": "iqn.2001-04.com.example:a", "iscsiInterface": "/a", "lun": 1, "targetPortal": "a"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.iscsi.portals[0] = \"2001:DB8::1\", .spec.iscsi = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "iscsi": {}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.local = {\"path\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"local": {"path": "a"}}}
- name: "PersistentVolume .spec.local = {}, .spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0] = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "local"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "local": {}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{}]}]}}}}
- name: "PersistentVolume .spec.nfs = {\"path\":\"a\",\"server\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"nfs": {"path": "a", "server": "a"}}}
- name: "PersistentVolume .spec.nodeAffinity = {}, .metadata = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "local": {"path": "/a"}, "nodeAffinity": {}}}
- name: "PersistentVolume .spec.nodeAffinity = {}, .spec.csi.nodePublishSecretRef = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {"driver": "a.example.com", "nodePublishSecretRef": {}, "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.nodeAffinity.required.nodeSelectorTerms = [{\"matchFields\":[{\"key\":\"a\",\"operator\":\"DoesNotExist\"}]}]"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "local"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "local": {"path": "/a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchFields": [{"key": "a", "operator": "DoesNotExist"}]}]}}}}
- name: "PersistentVolume .spec.nodeAffinity.required.nodeSelectorTerms = null, .metadata = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "local": {"path": "/a"}, "nodeAffinity": {"required": {}}}}
- name: "PersistentVolume .spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions = [{\"key\":\"zone\",\"operator\":\"Exists\"},{\"key\":\"a\",\"operator\":\"DoesNo"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "local"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "local": {"path": "/a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}, {"key": "a", "operator": "DoesNotExist", "values": ["a"]}]}]}}}}
- name: "PersistentVolume .spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions = [{\"key\":\"zone\",\"operator\":\"Exists\"},{\"key\":\"zone\",\"operator\":\"Exi"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}}
- name: "PersistentVolume .spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0].operator = null, .spec.flexVolume = {\"driver\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "local"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "flexVolume": {"driver": "a"}, "local": {"path": "/a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone"}]}]}}}}
- name: "PersistentVolume .spec.persistentVolumeReclaimPolicy = \"/a\", .spec.accessModes = null"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"capacity": {"storage": "1Gi"}, "csi": {"driver": "a.example.com", "nodeStageSecretRef": {"name": "a", "namespace": "a"}, "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "/a", "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.photonPersistentDisk = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "photonPersistentDisk": {}, "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.portworxVolume = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "portworxVolume": {}, "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.quobyte = {}, .metadata = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "quobyte": {}, "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.quobyte.registry = \"/a\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "quobyte": {"registry": "/a", "volume": "a"}, "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.rbd = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "rbd": {}, "storageClassName": "a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.scaleIO = {\"gateway\":\"a\",\"secretRef\":{\"name\":\"a\"},\"system\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"scaleIO": {"gateway": "a", "secretRef": {"name": "a"}, "system": "a"}}}
- name: "PersistentVolume .spec.storageos = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"storageos": {}}}
- name: "PersistentVolume .spec.storageos.secretRef = {\"name\":\"a\"}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "storageos": {"secretRef": {"name": "a"}}, "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.storageos.secretRef = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "storageos": {"fsType": "a", "secretRef": {}, "volumeName": "a", "volumeNamespace": "a"}, "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.storageos.volumeName = \"a/b\", .spec.accessModes[0] = \"example.com/b\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["example.com/b"], "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "storageos": {"fsType": "a", "volumeName": "a/b", "volumeNamespace": "a"}, "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.storageos.volumeNamespace = \"a/b\""
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "storageos": {"fsType": "a", "volumeName": "a", "volumeNamespace": "a/b"}, "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.volumeAttributesClassName = \"/a\", .spec.csi = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "csi": {}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "zone", "operator": "Exists"}]}]}}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeAttributesClassName": "/a", "volumeMode": "Filesystem"}}
- name: "PersistentVolume .spec.vsphereVolume = {}"
  request: POST /api/v1/persistentvolumes?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "seed"}, "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "persistentVolumeReclaimPolicy": "Delete", "storageClassName": "a", "volumeMode": "Filesystem", "vsphereVolume": {}}}
- name: "PersistentVolumeClaim .spec = {}, .status = {}"
  request: POST /api/v1/namespaces/default/persistentvolumeclaims?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "a"}, "spec": {}, "status": {}}
- name: "PersistentVolumeClaim .spec.dataSource.name = \"\""
  request: POST /api/v1/namespaces/default/persistentvolumeclaims?dryRun=All
  body: {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "a"}, "spec": {"accessModes": ["ReadWriteOnce"], "dataSource": {"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": ""}, "resources": {"requests": {"storage": "1Gi"}}, "selector": {"matchLabels": {"a": "b"}}, "storageClassName": "a", "volumeAttributesClassName": "a", "volumeMode": "Block", "volumeName": "a"}, "status": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "phase": "Bound"}}
- name: "StorageClass .allowedTopologies[0].matchLabelExpressions = [{\"key\":\"zone\",\"values\":[\"a\"]},{\"key\":\"zone\",\"values\":[\"a\"]}]"
  request: POST /apis/storage.k8s.io/v1/storageclasses?dryRun=All
  body: {"allowedTopologies": [{"matchLabelExpressions": [{"key": "zone", "values": ["a"]}, {"key": "zone", "values": ["a"]}]}], "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "seed"}, "parameters": {"a": "b"}, "provisioner": "example.com/a", "reclaimPolicy": "Retain", "volumeBindingMode": "WaitForFirstConsumer"}
- name: "StorageClass .allowedTopologies[0].matchLabelExpressions[0].values = [\"a\",\"a\"], .allowedTopologies[0].matchLabelExpressions[0].key = null"
  request: POST /apis/storage.k8s.io/v1/storageclasses?dryRun=All
  body: {"allowedTopologies": [{"matchLabelExpressions": [{"values": ["a", "a"]}]}], "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "seed"}, "parameters": {"a": "b"}, "provisioner": "example.com/a", "reclaimPolicy": "Retain", "volumeBindingMode": "WaitForFirstConsumer"}
- name: "StorageClass .provisioner = null"
  request: POST /apis/storage.k8s.io/v1/storageclasses?dryRun=All
  body: {"allowedTopologies": [{"matchLabelExpressions": [{"key": "zone", "values": ["a"]}]}], "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "seed"}, "parameters": {"a": "b"}, "reclaimPolicy": "Retain", "volumeBindingMode": "WaitForFirstConsumer"}
- name: "StorageClass .reclaimPolicy = \"Delete\", .provisioner = \"Bad Value!\""
  request: POST /apis/storage.k8s.io/v1/storageclasses?dryRun=All
  body: {"allowedTopologies": [{"matchLabelExpressions": [{"key": "zone", "values": ["a"]}]}], "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "seed"}, "parameters": {"a": "b"}, "provisioner": "Bad Value!", "reclaimPolicy": "Delete", "volumeBindingMode": "WaitForFirstConsumer"}
- name: "StorageClass .reclaimPolicy = \"a/b/c\", .allowedTopologies[0] = {}"
  request: POST /apis/storage.k8s.io/v1/storageclasses?dryRun=All
  body: {"allowedTopologies": [{}], "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "seed"}, "parameters": {"a": "b"}, "provisioner": "example.com/a", "reclaimPolicy": "a/b/c", "volumeBindingMode": "WaitForFirstConsumer"}
- name: "StorageClass .volumeBindingMode = \"a/b\", .allowedTopologies[0].matchLabelExpressions[0] = {}"
  request: POST /apis/storage.k8s.io/v1/storageclasses?dryRun=All
  body: {"allowedTopologies": [{"matchLabelExpressions": [{}]}], "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "seed"}, "parameters": {"a": "b"}, "provisioner": "example.com/a", "reclaimPolicy": "Retain", "volumeBindingMode": "a/b"}
- name: "StorageClass .volumeBindingMode = \"beta.kubernetes.io/os\", .allowedTopologies[0].matchLabelExpressions = null"
  request: POST /apis/storage.k8s.io/v1/storageclasses?dryRun=All
  body: {"allowedTopologies": [{}], "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "seed"}, "parameters": {"a": "b"}, "provisioner": "example.com/a", "reclaimPolicy": "Retain", "volumeBindingMode": "beta.kubernetes.io/os"}
- name: "VolumeAttachment .metadata = {}, .spec.source.inlineVolumeSpec.csi = {}"
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {"accessModes": ["ReadWriteOnce"], "csi": {}}}}}
- name: "VolumeAttachment .metadata.name = \"a/b/c\", .spec.source.inlineVolumeSpec.storageClassName = \"zz\""
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "a/b/c"}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {"accessModes": ["ReadWriteOnce"], "csi": {"driver": "a", "volumeHandle": "a"}, "storageClassName": "zz"}}}}
- name: "VolumeAttachment .spec.nodeName = \"\""
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "seed"}, "spec": {"attacher": "a", "nodeName": "", "source": {"persistentVolumeName": "a"}}}
- name: "VolumeAttachment .spec.source = null"
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "seed"}, "spec": {"attacher": "a", "nodeName": "a"}}
- name: "VolumeAttachment .spec.source.inlineVolumeSpec = {\"capacity\":{\"cpu\":\"1\"}}"
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "seed"}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {"capacity": {"cpu": "1"}}}}}
- name: "VolumeAttachment .spec.source.inlineVolumeSpec = {}"
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "seed"}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {}, "persistentVolumeName": "a"}}}
- name: "VolumeAttachment .spec.source.inlineVolumeSpec = {}, .metadata = {}"
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {}}}}
- name: "VolumeAttachment .spec.source.inlineVolumeSpec.accessModes = null, .spec.source.inlineVolumeSpec.nodeAffinity = {\"required\":{\"nodeSelectorTerms\":[{}]}"
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "inline"}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {"csi": {"driver": "a", "volumeHandle": "a"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [{}]}}}}}}
- name: "VolumeAttachment .spec.source.inlineVolumeSpec.accessModes[0] = \"Zz\""
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "inline"}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {"accessModes": ["Zz"], "csi": {"driver": "a", "volumeHandle": "a"}}}}}
- name: "VolumeAttachment .spec.source.inlineVolumeSpec.gcePersistentDisk = {\"pdName\":\"a\"}, .spec.source.inlineVolumeSpec.iscsi = {}"
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "inline"}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {"accessModes": ["ReadWriteOnce"], "csi": {"driver": "a", "volumeHandle": "a"}, "gcePersistentDisk": {"pdName": "a"}, "iscsi": {}}}}}
- name: "VolumeAttachment .spec.source.inlineVolumeSpec.nfs = {}"
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "inline"}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {"accessModes": ["ReadWriteOnce"], "csi": {"driver": "a", "volumeHandle": "a"}, "nfs": {}}}}}
- name: "VolumeAttachment .spec.source.inlineVolumeSpec.persistentVolumeReclaimPolicy = \"a.b\""
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "inline"}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {"accessModes": ["ReadWriteOnce"], "csi": {"driver": "a", "volumeHandle": "a"}, "persistentVolumeReclaimPolicy": "a.b"}}}}
- name: "VolumeAttachment .spec.source.inlineVolumeSpec.scaleIO = {}"
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "inline"}, "spec": {"attacher": "a", "nodeName": "a", "source": {"inlineVolumeSpec": {"accessModes": ["ReadWriteOnce"], "csi": {"driver": "a", "volumeHandle": "a"}, "scaleIO": {}}}}}
- name: "VolumeAttachment .spec.source.persistentVolumeName = \" a\", .spec.attacher = \"2001:DB8::1\""
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "seed"}, "spec": {"attacher": "2001:DB8::1", "nodeName": "a", "source": {"persistentVolumeName": " a"}}}
- name: "VolumeAttachment .spec.source.persistentVolumeName = \"/a\""
  request: POST /apis/storage.k8s.io/v1/volumeattachments?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttachment", "metadata": {"name": "seed"}, "spec": {"attacher": "a", "nodeName": "a", "source": {"persistentVolumeName": "/a"}}}
- name: "VolumeAttributesClass .driverName = \"192.0.02.7\", .parameters = {\"\":\"\",\"a\":\"b\"}"
  request: POST /apis/storage.k8s.io/v1/volumeattributesclasses?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "driverName": "192.0.02.7", "kind": "VolumeAttributesClass", "metadata": {"name": "seed"}, "parameters": {"": "", "a": "b"}}
- name: "VolumeAttributesClass .driverName = \"Bad Value!\", .metadata = null"
  request: POST /apis/storage.k8s.io/v1/volumeattributesclasses?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "driverName": "Bad Value!", "kind": "VolumeAttributesClass", "parameters": {"a": "b"}}
- name: "VolumeAttributesClass .driverName = null, .metadata = {}"
  request: POST /apis/storage.k8s.io/v1/volumeattributesclasses?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "kind": "VolumeAttributesClass", "metadata": {}, "parameters": {"a": "b"}}
- name: "VolumeAttributesClass .parameters = null"
  request: POST /apis/storage.k8s.io/v1/volumeattributesclasses?dryRun=All
  body: {"apiVersion": "storage.k8s.io/v1", "driverName": "a", "kind": "VolumeAttributesClass", "metadata": {"name": "seed"}}
