about: Strict decoding names a built-in kind's faults in the order of the text.
steps:
- name: unknown and repeated fields, mixed
  request: POST /api/v1/namespaces/${id}/pods?fieldValidation=Strict
  raw: '{"zed": "\":{", "metadata": {"name": "a", "odd": 1, "name": "b"}, "spec": {"containers": [{"name": "c"}, {"name": "d", "b": 1, "name": "e", "a": 1}]}, "abc": 1}'
- name: in YAML they are sorted
  request: POST /api/v1/namespaces/${id}/configmaps?fieldValidation=Strict
  type: yaml
  raw: "zed: 1\nmetadata: {name: a}\nabc: 1\n"
