#!/usr/bin/env python3
"""Writes seeded scenarios into FOLDER, in two rounds. `cargo xtask interop generated-…` records and plays them.

The first round proposes each generated schema in a CRD (definitions.yaml). Once that is recorded, the second installs
the schemas that were accepted, and creates and updates objects of them (objects.yaml).
"""

import argparse
import json
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True

import schemas  # noqa: E402
import values  # noqa: E402

GROUP = "${id}.example.com"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
SCHEMAS_PER_CRD = 20
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


@dataclass
class Candidate:
    """A schema, and values to try: each new one is created, and then replaces the old one."""

    schema: dict[str, Any]
    old: Any
    new: list[Any]
    at_root: bool = False
    any_wording: bool = False


def from_expressions(cases: Path) -> Iterator[Candidate]:
    """One rule for each line of cel-cases. It fails, and shows the result, if that is what cel-cases got."""
    subject, *lines = map(json.loads, cases.read_text().split("\n")[:-1])
    for case in lines:
        expected = json.dumps(case.get("value", ""), ensure_ascii=False)
        rule = {"rule": f"{case['text']} != {expected}", "messageExpression": case["text"]}
        rule |= {"optionalOldSelf": True} if case.get("optional") else {}
        # Kubernetes numbers the name of an object's type at random.
        names_a_type = "selfType" in case.get("refusal", "")
        schema = subject["schema"] | {"x-kubernetes-validations": [rule]}
        yield Candidate(schema, subject["values"]["oldSelf"], [subject["values"]["self"]], any_wording=names_a_type)


def from_seed(seed: int, count: int) -> Iterator[Candidate]:
    for number in range(count):
        rng = random.Random(f"{seed} {number}")
        at_root = rng.random() < 0.1
        schema = schemas.Schemas(rng, mistakes=rng.choice([0, 0, 0.03, 0.15])).node(3, "object" if at_root else None)
        old = values.invent(schema, rng, mistakes=0.1)
        new = [values.invent(schema, rng, mistakes=0), values.change(old, schema, rng), values.change(old, schema, rng)]
        yield Candidate(schema, old, new, at_root)


def definition(plural: str, *roots: dict[str, Any]) -> dict[str, Any]:
    """The first version is the stored one."""
    versions = [
        {"name": f"v{index + 1}", "served": True, "storage": not index, "schema": {"openAPIV3Schema": root}}
        for index, root in enumerate(roots)
    ]
    names = {"plural": plural, "kind": plural.title()}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {"group": GROUP, "scope": "Cluster", "names": names, "versions": versions},
    }


def holding(candidates: dict[str, Candidate]) -> dict[str, Any]:
    """Each schema gets an object of its own, so that its default shows only where it is tried."""
    holders = {name: {"type": "object", "properties": {"x": it.schema}} for name, it in candidates.items()}
    return {"type": "object", "properties": holders}


def proposals(candidates: dict[str, Candidate]) -> Iterator[dict[str, Any]]:
    for name, it in candidates.items():
        body = definition("things", it.schema if it.at_root else holding({name: it}))
        request = f"POST {CRDS}?dryRun=All"
        yield {"name": name, "request": request, "body": body, "only": ["spec"], "anyWording": it.any_wording}


def trials(plural: str, candidates: dict[str, Candidate]) -> Iterator[dict[str, Any]]:
    """Version 1 takes anything, so an old object can be stored that version 2 would refuse."""
    yield {"name": plural, "install": definition(plural, ANYTHING, holding(candidates)), "only": ["metadata.name"]}
    for name, it in candidates.items():

        def step(
            label: str, request: str, version: str, value: Any, name: str = name, **metadata: str
        ) -> dict[str, Any]:
            head = {"apiVersion": f"{GROUP}/{version}", "kind": plural.title(), "metadata": {"name": name} | metadata}
            path = request.replace("@", f"/apis/{GROUP}/{version}/{plural}")
            return {"name": f"{name} {label}", "request": path, "body": head | {name: {"x": value}}}

        for number, new in enumerate(it.new):
            yield step(f"create {number}", "POST @?dryRun=All", "v2", new)
        yield step("store", "POST @", "v1", it.old) | {"save": {"stored": "metadata.resourceVersion"}}
        for number, new in enumerate(it.new):
            yield step(f"update {number}", f"PUT @/{name}?dryRun=All", "v2", new, resourceVersion="${stored}")


def write(path: Path, steps: list[dict[str, Any]]) -> None:
    lines = "".join(f"- {json.dumps(step, ensure_ascii=False)}\n" for step in steps)
    path.write_text(f"about: Generated.\nsteps:\n{lines}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("round", choices=["definitions", "objects"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--expressions", type=Path, help="output of cel-cases, in place of generated schemas")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=500)
    args = parser.parse_args()
    generated = from_expressions(args.expressions) if args.expressions else from_seed(args.seed, args.count)
    candidates = {f"p{number}": candidate for number, candidate in enumerate(generated)}
    if args.round == "definitions":
        return write(args.folder / "definitions.yaml", list(proposals(candidates)))
    replies = json.loads((args.folder / "definitions.json").read_text())
    accepted = [(reply["step"], candidates[reply["step"]]) for reply in replies if reply["status"] == 201]
    steps: list[dict[str, Any]] = []
    for first in range(0, len(accepted), SCHEMAS_PER_CRD):
        steps += trials(f"things{first}", dict(accepted[first : first + SCHEMAS_PER_CRD]))
    return write(args.folder / "objects.yaml", steps)


if __name__ == "__main__":
    main()
