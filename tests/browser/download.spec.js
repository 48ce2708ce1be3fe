// How much code a viewer fetches, and when.

import { gzippedKB, isCode } from "./support/download.js";
import { SITE, expect, test } from "./support/test.js";

const BUDGET_KB = 1500;
/** The code is over its budget. Until it is under, this keeps it from growing unseen. */
const CEILING_KB = 2120;

const codeFetched = (server) =>
  [...new Set(server.requests.map(({ path }) => path.replace(SITE, "") || "index.html"))].filter(isCode);
const modulesFetched = (server) => codeFetched(server).filter((name) => name.endsWith(".wasm"));

async function openTranscript(page, viewer) {
  await viewer.visit();
  await page.locator("#cell-0-1").click();
  await page.locator(".answer").first().click();
  await expect(page.locator(".turn.model")).toBeVisible();
}

async function plainRunKB(page, viewer, server) {
  await openTranscript(page, viewer);
  for (const tab of ["Training", "Rollouts", "Compare", "Dataset", "Logs"]) await viewer.tab(tab);
  return gzippedKB(codeFetched(server));
}

test("all the code that a plain run fetches is within the budget @missed", async ({ page, viewer, server }) => {
  expect(await plainRunKB(page, viewer, server)).toBeLessThanOrEqual(BUDGET_KB);
});

test("a plain run fetches one module, and stays under the ceiling", async ({ page, viewer, server }) => {
  expect(await plainRunKB(page, viewer, server)).toBeLessThanOrEqual(CEILING_KB);
  expect(modulesFetched(server)).toEqual(["rollscope.wasm"]);
});

test("Markdown fetches its own module, and not Parquet's", async ({ page, viewer, server }) => {
  await openTranscript(page, viewer);
  await page.getByRole("button", { name: "Markdown" }).click();
  await expect(page.locator(".turn.model .markdown")).not.toBeEmpty();
  expect(modulesFetched(server)).toEqual(["rollscope.wasm", "rollscope-markdown.wasm"]);
});

test("Parquet fetches its own module, and tries again after a failure", async ({ page, viewer, server }) => {
  await viewer.visit();
  server.route(`${SITE}rollscope-parquet.wasm`, (_, response) => response.writeHead(503).end());
  const open = () =>
    viewer.element.evaluate(
      (view, url) => view.open(url),
      "/tests/formats/trl-folder/completions/completions_00000.parquet",
    );
  await expect(open()).rejects.toThrow("HTTP 503");
  server.route(`${SITE}rollscope-parquet.wasm`, undefined);
  await open();
  await expect(page.locator("header")).toContainText("rollouts");
  expect(modulesFetched(server)).toEqual(["rollscope.wasm", "rollscope-parquet.wasm"]);
});
