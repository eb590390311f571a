// What happened to this object?

import type { JSX } from "preact";
import { idOf, type Json } from "./data";
import { differences } from "./edits";
import { hasStored, type History, type Tracked, type Write } from "./history";
import { linkTo, type Place } from "./place";
import { Rows } from "./Rows";

function clock(time: number): string {
  return new Date(time).toISOString().slice(11, 23);
}

function outline({ step, before, after }: Write, tracked: Tracked): [tone: string, text: string] {
  const verb = [step.verb, step.subresource].filter(Boolean).join(" ");
  if (step.object.type !== tracked.type) return ["event", `Event ${after?.reason}: ${after?.message}`];
  if (step.code >= 400 && !hasStored(step)) return ["bad", `${verb}: refused with ${step.code}`];
  if (!hasStored(step)) return ["empty", `${verb}: changed nothing`];
  if (step.removed) return ["good", `${verb}: removed`];
  return ["good", [verb, ...differences(before, after).map(({ path }) => path)].join(" ")];
}

function Value({ tone, value }: { tone: string; value?: Json }): JSX.Element {
  return <td>{value !== undefined && <code class={tone}>{JSON.stringify(value)}</code>}</td>;
}

function Detail({ write, tracked, history }: { write: Write; tracked: Tracked; history: History }): JSX.Element {
  const { step, before, after } = write;
  const cause = history.causeOf(tracked, write);
  return (
    <div class="detail">
      <h2>
        {step.verb} by {step.client} at {clock(step.time)} UTC
      </h2>
      {step.message && <p class="bad">{step.message}</p>}
      {cause && (
        <p class="quiet">
          The last event that it could have heard of:{" "}
          <a href={linkTo({ object: idOf(cause.step.object), write: `${cause.number}` })}>
            {cause.step.verb} of {idOf(cause.step.object)} by {cause.step.client}
          </a>
        </p>
      )}
      <table aria-label="Changes">
        {differences(before, after).map((difference) => (
          <tr>
            <td>{difference.path}</td>
            <Value tone="bad" value={difference.before} />
            <Value tone="good" value={difference.after} />
          </tr>
        ))}
      </table>
      {after && (
        <pre aria-label="The object at that time">
          {JSON.stringify({ ...after, metadata: { ...after.metadata, managedFields: undefined } }, null, 2)}
        </pre>
      )}
    </div>
  );
}

export function Timeline({ tracked, history, place }: { tracked: Tracked; history: History; place: Place }): JSX.Element {
  const story = history.storyOf(tracked);
  const lanes = [...new Set(story.map(({ step }) => step.client))];
  const columns = { gridTemplateColumns: `7rem repeat(${lanes.length}, minmax(0, 1fr))` };
  const index = story.findIndex(({ number }) => `${number}` === place.write);
  const chosen = story.at(index);
  const onKeyDown = (event: KeyboardEvent): void => {
    const next = story[(index < 0 ? story.length - 1 : index) + ({ ArrowUp: -1, ArrowDown: 1 }[event.key] ?? NaN)];
    if (!next) return;
    event.preventDefault();
    location.replace(linkTo({ write: `${next.number}` }));
  };
  const row = (write: Write): JSX.Element => {
    const [tone, text] = outline(write, tracked);
    return (
      <a class="lanes" style={columns} href={linkTo({ write: `${write.number}` })} aria-current={write === chosen}>
        <time>{clock(write.step.time)}</time>
        <span class={`badge ${tone}`} style={{ gridColumnStart: `${lanes.indexOf(write.step.client) + 2}` }}>
          {text}
        </span>
      </a>
    );
  };
  return (
    <section class="timeline" tabIndex={0} aria-label="Timeline; the arrow keys step through it" onKeyDown={onKeyDown}>
      <div class="lanes heads" style={columns}>
        <span />
        {lanes.map((lane) => (
          <span title={lane}>{lane}</span>
        ))}
      </div>
      <Rows label="Writes" items={story} chosen={index < 0 ? story.length - 1 : index} row={row} />
      {chosen && <Detail write={chosen} tracked={tracked} history={history} />}
    </section>
  );
}
