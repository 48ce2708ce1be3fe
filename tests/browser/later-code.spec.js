// The code that the first grid does not need comes in a second file.

import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";

import { SITE, expect, test } from "./support/test.js";

const REST = `${SITE}rollscope-rest.wasm`;

test("the verdict and the grid need no second file; what does says so, and recovers", async ({
  page,
  viewer,
  server,
}) => {
  server.route(REST, (_, response) => response.writeHead(503).end());
  await viewer.visit();
  await expect(page.getByRole("heading", { name: "Real gain; flat after 70" })).toBeVisible();
  await expect(page.locator(".plot .line").first()).toBeAttached();
  await page.locator("#cell-0-1").click();
  await expect(page.locator(".unloaded")).toContainText("HTTP 503");
  server.route(REST, undefined);
  await page.locator(".unloaded").getByRole("button", { name: "Try again" }).click();
  await expect(page.locator(".answer")).toHaveCount(8);
});

test("each format, as the first thing opened, gives the page the report of the command line", async ({
  page,
  viewer,
  server,
}) => {
  test.slow();
  server.file(
    "/empty.html",
    `<!doctype html><script type="module" src="${SITE}rollscope.js"></script><rollscope-view>`,
  );
  const formats = readdirSync("tests/formats").filter(
    (name) => ![".gitattributes", "dataset", "table-ambiguous"].includes(name),
  );
  for (const folder of formats.map((name) => `tests/formats/${name}`)) {
    await page.goto(`${server.origin}/empty.html`);
    await viewer.pickFolder(folder);
    await expect(page.locator("header")).toContainText(/files? read|skipped/);
    const { counts, curves, verdict } = JSON.parse(
      execFileSync("target/release/rollscope", ["report", "--json", folder]),
    );
    expect(await viewer.report(), folder).toMatchObject({ counts, curves, verdict: { outcome: verdict.outcome } });
  }
});
