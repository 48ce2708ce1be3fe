// Text that has to be unpacked is kept on disk, goes when the viewer does, and is never lost in silence.

import { gzipSync } from "node:zlib";

import { SITE, expect, lines, row, test } from "./support/test.js";

const ROLLOUTS = 100;
/** About 50 MB unpacked, which is more than the spool keeps in memory. */
const large = gzipSync(
  lines(Array.from({ length: ROLLOUTS }, (_, at) => row(at, "Q", 1, { completion: `[${at}] `.repeat(100_000) }))),
);

const open = (viewer) => viewer.element.evaluate((view) => view.open("/large.jsonl.gz").then(() => "opened", String));
const hits = (viewer, text) => viewer.element.evaluate(async (view, text) => (await view.search(text)).count, text);

const spoolFiles = (page) =>
  page.evaluate(async () => {
    const root = await navigator.storage.getDirectory();
    return (await Array.fromAsync((await root.getDirectoryHandle("rollscope-spool", { create: true })).keys())).length;
  });

/** Runs `code` in the engine's worker, before the engine. */
async function inWorker(page, code) {
  await page.route(`**${SITE}rollscope-worker.js`, async (route) =>
    route.fulfill({ contentType: "text/javascript", body: `${code};${await (await route.fetch()).text()}` }),
  );
}

const FULL_DISK = `FileSystemSyncAccessHandle.prototype.write = () => {
  throw new DOMException("No space", "QuotaExceededError");
}`;
const FULL_MEMORY = `{
  const Real = Blob;
  let room = 20e6;
  globalThis.Blob = function (parts) {
    const blob = new Real(parts);
    const unreadable = { size: 1, arrayBuffer: () => Promise.reject(new DOMException("Lost", "NotReadableError")) };
    if ((room -= blob.size) < 0) blob.slice = () => unreadable;
    return blob;
  };
}`;

test.beforeEach(({ server }) => server.file("/large.jsonl.gz", large));

test("a large run's text is read back from disk, twice over, and goes with the viewer", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/four-questions.json");
  expect(await spoolFiles(page)).toBe(0);
  for (const last of [ROLLOUTS - 1, ROLLOUTS - 2]) {
    expect(await open(viewer)).toBe("opened");
    expect([await hits(viewer, `[${last}] [${last}]`), await spoolFiles(page)]).toEqual([1, 1]);
  }
  await viewer.element.evaluate((view) => view.remove());
  await expect.poll(() => spoolFiles(page)).toBe(0);
});

test("with a full disk, the text is held in memory", async ({ page, viewer }) => {
  await inWorker(page, FULL_DISK);
  await viewer.visit("?run=runs/four-questions.json");
  expect(await open(viewer)).toBe("opened");
  expect(await hits(viewer, `[${ROLLOUTS - 1}]`)).toBe(1);
});

test("with no room anywhere, opening fails and says why, and the open run stays", async ({ page, viewer }) => {
  await inWorker(page, `${FULL_DISK};${FULL_MEMORY}`);
  await viewer.visit("?run=runs/four-questions.json");
  expect(await open(viewer)).toMatch(/the browser has no room for this run's text/);
  await expect(page.getByRole("alert")).toContainText("no room");
  expect((await viewer.report()).counts.rollouts).toBe(20);
});
