about: Refused creates of the kinds of networking, flow control, access and admission, picked by a script from the requests of spoiled-builtins, one for each field and reason.
steps:
- name: "APIService .metadata = {}, .spec.versionPriority = 0"
  request: POST /apis/apiregistration.k8s.io/v1/apiservices?dryRun=All
  body: {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {}, "spec": {"group": "example.com", "groupPriorityMinimum": 1, "version": "v1", "versionPriority": 0}}
- name: "APIService .spec.group = \"/a\""
  request: POST /apis/apiregistration.k8s.io/v1/apiservices?dryRun=All
  body: {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.example.com"}, "spec": {"group": "/a", "groupPriorityMinimum": 1, "version": "v1", "versionPriority": 1}}
- name: "APIService .spec.groupPriorityMinimum = -1"
  request: POST /apis/apiregistration.k8s.io/v1/apiservices?dryRun=All
  body: {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.example.com"}, "spec": {"group": "example.com", "groupPriorityMinimum": -1, "version": "v1", "versionPriority": 1}}
- name: "APIService .spec.service = {\"name\":\"a\"}"
  request: POST /apis/apiregistration.k8s.io/v1/apiservices?dryRun=All
  body: {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.example.com"}, "spec": {"groupPriorityMinimum": 1, "service": {"name": "a"}, "versionPriority": 1}}
- name: "APIService .spec.service = {}"
  request: POST /apis/apiregistration.k8s.io/v1/apiservices?dryRun=All
  body: {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.example.com"}, "spec": {"group": "example.com", "groupPriorityMinimum": 1, "service": {}, "version": "v1", "versionPriority": 1}}
- name: "APIService .spec.service.port = 0"
  request: POST /apis/apiregistration.k8s.io/v1/apiservices?dryRun=All
  body: {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.example.com"}, "spec": {"group": "example.com", "groupPriorityMinimum": 1, "service": {"name": "a", "namespace": "a", "port": 0}, "version": "v1", "versionPriority": 1}}
- name: "APIService .spec.version = null"
  request: POST /apis/apiregistration.k8s.io/v1/apiservices?dryRun=All
  body: {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.example.com"}, "spec": {"group": "example.com", "groupPriorityMinimum": 1, "versionPriority": 1}}
- name: "CertificateSigningRequest .spec = {\"request\":\"YQ==\",\"signerName\":\"example.com/a\",\"uid\":\"a\",\"username\":\"a\"}, .metadata = {}"
  request: POST /apis/certificates.k8s.io/v1/certificatesigningrequests?dryRun=All
  body: {"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {}, "spec": {"request": "YQ==", "signerName": "example.com/a", "uid": "a", "username": "a"}, "status": {"certificate": "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJHekNCd1FJVU4rdzZrc3QvUkZzdS9mL1IwYmd4Z1EwSC9TZ3dDZ1lJS29aSXpqMEVBd0l3RHpFTk1Bc0cKQTFVRUF3d0VjMlZsWkRBZ0Z3MHlOakV5TXpFeE5ETTJNamxhR0E4eU1EVXhNRGd5TWpFME16WXlPVm93RHpFTgpNQXNHQTFVRUF3d0VjMlZsWkRCWk1CTUdCeXFHU000OUFnRUdDQ3FHU000OUF3RUhBMElBQk5pc3JDeXRzSTBkCjk0Wkc0a0RGVXNqYUx5ZisveDNMZTRaeU1nTWgwTVJxN3JqZWVQNG5EUGhMenY0SDlQanR0VjUzNy9IaDBYbzQKRXA3WmZMTVYyc0l3Q2dZSUtvWkl6ajBFQXdJRFNRQXdSZ0loQUxGOE1tck81M21GM2dXZ2FScjMzM25Canhzdwoxc2sxb2c0ajRKTmNONlVLQWlFQW90VnR5cE1aZ25TN2wzeDNNeDNSUGRxZXRDSTJCNmd6YWMyUE9hVTIvTUk9Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K", "conditions": [{"status": "True", "type": "Failed"}]}}
- name: "CertificateSigningRequest .spec.usages = [\"client auth\",\"Bad Value!\"], .status.certificate = \"YQ==\""
  request: POST /apis/certificates.k8s.io/v1/certificatesigningrequests?dryRun=All
  body: {"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {"name": "seed"}, "spec": {"expirationSeconds": 600, "request": "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlISk1IRUNBUUF3RHpFTk1Bc0dBMVVFQXd3RWMyVmxaREJaTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSApBMElBQk5pc3JDeXRzSTBkOTRaRzRrREZVc2phTHlmKy94M0xlNFp5TWdNaDBNUnE3cmplZVA0bkRQaEx6djRICjlQanR0VjUzNy9IaDBYbzRFcDdaZkxNVjJzS2dBREFLQmdncWhrak9QUVFEQWdOSUFEQkZBaUVBL3FhZ2hBbTgKNW8yMzR4TjE4M2plc1c5WXMxQm9kZ0k3dEZRbEd3bjd3OWtDSUV3bE9Cbit3N0UvNFZVZm1MR0hjcmJzOFpzTApINm1vWDFmMmhDSTdHcG1NCi0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=", "signerName": "example.com/a", "usages": ["client auth", "Bad Value!"]}, "status": {"certificate": "YQ==", "conditions": [{"status": "True", "type": "Failed"}]}}
- name: "ClusterRole .aggregationRule = {}"
  request: POST /apis/rbac.authorization.k8s.io/v1/clusterroles?dryRun=All
  body: {"aggregationRule": {}, "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "seed"}, "rules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}]}
- name: "ClusterRole .rules[0] = {}"
  request: POST /apis/rbac.authorization.k8s.io/v1/clusterroles?dryRun=All
  body: {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "seed"}, "rules": [{}]}
- name: "ClusterRoleBinding .subjects[0] = {}, .roleRef.kind = null"
  request: POST /apis/rbac.authorization.k8s.io/v1/clusterrolebindings?dryRun=All
  body: {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "seed"}, "roleRef": {"name": "seed"}, "subjects": [{}]}
- name: "ClusterRoleBinding .subjects[0].name = \"example.com/b\""
  request: POST /apis/rbac.authorization.k8s.io/v1/clusterrolebindings?dryRun=All
  body: {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "seed"}, "roleRef": {"kind": "ClusterRole", "name": "seed"}, "subjects": [{"kind": "ServiceAccount", "name": "example.com/b", "namespace": "a"}]}
- name: "ClusterRoleBinding .subjects[0].namespace = null"
  request: POST /apis/rbac.authorization.k8s.io/v1/clusterrolebindings?dryRun=All
  body: {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "seed"}, "roleRef": {"kind": "ClusterRole", "name": "seed"}, "subjects": [{"kind": "ServiceAccount", "name": "a"}]}
- name: "ConfigMap .binaryData = {\"\":\"\",\"b\":\"YQ==\"}, .binaryData.b = \"\""
  request: POST /api/v1/namespaces/default/configmaps?dryRun=All
  body: {"apiVersion": "v1", "binaryData": {"": "", "b": ""}, "data": {"a": "b"}, "immutable": true, "kind": "ConfigMap", "metadata": {"name": "a"}}
- name: "ConfigMap .binaryData = {\"a\":\"YQ==\"}"
  request: POST /api/v1/namespaces/default/configmaps?dryRun=All
  body: {"apiVersion": "v1", "binaryData": {"a": "YQ=="}, "data": {"a": "b"}, "immutable": true, "kind": "ConfigMap", "metadata": {"name": "a"}}
- name: "EndpointSlice .addressType = \" a\""
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"addressType": " a", "apiVersion": "discovery.k8s.io/v1", "endpoints": [{"addresses": ["10.1.0.1"], "hints": {"forZones": [{"name": "a"}]}, "hostname": "a", "nodeName": "a", "zone": "a"}], "kind": "EndpointSlice", "metadata": {"name": "a"}, "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}
- name: "EndpointSlice .addressType = null"
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"apiVersion": "discovery.k8s.io/v1", "endpoints": [{"addresses": ["10.1.0.1"], "hints": {"forZones": [{"name": "a"}]}, "hostname": "a", "nodeName": "a", "zone": "a"}], "kind": "EndpointSlice", "metadata": {"name": "a"}, "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}
- name: "EndpointSlice .endpoints[0].addresses = [\"/a\"], .endpoints[0].hints.forZones[0].name = \"/a\""
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"addressType": "IPv4", "apiVersion": "discovery.k8s.io/v1", "endpoints": [{"addresses": ["/a"], "hints": {"forZones": [{"name": "/a"}]}, "hostname": "a", "nodeName": "a", "zone": "a"}], "kind": "EndpointSlice", "metadata": {"name": "a"}, "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}
- name: "EndpointSlice .endpoints[0].hints.forNodes = [{\"name\":\"a\"},{\"name\":\"a\"}]"
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"addressType": "IPv4", "apiVersion": "discovery.k8s.io/v1", "endpoints": [{"addresses": ["10.1.0.1"], "hints": {"forNodes": [{"name": "a"}, {"name": "a"}], "forZones": [{"name": "a"}]}, "hostname": "a", "nodeName": "a", "zone": "a"}], "kind": "EndpointSlice", "metadata": {"name": "a"}, "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}
- name: "EndpointSlice .endpoints[0].hints.forNodes[0] = {}"
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"addressType": "IPv4", "apiVersion": "discovery.k8s.io/v1", "endpoints": [{"addresses": ["10.1.0.1"], "hints": {"forNodes": [{}], "forZones": [{"name": "a"}]}, "hostname": "a", "nodeName": "a", "zone": "a"}], "kind": "EndpointSlice", "metadata": {"name": "a"}, "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}
- name: "EndpointSlice .endpoints[0].hints.forZones[0] = {}, .endpoints[0].hints.forZones = [{},{}]"
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"addressType": "IPv4", "apiVersion": "discovery.k8s.io/v1", "endpoints": [{"addresses": ["10.1.0.1"], "hints": {"forZones": [{}, {}]}, "hostname": "a", "nodeName": "a", "zone": "a"}], "kind": "EndpointSlice", "metadata": {"name": "a"}, "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}
- name: "EndpointSlice .endpoints[0].hostname = \" a\", .endpoints[0] = {\"addresses\":[\"a\"],\"conditions\":{}}"
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"addressType": "IPv4", "apiVersion": "discovery.k8s.io/v1", "endpoints": [{"addresses": ["a"], "conditions": {}}], "kind": "EndpointSlice", "metadata": {"name": "a"}, "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}
- name: "EndpointSlice .metadata.name = \"*\", .endpoints[0] = {}"
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"addressType": "IPv4", "apiVersion": "discovery.k8s.io/v1", "endpoints": [{}], "kind": "EndpointSlice", "metadata": {"name": "*"}, "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}
- name: "EndpointSlice .ports = [{\"appProtocol\":\"http\",\"name\":\"a\",\"port\":80,\"protocol\":\"TCP\"},{\"appProtocol\":\"ht"
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"addressType": "IPv4", "apiVersion": "discovery.k8s.io/v1", "endpoints": [{"addresses": ["10.1.0.1"], "hints": {"forZones": [{"name": "a"}]}, "hostname": "a", "nodeName": "a", "zone": "a"}], "kind": "EndpointSlice", "metadata": {"name": "a"}, "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}, {"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}
- name: "EndpointSlice .ports[0] = {}, .endpoints[0].hostname = \"192.0.2.7\""
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"addressType": "IPv4", "apiVersion": "discovery.k8s.io/v1", "endpoints": [{"addresses": ["10.1.0.1"], "hints": {"forZones": [{"name": "a"}]}, "hostname": "192.0.2.7", "nodeName": "a", "zone": "a"}], "kind": "EndpointSlice", "metadata": {"name": "a"}, "ports": [{}]}
- name: "EndpointSlice .ports[0].protocol = \"\""
  request: POST /apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All
  body: {"addressType": "IPv4", "apiVersion": "discovery.k8s.io/v1", "endpoints": [{"addresses": ["10.1.0.1"], "hints": {"forZones": [{"name": "a"}]}, "hostname": "a", "nodeName": "a", "zone": "a"}], "kind": "EndpointSlice", "metadata": {"name": "a"}, "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": ""}]}
