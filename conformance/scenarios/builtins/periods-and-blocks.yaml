about: Go's durations in a CronJob's schedule, and blocks of addresses.
let:
  batch: /apis/batch/v1/namespaces/${id}
  job: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}
steps:
- name: the schedule @every +5m
  request: POST ${batch}/cronjobs?dryRun=All
  body: {metadata: {name: c}, spec: {schedule: "@every +5m", jobTemplate: "${job}"}}
  only: [spec.schedule]
- name: the schedule @every 0
  request: POST ${batch}/cronjobs?dryRun=All
  body: {metadata: {name: c}, spec: {schedule: "@every 0", jobTemplate: "${job}"}}
  only: [spec.schedule]
- name: the schedule @every 1..5s
  request: POST ${batch}/cronjobs?dryRun=All
  body: {metadata: {name: c}, spec: {schedule: "@every 1..5s", jobTemplate: "${job}"}}
  only: [spec.schedule]
- name: the schedule @every -1h
  request: POST ${batch}/cronjobs?dryRun=All
  body: {metadata: {name: c}, spec: {schedule: "@every -1h", jobTemplate: "${job}"}}
  only: [spec.schedule]
- name: the schedule @every 5
  request: POST ${batch}/cronjobs?dryRun=All
  body: {metadata: {name: c}, spec: {schedule: "@every 5", jobTemplate: "${job}"}}
  only: [spec.schedule]
- name: the schedule @every 5x
  request: POST ${batch}/cronjobs?dryRun=All
  body: {metadata: {name: c}, spec: {schedule: "@every 5x", jobTemplate: "${job}"}}
  only: [spec.schedule]
- name: the schedule @every .5s
  request: POST ${batch}/cronjobs?dryRun=All
  body: {metadata: {name: c}, spec: {schedule: "@every .5s", jobTemplate: "${job}"}}
  only: [spec.schedule]
- name: the schedule @every 1h30m
  request: POST ${batch}/cronjobs?dryRun=All
  body: {metadata: {name: c}, spec: {schedule: "@every 1h30m", jobTemplate: "${job}"}}
  only: [spec.schedule]
- name: the block 10.0.0.0/33
  request: POST /apis/networking.k8s.io/v1/namespaces/${id}/networkpolicies?dryRun=All
  body: {metadata: {name: n}, spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: "10.0.0.0/33"}}]}]}}
  only: [spec.ingress]
- name: the block 10.0.0.0/+8
  request: POST /apis/networking.k8s.io/v1/namespaces/${id}/networkpolicies?dryRun=All
  body: {metadata: {name: n}, spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: "10.0.0.0/+8"}}]}]}}
  only: [spec.ingress]
- name: the block 10.1.2.3/8
  request: POST /apis/networking.k8s.io/v1/namespaces/${id}/networkpolicies?dryRun=All
  body: {metadata: {name: n}, spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: "10.1.2.3/8"}}]}]}}
  only: [spec.ingress]
- name: the block 10.0.0/8
  request: POST /apis/networking.k8s.io/v1/namespaces/${id}/networkpolicies?dryRun=All
  body: {metadata: {name: n}, spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: "10.0.0/8"}}]}]}}
  only: [spec.ingress]
- name: the block fd00::1/64
  request: POST /apis/networking.k8s.io/v1/namespaces/${id}/networkpolicies?dryRun=All
  body: {metadata: {name: n}, spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: "fd00::1/64"}}]}]}}
  only: [spec.ingress]
- name: the block fd00::/129
  request: POST /apis/networking.k8s.io/v1/namespaces/${id}/networkpolicies?dryRun=All
  body: {metadata: {name: n}, spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: "fd00::/129"}}]}]}}
  only: [spec.ingress]
- name: the block 1:2:3:4:5:6:7::8/64
  request: POST /apis/networking.k8s.io/v1/namespaces/${id}/networkpolicies?dryRun=All
  body: {metadata: {name: n}, spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: "1:2:3:4:5:6:7::8/64"}}]}]}}
  only: [spec.ingress]
