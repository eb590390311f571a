// A server on which a faulty operator has been at work.

import { Buffer } from "node:buffer";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync } from "node:fs";
import https from "node:https";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { chromium } from "playwright-core";

export const MARKUP = "</script><img src=x onerror=alert(1)>";
export const SHOPS = "/apis/example.com/v1/namespaces/default/shops";

export function browser() {
  const places = process.env.PATH.split(delimiter).flatMap((it) => [join(it, "chromium"), join(it, "google-chrome")]);
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  return chromium.launch({ executablePath: places.find(existsSync), args });
}

/** Starts a command of crdplane, and gives the page's address once `ready` has been said. */
export async function start(words, ready) {
  const child = spawn("sh", ["-c", 'exec "$CRDPLANE_BIN" "$@" >&2', "sh", ...words], { stdio: ["ignore", "ignore", "pipe"] });
  let said = "";
  for await (const line of createInterface({ input: child.stderr })) {
    said += `${line}\n`;
    if (!line.includes(ready)) continue;
    child.stderr.resume();
    return { url: said.match(/The page is at (\S+)/)[1], stop: () => child.kill() && once(child, "exit") };
  }
  throw new Error(`crdplane ended:\n${said}`);
}

export async function dev() {
  const folder = mkdtempSync(join(tmpdir(), "crdplane-page-"));
  const [kubeconfig, saved] = [join(folder, "kubeconfig"), join(folder, "report.html")];
  const words = ["dev", "--apply", "tests/shop.yaml", "--write-kubeconfig", kubeconfig, "--report", saved];
  const server = await start(words, "Serving at");
  const config = JSON.parse(execFileSync("kubectl", ["--kubeconfig", kubeconfig, "config", "view", "--raw", "-o=json"]));
  const [{ cluster }, { user }] = [config.clusters[0], config.users[0]];
  const encoded = [cluster["certificate-authority-data"], user["client-certificate-data"], user["client-key-data"]];
  const [ca, cert, key] = encoded.map((it) => Buffer.from(it, "base64"));
  const agent = new https.Agent({ ca, cert, key, keepAlive: true });
  const as = (name) => async (method, path, body) => {
    const headers = { "user-agent": name, "content-type": `application/${method === "PATCH" ? "merge-patch+" : ""}json` };
    const [reply] = await once(https.request(cluster.server + path, { method, headers, agent }).end(JSON.stringify(body)), "response");
    return method === "GET" ? reply.destroy() : JSON.parse(await text(reply));
  };
  return { ...server, folder, kubeconfig, saved, as };
}

export async function tell({ as }, motto = MARKUP) {
  const [user, operator, corner] = [as("kubectl"), as("shop-operator"), `${SHOPS}/corner`];
  await operator("GET", `${SHOPS}?watch=true`);
  const { metadata } = await user("POST", SHOPS, { apiVersion: "example.com/v1", kind: "Shop", metadata: { name: "corner" }, spec: {} });
  const owner = { apiVersion: "example.com/v1", kind: "Shop", name: "corner", uid: metadata.uid };
  const owned = (name) => ({ name, ownerReferences: [owner] });
  await operator("PATCH", corner, { metadata: { finalizers: ["example.com/close-tills"] } });
  const labels = { app: "corner" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "till", image: "till" }] } };
  await operator("POST", "/apis/apps/v1/namespaces/default/deployments", {
    metadata: owned("corner-tills"),
    spec: { selector: { matchLabels: labels }, template },
  });
  await operator("POST", "/api/v1/namespaces/default/secrets", { metadata: owned("corner-safe"), stringData: { code: "hunter2" } });
  await operator("POST", "/api/v1/namespaces/default/events", {
    metadata: { name: "opened" },
    involvedObject: { ...owner, namespace: "default" },
    reason: "Opened",
    message: motto,
  });
  await operator("PATCH", `${corner}/status`, { status: { open: 1, conditions: [{ type: "Ready", status: "True" }] } });
  await user("PATCH", corner, { spec: { replicas: 12 } });
  await user("PATCH", corner, { spec: { replicas: 3, motto } });
  await operator("PATCH", `${corner}/status`, { status: { opne: 3 } });
}
