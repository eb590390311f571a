"""Schemas that use every keyword, and now and then misuse one."""

import random
from typing import Any

import values

TYPES = ["string", "string", "integer", "number", "boolean", "int-or-string", "any"]
CONTAINERS = ["object", "object", "object", "map", "array", "array", "set", "keyed", "embedded"]
FORMATS = ["byte", "date", "date-time", "duration", "ipv4", "password", "int32", "k8s-short-name", "k8s-long-name"]
NUMBERS: dict[str, list[Any]] = {
    "minimum": [0, 1, 1.5],
    "maximum": [1, 2, 2.5],
    "exclusiveMinimum": [True],
    "exclusiveMaximum": [True],
    "multipleOf": [2, 0.5, 0.1],
    "format": ["int32", "int64", "float", "double"],
}
LIMITS: dict[str, dict[str, list[Any]]] = {
    "string": {"minLength": [1, 2], "maxLength": [1, 5, 30], "pattern": ["^a", "^[a-z]*$"], "format": FORMATS},
    "integer": NUMBERS,
    "number": NUMBERS,
    "int-or-string": {"maximum": [2], "maxLength": [1, 9], "pattern": ["^a"], "format": ["int-or-string", "date"]},
    "array": {"minItems": [1, 2], "maxItems": [1, 2, 9]},
    "object": {"minProperties": [1, 2], "maxProperties": [1, 2, 9], "required": [["a"], ["a", "b"]]},
}
MISUSES: dict[str, list[Any]] = {
    "type": ["", "null", "text", "string", "object", "array"],
    "items": [[{"type": "string"}], [], {"type": "string"}, {}],
    "properties": [{}, {"a": {}}, {"metadata": {"type": "string"}}, {"kind": {"type": "integer"}}],
    "additionalProperties": [True, False, {"type": "string"}, {}],
    "additionalItems": [True, {}],
    "patternProperties": [{}, {"a": {}}],
    "dependencies": [{}, {"a": ["b"]}, {"a": {"type": "text"}}],
    "definitions": [{}, {"a": {"id": "a"}}],
    "$ref": ["", "#/a"],
    "$schema": ["a"],
    "id": ["a"],
    "uniqueItems": [True, False],
    "pattern": ["(", "a{1001}"],
    "maxLength": [-1, 0],
    "maxItems": [-1, 0],
    "multipleOf": [0, -1],
    "enum": [[], [None], [{"a": 1}, [1]]],
    "default": values.STRAYS,
    "example": [{"a": None}],
    "title": ["a"],
    "nullable": [True],
    "format": FORMATS,
    "required": [["nowhere"], ["a", "a"]],
    "x-kubernetes-int-or-string": [True],
    "x-kubernetes-embedded-resource": [True],
    "x-kubernetes-preserve-unknown-fields": [True, False],
    "x-kubernetes-map-type": ["atomic", "granular", "", "other"],
    "x-kubernetes-list-type": ["atomic", "set", "map", "", "other"],
    "x-kubernetes-list-map-keys": [["a"], ["a", "a"], ["nowhere"], []],
    "x-kubernetes-validations": [[{"rule": "true"}], [{"rule": " "}], [{"rule": "false", "fieldPath": ".a"}]],
}
ANY_RULES = ["false", "self == self", "self == oldSelf", "self != oldSelf", "dyn(self) != null", "self in [oldSelf]"]
RULES = {
    "string": ["dyn(self) != 'a'", "size(dyn(self)) < 2", "type(self) == string", "self >= oldSelf"],
    "integer": ["self < 2", "self + 1 > oldSelf", "type(self) == int"],
    "number": ["self < 2.0", "self >= oldSelf", "type(self) == double"],
    "boolean": ["self", "self || !oldSelf"],
    "int-or-string": ["self < 2", "type(self) == int ? self > 0 : self == 'a'"],
    "array": ["size(self) < 2", "self[0] == self[1]", "self.all(x, x in oldSelf)", "size(self + oldSelf) < 4"],
    "object": ["has(self.a)", "self.a == self.a", "self.?a == oldSelf.?a", "size(dyn(self)) < 2", "has(dyn(self).b)"],
}
RULE_FIELDS: dict[str, list[Any]] = {
    "message": ["no", " padded "],
    "messageExpression": ["'%s'.format([type(self)])", "string(dyn(self))", "string(dyn(oldSelf))", "''"],
    "reason": ["FieldValueRequired", "FieldValueForbidden", "FieldValueDuplicate"],
}