- name: "Endpoints .subsets[0] = {}"
  request: POST /api/v1/namespaces/default/endpoints?dryRun=All
  body: {"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "a"}, "subsets": [{}]}
- name: "Endpoints .subsets[0].addresses[0] = {}"
  request: POST /api/v1/namespaces/default/endpoints?dryRun=All
  body: {"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "a"}, "subsets": [{"addresses": [{}], "notReadyAddresses": [{"ip": "10.1.0.2"}], "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}]}
- name: "Endpoints .subsets[0].addresses[0].nodeName = \"Bad Value!\""
  request: POST /api/v1/namespaces/default/endpoints?dryRun=All
  body: {"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "a"}, "subsets": [{"addresses": [{"hostname": "a", "ip": "10.1.0.1", "nodeName": "Bad Value!"}], "notReadyAddresses": [{"ip": "10.1.0.2"}], "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}]}
- name: "Endpoints .subsets[0].notReadyAddresses[0] = {}"
  request: POST /api/v1/namespaces/default/endpoints?dryRun=All
  body: {"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "a"}, "subsets": [{"addresses": [{"hostname": "a", "ip": "10.1.0.1", "nodeName": "a"}], "notReadyAddresses": [{}], "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}]}
- name: "Endpoints .subsets[0].notReadyAddresses[0] = {}, .subsets[0].addresses[0].hostname = \"192.0.2.7\""
  request: POST /api/v1/namespaces/default/endpoints?dryRun=All
  body: {"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "a"}, "subsets": [{"addresses": [{"hostname": "192.0.2.7", "ip": "10.1.0.1", "nodeName": "a"}], "notReadyAddresses": [{}], "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}]}
