// What may I write?

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Costs, Schema } from "./data";
import type { Tracked } from "./history";

const SHOWN_APART = ["type", "description", "properties", "items", "additionalProperties", "required"];
const MAX_FIELDS = 300;

interface Field {
  path: string;
  type: string;
  description: string;
  /** Its default, limits and rules. */
  terms: string[];
}

/** `source` is the schema's path in the CRD, and `path` that of the field in an object. */
function fieldsOf(schema: Schema | undefined, costs: Costs, source: string, path = "", isRequired = false): Field[] {
  if (!schema) return [];
  const { "x-kubernetes-validations": rules = [], ...keywords } = schema;
  const others = Object.entries(keywords).filter(([keyword]) => !SHOWN_APART.includes(keyword));
  const costOf = (index: number): string => {
    const cost = costs[`${source}.x-kubernetes-validations[${index}].rule`];
    return cost === undefined ? "" : `, costs at most ${cost.toLocaleString("en")} of 10,000,000`;
  };
  const below = (child: Schema | undefined, key: string, step: string, isNeeded?: boolean): Field[] =>
    fieldsOf(child, costs, `${source}.${key}`, path + step, isNeeded);
  const terms = [
    ...(isRequired ? ["required"] : []),
    ...others.map(([keyword, value]) => `${keyword}: ${JSON.stringify(value)}`),
    ...rules.map(({ rule, message }, index) => `rule: ${rule}${message ? ` (${message})` : ""}${costOf(index)}`),
  ];
  const properties = Object.entries(schema.properties ?? {});
  return [
    { path: path || ".", type: schema.type ?? "any", description: schema.description ?? "", terms },
    ...properties.flatMap(([name, child]) => below(child, `properties[${name}]`, `.${name}`, schema.required?.includes(name))),
    ...below(schema.items, "items", "[]"),
    ...(typeof schema.additionalProperties === "object" ? below(schema.additionalProperties, "additionalProperties", ".*") : []),
  ];
}

/** The field in each version that has it. */
type Variants = Map<string, Field>;

function Entry({ variants, versions }: { variants: Variants; versions: number }): JSX.Element {
  const forms = new Map<string, { field: Field; names: string[] }>();
  for (const [name, field] of variants) {
    const form = JSON.stringify([field.type, field.terms]);
    forms.set(form, { field, names: [...(forms.get(form)?.names ?? []), name] });
  }
  return (
    <>
      {[...forms.values()].map(({ field, names }) => (
        <article>
          <h2>
            <code>{field.path}</code> <span class="quiet">{field.type}</span>{" "}
            {names.length < versions && <span class="badge event">only in {names.join(", ")}</span>}
          </h2>
          {field.description && <p>{field.description}</p>}
          {field.terms.map((term) => (
            <div>
              <code>{term}</code>
            </div>
          ))}
        </article>
      ))}
    </>
  );
}

export function Schemas({ tracked }: { tracked: Tracked }): JSX.Element {
  const [search, setSearch] = useState("");
  const versions = tracked.state?.spec?.versions ?? [];
  const costs = tracked.writes.findLast(({ step }) => step.costs)?.step.costs ?? {};
  const byPath = new Map<string, Variants>();
  for (const { name, schema } of versions) {
    for (const field of fieldsOf(schema?.openAPIV3Schema, costs, name)) {
      byPath.set(field.path, (byPath.get(field.path) ?? new Map()).set(name, field));
    }
  }
  const matches = ({ path, description }: Field): boolean =>
    `${path} ${description}`.toLowerCase().includes(search.toLowerCase());
  const found = [...byPath.values()].filter((variants) => [...variants.values()].some(matches));
  return (
    <section class="page">
      <input type="search" placeholder="Find a field" value={search} onInput={(it) => setSearch(it.currentTarget.value)} />
      <p class="quiet">Versions: {versions.map(({ name }) => name).join(", ")}</p>
      {found.slice(0, MAX_FIELDS).map((variants) => (
        <Entry variants={variants} versions={versions.length} />
      ))}
      {found.length > MAX_FIELDS && <p class="quiet">{found.length - MAX_FIELDS} more fields: search to see them.</p>}
    </section>
  );
}
