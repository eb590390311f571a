// The four views, and the list from which an object is chosen.

import type { JSX } from "preact";
import { DEFINITIONS } from "./data";
import { Family } from "./Family";
import { Findings } from "./Findings";
import type { History, Tracked } from "./history";
import { linkTo, type Place } from "./place";
import { Rows } from "./Rows";
import { Schemas } from "./Schemas";
import { Timeline } from "./Timeline";

const VIEWS = {
  findings: "What is wrong?",
  timeline: "What happened?",
  family: "What belongs to it?",
  schemas: "What may I write?",
};

interface Props {
  history: History;
  place: Place;
}

/** Custom resources first, since the reader's operator is about them. What every cluster has comes last. */
function choices({ history, place }: Props): Tracked[] {
  const fitsView = ({ type, isGone }: Tracked): boolean =>
    place.view === "schemas" ? type === DEFINITIONS && !isGone : type !== "events";
  const found = [...history.objects.values()].filter((tracked) => fitsView(tracked) && tracked.id.includes(place.search));
  const isCustom = ({ type }: Tracked): boolean => history.objects.has(`${DEFINITIONS}/${type}`);
  const clients = new Set(history.report.clients.map(({ client }) => client));
  const isMadeForReader = ({ writes, state }: Tracked): boolean =>
    clients.has(writes[0]?.step.client ?? "") || state?.metadata.ownerReferences !== undefined;
  const rank = (tracked: Tracked): number => (isCustom(tracked) ? 0 : isMadeForReader(tracked) ? 1 : 2);
  return [0, 1, 2].flatMap((wanted) => found.filter((tracked) => rank(tracked) === wanted));
}

function Browser({ history, place }: Props): JSX.Element {
  const found = choices({ history, place });
  const named = history.objects.get(place.object);
  const needsDefinition = place.view === "schemas" && named?.type !== DEFINITIONS;
  const tracked = (needsDefinition ? history.objects.get(`${DEFINITIONS}/${named?.type}`) : named) ?? found[0];
  const row = (it: Tracked): JSX.Element => (
    <a href={linkTo({ object: it.id, write: "" })} title={it.id} aria-current={it === tracked}>
      {it.id.slice(it.type.length + 1)} <span class="quiet">{it.type.split(".")[0]}</span>
    </a>
  );
  const onInput = (event: JSX.TargetedEvent<HTMLInputElement>): void =>
    location.replace(linkTo({ search: event.currentTarget.value }));
  return (
    <div class="browser">
      <aside>
        <input type="search" placeholder="Find an object" value={place.search} onInput={onInput} />
        <Rows label="Objects" items={found} row={row} />
      </aside>
      {!tracked && <p class="page">There is no such object.</p>}
      {tracked && place.view === "timeline" && <Timeline tracked={tracked} history={history} place={place} />}
      {tracked && place.view === "family" && <Family tracked={tracked} history={history} />}
      {tracked && place.view === "schemas" && <Schemas tracked={tracked} />}
    </div>
  );
}

export function App({ history, place, notice }: Props & { notice: string }): JSX.Element {
  return (
    <>
      <nav>
        <h1>crdplane</h1>
        {Object.entries(VIEWS).map(([view, question]) => (
          <a href={linkTo({ view, search: "" })} aria-current={view === place.view}>
            {question}
          </a>
        ))}
        <span class="quiet" role="status">
          {history.dropped > 0 && `The first ${history.dropped} writes were dropped to save memory. `}
          {notice}
        </span>
      </nav>
      <main>{place.view === "findings" ? <Findings history={history} /> : <Browser history={history} place={place} />}</main>
    </>
  );
}