- name: "Endpoints .subsets[0].notReadyAddresses[0].hostname = \"192.0.2.7\", .subsets[0].addresses[0] = {}"
  request: POST /api/v1/namespaces/default/endpoints?dryRun=All
  body: {"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "a"}, "subsets": [{"addresses": [{}], "notReadyAddresses": [{"hostname": "192.0.2.7", "ip": "10.1.0.2"}], "ports": [{"appProtocol": "http", "name": "a", "port": 80, "protocol": "TCP"}]}]}
- name: "Endpoints .subsets[0].ports[0].name = \"*\", .subsets = [{\"addresses\":[{\"hostname\":\"a\",\"ip\":\"10.1.0.1\",\"nodeName\":\"a\"}],\"notReadyAddress"
  request: POST /api/v1/namespaces/default/endpoints?dryRun=All
  body: {"apiVersion": "v1", "kind": "Endpoints", "metadata": {"name": "a"}, "subsets": [{"addresses": [{"hostname": "a", "ip": "10.1.0.1", "nodeName": "a"}], "notReadyAddresses": [{"ip": "10.1.0.2"}], "ports": [{"appProtocol": "http", "name": "*", "port": 80, "protocol": "TCP"}]}, {}]}
- name: "Event .deprecatedCount = 1"
  request: POST /apis/events.k8s.io/v1/namespaces/default/events?dryRun=All
  body: {"action": "Make", "apiVersion": "events.k8s.io/v1", "deprecatedCount": 1, "eventTime": "2030-01-01T00:00:00.000000Z", "kind": "Event", "metadata": {"name": "a"}, "note": "a", "reason": "Made", "regarding": {"kind": "Pod", "name": "a", "namespace": "default"}, "reportingController": "example.com/a", "reportingInstance": "a", "series": {"count": 2, "lastObservedTime": "2030-01-01T00:00:00.000000Z"}, "type": "Normal"}
- name: "Event .deprecatedFirstTimestamp = \"2031-01-01T00:00:00Z\", .reason = \"a\""
  request: POST /apis/events.k8s.io/v1/namespaces/default/events?dryRun=All
  body: {"action": "Make", "apiVersion": "events.k8s.io/v1", "deprecatedFirstTimestamp": "2031-01-01T00:00:00Z", "eventTime": "2030-01-01T00:00:00.000000Z", "kind": "Event", "metadata": {"name": "a"}, "note": "a", "reason": "a", "regarding": {"kind": "Pod", "name": "a", "namespace": "default"}, "reportingController": "example.com/a", "reportingInstance": "a", "series": {"count": 2, "lastObservedTime": "2030-01-01T00:00:00.000000Z"}, "type": "Normal"}
- name: "Event .deprecatedLastTimestamp = \"2020-01-01T00:00:00Z\", .series = {}"
  request: POST /apis/events.k8s.io/v1/namespaces/default/events?dryRun=All
  body: {"action": "Make", "apiVersion": "events.k8s.io/v1", "deprecatedLastTimestamp": "2020-01-01T00:00:00Z", "eventTime": "2030-01-01T00:00:00.000000Z", "kind": "Event", "metadata": {"name": "a"}, "note": "a", "reason": "Made", "regarding": {"kind": "Pod", "name": "a", "namespace": "default"}, "reportingController": "example.com/a", "reportingInstance": "a", "series": {}, "type": "Normal"}
- name: "Event .deprecatedSource.host = \"a\""
  request: POST /apis/events.k8s.io/v1/namespaces/default/events?dryRun=All
  body: {"action": "Make", "apiVersion": "events.k8s.io/v1", "deprecatedSource": {"host": "a"}, "eventTime": "2030-01-01T00:00:00.000000Z", "kind": "Event", "metadata": {"name": "a"}, "note": "a", "reason": "Made", "regarding": {"kind": "Pod", "name": "a", "namespace": "default"}, "reportingController": "example.com/a", "reportingInstance": "a", "series": {"count": 2, "lastObservedTime": "2030-01-01T00:00:00.000000Z"}, "type": "Normal"}
- name: "Event .eventTime = null"
  request: POST /apis/events.k8s.io/v1/namespaces/default/events?dryRun=All
  body: {"action": "Make", "apiVersion": "events.k8s.io/v1", "kind": "Event", "metadata": {"name": "a"}, "note": "a", "reason": "Made", "regarding": {"kind": "Pod", "name": "a", "namespace": "default"}, "reportingController": "example.com/a", "reportingInstance": "a", "series": {"count": 2, "lastObservedTime": "2030-01-01T00:00:00.000000Z"}, "type": "Normal"}
- name: "Event .involvedObject = {\"namespace\":\"a\"}"
  request: POST /api/v1/namespaces/default/events?dryRun=All
  body: {"apiVersion": "v1", "count": 1, "involvedObject": {"namespace": "a"}, "kind": "Event", "metadata": {"name": "b"}, "reason": "Made", "type": "Normal"}
- name: "Event .reason = null"
  request: POST /apis/events.k8s.io/v1/namespaces/default/events?dryRun=All
  body: {"action": "Make", "apiVersion": "events.k8s.io/v1", "eventTime": "2030-01-01T00:00:00.000000Z", "kind": "Event", "metadata": {"name": "a"}, "note": "a", "regarding": {"kind": "Pod", "name": "a", "namespace": "default"}, "reportingController": "example.com/a", "reportingInstance": "a", "series": {"count": 2, "lastObservedTime": "2030-01-01T00:00:00.000000Z"}, "type": "Normal"}
- name: "Event .reportingController = null, .type = \"a/b/c\""
  request: POST /apis/events.k8s.io/v1/namespaces/default/events?dryRun=All
  body: {"action": "Make", "apiVersion": "events.k8s.io/v1", "eventTime": "2030-01-01T00:00:00.000000Z", "kind": "Event", "metadata": {"name": "a"}, "note": "a", "reason": "Made", "regarding": {"kind": "Pod", "name": "a", "namespace": "default"}, "reportingInstance": "a", "series": {"count": 2, "lastObservedTime": "2030-01-01T00:00:00.000000Z"}, "type": "a/b/c"}
- name: "Event .reportingInstance = \"Bad Value!\", .eventTime = \"2020-01-01T00:00:00.000000Z\""
  request: POST /api/v1/namespaces/default/events?dryRun=All
  body: {"apiVersion": "v1", "count": 1, "eventTime": "2020-01-01T00:00:00.000000Z", "involvedObject": {"kind": "Pod", "name": "a", "namespace": "default"}, "kind": "Event", "metadata": {"name": "b"}, "reason": "Made", "reportingInstance": "Bad Value!", "type": "Normal"}
- name: "Event .reportingInstance = null"
  request: POST /apis/events.k8s.io/v1/namespaces/default/events?dryRun=All
  body: {"action": "Make", "apiVersion": "events.k8s.io/v1", "eventTime": "2030-01-01T00:00:00.000000Z", "kind": "Event", "metadata": {"name": "a"}, "note": "a", "reason": "Made", "regarding": {"kind": "Pod", "name": "a", "namespace": "default"}, "reportingController": "example.com/a", "series": {"count": 2, "lastObservedTime": "2030-01-01T00:00:00.000000Z"}, "type": "Normal"}
- name: "Event .series = {}, .type = \"a/b\""
  request: POST /apis/events.k8s.io/v1/namespaces/default/events?dryRun=All
  body: {"action": "Make", "apiVersion": "events.k8s.io/v1", "eventTime": "2030-01-01T00:00:00.000000Z", "kind": "Event", "metadata": {"name": "a"}, "note": "a", "reason": "Made", "regarding": {"kind": "Pod", "name": "a", "namespace": "default"}, "reportingController": "example.com/a", "reportingInstance": "a", "series": {}, "type": "a/b"}
- name: "FlowSchema .spec = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.matchingPrecedence = 1"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"matchingPrecedence": 1, "priorityLevelConfiguration": {"name": "seed"}}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0] = {\"resourceRules\":[{\"apiGroups\":[\"a\"],\"resources\":[\"a\"],\"verbs\":[\"a\"]}],\"subjects"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {"name": "seed"}, "rules": [{"resourceRules": [{"apiGroups": ["a"], "resources": ["a"], "verbs": ["a"]}], "subjects": [{"kind": "a"}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0] = {}, .status.conditions[0] = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {"name": "seed"}, "rules": [{}]}, "status": {"conditions": [{}]}}
- name: "FlowSchema .spec.rules[0].nonResourceRules[0] = {\"nonResourceURLs\":[\"a\"],\"verbs\":[\"a\"]}, .spec.priorityLevelConfiguration = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {}, "rules": [{"nonResourceRules": [{"nonResourceURLs": ["a"], "verbs": ["a"]}], "resourceRules": [{"apiGroups": ["a"], "namespaces": ["a"], "resources": ["a"], "verbs": ["get"]}], "subjects": [{"kind": "User", "user": {"name": "a"}}, {"group": {"name": "a"}, "kind": "Group"}, {"kind": "ServiceAccount", "serviceAccount": {"name": "a", "namespace": "a"}}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0].nonResourceRules[0].nonResourceURLs = [\"/a\",\"/a\"], .spec.rules[0].nonResourceRules[0] = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {"name": "seed"}, "rules": [{"nonResourceRules": [{}], "resourceRules": [{"apiGroups": ["a"], "namespaces": ["a"], "resources": ["a"], "verbs": ["get"]}], "subjects": [{"kind": "User", "user": {"name": "a"}}, {"group": {"name": "a"}, "kind": "Group"}, {"kind": "ServiceAccount", "serviceAccount": {"name": "a", "namespace": "a"}}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0].resourceRules[0] = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {"name": "seed"}, "rules": [{"nonResourceRules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}], "resourceRules": [{}], "subjects": [{"kind": "User", "user": {"name": "a"}}, {"group": {"name": "a"}, "kind": "Group"}, {"kind": "ServiceAccount", "serviceAccount": {"name": "a", "namespace": "a"}}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0].resourceRules[0].apiGroups[0] = \"\", .spec.rules[0].subjects[0].user = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {"name": "seed"}, "rules": [{"nonResourceRules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}], "resourceRules": [{"apiGroups": [""], "namespaces": ["a"], "resources": ["a"], "verbs": ["get"]}], "subjects": [{"kind": "User", "user": {}}, {"group": {"name": "a"}, "kind": "Group"}, {"kind": "ServiceAccount", "serviceAccount": {"name": "a", "namespace": "a"}}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0].resourceRules[0].namespaces[0] = \"/a\", .status.conditions[0].status = null"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {"name": "seed"}, "rules": [{"nonResourceRules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}], "resourceRules": [{"apiGroups": ["a"], "namespaces": ["/a"], "resources": ["a"], "verbs": ["get"]}], "subjects": [{"kind": "User", "user": {"name": "a"}}, {"group": {"name": "a"}, "kind": "Group"}, {"kind": "ServiceAccount", "serviceAccount": {"name": "a", "namespace": "a"}}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0].subjects[1].group = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {"name": "seed"}, "rules": [{"nonResourceRules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}], "resourceRules": [{"apiGroups": ["a"], "namespaces": ["a"], "resources": ["a"], "verbs": ["get"]}], "subjects": [{"kind": "User", "user": {"name": "a"}}, {"group": {}, "kind": "Group"}, {"kind": "ServiceAccount", "serviceAccount": {"name": "a", "namespace": "a"}}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0].subjects[2].group = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {"name": "seed"}, "rules": [{"nonResourceRules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}], "resourceRules": [{"apiGroups": ["a"], "namespaces": ["a"], "resources": ["a"], "verbs": ["get"]}], "subjects": [{"kind": "User", "user": {"name": "a"}}, {"group": {"name": "a"}, "kind": "Group"}, {"group": {}, "kind": "ServiceAccount", "serviceAccount": {"name": "a", "namespace": "a"}}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0].subjects[2].serviceAccount = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {"name": "seed"}, "rules": [{"nonResourceRules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}], "resourceRules": [{"apiGroups": ["a"], "namespaces": ["a"], "resources": ["a"], "verbs": ["get"]}], "subjects": [{"kind": "User", "user": {"name": "a"}}, {"group": {"name": "a"}, "kind": "Group"}, {"kind": "ServiceAccount", "serviceAccount": {}}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0].subjects[2].serviceAccount.name = \"Zz\""
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"distinguisherMethod": {"type": "ByUser"}, "priorityLevelConfiguration": {"name": "seed"}, "rules": [{"nonResourceRules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}], "resourceRules": [{"apiGroups": ["a"], "namespaces": ["a"], "resources": ["a"], "verbs": ["get"]}], "subjects": [{"kind": "User", "user": {"name": "a"}}, {"group": {"name": "a"}, "kind": "Group"}, {"kind": "ServiceAccount", "serviceAccount": {"name": "Zz", "namespace": "a"}}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "FlowSchema .spec.rules[0].subjects[2].user = {\"name\":\"a\"}, .spec.distinguisherMethod = null"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/flowschemas?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "FlowSchema", "metadata": {"name": "seed"}, "spec": {"priorityLevelConfiguration": {"name": "seed"}, "rules": [{"nonResourceRules": [{"nonResourceURLs": ["/a"], "verbs": ["get"]}], "resourceRules": [{"apiGroups": ["a"], "namespaces": ["a"], "resources": ["a"], "verbs": ["get"]}], "subjects": [{"kind": "User", "user": {"name": "a"}}, {"group": {"name": "a"}, "kind": "Group"}, {"kind": "ServiceAccount", "serviceAccount": {"name": "a", "namespace": "a"}, "user": {"name": "a"}}]}]}, "status": {"conditions": [{"lastTransitionTime": "2030-01-01T00:00:00Z", "message": "This FlowSchema references the PriorityLevelConfiguration object named \"seed\" and it exists", "reason": "Found", "status": "False", "type": "Dangling"}]}}
- name: "IPAddress .spec = {}"
  request: POST /apis/networking.k8s.io/v1/ipaddresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IPAddress", "metadata": {"name": "192.0.2.5"}, "spec": {}}
- name: "IPAddress .spec.parentRef = {}"
  request: POST /apis/networking.k8s.io/v1/ipaddresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IPAddress", "metadata": {"name": "192.0.2.5"}, "spec": {"parentRef": {}}}
- name: "IPAddress .spec.parentRef.group = \"/a\""
  request: POST /apis/networking.k8s.io/v1/ipaddresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IPAddress", "metadata": {"name": "192.0.2.5"}, "spec": {"parentRef": {"group": "/a", "name": "a", "resource": "a"}}}
- name: "IPAddress .spec.parentRef.namespace = \"/a\", .metadata = {}"
  request: POST /apis/networking.k8s.io/v1/ipaddresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IPAddress", "metadata": {}, "spec": {"parentRef": {"group": "example.com", "name": "a", "namespace": "/a", "resource": "a"}}}
- name: "IPAddress .spec.parentRef.resource = \"/a\""
  request: POST /apis/networking.k8s.io/v1/ipaddresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IPAddress", "metadata": {"name": "192.0.2.5"}, "spec": {"parentRef": {"group": "example.com", "name": "a", "resource": "/a"}}}
- name: "Ingress .spec.defaultBackend.resource.apiGroup = \"2001:DB8::1\""
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {"apiGroup": "2001:DB8::1", "kind": "Bucket", "name": "a"}}, "ingressClassName": "a", "rules": [{"host": "a.example.com", "http": {"paths": [{"backend": {"service": {"name": "a", "port": {"number": 80}}}, "path": "/a", "pathType": "Prefix"}]}}], "tls": [{"hosts": ["a.example.com"], "secretName": "a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.ingressClassName = \"Bad Value!\""
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {"apiGroup": "example.com", "kind": "Bucket", "name": "a"}}, "ingressClassName": "Bad Value!", "rules": [{"host": "a.example.com", "http": {"paths": [{"backend": {"service": {"name": "a", "port": {"number": 80}}}, "path": "/a", "pathType": "Prefix"}]}}], "tls": [{"hosts": ["a.example.com"], "secretName": "a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.rules[0] = {\"http\":{\"paths\":[{\"backend\":{},\"pathType\":\"Exact\"}]}}"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {"apiGroup": "example.com", "kind": "Bucket", "name": "a"}}, "ingressClassName": "a", "rules": [{"http": {"paths": [{"backend": {}, "pathType": "Exact"}]}}], "tls": [{"hosts": ["a.example.com"], "secretName": "a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.rules[0].host = \" a\", .spec.rules[0].http.paths[0].backend.service.port.number = 2147483647"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {"apiGroup": "example.com", "kind": "Bucket", "name": "a"}}, "ingressClassName": "a", "rules": [{"host": " a", "http": {"paths": [{"backend": {"service": {"name": "a", "port": {"number": 2147483647}}}, "path": "/a", "pathType": "Prefix"}]}}], "tls": [{"hosts": ["a.example.com"], "secretName": "a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.rules[0].http.paths[0] = {}, .spec.defaultBackend.resource = null"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {}, "ingressClassName": "a", "rules": [{"host": "a.example.com", "http": {"paths": [{}]}}], "tls": [{"hosts": ["a.example.com"], "secretName": "a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.rules[0].http.paths[0].backend.service.name = \" a\""
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {"apiGroup": "example.com", "kind": "Bucket", "name": "a"}}, "ingressClassName": "a", "rules": [{"host": "a.example.com", "http": {"paths": [{"backend": {"service": {"name": " a", "port": {"number": 80}}}, "path": "/a", "pathType": "Prefix"}]}}], "tls": [{"hosts": ["a.example.com"], "secretName": "a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.rules[0].http.paths[0].backend.service.port.name = \"Bad Value!\""
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {"apiGroup": "example.com", "kind": "Bucket", "name": "a"}}, "ingressClassName": "a", "rules": [{"host": "a.example.com", "http": {"paths": [{"backend": {"service": {"name": "a", "port": {"name": "Bad Value!"}}}, "path": "/a", "pathType": "Prefix"}]}}], "tls": [{"hosts": ["a.example.com"], "secretName": "a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.rules[0].http.paths[0].backend.service.port.number = 0, .spec.defaultBackend.resource.kind = \"beta.kubernetes.io/os\""
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {"apiGroup": "example.com", "kind": "beta.kubernetes.io/os", "name": "a"}}, "ingressClassName": "a", "rules": [{"host": "a.example.com", "http": {"paths": [{"backend": {"service": {"name": "a", "port": {"number": 0}}}, "path": "/a", "pathType": "Prefix"}]}}], "tls": [{"hosts": ["a.example.com"], "secretName": "a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.rules[0].http.paths[0].pathType = \"a.b\""
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {"apiGroup": "example.com", "kind": "Bucket", "name": "a"}}, "ingressClassName": "a", "rules": [{"host": "a.example.com", "http": {"paths": [{"backend": {"service": {"name": "a", "port": {"number": 80}}}, "path": "/a", "pathType": "a.b"}]}}], "tls": [{"hosts": ["a.example.com"], "secretName": "a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.tls = null, .spec.rules[0].http.paths[0].backend.service = {\"name\":\"a\"}"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {"apiGroup": "example.com", "kind": "Bucket", "name": "a"}}, "ingressClassName": "a", "rules": [{"host": "a.example.com", "http": {"paths": [{"backend": {"service": {"name": "a"}}, "path": "/a", "pathType": "Prefix"}]}}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.tls[0].hosts[0] = \"Bad Value!\", .spec.defaultBackend.resource = {}"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {}}, "ingressClassName": "a", "rules": [{"host": "a.example.com", "http": {"paths": [{"backend": {"service": {"name": "a", "port": {"number": 80}}}, "path": "/a", "pathType": "Prefix"}]}}], "tls": [{"hosts": ["Bad Value!"], "secretName": "a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "Ingress .spec.tls[0].secretName = \"/a\""
  request: POST /apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "a"}, "spec": {"defaultBackend": {"resource": {"apiGroup": "example.com", "kind": "Bucket", "name": "a"}}, "ingressClassName": "a", "rules": [{"host": "a.example.com", "http": {"paths": [{"backend": {"service": {"name": "a", "port": {"number": 80}}}, "path": "/a", "pathType": "Prefix"}]}}], "tls": [{"hosts": ["a.example.com"], "secretName": "/a"}]}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.1"}]}}}
- name: "IngressClass .spec = {\"controller\":\"a\"}, .metadata.annotations = {\"a\":\"a\"}"
  request: POST /apis/networking.k8s.io/v1/ingressclasses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": {"annotations": {"a": "a"}, "name": "seed"}, "spec": {"controller": "a"}}
- name: "IngressClass .spec = {}, .metadata = {}"
  request: POST /apis/networking.k8s.io/v1/ingressclasses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": {}, "spec": {}}
- name: "IngressClass .spec.parameters = {\"kind\":\"a\",\"name\":\"a\",\"scope\":\"a\"}"
  request: POST /apis/networking.k8s.io/v1/ingressclasses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": {"name": "seed"}, "spec": {"controller": "example.com/a", "parameters": {"kind": "a", "name": "a", "scope": "a"}}}
- name: "IngressClass .spec.parameters.apiGroup = \"\""
  request: POST /apis/networking.k8s.io/v1/ingressclasses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": {"name": "seed"}, "spec": {"controller": "example.com/a", "parameters": {"apiGroup": "", "kind": "Settings", "name": "a", "namespace": "a", "scope": "Namespace"}}}
- name: "IngressClass .spec.parameters.kind = \"../a\""
  request: POST /apis/networking.k8s.io/v1/ingressclasses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": {"name": "seed"}, "spec": {"controller": "example.com/a", "parameters": {"apiGroup": "example.com", "kind": "../a", "name": "a", "namespace": "a", "scope": "Namespace"}}}
- name: "IngressClass .spec.parameters.name = \"a/b\""
  request: POST /apis/networking.k8s.io/v1/ingressclasses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": {"name": "seed"}, "spec": {"controller": "example.com/a", "parameters": {"apiGroup": "example.com", "kind": "Settings", "name": "a/b", "namespace": "a", "scope": "Namespace"}}}
- name: "IngressClass .spec.parameters.namespace = \"a.b\", .spec.parameters = {}"
  request: POST /apis/networking.k8s.io/v1/ingressclasses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": {"name": "seed"}, "spec": {"controller": "example.com/a", "parameters": {}}}
- name: "IngressClass .spec.parameters.namespace = \"a/b\""
  request: POST /apis/networking.k8s.io/v1/ingressclasses?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "IngressClass", "metadata": {"name": "seed"}, "spec": {"controller": "example.com/a", "parameters": {"apiGroup": "example.com", "kind": "Settings", "name": "a", "namespace": "a/b", "scope": "Namespace"}}}
- name: "Lease .spec.leaseTransitions = -1"
  request: POST /apis/coordination.k8s.io/v1/namespaces/default/leases?dryRun=All
  body: {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "a"}, "spec": {"holderIdentity": "a", "leaseDurationSeconds": 5, "leaseTransitions": -1}}
- name: "LimitRange .spec.limits = [{\"default\":{\"cpu\":\"2\"},\"max\":{\"cpu\":\"4\"},\"maxLimitRequestRatio\":{\"cpu\":\"2\"},\"mi"
  request: POST /api/v1/namespaces/kube-public/limitranges?dryRun=All
  body: {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "a", "namespace": "kube-public"}, "spec": {"limits": [{"default": {"cpu": "2"}, "max": {"cpu": "4"}, "maxLimitRequestRatio": {"cpu": "2"}, "min": {"cpu": "1"}, "type": "Container"}, {"default": {"cpu": "2"}, "max": {"cpu": "4"}, "maxLimitRequestRatio": {"cpu": "2"}, "min": {"cpu": "1"}, "type": "Container"}]}}
- name: "LimitRange .spec.limits[0].defaultRequest.cpu = \"1e3\", .spec.limits[0] = {}"
  request: POST /api/v1/namespaces/kube-public/limitranges?dryRun=All
  body: {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "a", "namespace": "kube-public"}, "spec": {"limits": [{}]}}
- name: "LimitRange .spec.limits[0].max = {\"cpu\":\"4\",\"storage\":\"1500m\"}"
  request: POST /api/v1/namespaces/kube-public/limitranges?dryRun=All
  body: {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "a", "namespace": "kube-public"}, "spec": {"limits": [{"default": {"cpu": "2"}, "max": {"cpu": "4", "storage": "1500m"}, "maxLimitRequestRatio": {"cpu": "2"}, "min": {"cpu": "1"}, "type": "Container"}]}}
- name: "LimitRange .spec.limits[0].max.cpu = \"0\""
  request: POST /api/v1/namespaces/kube-public/limitranges?dryRun=All
  body: {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "a", "namespace": "kube-public"}, "spec": {"limits": [{"default": {"cpu": "2"}, "max": {"cpu": "0"}, "maxLimitRequestRatio": {"cpu": "2"}, "min": {"cpu": "1"}, "type": "Container"}]}}
- name: "MutatingWebhookConfiguration .webhooks[0].clientConfig.service = {\"name\":\"a\",\"namespace\":\"a\",\"path\":\"a\"}"
  request: POST /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"service": {"name": "a", "namespace": "a", "path": "a"}}, "name": "a.example.com", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": "None"}]}
- name: "MutatingWebhookConfiguration .webhooks[0].failurePolicy = \"a/b\", .webhooks[0].clientConfig = {}"
  request: POST /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {}, "failurePolicy": "a/b", "name": "a.example.com", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": "None"}]}
- name: "MutatingWebhookConfiguration .webhooks[0].reinvocationPolicy = \"2001:DB8::1\""
  request: POST /apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"service": {"name": "a", "namespace": "a", "path": "/a"}}, "name": "a.example.com", "reinvocationPolicy": "2001:DB8::1", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": "None"}]}
- name: "Namespace .spec.finalizers[0] = \"2001:DB8::1\", .spec.finalizers[0] = \"/a\""
  request: POST /api/v1/namespaces?dryRun=All
  body: {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "seed"}, "spec": {"finalizers": ["/a"]}}
- name: "NetworkPolicy .spec.egress[0].to[0].ipBlock = {}"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {}}]}], "ingress": [{"from": [{"namespaceSelector": {"matchLabels": {"a": "b"}}}], "ports": [{"endPort": 90, "port": 80, "protocol": "TCP"}]}], "podSelector": {"matchLabels": {"a": "b"}}, "policyTypes": ["Ingress", "Egress"]}}
- name: "NetworkPolicy .spec.egress[0].to[0].podSelector = {}"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}, "podSelector": {}}]}], "ingress": [{"from": [{"namespaceSelector": {"matchLabels": {"a": "b"}}}], "ports": [{"endPort": 90, "port": 80, "protocol": "TCP"}]}], "podSelector": {"matchLabels": {"a": "b"}}, "policyTypes": ["Ingress", "Egress"]}}
- name: "NetworkPolicy .spec.ingress[0] = {}, .spec.egress[0].to[0] = {}"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{}]}], "ingress": [{}], "podSelector": {"matchLabels": {"a": "b"}}, "policyTypes": ["Ingress", "Egress"]}}
- name: "NetworkPolicy .spec.ingress[0] = {}, .spec.egress[0].to[0].ipBlock.except[0] = \"192.0.2.7\""
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["192.0.2.7"]}}]}], "ingress": [{}], "podSelector": {"matchLabels": {"a": "b"}}, "policyTypes": ["Ingress", "Egress"]}}
- name: "NetworkPolicy .spec.ingress[0].from[0] = {}, .spec.podSelector = null"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}}]}], "ingress": [{"from": [{}], "ports": [{"endPort": 90, "port": 80, "protocol": "TCP"}]}], "policyTypes": ["Ingress", "Egress"]}}
- name: "NetworkPolicy .spec.ingress[0].from[0].ipBlock = {\"cidr\":\"192.0.2.0/24\",\"except\":[\"a\"]}"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}}]}], "ingress": [{"from": [{"ipBlock": {"cidr": "192.0.2.0/24", "except": ["a"]}, "namespaceSelector": {"matchLabels": {"a": "b"}}}], "ports": [{"endPort": 90, "port": 80, "protocol": "TCP"}]}], "podSelector": {"matchLabels": {"a": "b"}}, "policyTypes": ["Ingress", "Egress"]}}
- name: "NetworkPolicy .spec.ingress[0].from[0].namespaceSelector.matchLabels = {\"a\":\"b\",\"hugepages-2Mi\":\"Bad Value!\"}"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}}]}], "ingress": [{"from": [{"namespaceSelector": {"matchLabels": {"a": "b", "hugepages-2Mi": "Bad Value!"}}}], "ports": [{"endPort": 90, "port": 80, "protocol": "TCP"}]}], "podSelector": {"matchLabels": {"a": "b"}}, "policyTypes": ["Ingress", "Egress"]}}
- name: "NetworkPolicy .spec.ingress[0].ports[0] = {}, .spec.egress[0].to[0].ipBlock.cidr = \"a\""
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {"cidr": "a", "except": ["10.1.0.0/16"]}}]}], "ingress": [{"from": [{"namespaceSelector": {"matchLabels": {"a": "b"}}}], "ports": [{}]}], "podSelector": {"matchLabels": {"a": "b"}}, "policyTypes": ["Ingress", "Egress"]}}
- name: "NetworkPolicy .spec.ingress[0].ports[0].endPort = 2"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}}]}], "ingress": [{"from": [{"namespaceSelector": {"matchLabels": {"a": "b"}}}], "ports": [{"endPort": 2, "port": 80, "protocol": "TCP"}]}], "podSelector": {"matchLabels": {"a": "b"}}, "policyTypes": ["Ingress", "Egress"]}}
- name: "NetworkPolicy .spec.podSelector.matchLabels = {\"storage\":\"/a\"}"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}}]}], "ingress": [{"from": [{"namespaceSelector": {"matchLabels": {"a": "b"}}}], "ports": [{"endPort": 90, "port": 80, "protocol": "TCP"}]}], "podSelector": {"matchLabels": {"storage": "/a"}}, "policyTypes": ["Ingress", "Egress"]}}
- name: "NetworkPolicy .spec.podSelector.matchLabels.a = null, .spec.policyTypes = [\"Ingress\",\"Egress\",\"Ingress\"]"
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}}]}], "ingress": [{"from": [{"namespaceSelector": {"matchLabels": {"a": "b"}}}], "ports": [{"endPort": 90, "port": 80, "protocol": "TCP"}]}], "podSelector": {"matchLabels": {}}, "policyTypes": ["Ingress", "Egress", "Ingress"]}}
- name: "NetworkPolicy .spec.policyTypes[1] = \"2001:DB8::1\""
  request: POST /apis/networking.k8s.io/v1/namespaces/default/networkpolicies?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "a"}, "spec": {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}}]}], "ingress": [{"from": [{"namespaceSelector": {"matchLabels": {"a": "b"}}}], "ports": [{"endPort": 90, "port": 80, "protocol": "TCP"}]}], "podSelector": {"matchLabels": {"a": "b"}}, "policyTypes": ["Ingress", "2001:DB8::1"]}}
