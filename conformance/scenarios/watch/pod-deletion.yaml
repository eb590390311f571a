about: A Pod that goes at once is first shown as terminating. Controllers act on that event.
let:
  pods: /api/v1/namespaces/${id}/pods
steps:
- name: create a Pod on no node
  request: POST ${pods}
  body: {apiVersion: v1, kind: Pod, metadata: {name: worker}, spec: {containers: [{name: main, image: example.com/main}]}}
  save: {rv: metadata.resourceVersion}
  only: [metadata.name]
- name: delete it
  request: DELETE ${pods}/worker
  only: [metadata]
- name: it is gone when the call returns
  request: GET ${pods}/worker
- name: a watch sees it marked, and then deleted
  request: GET ${pods}?watch=true&timeoutSeconds=1&resourceVersion=${rv}
  only: ["*.type", "*.object.metadata"]
