// The code that is fetched before the first grid, and after it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { DIST } from "./harness.js";

const REST = "/rollscope-rest.wasm";
const gzippedKB = (path) => gzipSync(readFileSync(join(DIST, path)), { level: 9 }).length / 1000;

export async function code({ page, server }) {
  // Never answered, so the grid cannot have used it.
  server.route(REST, () => {});
  await page.goto(`${server.origin}/index.html`);
  await page.locator("#cell-0-1").waitFor();
  const paths = new Set(server.requests.map(({ path }) => path));
  const first = [...paths].filter((path) => /^\/(rollscope|page|index)/.test(path) && path !== REST);
  const value = first.reduce((sum, path) => sum + gzippedKB(path), 0);
  return [
    { what: "Gzipped code fetched before the first grid", value, unit: " KB", bar: 750, goal: 450 },
    { what: "Fetched after it: other tabs and importers", value: gzippedKB(REST), unit: " KB" },
    { what: "Fetched on demand: Parquet and Markdown", value: gzippedKB("/rollscope-extras.wasm"), unit: " KB" },
  ];
}