- name: "Node .spec.podCIDRs[0] = \"a.b\", .spec.taints[0] = {}"
  request: POST /api/v1/nodes?dryRun=All
  body: {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "seed"}, "spec": {"podCIDRs": ["a.b"], "providerID": "a", "taints": [{}]}, "status": {"addresses": [{"address": "10.1.0.1", "type": "InternalIP"}], "capacity": {"cpu": "2", "pods": "10"}}}
- name: "PriorityClass .preemptionPolicy = \"Zz\""
  request: POST /apis/scheduling.k8s.io/v1/priorityclasses?dryRun=All
  body: {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "seed"}, "preemptionPolicy": "Zz", "value": 5}
- name: "PriorityClass .value = 2147483647"
  request: POST /apis/scheduling.k8s.io/v1/priorityclasses?dryRun=All
  body: {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "seed"}, "preemptionPolicy": "Never", "value": 2147483647}
- name: "PriorityLevelConfiguration .spec = {}, .metadata.name = \"\""
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "PriorityLevelConfiguration", "metadata": {"name": ""}, "spec": {}}
- name: "PriorityLevelConfiguration .spec.exempt = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "PriorityLevelConfiguration", "metadata": {"name": "seed"}, "spec": {"exempt": {}, "type": "Limited"}}
- name: "PriorityLevelConfiguration .spec.limited = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "PriorityLevelConfiguration", "metadata": {"name": "seed"}, "spec": {"limited": {}, "type": "Limited"}}
- name: "PriorityLevelConfiguration .spec.limited.lendablePercent = 200000, .spec.limited.limitResponse.queuing = {}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "PriorityLevelConfiguration", "metadata": {"name": "seed"}, "spec": {"limited": {"lendablePercent": 200000, "limitResponse": {"queuing": {}, "type": "Queue"}}, "type": "Limited"}}
- name: "PriorityLevelConfiguration .spec.limited.limitResponse.queuing = null"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "PriorityLevelConfiguration", "metadata": {"name": "seed"}, "spec": {"limited": {"lendablePercent": 5, "limitResponse": {"type": "Queue"}}, "type": "Limited"}}
- name: "PriorityLevelConfiguration .spec.limited.limitResponse.queuing = {\"queues\":1}"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "PriorityLevelConfiguration", "metadata": {"name": "seed"}, "spec": {"limited": {"lendablePercent": 5, "limitResponse": {"queuing": {"queues": 1}, "type": "Queue"}}, "type": "Limited"}}
- name: "PriorityLevelConfiguration .spec.limited.limitResponse.queuing.queueLengthLimit = -1"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "PriorityLevelConfiguration", "metadata": {"name": "seed"}, "spec": {"limited": {"lendablePercent": 5, "limitResponse": {"queuing": {"handSize": 2, "queueLengthLimit": -1, "queues": 8}, "type": "Queue"}}, "type": "Limited"}}
- name: "PriorityLevelConfiguration .spec.limited.limitResponse.queuing.queues = -1"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "PriorityLevelConfiguration", "metadata": {"name": "seed"}, "spec": {"limited": {"lendablePercent": 5, "limitResponse": {"queuing": {"handSize": 2, "queues": -1}, "type": "Queue"}}, "type": "Limited"}}
- name: "PriorityLevelConfiguration .spec.limited.nominalConcurrencyShares = -1"
  request: POST /apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations?dryRun=All
  body: {"apiVersion": "flowcontrol.apiserver.k8s.io/v1", "kind": "PriorityLevelConfiguration", "metadata": {"name": "seed"}, "spec": {"limited": {"lendablePercent": 5, "limitResponse": {"queuing": {"handSize": 2, "queues": 8}, "type": "Queue"}, "nominalConcurrencyShares": -1}, "type": "Limited"}}
