// The four questions in Chromium: live, from a saved file, and for any cluster.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import http from "node:http";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { browser, dev, MARKUP, SHOPS, start, tell } from "./story.js";

const [server, chromium] = await Promise.all([dev(), browser()]);
await tell(server);
await server.as(MARKUP)("POST", "/apis/rbac.authorization.k8s.io/v1/clusterroles", { metadata: { name: "<img src=x>" } });

after(async () => {
  await Promise.all([server.stop(), chromium.close()]);
  rmSync(server.folder, { recursive: true });
});

/** Fails if markup becomes an element, a script fails, or anything else is asked for. */
async function visit(url, act) {
  const [page, troubles] = [await chromium.newPage(), []];
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || troubles.push(request.url()));
  await page.goto(url);
  const sees = async (text) => {
    await page.getByText(text).first().waitFor();
    assert.equal(await page.locator("img").count(), 0);
  };
  await act({ page, sees, follow: (name) => page.getByRole("link", { name }).first().click() });
  await page.close();
  assert.deepEqual(troubles, []);
}

async function askTheFourQuestions({ page, sees, follow }) {
  await sees("writes status.opne to shops.example.com/status, and the server drops it");
  await sees("no-role");
  await sees(`Requests of ${MARKUP}`);
  await follow("shops.example.com/default/corner");

  await sees("patch status: changed nothing");
  await sees("The last event that it could have heard of: patch of shops.example.com/default/corner by kubectl");
  await sees(`Event Opened: ${MARKUP}`);
  await page.getByLabel("Timeline;").press("ArrowUp");
  await page.getByLabel("Changes").getByText(MARKUP).waitFor();
  await page.getByLabel("Timeline;").press("ArrowUp");
  await page.reload();
  await sees("there are nine tills");
  assert.doesNotMatch(await page.getByLabel("The object at that time").innerText(), /motto/);
  await page.getByPlaceholder("Find an object").fill("<img");
  await sees("<img src=x>");

  await follow("What belongs to it?");
  await sees("Deployment Available");
  await sees("Pod Ready");
  await sees("the finalizer example.com/close-tills");
  await page.getByRole("row", { name: ".status.open shop-operator" }).waitFor();

  await follow("What may I write?");
  await sees(`Shown on the door. ${MARKUP}`);
  await page.getByPlaceholder("Find a field").fill("tills");
  await page.getByText("Shown on the door.").waitFor({ state: "detached" });
  await sees("default: 1");
  await sees("only in v1");
  await sees(/rule: self <= 9 .*costs at most \d+/);
}

test("the live page answers the four questions", () => visit(server.url, askTheFourQuestions));

test("it wants the secret, its own host and its own origin, and only reads", async () => {
  const status = async (url, options) => (await once(http.request(url, { agent: false, ...options }).end(), "response"))[0].resume().statusCode;
  const data = `${server.url}data`;
  const answers = [
    status(data),
    status(new URL("/0/data", data)),
    status(data, { headers: { host: "example.com" } }),
    status(data, { headers: { origin: "http://example.com" } }),
    status(data, { method: "POST" }),
  ];
  assert.deepEqual(await Promise.all(answers), [200, 403, 403, 403, 403]);
});

test("ui follows any cluster", async () => {
  const ui = await start(["ui", "--kubeconfig", server.kubeconfig], "The page is at");
  await visit(ui.url, async ({ sees, follow }) => {
    await follow("What belongs to it?");
    await sees("Deployment Available");
    await server.as("kubectl")("POST", SHOPS, { apiVersion: "example.com/v1", kind: "Shop", metadata: { name: "newcomer" } });
    await sees("newcomer");
  }).finally(ui.stop);
});

test("the saved page answers them too, and holds no Secret's value", async () => {
  await server.stop();
  assert.doesNotMatch(readFileSync(server.saved, "utf8"), /hunter2|aHVudGVyMg/);
  await visit(pathToFileURL(server.saved).href, askTheFourQuestions);
});
