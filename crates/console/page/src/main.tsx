// A saved page holds its data. A live one asks its server for what is new.

import { render } from "preact";
import { App } from "./App";
import type { Batch } from "./data";
import { History } from "./history";
import { currentPlace } from "./place";

const POLL_MILLISECONDS = 500;

const history = new History();
let notice = "";

function draw(): void {
  render(<App history={history} place={currentPlace()} notice={notice} />, document.getElementById("page") as Element);
}

async function follow(): Promise<never> {
  for (let seen = ""; ; await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS))) {
    try {
      history.add((await (await fetch(`data?first=${history.next}`)).json()) as Batch);
      notice = "Live";
    } catch {
      notice = "The server has stopped. This is the last that it sent.";
    }
    const now = JSON.stringify([notice, history.next, history.report]);
    if (now !== seen) draw();
    seen = now;
  }
}

addEventListener("hashchange", draw);
const saved = document.getElementById("data")?.textContent;
if (saved) {
  history.add(JSON.parse(saved) as Batch);
  draw();
} else {
  void follow();
}
