// What the server sends. `crates/report` writes it.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type Path = (string | number)[];
/** A value is set, or without one, removed. */
export type Edit = [Path, Json?];

export interface Reference {
  type: string;
  namespace: string;
  name: string;
}

export interface Finding {
  check: string;
  client: string;
  message: string;
  count: number;
  cure: string;
  example?: Reference;
  detail?: string;
}

export interface Client {
  client: string;
  requests: { verb: string; type: string; count: number }[];
}

/** The estimated cost of each rule, by its path in the CRD. */
export type Costs = Record<string, number>;

export interface Step {
  time: number;
  client: string;
  verb: string;
  object: Reference;
  code: number;
  subresource?: string;
  message?: string;
  /** The whole object, or else the edits to its last state. With neither, nothing was stored. */
  state?: KubeObject;
  edits?: Edit[];
  removed?: true;
  /** For a CRD whose rules are new. */
  costs?: Costs;
}

export interface Batch {
  report: { findings: Finding[]; clients: Client[] };
  steps: Step[];
  next: number;
  dropped: number;
}

export interface Condition {
  type: string;
  status: string;
}

export interface KubeObject {
  kind: string;
  metadata: {
    uid: string;
    deletionTimestamp?: string;
    finalizers?: string[];
    ownerReferences?: { uid: string; blockOwnerDeletion?: boolean }[];
    managedFields?: { manager: string; operation: string; fieldsV1?: Json }[];
  };
  spec?: { versions?: Version[] };
  status?: { phase?: string; conditions?: Condition[] };
  /** In an Event. */
  involvedObject?: { uid?: string };
  reason?: string;
  message?: string;
}

export interface Version {
  name: string;
  schema?: { openAPIV3Schema?: Schema };
}

export interface Schema {
  type?: string;
  description?: string;
  properties?: Record<string, Schema>;
  items?: Schema;
  additionalProperties?: Schema | boolean;
  required?: string[];
  "x-kubernetes-validations"?: { rule: string; message?: string }[];
}

export const DEFINITIONS = "customresourcedefinitions.apiextensions.k8s.io";

export function idOf({ type, namespace, name }: Reference): string {
  return [type, namespace, name].filter(Boolean).join("/");
}
