// Takes the README's screenshots, of the example runs in `dist/`.

import { chromium } from "@playwright/test";

import { chromiumOptions } from "./support/browsers.js";
import { serve } from "./support/server.js";

/** Each with its address, and with what appears last there. */
const SCREENSHOTS = {
  grid: ["?run=runs/hacked.jsonl.gz", ".leads"],
  deepdive: [
    "?run=runs/hacked.jsonl.gz#tab=rollouts&prompt=eval:eval-fact-15&split=eval&rollout=eval:60:1:eval-fact-15",
    ".turn.model",
  ],
  sweep: ["?run=runs/sweep.json", ".run-table"],
};

const server = await serve({ "/": "dist" });
const browser = await chromium.launch(chromiumOptions);
for (const [name, [address, last]] of Object.entries(SCREENSHOTS)) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 850 } });
  await page.goto(`${server.origin}/${address}`);
  await page.locator(last).waitFor();
  await page.waitForTimeout(1000);
  await page.screenshot({ path: `docs/${name}.png` });
}
await browser.close();
server.close();