class Schemas:
    def __init__(self, rng: random.Random, mistakes: float) -> None:
        self.rng, self.mistakes = rng, mistakes

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def some(self, choices: dict[str, list[Any]], share: float) -> dict[str, Any]:
        return {keyword: self.rng.choice(options) for keyword, options in choices.items() if self.chance(share)}

    def misuse(self) -> dict[str, Any]:
        return self.some(MISUSES, self.mistakes / 8)

    def node(self, depth: int, kind: str | None = None) -> dict[str, Any]:
        kind = kind or self.rng.choice(CONTAINERS if self.chance(depth / 4) else TYPES)
        schema = self.structure(kind, depth - 1)
        kind = schema.get("type", kind)
        schema |= self.some(LIMITS.get(kind, {}), 0.15) | self.some({"nullable": [True]}, 0.12)
        if self.chance(0.12):
            schema |= self.junctor(schema, kind)
        if self.chance(0.07):
            schema["enum"] = [values.invent(schema, self.rng, self.mistakes) for _ in range(3)]
        if self.chance(0.15):
            schema["default"] = values.invent(schema, self.rng, self.mistakes)
        if self.chance(0.25 if kind != "any" else 0.02):
            schema["x-kubernetes-validations"] = [self.rule(schema, kind) for _ in range(self.rng.choice([1, 1, 2]))]
        return schema | self.misuse()

    def structure(self, kind: str, depth: int) -> dict[str, Any]:
        open_ended = self.some({"x-kubernetes-preserve-unknown-fields": [True]}, 0.15)
        match kind:
            case "object" | "embedded":
                names = ["a", *self.rng.sample(values.NAMES[1:], self.rng.randint(0, 2))]
                schema = {"type": "object", "properties": {name: self.node(depth) for name in names}} | open_ended
                schema |= self.some({"x-kubernetes-map-type": ["atomic"], "additionalProperties": [True]}, 0.05)
                return schema | ({"x-kubernetes-embedded-resource": True} if kind == "embedded" else {})
            case "map":
                entries = self.node(depth) if self.chance(0.85) else self.chance(0.5)
                return {"type": "object", "additionalProperties": entries} | open_ended
            case "array":
                return {"type": "array", "items": self.node(depth)} | open_ended
            case "set":
                item = self.node(depth - 1)
                item |= {"x-kubernetes-map-type": "atomic"} if item.get("type") == "object" else {}
                return {"type": "array", "items": item, "x-kubernetes-list-type": "set"}
            case "keyed":
                keys, item = self.rng.choice([["a"], ["a", "b"]]), self.node(depth, "object")
                item["properties"] |= {key: self.node(0) for key in keys}
                item["required"] = [key for key in keys if "default" not in item["properties"][key]]
                schema = {"type": "array", "items": item, "x-kubernetes-list-type": "map"}
                return schema | {"x-kubernetes-list-map-keys": keys}
            case "int-or-string":
                spelled = self.some({"anyOf": [[{"type": "integer"}, {"type": "string"}]]}, 0.5)
                return {"x-kubernetes-int-or-string": True} | spelled
            case "any":
                described = {"properties": {"a": self.node(0)}} if self.chance(0.2) else {}
                return {"x-kubernetes-preserve-unknown-fields": True} | described
            case _:
                return {"type": kind}

    def junctor(self, schema: dict[str, Any], kind: str) -> dict[str, Any]:
        keyword = self.rng.choice(["allOf", "anyOf", "oneOf", "not"])
        clauses = [self.clause(schema, kind) for _ in range(self.rng.randint(1, 3))]
        return {keyword: clauses[0] if keyword == "not" else clauses}

    def clause(self, schema: dict[str, Any], kind: str) -> dict[str, Any]:
        clause = self.some(LIMITS.get(kind, {}), 0.4) | self.misuse()
        if (item := values.within(schema, "items")) and self.chance(0.5):
            clause["items"] = self.clause(item, item.get("type", ""))
        if (first := values.entry_schema(schema, "a")) and self.chance(0.5):
            clause["properties"] = {"a": self.clause(first, first.get("type", ""))}
        return clause | (self.junctor(schema, kind) if self.chance(0.1) else {})

    def rule(self, schema: dict[str, Any], kind: str) -> dict[str, Any]:
        rule = {"rule": self.rng.choice(ANY_RULES + RULES.get(kind, []) * 2)} | self.some(RULE_FIELDS, 0.2)
        if self.chance(0.08):
            text = self.rng.choice(["oldSelf.hasValue()", "oldSelf.orValue(self) == self"])
            rule = {"rule": text, "optionalOldSelf": True}
        if schema.get("type") == "object" or self.chance(self.mistakes):
            rule |= self.some({"fieldPath": [".a", "['a']", ".a.a"]}, 0.2)
        return rule
