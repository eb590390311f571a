about: Refused creates of the kinds of dynamic resource allocation, picked by a script from the requests of spoiled-builtins, one for each field and reason.
steps:
- name: "DeviceClass .spec.config = [{}], .spec.selectors[0] = {}"
  request: POST /apis/resource.k8s.io/v1/deviceclasses?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass", "metadata": {"name": "seed"}, "spec": {"config": [{}], "selectors": [{}]}}
- name: "DeviceClass .spec.config[0].opaque.parameters = \"a\""
  request: POST /apis/resource.k8s.io/v1/deviceclasses?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass", "metadata": {"name": "seed"}, "spec": {"config": [{"opaque": {"driver": "a", "parameters": "a"}}], "selectors": [{"cel": {"expression": "device.driver == 'a'"}}]}}
- name: "DeviceClass .spec.selectors = null, .spec.config[0].opaque = {}"
  request: POST /apis/resource.k8s.io/v1/deviceclasses?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass", "metadata": {"name": "seed"}, "spec": {"config": [{"opaque": {}}]}}
- name: "DeviceClass .spec.selectors[0].cel.expression = \"/a\", .spec.config[0].opaque.parameters = {}"
  request: POST /apis/resource.k8s.io/v1/deviceclasses?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass", "metadata": {"name": "seed"}, "spec": {"config": [{"opaque": {"driver": "a", "parameters": {}}}], "selectors": [{"cel": {"expression": "/a"}}]}}
