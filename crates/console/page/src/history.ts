// Every object with its writes, built up batch by batch.

import { type Batch, idOf, type KubeObject, type Step } from "./data";
import { stateAfter } from "./edits";

export interface Write {
  /** Its place among all writes. */
  number: number;
  step: Step;
  before?: KubeObject;
  /** For a write that stored nothing, the state that it met. */
  after?: KubeObject;
}

export interface Tracked {
  id: string;
  type: string;
  writes: Write[];
  state?: KubeObject;
  isGone: boolean;
}

export class History {
  readonly objects = new Map<string, Tracked>();
  readonly byUid = new Map<string, Tracked>();
  /** By the uid of the owner, and of the object that an Event is about. */
  private readonly dependents = new Map<string, Set<Tracked>>();
  private readonly events = new Map<string, Write[]>();
  report: Batch["report"] = { findings: [], clients: [] };
  next = 0;
  dropped = 0;

  add(batch: Batch): void {
    batch.steps.forEach((step, index) => this.record(step, batch.next - batch.steps.length + index));
    ({ report: this.report, next: this.next, dropped: this.dropped } = batch);
  }

  private record(step: Step, number: number): void {
    const id = idOf(step.object);
    const tracked = ensure(this.objects, id, { id, type: step.object.type, writes: [], isGone: true });
    const before = tracked.isGone ? undefined : tracked.state;
    const write = { number, step, before, after: stateAfter(step, before) };
    tracked.writes.push(write);
    if (!write.after) return;
    tracked.state = write.after;
    tracked.isGone = step.removed ?? false;
    const { uid, ownerReferences = [] } = write.after.metadata;
    this.byUid.set(uid, tracked);
    ownerReferences.forEach((owner) => ensure(this.dependents, owner.uid, new Set()).add(tracked));
    const subject = step.object.type === "events" && !step.removed && write.after.involvedObject?.uid;
    if (subject) ensure(this.events, subject, []).push(write);
  }

  ownersOf(tracked: Tracked): Tracked[] {
    return (tracked.state?.metadata.ownerReferences ?? []).flatMap((owner) => this.byUid.get(owner.uid) ?? []);
  }

  dependentsOf(tracked: Tracked): Tracked[] {
    const all = [...(this.dependents.get(tracked.state?.metadata.uid ?? "") ?? [])];
    return all.filter((dependent) => this.ownersOf(dependent).includes(tracked));
  }

  /** Its writes and the Events about it, in order. */
  storyOf(tracked: Tracked): Write[] {
    const uids = new Set(tracked.writes.map((write) => write.after?.metadata.uid ?? ""));
    const events = [...uids].flatMap((uid) => this.events.get(uid) ?? []);
    return [...tracked.writes, ...events].sort((left, right) => left.number - right.number);
  }

  /** The last earlier change to the object, an owner or a dependent, of a type that the writer watches. */
  causeOf(tracked: Tracked, write: Write): Write | undefined {
    const requests = this.report.clients.find(({ client }) => client === write.step.client)?.requests ?? [];
    const isWatched = ({ type }: Tracked): boolean => requests.some((it) => it.verb === "watch" && it.type === type);
    const isEarlierChange = (it: Write): boolean => it.number < write.number && hasStored(it.step);
    const family = [tracked, ...this.ownersOf(tracked), ...this.dependentsOf(tracked)].filter(isWatched);
    const candidates = family.flatMap(({ writes }) => writes.findLast(isEarlierChange) ?? []);
    return candidates.sort((left, right) => right.number - left.number)[0];
  }
}

export function hasStored(step: Step): boolean {
  return Boolean(step.state ?? step.edits ?? step.removed);
}

function ensure<K, V>(map: Map<K, V>, key: K, fresh: NoInfer<V>): V {
  if (!map.has(key)) map.set(key, fresh);
  return map.get(key) ?? fresh;
}
