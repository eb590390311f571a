// Applies edits, and tells what they change.

import type { Edit, Json, KubeObject, Path, Step } from "./data";

type Container = Record<string | number, Json>;

export interface Difference {
  path: string;
  before?: Json;
  after?: Json;
}

const BOOKKEEPING = ["managedFields", "resourceVersion", "generation"];

function valueAt(value: unknown, path: Path): Json | undefined {
  const child = (at: unknown, key: string | number): unknown =>
    at !== null && typeof at === "object" && Object.hasOwn(at, key) ? (at as Container)[key] : undefined;
  return path.reduce(child, value) as Json | undefined;
}

/** Copies only the way to the edit, so that all states of an object share the rest. */
function edited(value: Json | undefined, path: Path, edit: Edit): Json | undefined {
  const [key, ...rest] = path;
  if (key === undefined) return edit[1];
  const child = edited(valueAt(value, [key]), rest, edit);
  if (Array.isArray(value)) return value.with(key as number, child ?? null);
  const copy = { ...(value as Container), [key]: child ?? null };
  if (child === undefined) delete copy[key];
  return copy;
}

export function stateAfter(step: Step, before: KubeObject | undefined): KubeObject | undefined {
  const apply = (value: Json | undefined, edit: Edit): Json | undefined => edited(value, edit[0], edit);
  return step.state ?? ((step.edits ?? []).reduce(apply, before as Json | undefined) as KubeObject | undefined);
}

function compare(before: Json | undefined, after: Json | undefined, path: Path): Difference[] {
  if (before === after || (path.length === 2 && path[0] === "metadata" && BOOKKEEPING.includes(`${path[1]}`))) return [];
  if (before && after && typeof before === "object" && typeof after === "object") {
    const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
    const steps: Path = Array.isArray(after) ? keys.map(Number) : keys;
    return steps.flatMap((key) => compare(valueAt(before, [key]), valueAt(after, [key]), [...path, key]));
  }
  return [{ path: path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join(""), before, after }];
}

export function differences(before: KubeObject | undefined, after: KubeObject | undefined): Difference[] {
  return before && after ? compare(before as unknown as Json, after as unknown as Json, []) : [];
}
