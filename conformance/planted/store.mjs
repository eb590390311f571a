// A polling operator for Stores. It is sound, unless its argument names one of the bugs to plant.
import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { request } from "node:https";
import process from "node:process";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const BUG = process.argv[2];
const STORES = "/apis/example.com/v1/namespaces/default/stores";
const MAPS = "/api/v1/namespaces/default/configmaps";

const config = readFileSync(process.env.KUBECONFIG, "utf8");
const field = (name) => config.match(`${name}"?: +"?([^\\s",]+)`)[1];
const pems = ["certificate-authority-data", "client-certificate-data", "client-key-data"];
const [ca, cert, key] = pems.map((name) => Buffer.from(field(name), "base64"));

/** Gives null for 404. */
async function call(method, path, body) {
  const headers = { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" };
  const reply = await new Promise((resolve, reject) =>
    request(field("server") + path, { method, headers, ca, cert, key }, resolve).on("error", reject).end(JSON.stringify(body)),
  );
  const content = await json(reply);
  if (reply.statusCode >= 400 && reply.statusCode !== 404) throw new Error(content.message);
  return reply.statusCode === 404 ? null : content;
}

async function reconcile({ apiVersion, kind, metadata: { name, uid }, spec }) {
  const ownerReferences = [{ apiVersion, kind, name, uid }];
  const create = (suffix, data) => call("POST", MAPS, { metadata: { name: name + suffix, ownerReferences }, data });
  const read = (suffix) => call("GET", `${MAPS}/${name}${suffix}`);

  // Both sides must know the same token.
  const token = randomUUID();
  const server = (await read("-server")) ?? (await create("-server", { token }));
  if (!(await read("-client"))) await create("-client", { token: BUG === "two-tokens" ? token : server.data.token });

  // The layout cannot be changed, so it is made anew after its volume has been resized.
  const size = `${spec.size}`;
  const volume = (await read("-volume")) ?? (await create("-volume", { size }));
  const layout = await read("-layout");
  const isOutdated = layout && layout.data.size !== size;
  if (isOutdated) await call("DELETE", `${MAPS}/${name}-layout`);
  if (BUG === "forgets-volume" ? isOutdated : volume.data.size !== size) {
    await call("PATCH", `${MAPS}/${name}-volume`, { data: { size } });
  }
  if (!layout || isOutdated) await create("-layout", { size });
}

for (;; await setTimeout(100)) {
  for (const store of (await call("GET", STORES)).items) {
    await reconcile(store).catch((error) => process.stdout.write(`${error.message}\n`));
  }
}
