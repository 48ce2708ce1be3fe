// Opening and searching, each beside the floor for that file in the same round.
/* global within, fresh, picked, timed, until, view */

import assert from "node:assert/strict";

import { median, simulated } from "./harness.js";

const ROUNDS = 5;

/** Runs in the page. */
async function round(parses) {
  const stream = await timed(async () => {
    const reader = picked().stream().getReader();
    while (!(await reader.read()).done);
  });
  const parse = await timed(async () => {
    if (!parses) return;
    const text = await picked().text();
    return picked().name.endsWith(".jsonl")
      ? text
          .trimEnd()
          .split("\n")
          .map((line) => JSON.parse(line))
      : JSON.parse(text);
  });
  await fresh();
  const open = await timed(() => view.open(picked()));
  let found;
  const search = await timed(async () => (found = (await view.search("zugzwang")).count));
  const common = await timed(() => view.search("therefore"));
  return { stream, parse, open, search, common, found };
}

async function rounds({ page, pick }, path, count, parses) {
  await pick(path);
  const all = [];
  for (let done = 0; done < count; done++) {
    all.push(await page.evaluate(round, parses));
    await page.requestGC();
  }
  const middle = (name) => median(all.map((each) => each[name]));
  return {
    found: all[0].found,
    middle,
    ratio: (a, b) => ({
      value: median(all.map((each) => each[a] / each[b])),
      unit: "×",
      detail: `${Math.round(middle(a))} ms to ${Math.round(middle(b))} ms`,
    }),
  };
}

export async function reading(bench) {
  const [rows, document, large] = [
    await rounds(bench, simulated(50), ROUNDS, true),
    await rounds(bench, simulated(50, "json"), ROUNDS, true),
    await rounds(bench, simulated(500), 3, false),
  ];
  assert.deepEqual([rows.found, document.found, large.found], [5, 5, 50]);
  return [
    { what: "`open()`, 50,000 rows, against `text()` and `JSON.parse`", ...rows.ratio("open", "parse"), bar: 0.6 },
    { what: "`open()`, the same as one document", ...document.ratio("open", "parse"), bar: 0.6 },
    { what: "`open()`, rows, against a bare `stream()`", ...rows.ratio("open", "stream"), goal: 1.5 },
    { what: "`search()` for a rare word, against the bare read", ...rows.ratio("search", "stream"), bar: 2, goal: 1.2 },
    { what: "`search()` for a word in every rollout", ...rows.ratio("common", "stream"), bar: 2, goal: 1.2 },
    {
      what: "Time per rollout at ten times the size",
      value: large.middle("open") / rows.middle("open") / 10,
      unit: "×",
      bar: 1.2,
      goal: 1,
    },
  ];
}

export async function million({ page, pick, longestTask, rendererPeakMiB }) {
  await pick(simulated(1100));
  await page.evaluate(() => fresh());
  let times;
  const loadingTask = await longestTask(async () => {
    times = await page.evaluate(() =>
      Promise.all([timed(() => view.open(picked())), timed(() => until(() => within("#cell-0-1")))]),
    );
  });
  await page.getByText(/^Leads|^No hints/).waitFor({ state: "attached" });

  const clicks = await page.evaluate(async () => {
    const all = [];
    view.state = "tab=rollouts";
    await until(() => within("button.list-row .chip"));
    within("button.list-row").click();
    await until(() => within(".heatmap [data-row='7'] .cell"));
    for (let row = 0; row < 7; row++) {
      const before = within(".turn.model")?.textContent;
      all.push(
        await timed(
          () => (
            within(`.heatmap [data-row='${row}'] .cell`).click(),
            until(() => within(".turn.model")?.textContent !== before)
          ),
        ),
      );
    }
    return all;
  });
  let filters;
  const filteringTask = await longestTask(async () => {
    filters = await page.evaluate(async () => {
      const all = [];
      for (const step of [100, 500, 900, 1300, 1700]) {
        const state = `tab=rollouts&split=both&flat=1&q=${encodeURIComponent(`correct > 0.5 and concise < 0.1 and step >= ${step}`)}`;
        const isListed = () =>
          within("button.list-row .figure")?.textContent === `step ${step}` &&
          /rollouts/.test(within(".count").textContent);
        all.push(await timed(() => ((view.state = state), until(isListed))));
      }
      return all;
    });
  });
  assert.deepEqual(await page.evaluate(() => view.search("zugzwang")), { count: 110 });
  await page.evaluate(() => (view.state = "tab=rollouts&split=both&flat=1"));
  await page.locator("li[aria-setsize='1100000'] .chip").first().waitFor();
  await page.locator("button.list-row").first().press("End");
  await page.locator("li[aria-posinset='1100000'] button:has(.chip)").click();
  await page.locator(".turn.model", { hasText: "Answer: 1099999" }).waitFor();
  return [
    {
      what: "1.1 million rollouts (4.4 GB): renderer peak memory",
      value: await rendererPeakMiB(),
      unit: " MiB",
      bar: 800,
      goal: 500,
      detail: `first grid at ${(times[1] / 1000).toFixed(1)} s, open at ${(times[0] / 1000).toFixed(1)} s`,
    },
    { what: "Longest main-thread task while loading them", ...loadingTask },
    { what: "Longest main-thread task while filtering them", ...filteringTask },
    { what: "Click on a cell to its transcript", value: median(clicks), unit: " ms", bar: 100, goal: 30 },
    {
      what: "A numeric filter over them, to its first rows",
      value: median(filters),
      detail: `${Math.round(filters[0])} ms the first time`,
      unit: " ms",
      bar: 100,
      goal: 30,
    },
  ];
}