- name: "ResourceQuota .metadata.name = \" a\", .spec.scopeSelector.matchExpressions[0].values[0] = null"
  request: POST /api/v1/namespaces/kube-public/resourcequotas?dryRun=All
  body: {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": " a", "namespace": "kube-public"}, "spec": {"hard": {"pods": "1", "requests.cpu": "1"}, "scopeSelector": {"matchExpressions": [{"operator": "In", "scopeName": "PriorityClass", "values": []}]}, "scopes": ["Terminating"]}}
- name: "ResourceQuota .spec.hard.pods = \"1500m\""
  request: POST /api/v1/namespaces/kube-public/resourcequotas?dryRun=All
  body: {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "a", "namespace": "kube-public"}, "spec": {"hard": {"pods": "1500m", "requests.cpu": "1"}, "scopeSelector": {"matchExpressions": [{"operator": "In", "scopeName": "PriorityClass", "values": ["a"]}]}, "scopes": ["Terminating"]}}
- name: "ResourceQuota .spec.scopeSelector.matchExpressions[0] = {}"
  request: POST /api/v1/namespaces/kube-public/resourcequotas?dryRun=All
  body: {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "a", "namespace": "kube-public"}, "spec": {"hard": {"pods": "1", "requests.cpu": "1"}, "scopeSelector": {"matchExpressions": [{}]}, "scopes": ["Terminating"]}}
