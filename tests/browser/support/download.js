// The size of the site's code, for the budget's test and the benchmark.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

export const DIST = process.env.ROLLSCOPE_DIST ?? "dist";

/** `name` is a path within the site. */
export const isCode = (name) => /^[^/]+\.(html|css|js|wasm)$/.test(name);

export const gzippedKB = (names) =>
  names.reduce((sum, name) => sum + gzipSync(readFileSync(join(DIST, name)), { level: 9 }).length / 1000, 0);
