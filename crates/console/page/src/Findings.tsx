// What is wrong?

import type { JSX } from "preact";
import { DEFINITIONS, type Finding, idOf } from "./data";
import type { History } from "./history";
import { linkTo } from "./place";

function Card({ finding, history }: { finding: Finding; history: History }): JSX.Element {
  const { check, client, message, count, cure, example, detail } = finding;
  // A finding of `doctor` has its subject in place of a client.
  const id = example ? idOf(example) : history.objects.get(`${DEFINITIONS}/${client}`)?.id;
  const evidence = history.objects.get(id ?? "")?.writes.findLast(({ step }) => step.client === client);
  const link = linkTo({ view: "timeline", object: id, write: `${evidence?.number ?? ""}`, search: "" });
  return (
    <article>
      <h2>
        <span class="badge bad">{check}</span> {client}
        {client && ":"} {message}
      </h2>
      <p class="quiet">
        {count > 1 && `${count} times. `}
        {id && <>Example: {history.objects.has(id) ? <a href={link}>{id}</a> : id}. </>}
        {detail}
      </p>
      <p>{cure}</p>
    </article>
  );
}

export function Findings({ history }: { history: History }): JSX.Element {
  const { findings, clients } = history.report;
  return (
    <section class="page">
      {findings.length === 0 && <p>Nothing has been found.</p>}
      {findings.map((finding) => (
        <Card finding={finding} history={history} />
      ))}
      {clients.map(({ client, requests }) => (
        <details>
          <summary>Requests of {client}</summary>
          <table>
            {requests.map(({ verb, type, count }) => (
              <tr>
                <td>{type}</td>
                <td>{verb}</td>
                <td>{count}</td>
              </tr>
            ))}
          </table>
        </details>
      ))}
    </section>
  );
}
