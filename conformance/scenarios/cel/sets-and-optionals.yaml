about: Whether the members of a set, and what an optional holds, have the types that their schema gives them.
let:
  time: &time {type: string, format: date-time, maxLength: 64}
  plans: /apis/${id}.example.com/v1/namespaces/${id}/plans
steps:
- name: register Plan
  install:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: "plans.${id}.example.com"}
    spec:
      group: ${id}.example.com
      scope: Namespaced
      names: {kind: Plan, plural: plans}
      versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec:
                type: object
                properties:
                  waits:
                    type: array
                    maxItems: 4
                    x-kubernetes-list-type: set
                    items: {type: string, format: duration, maxLength: 16}
                    x-kubernetes-validations: [{rule: self == oldSelf}]
                  places:
                    type: array
                    maxItems: 4
                    x-kubernetes-list-type: set
                    items: {type: object, x-kubernetes-map-type: atomic, properties: {row: {type: integer}}}
                    x-kubernetes-validations: [{rule: self == oldSelf}]
                  window:
                    type: object
                    properties: {end: *time}
                    x-kubernetes-validations: [{rule: "oldSelf.?end.orValue(self.end) <= self.end", optionalOldSelf: true}]
- name: create one
  request: POST ${plans}
  body:
    apiVersion: ${id}.example.com/v1
    kind: Plan
    metadata: {name: durations}
    spec: {waits: [1m, 1h]}
  only: [spec]
- name: the same durations in other words
  request: PATCH ${plans}/durations
  type: merge
  body: {spec: {waits: [60m, 60s]}}
  only: [spec]
- name: create one with a set of objects
  request: POST ${plans}
  body:
    apiVersion: ${id}.example.com/v1
    kind: Plan
    metadata: {name: objects}
    spec: {places: [{row: 1}, {row: 2}]}
  only: [spec]
- name: the same objects in another order
  request: PATCH ${plans}/objects
  type: merge
  body: {spec: {places: [{row: 2}, {row: 1}]}}
  only: [spec]
- name: create one with a time
  request: POST ${plans}
  body:
    apiVersion: ${id}.example.com/v1
    kind: Plan
    metadata: {name: times}
    spec: {window: {end: "2030-01-01T00:00:00Z"}}
  only: [spec]
- name: a time is read through the optional old value
  request: PATCH ${plans}/times
  type: merge
  body: {spec: {window: {end: "2031-01-01T00:00:00Z"}}}
  only: [spec]
