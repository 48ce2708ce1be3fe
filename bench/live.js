// A large run that grows while it is followed, on a host with ETags and Range.
/* global fresh, timed, view */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { median, simulated } from "./harness.js";

const UPDATES = 5;
const ROLLOUTS_IN_UPDATE = 256;

export async function live({ page, server }) {
  const whole = readFileSync(simulated(50));
  // The ends of the last few steps' worth of rows, the latest first. The file's last line is left out.
  const ends = [whole.lastIndexOf("\n", -2) + 1];
  while (ends.length <= UPDATES) {
    let end = ends.at(-1);
    for (let row = 0; row < ROLLOUTS_IN_UPDATE; row++) end = whole.lastIndexOf("\n", end - 2) + 1;
    ends.push(end);
  }
  // The run must not say that it has ended.
  const status = whole.indexOf('"complete"');
  if (status >= 0) whole.write('"active"  ', status);

  let size = ends.pop();
  /** When the first request for the file at its present size came. */
  let askedMs;
  server.route("/live.jsonl", ({ headers }, response) => {
    const etag = `"${size}"`;
    if (headers["if-none-match"] === etag) return response.writeHead(304, { etag }).end();
    askedMs ??= performance.now();
    const [, first, last] = /bytes=(\d+)-(\d*)/.exec(headers.range ?? "") ?? [];
    const body = whole.subarray(Number(first ?? 0), last ? Number(last) + 1 : size);
    const range = first && { "content-range": `bytes ${first}-${Number(first) + body.length - 1}/${size}` };
    response.writeHead(first ? 206 : 200, { etag, "content-length": body.length, ...range }).end(body);
  });

  await page.evaluate(async () => (await fresh(), (view.refresh = 1)));
  const firstLoadMs = await page.evaluate(() => timed(() => view.open("/live.jsonl")));
  const rollouts = () => page.evaluate(async () => (await view.report()).counts.rollouts);
  const before = await rollouts();
  const updatesMs = [];
  while (ends.length) {
    await page.evaluate(() => {
      window.updated = new Promise((resolve) => view.addEventListener("rollscope-load", resolve, { once: true }));
    });
    [size, askedMs] = [ends.pop(), undefined];
    await page.evaluate(() => window.updated.then(() => {}));
    updatesMs.push(performance.now() - askedMs);
  }
  assert.equal(await rollouts(), before + UPDATES * ROLLOUTS_IN_UPDATE);
  const detail = `${Math.round(median(updatesMs))} ms to ${Math.round(firstLoadMs)} ms`;
  const value = (100 * median(updatesMs)) / firstLoadMs;
  return [
    { what: "A live update of a 200 MB run, against its first load", value, unit: "%", detail, bar: 10, goal: 2 },
  ];
}
