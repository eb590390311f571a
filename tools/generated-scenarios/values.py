"""Values that roughly fit a schema."""

import random
from typing import Any

NAMES = ["a", "b", "c", "x-y", "if", "1st", "metadata", "kind"]
SCALARS: dict[str, list[Any]] = {
    "string": ["a", "a", "b", "", "ab", "größe", "1", "YQ==", "90s", "2024-02-29", "2024-02-29T01:02:03Z", "10.0.0.1"],
    "integer": [0, 1, 1, 2, 3, -1, 2.0, 2**31, 2**63 - 1],
    "number": [0, 1, 2, 1.0, 1.5, -0.5, 0.3, 2**53 + 1],
    "boolean": [True, False],
}
STRAYS = [None, None, None, 0, 1.5, True, "", "a", [], {}, [None], ["a", "a"], {"a": 1}, {"stray": {"a": None}}]
METADATA = [{"name": "a"}, {"name": "a", "stray": 1}, {"name": "a/b"}, {"labels": {"a": "b c"}}, {"labels": 1}, {}]


def within(schema: Any, keyword: str) -> dict[str, Any]:
    found = schema.get(keyword) if isinstance(schema, dict) else None
    return found if isinstance(found, dict) else {}


def entry_schema(schema: dict[str, Any], key: str) -> dict[str, Any]:
    return within(within(schema, "properties"), key) or within(schema, "additionalProperties")


def invent(schema: dict[str, Any], rng: random.Random, mistakes: float) -> Any:
    kind = rng.choice(["integer", "string"]) if schema.get("x-kubernetes-int-or-string") else schema.get("type")
    if rng.random() < mistakes or kind not in (*SCALARS, "array", "object"):
        return rng.choice(STRAYS)
    if schema.get("nullable") and rng.random() < 0.3:
        return None
    if schema.get("enum") and rng.random() < 0.8:
        return rng.choice(schema["enum"])
    if kind == "array":
        return [invent(within(schema, "items"), rng, mistakes) for _ in range(rng.choice([0, 1, 2, 2, 3]))]
    if kind != "object":
        return rng.choice(SCALARS[kind])
    names = list(within(schema, "properties")) or NAMES[:3]
    names = [name for name in names if name in schema.get("required", []) or rng.random() < 0.7]
    value = {name: invent(entry_schema(schema, name), rng, mistakes) for name in names}
    if schema.get("x-kubernetes-embedded-resource"):
        value |= {"apiVersion": "v1", "kind": "Pod", "metadata": rng.choice(METADATA) if mistakes else METADATA[0]}
    return value


def change(value: Any, schema: dict[str, Any], rng: random.Random) -> Any:
    """A copy in which one part is new, gone, repeated or moved."""
    roll = rng.random()
    if isinstance(value, dict) and value and roll < 0.9:
        key = rng.choice(list(value))
        rest = {name: entry for name, entry in value.items() if name != key}
        changed = rest if roll < 0.15 else rest | {key: change(value[key], entry_schema(schema, key), rng)}
        # Of two fields of an embedded resource that do not decode, kube-apiserver names one at random.
        spoils_type = schema.get("x-kubernetes-embedded-resource") and key in ("apiVersion", "kind")
        return changed | {"metadata": METADATA[0]} if spoils_type else changed
    if isinstance(value, list) and value and roll < 0.9:
        item = change(value[0], within(schema, "items"), rng)
        return rng.choice([value[::-1], value[1:], [*value, item], [item, *value[1:]], [*value, value[0]]])
    return value if roll < 0.3 else invent(schema, rng, mistakes=0.2)
