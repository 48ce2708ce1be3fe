// `make bench`: speed and memory in Chromium, on simulated runs. Name parts to run only those:
//
//     node bench/run.js reading trainers pack

import { cpus, totalmem } from "node:os";

import { code } from "./code.js";
import { withBrowser } from "./harness.js";
import { live } from "./live.js";
import { million, reading } from "./reading.js";
import { smoothness } from "./smoothness.js";
import { sweep } from "./sweep.js";
import { dumps, files, pack, parquet, removal, trainers } from "./trainers.js";

const PARTS = { code, reading, trainers, live, million, parquet, dumps, files, removal, pack, smoothness, sweep };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);

console.log(`${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB\n`);
console.log("| What | Measured | Bar | Goal | |\n|---|---|---|---|---|");
for (const name of chosen) {
  // A browser each, so that one part's memory is not charged to the next.
  for (const { what, value, unit, bar, goal, detail } of await withBrowser(PARTS[name])) {
    const show = (figure) =>
      figure === undefined ? "" : `${unit === "×" ? figure.toFixed(2) : Math.round(figure)}${unit}`;
    // Of a speed, more is better.
    const meets = (target) => (goal > bar ? value >= target : value <= target);
    const byBar = bar === undefined ? "" : meets(bar) ? "meets the bar" : "**misses the bar**";
    const standing = meets(goal) ? "meets the goal" : byBar;
    console.log(
      `| ${what} | ${show(value)}${detail ? ` (${detail})` : ""} | ${show(bar)} | ${show(goal)} | ${standing} |`,
    );
  }
}
