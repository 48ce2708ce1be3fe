// Opening the files that trainers write, each beside the same rollouts as Rollscope's rows in the same round.
/* global fresh, picked, pickedFolder, timed, view */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { converted, kept, median, simulated } from "./harness.js";

const ROUNDS = 5;

/** Picks a file or a folder, and returns a function that opens it in the viewer. */
async function opener({ page, pick, pickFolder }, path) {
  const isFolder = statSync(path).isDirectory();
  await (isFolder ? pickFolder(path) : pick(path));
  await page.evaluate(() => fresh());
  return () => page.evaluate((isFolder) => timed(() => view.open(isFolder ? pickedFolder() : picked())), isFolder);
}

const rolloutsOpen = (page) => page.evaluate(async () => (await view.report()).counts.rollouts);

async function timeOpening(bench, path, thousands) {
  const open = await opener(bench, path);
  await bench.page.requestGC();
  const before = await bench.processorMs();
  const clock = await open();
  const processor = (await bench.processorMs()) - before;
  assert.equal(await rolloutsOpen(bench.page), thousands * 1000, path);
  return { clock, processor };
}

async function beside(bench, path, thousands, measure) {
  const [theirs, ours] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push((await timeOpening(bench, simulated(thousands), thousands))[measure]);
    theirs.push((await timeOpening(bench, path, thousands))[measure]);
  }
  return {
    value: median(theirs.map((ms, round) => ms / ours[round])),
    unit: "×",
    detail: `${Math.round(median(theirs))} ms to ${Math.round(median(ours))} ms`,
  };
}

export async function trainers(bench) {
  const gzipped = kept("50k.jsonl.gz", (path) => writeFileSync(path, gzipSync(readFileSync(simulated(50)))));
  const cases = [
    ["a verl folder", converted("verl", 50, "verl"), 50, "clock", 2.5, 1.3],
    ["a CSV", converted("csv", 50, "table.csv"), 50, "clock", 2.5, 1.3],
    ["an Inspect log of 20,000 samples", converted("inspect", 20, "log.eval"), 20, "clock", 6, 3],
    ["TRL's Parquet files, in processor time", converted("trl", 50, "trl"), 50, "processor", 5, 3],
    ["gzipped rows, in processor time", gzipped, 50, "processor", 3, 2],
  ];
  const results = [];
  for (const [name, path, thousands, measure, bar, goal] of cases) {
    results.push({ what: `Opening ${name}`, ...(await beside(bench, path, thousands, measure)), bar, goal });
  }
  return results;
}

async function openAndSearch(bench, path, thousands) {
  await (
    await opener(bench, path)
  )();
  assert.equal(await rolloutsOpen(bench.page), thousands * 1000);
  assert.deepEqual(await bench.page.evaluate(() => view.search("zugzwang")), { count: thousands / 10 });
  return bench.peakMemory();
}

export async function parquet(bench) {
  const peak = await openAndSearch(bench, converted("parquet", 300, "table.parquet"), 300);
  return [{ what: "Peak memory: one Parquet file, 1 GiB unpacked, after a search", ...peak, bar: 800, goal: 400 }];
}

export async function dumps(bench) {
  const peak = await openAndSearch(bench, converted("verl", 500, "verl"), 500);
  return [{ what: "Peak memory: 2 GB of verl dumps, after a search", ...peak, bar: 1024, goal: 700 }];
}

export async function files(bench) {
  const folder = kept("10000-files", (path) => {
    mkdirSync(path);
    for (let step = 1; step <= 10_000; step++) {
      const record = { input: "p", output: "a", score: step % 2, step };
      writeFileSync(join(path, `${step}.jsonl`), `${JSON.stringify(record)}\n`);
    }
  });
  const open = await opener(bench, folder);
  let clock;
  const task = await bench.longestTask(async () => (clock = await open()));
  assert.equal(await rolloutsOpen(bench.page), 10_000);
  const detail = `${task.detail}; open at ${(clock / 1000).toFixed(1)} s`;
  return [{ what: "Longest main-thread task: taking 10,000 files", ...task, detail }];
}

/** Whether removing a viewer gives its memory back. A leak would grow as much in the later rounds as in the first. */
export async function removal(bench) {
  const held = [];
  for (let round = 0; round <= 100; round++) {
    await (
      await opener(bench, simulated(5))
    )();
    if (round % 50) continue;
    await bench.page.evaluate(() => (view.remove(), (window.view = undefined)));
    for (let pass = 0; pass < 5; pass++) {
      await bench.page.requestGC();
      await bench.page.waitForTimeout(1000);
    }
    held.push(Math.round(await bench.rendererMiB()));
  }
  return [
    {
      what: "Growth of the renderer over a second 50 rounds of opening and removing",
      value: held[2] - held[1],
      unit: " MiB",
      detail: `it holds ${held.join(", ")} MiB after 1, 51 and 101`,
    },
  ];
}

/** It needs no browser. */
export function pack() {
  const speeds = [simulated(50), converted("verl", 50, "verl")].map((path) => {
    const bytes = Number(execFileSync("du", ["-sb", path]).toString().split("\t")[0]);
    const times = Array.from({ length: 3 }, () => {
      const folder = mkdtempSync(join(tmpdir(), "rollscope-pack-"));
      const start = performance.now();
      execFileSync("target/release/rollscope", ["pack", path, "-o", folder]);
      const seconds = (performance.now() - start) / 1000;
      rmSync(folder, { recursive: true });
      return seconds;
    });
    return { value: bytes / 1e6 / median(times), unit: " MB/s", bar: 60, goal: 150 };
  });
  return [
    { what: "`pack`, of rows", ...speeds[0] },
    { what: "`pack`, of a verl folder", ...speeds[1] },
  ];
}