- name: "ResourceClaim .metadata.name = \"example.com/b\", .spec.devices = {\"requests\":[{\"name\":\"a\"}]}"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "example.com/b"}, "spec": {"devices": {"requests": [{"name": "a"}]}}}
- name: "ResourceClaim .spec.devices.config[0].requests = [\"b/a\",\"b/a\"]"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a", "b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{"exactly": {"count": 1, "deviceClassName": "a"}, "name": "a"}, {"firstAvailable": [{"deviceClassName": "a", "name": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.constraints = [], .spec.devices.requests[1].firstAvailable = [{\"deviceClassName\":\"a\",\"name\":\"a\"},{\"deviceClassName\":\"a\",\"n"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [], "requests": [{"exactly": {"count": 1, "deviceClassName": "a"}, "name": "a"}, {"firstAvailable": [{"deviceClassName": "a", "name": "a"}, {"deviceClassName": "a", "name": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.constraints[0].distinctAttribute = null, .spec.devices.requests[0] = {}"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{}, {"firstAvailable": [{"deviceClassName": "a", "name": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.constraints[0].matchAttribute = \"../a\", .spec.devices.requests[0].exactly.deviceClassName = \"a\""
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "../a", "requests": ["a"]}], "requests": [{"exactly": {"count": 1, "deviceClassName": "a"}, "name": "a"}, {"firstAvailable": [{"deviceClassName": "a", "name": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.requests[0].exactly.adminAccess = true"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{"exactly": {"adminAccess": true, "deviceClassName": "a"}, "name": "a"}, {"firstAvailable": [{"deviceClassName": "a", "name": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.requests[0].exactly.capacity = {}, .spec.devices.requests[1].firstAvailable[0].deviceClassName = null"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{"exactly": {"capacity": {}, "count": 1, "deviceClassName": "a"}, "name": "a"}, {"firstAvailable": [{"name": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.requests[0].exactly.tolerations[0].value = \"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\", .spec.devic"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"constraints": [{}]}}}
- name: "ResourceClaim .spec.devices.requests[1] = {}"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{"exactly": {"count": 1, "deviceClassName": "a"}, "name": "a"}, {}]}}}
- name: "ResourceClaim .spec.devices.requests[1].exactly = {}"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{"exactly": {"count": 1, "deviceClassName": "a"}, "name": "a"}, {"exactly": {}, "firstAvailable": [{"deviceClassName": "a", "name": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.requests[1].firstAvailable[0].allocationMode = \"a\""
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{"exactly": {"count": 1, "deviceClassName": "a"}, "name": "a"}, {"firstAvailable": [{"allocationMode": "a", "deviceClassName": "a", "name": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.requests[1].firstAvailable[0].count = -1"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{"exactly": {"count": 1, "deviceClassName": "a"}, "name": "a"}, {"firstAvailable": [{"count": -1, "deviceClassName": "a", "name": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.requests[1].firstAvailable[0].deviceClassName = \"/a\""
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{"exactly": {"count": 1, "deviceClassName": "a"}, "name": "a"}, {"firstAvailable": [{"deviceClassName": "/a", "name": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.requests[1].firstAvailable[0].name = null"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{"exactly": {"count": 1, "deviceClassName": "a"}, "name": "a"}, {"firstAvailable": [{"deviceClassName": "a"}], "name": "b"}]}}}
- name: "ResourceClaim .spec.devices.requests[1].name = \"a\""
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaims?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "a"}, "spec": {"devices": {"config": [{"opaque": {"driver": "a", "parameters": {"a": "b"}}, "requests": ["b/a"]}], "constraints": [{"matchAttribute": "example.com/a", "requests": ["a"]}], "requests": [{"exactly": {"count": 1, "deviceClassName": "a"}, "name": "a"}, {"firstAvailable": [{"deviceClassName": "a", "name": "a"}], "name": "a"}]}}}
- name: "ResourceClaimTemplate .spec.spec.devices.requests[0].exactly.allocationMode = \"a\""
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaimtemplates?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate", "metadata": {"name": "a"}, "spec": {"metadata": {"labels": {"a": "b"}}, "spec": {"devices": {"requests": [{"exactly": {"allocationMode": "a", "deviceClassName": "a"}, "name": "a"}]}}}}
- name: "ResourceClaimTemplate .spec.spec.devices.requests[0].exactly.deviceClassName = \"a/b/c\""
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaimtemplates?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate", "metadata": {"name": "a"}, "spec": {"metadata": {"labels": {"a": "b"}}, "spec": {"devices": {"requests": [{"exactly": {"deviceClassName": "a/b/c"}, "name": "a"}]}}}}
- name: "ResourceClaimTemplate .spec.spec.devices.requests[0].exactly.deviceClassName = null"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaimtemplates?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate", "metadata": {"name": "a"}, "spec": {"metadata": {"labels": {"a": "b"}}, "spec": {"devices": {"requests": [{"exactly": {}, "name": "a"}]}}}}
- name: "ResourceClaimTemplate .spec.spec.devices.requests[0].name = null, .spec.metadata.finalizers = [\"example.com/a\"]"
  request: POST /apis/resource.k8s.io/v1/namespaces/default/resourceclaimtemplates?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaimTemplate", "metadata": {"name": "a"}, "spec": {"metadata": {"finalizers": ["example.com/a"], "labels": {"a": "b"}}, "spec": {"devices": {"requests": [{"exactly": {"deviceClassName": "a"}}]}}}}
- name: "ResourceSlice .spec.allNodes = false"
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"allNodes": false, "driver": "a", "pool": {"generation": 1, "name": "a", "resourceSliceCount": 1}}}
- name: "ResourceSlice .spec.devices = [], .spec.pool.resourceSliceCount = -1"
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"devices": [], "driver": "a", "nodeName": "a", "pool": {"generation": 1, "name": "a", "resourceSliceCount": -1}}}
- name: "ResourceSlice .spec.devices = [{\"attributes\":{\"a\":{\"int\":1},\"b\":{\"version\":\"1.2.3\"},\"example.com/c\":{\"string\":, .spec.devices[0].attributes.a.int = nu"
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"devices": [{"attributes": {"a": {}, "b": {"version": "1.2.3"}, "example.com/c": {"string": "a"}}, "capacity": {"a": {"value": "1Gi"}}, "name": "a"}, {"attributes": {"a": {"int": 1}, "b": {"version": "1.2.3"}, "example.com/c": {"string": "a"}}, "capacity": {"a": {"value": "1Gi"}}, "name": "a"}], "driver": "a", "nodeName": "a", "pool": {"generation": 1, "name": "a", "resourceSliceCount": 1}}}
- name: "ResourceSlice .spec.devices[0].attributes.a = {}, .spec.pool = {}"
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"devices": [{"attributes": {"a": {}, "b": {"version": "1.2.3"}, "example.com/c": {"string": "a"}}, "capacity": {"a": {"value": "1Gi"}}, "name": "a"}], "driver": "a", "nodeName": "a", "pool": {}}}
- name: "ResourceSlice .spec.devices[0].attributes.b.version = \"1.2.3\", .spec.devices[0].attributes = {\"Bad Key!\":{},\"a\":{\"int\":1},\"b\":{\"version\":\"1.2.3\"},\"exa"
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"devices": [{"attributes": {"Bad Key!": {}, "a": {"int": 1}, "b": {"version": "1.2.3"}, "example.com/c": {"string": "a"}}, "capacity": {"a": {"value": "1Gi"}}, "name": "a"}], "driver": "a", "nodeName": "a", "pool": {"generation": 1, "name": "a", "resourceSliceCount": 1}}}
- name: "ResourceSlice .spec.devices[0].bindsToNode = false, .spec.devices[0].attributes.b.version = \"a\""
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"devices": [{"attributes": {"a": {"int": 1}, "b": {"version": "a"}, "example.com/c": {"string": "a"}}, "bindsToNode": false, "capacity": {"a": {"value": "1Gi"}}, "name": "a"}], "driver": "a", "nodeName": "a", "pool": {"generation": 1, "name": "a", "resourceSliceCount": 1}}}
- name: "ResourceSlice .spec.devices[0].capacity = {\"a\":{\"value\":\"1Gi\"},\"hugepages-2Mi\":{}}, .spec.pool.resourceSliceCount = -1"
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"devices": [{"attributes": {"a": {"int": 1}, "b": {"version": "1.2.3"}, "example.com/c": {"string": "a"}}, "capacity": {"a": {"value": "1Gi"}, "hugepages-2Mi": {}}, "name": "a"}], "driver": "a", "nodeName": "a", "pool": {"generation": 1, "name": "a", "resourceSliceCount": -1}}}
- name: "ResourceSlice .spec.devices[0].name = \"a.b\", .spec.pool.name = null"
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"devices": [{"attributes": {"a": {"int": 1}, "b": {"version": "1.2.3"}, "example.com/c": {"string": "a"}}, "capacity": {"a": {"value": "1Gi"}}, "name": "a.b"}], "driver": "a", "nodeName": "a", "pool": {"generation": 1, "resourceSliceCount": 1}}}
- name: "ResourceSlice .spec.nodeSelector = {}, .spec.nodeSelector = {}"
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"driver": "a", "nodeSelector": {}, "pool": {"generation": 1, "name": "a", "resourceSliceCount": 1}}}
- name: "ResourceSlice .spec.pool = null"
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"devices": [{"attributes": {"a": {"int": 1}, "b": {"version": "1.2.3"}, "example.com/c": {"string": "a"}}, "capacity": {"a": {"value": "1Gi"}}, "name": "a"}], "driver": "a", "nodeName": "a"}}
- name: "ResourceSlice .spec.pool.generation = 0, .spec.pool.name = \"../a\""
  request: POST /apis/resource.k8s.io/v1/resourceslices?dryRun=All
  body: {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "seed"}, "spec": {"devices": [{"attributes": {"a": {"int": 1}, "b": {"version": "1.2.3"}, "example.com/c": {"string": "a"}}, "capacity": {"a": {"value": "1Gi"}}, "name": "a"}], "driver": "a", "nodeName": "a", "pool": {"generation": 0, "name": "../a", "resourceSliceCount": 1}}}
