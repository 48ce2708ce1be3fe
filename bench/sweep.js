// A sweep of many runs, beside the same bytes as one run, and beside a part of itself.
/* global fresh, timed, view, within */

import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { kept, median } from "./harness.js";

const [RUNS, SEEDS, STEPS, METRICS] = [500, 5, 300, 200];
const ROUNDS = 3;

/** The same numbers at every call. */
function noise(seed) {
  let state = seed + 1;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/** A simulated verl log. Its steps are numbered from `firstStep`, and validation comes at every tenth. */
function log(run, firstStep, steps = STEPS, metrics = METRICS) {
  const random = noise(run);
  const value = (level) => Number((level + 0.02 * random()).toFixed(5));
  let text = "";
  for (let at = 1; at <= steps; at++) {
    const level = 0.3 + (0.3 * at) / steps;
    const data = { "critic/score/mean": value(level), "actor/entropy": value(1 - level) };
    for (let metric = 2; metric < metrics; metric++) data[`other/metric_${metric}`] = value(1);
    if (at % 10 === 0) data["val-core/math/acc/mean@1"] = value(level);
    text += `${JSON.stringify({ step: firstStep + at, data })}\n`;
  }
  return text;
}

function folder(name, count, nameOf, textOf) {
  const path = kept(name, (draft) => {
    mkdirSync(draft, { recursive: true });
    for (let at = 0; at < count; at++) writeFileSync(join(draft, nameOf(at)), textOf(at));
  });
  return readdirSync(path).map((file) => join(path, file));
}

const seeded = (run) => `lr${Math.floor(run / SEEDS) + 1}e-6_seed${run % SEEDS}.jsonl`;
const numbered = (at) => `${at + 1}.jsonl`;
const wideSweep = () => folder("sweep", RUNS, seeded, (run) => log(run, 0));
const oneLongRun = () => [
  kept("sweep-as-one.jsonl", (draft) => {
    writeFileSync(draft, "");
    for (let run = 0; run < RUNS; run++) appendFileSync(draft, log(run, run * STEPS));
  }),
];
const smallRuns = (count) => folder(`runs-${count}`, count, seeded, (run) => log(run, 0, 30, 10));

/** One run's rollouts, in a file for each step. */
const stepFiles = (count) =>
  folder(`steps-${count}`, count, numbered, (at) => {
    const row = (prompt) => ({ input: `Q${prompt}`, output: `A${at}`, score: (at + prompt) % 2, step: at + 1 });
    return [0, 1, 2, 3].map((prompt) => `${JSON.stringify(row(prompt))}\n`).join("");
  });

/** The time until the first screen is painted, which must be that of `runs` runs. */
async function opening({ page, pick }, files, runs) {
  await pick(files);
  const { time, title } = await page.evaluate(async () => {
    await fresh();
    const time = await timed(() => view.open(document.querySelector("body > input").files));
    return { time, title: within(".ranking tbody tr") && within("h1").textContent };
  });
  assert.equal(title, runs > 1 ? `${runs.toLocaleString("en")} runs` : null);
  await page.evaluate(() => view.remove());
  await page.requestGC();
  return time;
}

async function ratio(bench, ours, floor) {
  const rounds = [];
  for (let done = 0; done < ROUNDS; done++)
    rounds.push([await opening(bench, ...ours), await opening(bench, ...floor)]);
  const [first, second] = [0, 1].map((side) => Math.round(median(rounds.map((round) => round[side]))));
  return { value: median(rounds.map(([a, b]) => a / b)), unit: "×", detail: `${first} ms to ${second} ms` };
}

export async function sweep(bench) {
  // Before anything else, since the peak never falls.
  await opening(bench, wideSweep(), RUNS);
  const peakMiB = await bench.rendererPeakMiB();
  return [
    { what: "500 runs of 300 steps and 200 metrics: renderer peak memory", value: peakMiB, unit: " MiB", bar: 600 },
    {
      what: "`open()` of them to their ranking, against the same bytes as one run",
      ...(await ratio(bench, [wideSweep(), RUNS], [oneLongRun(), 1])),
      bar: 2,
    },
    {
      what: "`open()`, 2,000 small runs against 500",
      ...(await ratio(bench, [smallRuns(2000), 2000], [smallRuns(500), 500])),
      bar: 5,
      goal: 4,
    },
    {
      what: "`open()`, one run in 5,000 files against 500",
      ...(await ratio(bench, [stepFiles(5000), 1], [stepFiles(500), 1])),
      bar: 12,
      goal: 10,
    },
  ];
}