- name: "ResourceQuota .spec.scopeSelector.matchExpressions[0].values = [\"/a\"], .spec.scopes[0] = \"192.0.2.7\""
  request: POST /api/v1/namespaces/kube-public/resourcequotas?dryRun=All
  body: {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "a", "namespace": "kube-public"}, "spec": {"hard": {"pods": "1", "requests.cpu": "1"}, "scopeSelector": {"matchExpressions": [{"operator": "In", "scopeName": "PriorityClass", "values": ["/a"]}]}, "scopes": ["192.0.2.7"]}}
- name: "Role .rules[0].nonResourceURLs = [\"a\"]"
  request: POST /apis/rbac.authorization.k8s.io/v1/namespaces/default/roles?dryRun=All
  body: {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "a"}, "rules": [{"nonResourceURLs": ["a"], "verbs": ["get"]}]}
- name: "RoleBinding .roleRef = {}"
  request: POST /apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings?dryRun=All
  body: {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "a"}, "roleRef": {}, "subjects": [{"kind": "User", "name": "a"}]}
- name: "RoleBinding .roleRef.apiGroup = \" a\", .subjects[0] = {}"
  request: POST /apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings?dryRun=All
  body: {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "a"}, "roleRef": {"apiGroup": " a", "kind": "Role", "name": "a"}, "subjects": [{}]}
- name: "RoleBinding .subjects[0].apiGroup = \"a\""
  request: POST /apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings?dryRun=All
  body: {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "a"}, "roleRef": {"kind": "Role", "name": "a"}, "subjects": [{"apiGroup": "a", "kind": "User", "name": "a"}]}
- name: "RuntimeClass .handler = null, .scheduling.nodeSelector.a = \"192.0.02.7\""
  request: POST /apis/node.k8s.io/v1/runtimeclasses?dryRun=All
  body: {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "seed"}, "overhead": {"podFixed": {"cpu": "1"}}, "scheduling": {"nodeSelector": {"a": "192.0.02.7"}, "tolerations": [{"key": "a"}]}}
- name: "RuntimeClass .scheduling = {\"tolerations\":[{}]}"
  request: POST /apis/node.k8s.io/v1/runtimeclasses?dryRun=All
  body: {"apiVersion": "node.k8s.io/v1", "handler": "a", "kind": "RuntimeClass", "metadata": {"name": "seed"}, "overhead": {"podFixed": {"cpu": "1"}}, "scheduling": {"tolerations": [{}]}}
- name: "RuntimeClass .scheduling.nodeSelector.a = \" a\""
  request: POST /apis/node.k8s.io/v1/runtimeclasses?dryRun=All
  body: {"apiVersion": "node.k8s.io/v1", "handler": "a", "kind": "RuntimeClass", "metadata": {"name": "seed"}, "overhead": {"podFixed": {"cpu": "1"}}, "scheduling": {"nodeSelector": {"a": " a"}, "tolerations": [{"key": "a"}]}}
