import { execFileSync } from "node:child_process";

import { RUN_PATH, castformRoutes } from "./support/castform.js";
import { serve } from "./support/server.js";
import { SITE, expect, test } from "./support/test.js";

test("the example runs are a sweep, from which any can be read or compared", async ({ page, viewer, server }) => {
  await viewer.visit("?run=runs/sweep.json#tab=logs");
  expect(server.requests.filter(({ path }) => path.endsWith(".gz"))).toHaveLength(1);
  await viewer.tab("Runs");
  await expect(page.getByRole("heading", { name: /^healthy ranks first/ })).toBeVisible({ timeout: 60_000 });
  await page.getByRole("region", { name: "Questions by settings" }).locator(".chip").first().click();
  await expect(page.locator(".answer").first()).toBeVisible();

  await page.goBack();
  const row = (name) => page.getByRole("region", { name: "Runs" }).getByRole("row", { name });
  await row(/^hacked/)
    .getByRole("button", { name: "Compare" })
    .click();
  await row(/^healthy/)
    .getByRole("button", { name: "With this" })
    .click();
  await expect(page.getByRole("heading", { name: "Worse than healthy" })).toBeVisible();
  await page.reload();
  await expect(page.locator(".advice")).toContainText("hacked scores 0.44 against 0.80");
});

test("a listed run that could not be fetched says so, and is tried again", async ({ page, viewer, server }) => {
  const runs = [
    { name: "first", url: `.${SITE}runs/four-questions.json` },
    { name: "late", url: "late.jsonl" },
  ];
  server.file("/index.json", JSON.stringify({ format: "rollscope-index", version: 1, runs }));
  await viewer.visit("?run=/index.json&refresh=0");
  const late = page.getByRole("region", { name: "Runs" }).getByRole("button", { name: "late", exact: true });
  await late.click();
  await expect(page.getByRole("alert")).toContainText("there is nothing at that address");
  server.file("/late.jsonl", JSON.stringify({ step: 0, split: "eval", prompt: "Late?", reward: 1 }));
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.locator(".grid-body .label")).toHaveText("Late?");
});

test("a packed run shows its grid before any transcript is fetched, and then everything else", async ({
  page,
  viewer,
}) => {
  const folder = test.info().outputPath("packed");
  execFileSync("target/release/rollscope", ["pack", "examples/runs/healthy/rollouts.jsonl.gz", "-o", folder]);
  const store = await serve({ "/": folder }, { "access-control-allow-origin": "*" });
  await viewer.visit();
  const [report, found] = [await viewer.report(), await viewer.element.evaluate((view) => view.search("Lima"))];

  await viewer.visit(`?run=${store.origin}/run.json`);
  // Leads take the transcripts, which a pack gives only on request.
  expect(await viewer.report()).toEqual({ ...report, leads: null, advantaged: null });
  await expect(page.getByRole("button", { name: "Look for hints" })).toBeAttached();
  const fetchedForGrid = store.requests.length;
  await page.locator("#cell-0-1").click();
  await expect(page.locator(".answer").first()).toContainText("Italy");
  expect(store.requests.length).toBeGreaterThan(fetchedForGrid);
  expect(await viewer.element.evaluate((view) => view.search("Lima"))).toEqual(found);
  expect(store.requests.filter(({ headers }) => headers.range)).toEqual([]);
  store.close();
});

test("a Castform run is read with a token that stays in memory", async ({ page, viewer, server }) => {
  const [api, token] = [await serve({}), "not-a-real-token"];
  api.route("*", castformRoutes({ token }));
  await viewer.visit(`?run=${api.origin}${RUN_PATH}`);
  await page.getByRole("button", { name: "Enter a token" }).click();
  await page.getByLabel("Bearer token").fill(token);
  await page.keyboard.press("Enter");
  await expect(page.locator(".cell.mean")).toHaveText(["0.13", "0.44", "0.75"]);
  expect(api.requests.filter(({ path }) => /rollouts\/.+\/details/.test(path))).toEqual([]);

  await page.locator("#cell-1-2").click();
  await page.locator(".answer").first().click();
  await expect(page.locator(".turn .text")).toHaveText(["Name a mountain, in one word.", "Attempt 1 at q1, step 5"]);
  await viewer.tab("Compare");
  await expect(page.locator(".advice")).toContainText("0.75 against 0.50 for large-model");

  const kept = await viewer.element.evaluate(async (view) => [
    location.href,
    view.state,
    document.cookie,
    JSON.stringify([localStorage, sessionStorage]),
    await (await view.export("json")).text(),
  ]);
  expect(JSON.stringify([kept, server.requests, api.requests.map(({ url }) => url)])).not.toContain(token);
  api.close();
});

test("a large Castform run fetches one training prompt when it is opened, and all when asked", async ({
  page,
  viewer,
}) => {
  const api = await serve({});
  api.route("*", castformRoutes({ token: "t", trainingPrompts: 240, latestStep: 1 }));
  await viewer.visit("?run=runs/four-questions.json");
  await viewer.element.evaluate((view, url) => {
    view.fetcher = (url, init) => fetch(url, { ...init, headers: { ...init.headers, authorization: "Bearer t" } });
    return view.open(url);
  }, api.origin + RUN_PATH);
  await viewer.tab("Rollouts");
  await page.getByRole("button", { name: "Train", exact: true }).click();
  await page.getByRole("button", { name: /^Training task 3…/ }).click();
  await page.locator(".heatmap .grid .cell").last().click();
  await expect(page.locator(".turn.model")).toContainText("Attempt 1 at t3, step 1");
  expect(
    api.requests.filter(({ url, headers }) => headers.authorization && url.includes("heatmap?mode=train")),
  ).toHaveLength(1);
  await page.getByRole("button", { name: "Fetch all training rollouts" }).click();
  await expect(page.locator("header")).toContainText("488 rollouts");
  api.close();
});
