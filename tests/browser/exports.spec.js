import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { check, downloaded, expect, file, lines, row, test } from "./support/test.js";

test("the JSON export reopens to the same report, whatever the run came from", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/four-questions.json");
  // Playwright cannot give Firefox a folder.
  const paths = readdirSync("tests/formats/trl-folder", { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  await viewer.pick(paths.map((entry) => join(entry.parentPath, entry.name)));
  await expect(page.locator("header")).toContainText("16 rollouts");
  const report = await viewer.report();
  await viewer.element.evaluate(async (view) => view.open(await view.export("json")));
  expect(await viewer.report()).toEqual(report);
});

test("a saved page opens from disk at its view, with a closing script tag in a transcript", async ({
  page,
  viewer,
  server,
}) => {
  const completion = "</script><script>document.title = 'ran'</script><!-- ∑";
  await viewer.show(
    [{ run: { name: "saved </title>" } }, check(0, "Why?", 1, { prompt_id: "q", completion })],
    "#v=1&rollout=eval:0:1:q",
  );
  const path = await downloaded(page, () => viewer.menu("Export", "one HTML page"));
  server.close();
  await page.goto(pathToFileURL(path).href);
  await expect(page.locator(".turn.model .text")).toHaveText(completion);
  await expect(page).toHaveTitle("saved </title> · Rollscope");
  await expect(page.locator("[data-engine]")).toHaveAttribute("data-engine", "blob-worker");

  const again = test.info().outputPath("again.html");
  writeFileSync(again, await viewer.element.evaluate(async (view) => (await view.export("html")).text()));
  await page.goto(pathToFileURL(again).href);
  await expect(page.locator(".turn.model .text")).toHaveText(completion);
});

test("a large run may be saved without its training transcripts, and then says so", async ({ page, viewer }) => {
  const training = Array.from({ length: 400 }, (_, at) =>
    row(1 + (at % 4) + 4 * Math.floor(at / 4), "Long", 0.5, { completion: "word ".repeat(16_000) }),
  );
  await viewer.show([check(0, "Why?", 1), ...training]);
  const report = await viewer.report();
  await viewer.menu("Export", "one HTML page");
  await page.goto(
    pathToFileURL(await downloaded(page, () => page.getByRole("button", { name: "Leave them out" }).click())).href,
  );
  await expect(page.getByText("Training transcripts were left out of this export.")).toBeVisible();
  expect(await viewer.report()).toEqual(report);
  await page.locator("#cell-0-1").click();
  await expect(page.locator(".answer")).toContainText("Answer to Why?");
});

test("the grid's CSV is safe in a spreadsheet, and reopens", async ({ page, viewer }) => {
  await viewer.show([
    check(0, "=1+1", 0.25, { prompt_id: "@a" }),
    check(5, "=1+1", -0.5, { prompt_id: "@a" }),
    check(5, 'Say "hi", twice', 1, { prompt_id: "b" }),
  ]);
  const { questions } = await viewer.report();
  const csv = readFileSync(await downloaded(page, () => viewer.menu("Export", "CSV")), "utf8");
  expect(csv).toContain(`"'@a","'=1+1",0.25,-0.5\r\n"b","Say ""hi"", twice",,1\r\n`);
  await expect(page.locator(".toast")).toContainText("may reopen to another verdict");
  await viewer.pick(file("reopened.csv", csv));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(/reopened/);
  expect((await viewer.report()).questions).toEqual(questions);
});

test("a chart saves as SVG and PNG, with its legend", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/four-questions.json");
  const svg = readFileSync(await downloaded(page, () => viewer.menu("Options for the chart", "SVG")), "utf8");
  expect(svg).toMatch(/^<svg xmlns.*>Reward<.*class="line main"[^>]*stroke="rgb\(8, 116, 67\)".*flat from 15/s);
  expect(svg).toMatch(/stroke="rgb\(8, 116, 67\)"[^<]*<text[^>]*>validation</);
  const png = readFileSync(await downloaded(page, () => viewer.menu("Options for the chart", "PNG")));
  expect([png.toString("latin1", 1, 4), png.readUInt32BE(16) > 1000]).toEqual(["PNG", true]);
});

// Playwright cannot give Firefox leave to read the clipboard.
test("the verdict copies as Markdown @chromium", async ({ page, viewer, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await viewer.visit("?run=runs/four-questions.json");
  await viewer.menu("Export", "Markdown");
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain("Real gain; flat after 15");
});

test("the rollouts that a search leaves export as rows that reopen", async ({ page, viewer }) => {
  const prompts = [{ id: "p", messages: [{ role: "user", content: "Why?" }] }];
  const rollouts = ["because", "no idea"].map((completion) => ({ step: 1, prompt_id: "p", completion, reward: 1 }));
  await viewer.show({ format: "rollscope", version: 1, prompts, rollouts }, "#tab=rollouts&q=because");
  const rows = readFileSync(
    await downloaded(page, () => page.getByRole("button", { name: "Export rows" }).click()),
    "utf8",
  );
  expect(JSON.parse(rows)).toMatchObject({ ...rollouts[0], prompt: prompts[0].messages });
  await viewer.pick(file("found.jsonl", lines([JSON.parse(rows)])));
  await expect(page.locator("header")).toContainText("1 rollout");
});