- name: "Service .metadata = {}, .spec.ipFamilies = [\"zz\"]"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {}, "spec": {"externalName": "a.example.com", "ipFamilies": ["zz"], "type": "ExternalName"}}
- name: "Service .metadata = {}, .spec.ipFamilyPolicy = \"\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {}, "spec": {"externalName": "a.example.com", "ipFamilyPolicy": "", "type": "ExternalName"}}
- name: "Service .metadata.name = \"a/b/c\", .spec.externalName = \"Bad Value!\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a/b/c"}, "spec": {"externalName": "Bad Value!", "type": "ExternalName"}}
- name: "Service .spec = {}, .metadata = {}"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {}, "spec": {}}
- name: "Service .spec = {}, .spec.sessionAffinity = \"a/b\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "headless"}, "spec": {"sessionAffinity": "a/b"}}
- name: "Service .spec.allocateLoadBalancerNodePorts = true, .metadata.name = \"a/b\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a/b"}, "spec": {"allocateLoadBalancerNodePorts": true, "externalName": "a.example.com", "type": "ExternalName"}}
- name: "Service .spec.clusterIPs = [\"a\"]"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "alias"}, "spec": {"clusterIPs": ["a"], "externalName": "a.example.com", "type": "ExternalName"}}
- name: "Service .spec.externalName = null"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "alias"}, "spec": {"type": "ExternalName"}}
- name: "Service .spec.externalTrafficPolicy = \"../a\", .spec.internalTrafficPolicy = null"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"clusterIP": "10.0.0.9", "externalIPs": ["192.0.2.1"], "externalTrafficPolicy": "../a", "healthCheckNodePort": 30020, "ipFamilies": ["IPv4"], "ipFamilyPolicy": "SingleStack", "loadBalancerClass": "example.com/a", "loadBalancerIP": "192.0.2.2", "loadBalancerSourceRanges": ["192.0.2.0/24"], "ports": [{"appProtocol": "http", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}], "selector": {"app": "a"}, "sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}, "trafficDistribution": "PreferClose", "type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.3", "ipMode": "VIP", "ports": [{"port": 80, "protocol": "TCP"}]}]}}}
- name: "Service .spec.healthCheckNodePort = 0, .spec.externalTrafficPolicy = \"*\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "alias"}, "spec": {"externalName": "a.example.com", "externalTrafficPolicy": "*", "healthCheckNodePort": 0, "type": "ExternalName"}}
- name: "Service .spec.ipFamilies = [\"IPv4\",\"IPv4\"]"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"clusterIP": "10.0.0.9", "externalIPs": ["192.0.2.1"], "externalTrafficPolicy": "Local", "healthCheckNodePort": 30020, "internalTrafficPolicy": "Local", "ipFamilies": ["IPv4", "IPv4"], "ipFamilyPolicy": "SingleStack", "loadBalancerClass": "example.com/a", "loadBalancerIP": "192.0.2.2", "loadBalancerSourceRanges": ["192.0.2.0/24"], "ports": [{"appProtocol": "http", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}], "selector": {"app": "a"}, "sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}, "trafficDistribution": "PreferClose", "type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.3", "ipMode": "VIP", "ports": [{"port": 80, "protocol": "TCP"}]}]}}}
- name: "Service .spec.ipFamilyPolicy = \"RequireDualStack\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"clusterIP": "10.0.0.9", "externalIPs": ["192.0.2.1"], "externalTrafficPolicy": "Local", "healthCheckNodePort": 30020, "internalTrafficPolicy": "Local", "ipFamilies": ["IPv4"], "ipFamilyPolicy": "RequireDualStack", "loadBalancerClass": "example.com/a", "loadBalancerIP": "192.0.2.2", "loadBalancerSourceRanges": ["192.0.2.0/24"], "ports": [{"appProtocol": "http", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}], "selector": {"app": "a"}, "sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}, "trafficDistribution": "PreferClose", "type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.3", "ipMode": "VIP", "ports": [{"port": 80, "protocol": "TCP"}]}]}}}
- name: "Service .spec.ipFamilyPolicy = \"a.b\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"clusterIP": "10.0.0.9", "externalIPs": ["192.0.2.1"], "externalTrafficPolicy": "Local", "healthCheckNodePort": 30020, "internalTrafficPolicy": "Local", "ipFamilies": ["IPv4"], "ipFamilyPolicy": "a.b", "loadBalancerClass": "example.com/a", "loadBalancerIP": "192.0.2.2", "loadBalancerSourceRanges": ["192.0.2.0/24"], "ports": [{"appProtocol": "http", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}], "selector": {"app": "a"}, "sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}, "trafficDistribution": "PreferClose", "type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.3", "ipMode": "VIP", "ports": [{"port": 80, "protocol": "TCP"}]}]}}}
- name: "Service .spec.loadBalancerClass = \"/a\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"clusterIP": "10.0.0.9", "externalIPs": ["192.0.2.1"], "externalTrafficPolicy": "Local", "healthCheckNodePort": 30020, "internalTrafficPolicy": "Local", "ipFamilies": ["IPv4"], "ipFamilyPolicy": "SingleStack", "loadBalancerClass": "/a", "loadBalancerIP": "192.0.2.2", "loadBalancerSourceRanges": ["192.0.2.0/24"], "ports": [{"appProtocol": "http", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}], "selector": {"app": "a"}, "sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}, "trafficDistribution": "PreferClose", "type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.3", "ipMode": "VIP", "ports": [{"port": 80, "protocol": "TCP"}]}]}}}
- name: "Service .spec.loadBalancerClass = \"example.com/a\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "headless"}, "spec": {"clusterIP": "None", "loadBalancerClass": "example.com/a", "ports": [{"port": 80}]}}
- name: "Service .spec.loadBalancerIP = \"a\", .spec.ports = [{\"appProtocol\":\"http\",\"name\":\"http\",\"nodePort\":30019,\"port\":80,\"protocol\":\"TCP\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"clusterIP": "10.0.0.9", "externalIPs": ["192.0.2.1"], "externalTrafficPolicy": "Local", "healthCheckNodePort": 30020, "internalTrafficPolicy": "Local", "ipFamilies": ["IPv4"], "ipFamilyPolicy": "SingleStack", "loadBalancerClass": "example.com/a", "loadBalancerIP": "a", "loadBalancerSourceRanges": ["192.0.2.0/24"], "ports": [{"appProtocol": "http", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}, {}], "selector": {"app": "a"}, "sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}, "trafficDistribution": "PreferClose", "type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.3", "ipMode": "VIP", "ports": [{"port": 80, "protocol": "TCP"}]}]}}}
- name: "Service .spec.loadBalancerSourceRanges[0] = \"\", .status.loadBalancer.ingress = [{\"hostname\":\"a\",\"ip\":\"192.0.2.9\"}]"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"clusterIP": "10.0.0.9", "externalIPs": ["192.0.2.1"], "externalTrafficPolicy": "Local", "healthCheckNodePort": 30020, "internalTrafficPolicy": "Local", "ipFamilies": ["IPv4"], "ipFamilyPolicy": "SingleStack", "loadBalancerClass": "example.com/a", "loadBalancerIP": "192.0.2.2", "loadBalancerSourceRanges": [""], "ports": [{"appProtocol": "http", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}], "selector": {"app": "a"}, "sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}, "trafficDistribution": "PreferClose", "type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a", "ip": "192.0.2.9"}]}}}
- name: "Service .spec.ports = [{\"appProtocol\":\"http\",\"name\":\"http\",\"nodePort\":30019,\"port\":80,\"protocol\":\"TCP\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"clusterIP": "10.0.0.9", "externalIPs": ["192.0.2.1"], "externalTrafficPolicy": "Local", "healthCheckNodePort": 30020, "internalTrafficPolicy": "Local", "ipFamilies": ["IPv4"], "ipFamilyPolicy": "SingleStack", "loadBalancerClass": "example.com/a", "loadBalancerIP": "192.0.2.2", "loadBalancerSourceRanges": ["192.0.2.0/24"], "ports": [{"appProtocol": "http", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}, {"appProtocol": "http", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}], "selector": {"app": "a"}, "sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}, "trafficDistribution": "PreferClose", "type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.3", "ipMode": "VIP", "ports": [{"port": 80, "protocol": "TCP"}]}]}}}
- name: "Service .spec.ports = [{\"nodePort\":1,\"port\":1}], .spec.clusterIP = null"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "headless"}, "spec": {"ports": [{"nodePort": 1, "port": 1}]}}
- name: "Service .spec.ports = [{\"port\":80},{\"port\":80}]"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "headless"}, "spec": {"clusterIP": "None", "ports": [{"port": 80}, {"port": 80}]}}
- name: "Service .spec.ports[0] = {}, .spec.externalIPs = [\"/a\"]"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "headless"}, "spec": {"clusterIP": "None", "externalIPs": ["/a"], "ports": [{}]}}
- name: "Service .spec.ports[0] = {}, .spec.internalTrafficPolicy = \"/a\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "headless"}, "spec": {"clusterIP": "None", "internalTrafficPolicy": "/a", "ports": [{}]}}
- name: "Service .spec.ports[0].appProtocol = \"/a\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"clusterIP": "10.0.0.9", "externalIPs": ["192.0.2.1"], "externalTrafficPolicy": "Local", "healthCheckNodePort": 30020, "internalTrafficPolicy": "Local", "ipFamilies": ["IPv4"], "ipFamilyPolicy": "SingleStack", "loadBalancerClass": "example.com/a", "loadBalancerIP": "192.0.2.2", "loadBalancerSourceRanges": ["192.0.2.0/24"], "ports": [{"appProtocol": "/a", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}], "selector": {"app": "a"}, "sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}, "trafficDistribution": "PreferClose", "type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.3", "ipMode": "VIP", "ports": [{"port": 80, "protocol": "TCP"}]}]}}}
- name: "Service .spec.ports[0].port = null"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "headless"}, "spec": {"clusterIP": "None", "ports": [{}]}}
- name: "Service .spec.selector.a = \"/a\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "plain"}, "spec": {"clusterIP": "10.0.0.10", "ports": [{"port": 80}], "selector": {"a": "/a"}}}
- name: "Service .spec.trafficDistribution = \"Bad Value!\""
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "alias"}, "spec": {"externalName": "a.example.com", "trafficDistribution": "Bad Value!", "type": "ExternalName"}}
- name: "Service .spec.type = \" a\", .spec.ipFamilies = [\"\"]"
  request: POST /api/v1/namespaces/default/services?dryRun=All
  body: {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"clusterIP": "10.0.0.9", "externalIPs": ["192.0.2.1"], "externalTrafficPolicy": "Local", "healthCheckNodePort": 30020, "internalTrafficPolicy": "Local", "ipFamilies": [""], "ipFamilyPolicy": "SingleStack", "loadBalancerClass": "example.com/a", "loadBalancerIP": "192.0.2.2", "loadBalancerSourceRanges": ["192.0.2.0/24"], "ports": [{"appProtocol": "http", "name": "http", "nodePort": 30019, "port": 80, "protocol": "TCP", "targetPort": "web"}], "selector": {"app": "a"}, "sessionAffinity": "ClientIP", "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 5}}, "trafficDistribution": "PreferClose", "type": " a"}, "status": {"loadBalancer": {"ingress": [{"hostname": "a.example.com", "ip": "192.0.2.3", "ipMode": "VIP", "ports": [{"port": 80, "protocol": "TCP"}]}]}}}
- name: "ServiceCIDR .spec = {\"cidrs\":[\"a\"]}"
  request: POST /apis/networking.k8s.io/v1/servicecidrs?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "ServiceCIDR", "metadata": {"name": "seed"}, "spec": {"cidrs": ["a"]}}
