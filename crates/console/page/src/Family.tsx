// What belongs to it?

import { graphlib, layout } from "@dagrejs/dagre";
import type { JSX } from "preact";
import type { Json } from "./data";
import type { History, Tracked } from "./history";
import { linkTo } from "./place";

const BOX = { width: 195, height: 48 };
/** A larger graph is slow to lay out, and hard to read. */
const MAX_NODES = 150;

function readiness({ state, isGone }: Tracked): [tone: string, text: string] {
  if (isGone) return ["empty", "gone"];
  if (state?.metadata.deletionTimestamp) return ["bad", "being deleted"];
  const conditions = Array.isArray(state?.status?.conditions) ? state.status.conditions : [];
  const condition = conditions.find((it) => ["Ready", "Available", "Complete", "Synced"].includes(it?.type));
  if (condition) return condition.status === "True" ? ["good", condition.type] : ["bad", `not ${condition.type}`];
  return ["event", `${state?.status?.phase ?? "exists"}`];
}

/** A set's iterator also visits what is added on the way. */
function reachable(start: Tracked, next: (tracked: Tracked) => Tracked[]): Tracked[] {
  const found = new Set([start]);
  for (const member of found) next(member).forEach((other) => found.add(other));
  return [...found];
}

function Graph({ members, history, chosen }: { members: Tracked[]; history: History; chosen: Tracked }): JSX.Element {
  const graph = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 12, ranksep: 36 }).setDefaultEdgeLabel(() => ({}));
  members.forEach(({ id }) => graph.setNode(id, { ...BOX }));
  for (const member of members) {
    const owners = history.ownersOf(member).filter(({ id }) => graph.hasNode(id));
    owners.forEach((owner) => graph.setEdge(owner.id, member.id));
  }
  layout(graph);
  const { width, height } = graph.graph();
  const line = (points: { x: number; y: number }[]): string => points.map(({ x, y }) => `${x},${y}`).join(" ");
  return (
    <div class="graph" style={{ width, height }}>
      <svg width={width} height={height} aria-hidden="true">
        {graph.edges().map((edge) => (
          <polyline points={line(graph.edge(edge).points)} />
        ))}
      </svg>
      {members.map((member) => {
        const [{ x, y }, [tone, text]] = [graph.node(member.id), readiness(member)];
        const box = { ...BOX, left: x - BOX.width / 2, top: y - BOX.height / 2 };
        return (
          <a style={box} href={linkTo({ object: member.id })} title={member.id} aria-current={member === chosen}>
            {member.state?.kind} <span class={`badge ${tone}`}>{text}</span>
            <br />
            {member.id.split("/").at(-1)}
          </a>
        );
      })}
    </div>
  );
}

function blockers(tracked: Tracked, history: History): string[] {
  const { uid, finalizers = [] } = tracked.state?.metadata ?? {};
  const blocks = ({ state, isGone }: Tracked): boolean =>
    !isGone && (state?.metadata.ownerReferences ?? []).some((owner) => owner.uid === uid && owner.blockOwnerDeletion);
  const dependents = finalizers.includes("foregroundDeletion") ? history.dependentsOf(tracked).filter(blocks) : [];
  return [...finalizers.map((name) => `the finalizer ${name}`), ...dependents.map(({ id }) => id)];
}

function ownedPaths(fields: Json | undefined, path = ""): string[] {
  const children = Object.entries(fields ?? {}).filter(([key]) => key !== ".");
  const step = (key: string): string => (key.startsWith("f:") ? `.${key.slice(2)}` : `[${key.slice(2)}]`);
  return children.length === 0 ? [path] : children.flatMap(([key, child]) => ownedPaths(child, path + step(key)));
}

export function Family({ tracked, history }: { tracked: Tracked; history: History }): JSX.Element {
  const below = reachable(tracked, (member) => history.dependentsOf(member).filter(({ isGone }) => !isGone));
  const members = [...new Set([...reachable(tracked, (member) => history.ownersOf(member)), ...below])];
  const waitsFor = tracked.isGone ? [] : blockers(tracked, history);
  const managers = tracked.state?.metadata.managedFields ?? [];
  return (
    <section class="page">
      <Graph members={members.slice(0, MAX_NODES)} history={history} chosen={tracked} />
      {members.length > MAX_NODES && <p class="quiet">{members.length - MAX_NODES} more objects are left out.</p>}
      <h2>{tracked.state?.metadata.deletionTimestamp ? "Its deletion waits for" : "A deletion would wait for"}</h2>
      <p>{waitsFor.join(", ") || "Nothing."}</p>
      <h2>Who owns each field</h2>
      <table aria-label="Field owners">
        {managers.map(({ manager, operation, fieldsV1 }) =>
          ownedPaths(fieldsV1).map((path) => (
            <tr>
              <td>{path}</td>
              <td>{manager}</td>
              <td class="quiet">{operation}</td>
            </tr>
          )),
        )}
      </table>
    </section>
  );
}
