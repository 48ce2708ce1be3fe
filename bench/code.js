// The code that is fetched before the first grid.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { DIST } from "./harness.js";

export async function code({ page, server }) {
  await page.goto(`${server.origin}/index.html`);
  await page.locator("#cell-0-1").waitFor();
  const files = new Set(
    server.requests.map(({ path }) => path).filter((path) => /^\/(rollscope|page|index)/.test(path)),
  );
  const bytes = [...files].reduce(
    (sum, path) => sum + gzipSync(readFileSync(join(DIST, path)), { level: 9 }).length,
    0,
  );
  return [
    { what: "Gzipped code fetched before the first grid", value: bytes / 1000, unit: " KB", bar: 750, goal: 450 },
  ];
}