- name: "ServiceCIDR .spec = {}"
  request: POST /apis/networking.k8s.io/v1/servicecidrs?dryRun=All
  body: {"apiVersion": "networking.k8s.io/v1", "kind": "ServiceCIDR", "metadata": {"name": "seed"}, "spec": {}}
- name: "ValidatingAdmissionPolicy .metadata.name = \"/a\", .spec.variables = [{}]"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "/a"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}], "variables": [{}]}}
- name: "ValidatingAdmissionPolicy .spec = {}"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {}}
- name: "ValidatingAdmissionPolicy .spec.auditAnnotations = [{\"key\":\"a\",\"valueExpression\":\"'a'\"},{\"key\":\"a\",\"valueExpression\":\"'a'\"}]"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"auditAnnotations": [{"key": "a", "valueExpression": "'a'"}, {"key": "a", "valueExpression": "'a'"}], "matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.auditAnnotations[0] = {}, .spec.matchConstraints = {}"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"auditAnnotations": [{}], "matchConstraints": {}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.auditAnnotations[0].valueExpression = \"a/b/c\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"auditAnnotations": [{"key": "a", "valueExpression": "a/b/c"}], "matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.failurePolicy = \"zz\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"failurePolicy": "zz", "matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.matchConditions = [{\"expression\":\"true\",\"name\":\"a\"},{\"expression\":\"true\",\"name\":\"a\"}], .metadata.generation = 1"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"generation": 1, "name": "seed"}, "spec": {"matchConditions": [{"expression": "true", "name": "a"}, {"expression": "true", "name": "a"}], "matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.matchConditions[0].name = \"/a\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConditions": [{"expression": "true", "name": "/a"}], "matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.matchConstraints = null, .spec.paramKind.kind = \"\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"paramKind": {"apiVersion": "v1", "kind": ""}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.matchConstraints.matchPolicy = \"\", .spec.paramKind.apiVersion = \"192.0.02.7\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"matchPolicy": "", "resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "192.0.02.7", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.matchConstraints.resourceRules = null"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.matchConstraints.resourceRules[0] = {}"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"resourceRules": [{}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.matchConstraints.resourceRules[0].operations[0] = \"a/b\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["a/b"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.matchConstraints.resourceRules[0].resourceNames[0] = \"/a\", .spec.paramKind.kind = null"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resourceNames": ["/a"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.matchConstraints.resourceRules[0].resources[0] = \"*\", .spec.validations[0].expression = \"a/b/c\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["*"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "a/b/c", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.matchConstraints.resourceRules[0].scope = \"\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"], "scope": ""}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.paramKind = {}, .metadata.name = \"/a\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "/a"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.paramKind.apiVersion = \"a.b\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "a.b", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.paramKind.kind = \"beta.kubernetes.io/os\", .spec.matchConstraints = {}"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {}, "paramKind": {"apiVersion": "v1", "kind": "beta.kubernetes.io/os"}, "validations": [{"expression": "true", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.validations[0] = {}"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{}]}}
- name: "ValidatingAdmissionPolicy .spec.validations[0].messageExpression = \"a\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "messageExpression": "a", "reason": "Invalid"}]}}
- name: "ValidatingAdmissionPolicy .spec.validations[0].reason = \" a\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": " a"}]}}
- name: "ValidatingAdmissionPolicy .spec.variables[0].expression = \"a\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "seed"}, "spec": {"matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}]}, "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}, "validations": [{"expression": "true", "reason": "Invalid"}], "variables": [{"expression": "a", "name": "a"}]}}
- name: "ValidatingAdmissionPolicyBinding .spec = {}, .metadata.name = \"*\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "*"}, "spec": {}}
- name: "ValidatingAdmissionPolicyBinding .spec.matchResources.excludeResourceRules = [{}]"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "seed"}, "spec": {"matchResources": {"excludeResourceRules": [{}]}, "paramRef": {"name": "a", "parameterNotFoundAction": "Deny"}, "policyName": "seed", "validationActions": ["Deny"]}}
- name: "ValidatingAdmissionPolicyBinding .spec.paramRef = {}, .metadata = {}"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {}, "spec": {"paramRef": {}, "policyName": "seed", "validationActions": ["Deny"]}}
- name: "ValidatingAdmissionPolicyBinding .spec.paramRef.parameterNotFoundAction = \"/a\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "seed"}, "spec": {"paramRef": {"name": "a", "parameterNotFoundAction": "/a"}, "policyName": "seed", "validationActions": ["Deny"]}}
- name: "ValidatingAdmissionPolicyBinding .spec.paramRef.selector = {}"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "seed"}, "spec": {"paramRef": {"name": "a", "parameterNotFoundAction": "Deny", "selector": {}}, "policyName": "seed", "validationActions": ["Deny"]}}
- name: "ValidatingAdmissionPolicyBinding .spec.policyName = \"/a\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "seed"}, "spec": {"paramRef": {"name": "a", "parameterNotFoundAction": "Deny"}, "policyName": "/a", "validationActions": ["Deny"]}}
- name: "ValidatingAdmissionPolicyBinding .spec.validationActions = [\"Deny\",\"Deny\"]"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "seed"}, "spec": {"paramRef": {"name": "a", "parameterNotFoundAction": "Deny"}, "policyName": "seed", "validationActions": ["Deny", "Deny"]}}
- name: "ValidatingAdmissionPolicyBinding .spec.validationActions = [\"Deny\",\"Warn\"]"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "seed"}, "spec": {"paramRef": {"name": "a", "parameterNotFoundAction": "Deny"}, "policyName": "seed", "validationActions": ["Deny", "Warn"]}}
- name: "ValidatingAdmissionPolicyBinding .spec.validationActions[0] = \"Zz\", .metadata.name = null"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding", "metadata": {}, "spec": {"paramRef": {"name": "a", "parameterNotFoundAction": "Deny"}, "policyName": "seed", "validationActions": ["Zz"]}}
- name: "ValidatingWebhookConfiguration .webhooks = [{\"admissionReviewVersions\":[\"v1\"],\"clientConfig\":{\"url\":\"https://127.0.0.1:1\"},, .webhooks[0].rules[0].api"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}, "name": "a.example.com", "rules": [{"apiGroups": ["192.0.02.7"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": "None"}, {"admissionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}, "name": "a.example.com", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": "None"}]}
- name: "ValidatingWebhookConfiguration .webhooks[0] = {\"admissionReviewVersions\":[\"a\"],\"clientConfig\":{},\"name\":\"a\",\"namespaceSelector"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["a"], "clientConfig": {}, "name": "a", "namespaceSelector": {}, "sideEffects": "None"}]}
- name: "ValidatingWebhookConfiguration .webhooks[0] = {}"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{}]}
- name: "ValidatingWebhookConfiguration .webhooks[0].clientConfig.url = \"*\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"url": "*"}, "name": "a.example.com", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": "None"}]}
- name: "ValidatingWebhookConfiguration .webhooks[0].matchConditions[0] = {}, .webhooks[0].clientConfig.url = \"Zz\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"url": "Zz"}, "matchConditions": [{}], "name": "a.example.com", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": "None"}]}
- name: "ValidatingWebhookConfiguration .webhooks[0].matchConditions[0].expression = \"Zz\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}, "matchConditions": [{"expression": "Zz", "name": "a"}], "name": "a.example.com", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": "None"}]}
- name: "ValidatingWebhookConfiguration .webhooks[0].matchPolicy = \"/a\", .webhooks[0].rules[0].apiGroups = [\"example.com\",\"/a\"]"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}, "matchPolicy": "/a", "name": "a.example.com", "rules": [{"apiGroups": ["example.com", "/a"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": "None"}]}
- name: "ValidatingWebhookConfiguration .webhooks[0].rules[0] = {}"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}, "name": "a.example.com", "rules": [{}], "sideEffects": "None"}]}
- name: "ValidatingWebhookConfiguration .webhooks[0].rules[0].operations = [\"CREATE\",\"a/b/c\"], .webhooks[0].rules[0].operations[1] = \"\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}, "name": "a.example.com", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE", ""], "resources": ["a"]}], "sideEffects": "None"}]}
- name: "ValidatingWebhookConfiguration .webhooks[0].rules[0].scope = \"Zz\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}, "name": "a.example.com", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"], "scope": "Zz"}], "sideEffects": "None"}]}
- name: "ValidatingWebhookConfiguration .webhooks[0].sideEffects = \" a\""
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}, "name": "a.example.com", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": " a"}]}
- name: "ValidatingWebhookConfiguration .webhooks[0].timeoutSeconds = 0"
  request: POST /apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations?dryRun=All
  body: {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "seed"}, "webhooks": [{"admissionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1:1"}, "name": "a.example.com", "rules": [{"apiGroups": ["example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["a"]}], "sideEffects": "None", "timeoutSeconds": 0}]}
