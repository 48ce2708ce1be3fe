// The code that a plain run fetches, and the modules that only some runs need.

import { gzippedKB, isCode } from "../tests/browser/support/download.js";

export async function code({ page, server }) {
  await page.goto(`${server.origin}/index.html`);
  await page.locator("#cell-0-1").waitFor();
  const fetched = new Set(server.requests.map(({ path }) => path.slice(1)));
  fetched.delete("bench.html");
  return [
    {
      what: "Gzipped code that a plain run fetches",
      value: gzippedKB([...fetched].filter(isCode)),
      unit: " KB",
      bar: 1500,
    },
    { what: "Fetched for a Parquet file", value: gzippedKB(["rollscope-parquet.wasm"]), unit: " KB" },
    { what: "Fetched for Markdown", value: gzippedKB(["rollscope-markdown.wasm"]), unit: " KB" },
  ];
}
