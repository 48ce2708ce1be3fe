import { utimesSync, writeFileSync } from "node:fs";

import { liveFile } from "./support/live.js";
import { SITE, check, expect, file, lines, row, test } from "./support/test.js";

test("a live run grows through a 502, keeping selection, scroll and zoom, and stops at a final status", async ({
  page,
  viewer,
  server,
}) => {
  const live = liveFile(server);
  for (const step of [0, 10, 20]) live.check(step);
  await viewer.visit("?run=/live.jsonl&refresh=0.2#v=1&zoom=0:10");
  await expect(page.locator(".verdict")).toContainText(/warming up/i);
  await page.locator("#cell-1-2").click();
  await page.getByRole("grid").evaluate((grid) => (grid.scrollTop = 500));
  await expect.poll(() => live.replies.at(-1).status).toBe(304);

  live.failures.push(502, 429, 502);
  live.check(30);
  await expect(page.getByText(/HTTP 502.*last good data/)).toBeVisible();
  await expect(page.locator(".cell.mean")).toHaveCount(3);
  await expect(page.locator(".cell.mean")).toHaveText(["0.00", "0.10", "0.20", "0.30"]);
  await expect(page.getByText(/last good data/)).toHaveCount(0);
  expect(live.replies.findLast(({ status }) => status === 206).bytes).toBeLessThan(live.body.length / 3);
  await expect(page.getByRole("heading", { name: "Answers at step 10" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Steps 0 to 10" })).toBeAttached();
  expect(await page.getByRole("grid").evaluate((grid) => grid.scrollTop)).toBe(500);

  live.add({ run: { status: "complete" } });
  await expect(page.locator("header .pill").first()).toHaveText("complete");
  const polls = live.replies.length;
  await page.waitForTimeout(1000);
  expect(live.replies).toHaveLength(polls);
});

test("polling pauses while the tab is hidden", async ({ page, viewer, server }) => {
  const live = liveFile(server);
  live.check(0);
  await viewer.visit("?run=/live.jsonl&refresh=0.1");
  const hide = (value) =>
    page.evaluate((value) => void Object.defineProperty(document, "hidden", { value, configurable: true }), value);
  await hide(true);
  await page.waitForTimeout(500);
  const polls = live.replies.length;
  live.check(10);
  await page.waitForTimeout(700);
  expect(live.replies).toHaveLength(polls);
  await hide(false);
  await expect(page.locator(".cell.mean")).toHaveCount(2);
});

const status = (page) => page.locator(".masthead > .pill");
const listedStatus = (page, name) => page.locator(".run-table tr", { hasText: name }).locator("td > .pill");

test("a live run that has gone quiet says so, and is not called active until it goes on", async ({
  page,
  viewer,
  server,
}) => {
  const live = liveFile(server, { updated_at: new Date(Date.now() - 3.5 * 3600_000).toISOString() });
  live.check(0);
  await viewer.visit("?run=/live.jsonl&refresh=0.1");
  await expect(page.getByText("This run has stopped reporting: nothing new for 3 hours.")).toBeVisible();
  await expect(status(page)).toHaveText("was active");
  live.check(10);
  await expect(status(page)).toHaveText("active");
});

test("a live run that cannot be reached is not called active", async ({ page, viewer, server }) => {
  const live = liveFile(server);
  live.check(0);
  await viewer.visit("?run=/live.jsonl&refresh=0.1");
  await expect(status(page)).toHaveText("active");
  live.failures = Array(100).fill(502);
  await expect(status(page)).toHaveText("was active");
  live.failures = [];
  await expect(status(page)).toHaveText("active");
});

test("the table of an index's runs calls none active that is quiet or cannot be reached", async ({
  page,
  viewer,
  server,
}) => {
  const live = liveFile(server, { updated_at: new Date(Date.now() - 3.5 * 3600_000).toISOString() });
  live.check(0);
  server.file("/other.jsonl", lines([{ run: { status: "active" } }, check(0, "a", 1)]));
  const runs = [
    { name: "other", url: "/other.jsonl" },
    { name: "watched", url: "/live.jsonl" },
  ];
  server.file("/index.json", JSON.stringify({ format: "rollscope-index", version: 1, runs }));
  await viewer.visit("?run=/index.json&refresh=0.2");
  await expect(listedStatus(page, "watched")).toHaveText("was active");
  live.check(10);
  await expect(listedStatus(page, "watched")).toHaveText("active");
  live.failures = Array(100).fill(502);
  await expect(listedStatus(page, "watched")).toHaveText("was active");
  await expect(listedStatus(page, "other")).toHaveText("active");
  live.failures = [];
  await expect(listedStatus(page, "watched")).toHaveText("active");
});

test("a run that has gone quiet is not dated by a live one that was picked with it", async ({ page, viewer }) => {
  const paths = Object.entries({ alive: 0, dead: 3.5 }).map(([name, hours]) => {
    const path = test.info().outputPath(`${name}.jsonl`);
    const written = new Date(Date.now() - hours * 3600_000);
    writeFileSync(path, lines([{ run: { name, status: "active" } }, check(0, "a", hours), check(0, "b", 1)]));
    utimesSync(path, written, written);
    return path;
  });
  await viewer.visit();
  await viewer.pick(paths);
  for (const [name, said, changed] of [
    ["dead", "was active", "changed 3 hours ago"],
    ["alive", "active", "changed just now"],
  ]) {
    await viewer.tab("Runs");
    await expect(listedStatus(page, name)).toHaveText(said);
    await page.locator(".run-table").getByRole("button", { name, exact: true }).click();
    await expect(status(page)).toHaveText(said);
    await expect(freshness(page)).toContainText(changed);
  }
});

const freshness = (page) => page.locator("header .freshness");

test("a trainer's log with no status is followed through a 404, and the header says so", async ({
  page,
  viewer,
  server,
}) => {
  const logged = (step) => ({ step, data: { "critic/score/mean": step / 100 } });
  server.file("/log.jsonl", lines([1, 2].map(logged)));
  await viewer.visit("?run=/log.jsonl&refresh=0.1");
  await expect(freshness(page)).toHaveText("Following · no change seen yet");
  server.route("/log.jsonl", undefined);
  await expect(freshness(page)).toContainText("Not updating");
  server.file("/log.jsonl", lines([1, 2, 3].map(logged)));
  await expect(freshness(page)).toContainText("Following · changed");
  expect((await viewer.report()).curves.train).toHaveLength(3);
});

test("rows that are read latest first stay in place while steps arrive", async ({ page, viewer, server }) => {
  const live = liveFile(server);
  const train = (step) => live.add(...Array.from({ length: 40 }, (_, at) => row(step, `Prompt ${step}.${at}`, 0.5)));
  [1, 2, 3].forEach(train);
  await viewer.visit("?run=/live.jsonl&refresh=0.1#v=1&tab=rollouts&flat=1");
  await page.getByLabel("Sort").selectOption("Latest first");
  await expect(page.locator("button.list-row").first()).toContainText("Prompt 3.0");
  await page.locator(".list").evaluate((list) => (list.scrollTop = list.scrollHeight / 2));
  const read = page.locator(".list-row", { hasText: "Answer to Prompt 2.22" });
  const before = await read.boundingBox();
  train(4);
  await expect(page.locator("header")).toContainText("160 rollouts");
  await expect.poll(() => read.boundingBox()).toEqual(before);
});

test("a live run to compare with is followed", async ({ page, viewer, server }) => {
  const live = liveFile(server);
  live.check(10);
  const answers = Array.from({ length: 80 }, (_, at) => check(0, `Question ${at}`, 0.5));
  server.file("/done.jsonl", lines([{ run: { name: "done", status: "complete" } }, ...answers]));
  await viewer.visit("?run=/done.jsonl&against=/live.jsonl&refresh=0.1#v=1&tab=compare");
  await expect(page.getByRole("tabpanel")).toContainText("0.50 against 0.10");
  await expect(page.getByRole("tabpanel").locator(".freshness")).toContainText("Following");
  live.check(90);
  await expect(page.getByRole("tabpanel")).toContainText("0.50 against 0.90");
});

test("the Stop dialog closes when the run ends", async ({ page, server }) => {
  const live = liveFile(server);
  live.check(0);
  const element = '<rollscope-view src="/live.jsonl" refresh="0.1" stoppable></rollscope-view>';
  server.file("/host.html", `<!doctype html><script type="module" src="${SITE}rollscope.js"></script>${element}`);
  await page.goto(`${server.origin}/host.html`);
  await page.getByRole("button", { name: "Stop run" }).click();
  await expect(page.getByRole("button", { name: "Stop the run" })).toBeVisible();
  live.add({ run: { status: "complete" } });
  await expect(page.getByRole("button", { name: "Stop the run" })).toHaveCount(0);
});

test("a followed folder that grows and loses a checkpoint leaves the column mapper alone", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/four-questions.json&refresh=0.1");
  const checkAt = (step) =>
    page.evaluate(
      async ([step, text]) => {
        const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("val", { create: true });
        window.showDirectoryPicker = async () => folder;
        await folder.removeEntry(`global_step_${step - 5}`, { recursive: true }).catch(() => {});
        await folder.getDirectoryHandle(`global_step_${step}`, { create: true });
        const writer = await (await folder.getFileHandle(`${step}.jsonl`, { create: true })).createWritable();
        await writer.write(text);
        await writer.close();
      },
      [step, lines([{ input: "Why?", output: "Because.", score: 1, step }])],
    );
  await checkAt(0);
  await viewer.menu("Open…", "A folder, followed");
  await expect(page.locator(".cell.mean")).toHaveCount(1);
  await viewer.pick(file("scores.csv", "step,question,alpha,beta\n0,Why?,0.25,7\n5,Why?,0.75,9\n"));
  await page.getByLabel("What alpha holds").selectOption("Reward");
  await checkAt(5);
  await expect(page.locator(".cell.mean")).toHaveCount(2);
  await page.getByRole("button", { name: "Open with these columns" }).click();
  await expect(page).toHaveTitle(/scores/);
});
