import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

import { SITE, check, expect, row, test } from "./support/test.js";

const FOUR = "?run=runs/four-questions.json";

test("the page opens on healthy, with the curves that its trainer logged", async ({ page, viewer, server }) => {
  await viewer.visit();
  await expect(page.getByRole("heading", { name: "Real gain", exact: true })).toBeVisible();
  const { curves } = await viewer.report();
  const logged = JSON.parse(readFileSync("examples/runs/healthy/expected.json")).mean_reward;
  for (const split of ["train", "eval"]) {
    expect(curves[split].map(({ step }) => String(step))).toEqual(Object.keys(logged[split]));
    for (const { step, mean_reward } of curves[split]) expect(mean_reward).toBeCloseTo(logged[split][step], 6);
  }
  await expect(page.locator(".verdict svg .note")).toHaveText(["step 0"]);
  const own = [
    "",
    "icon.svg",
    "page.css",
    "page.js",
    "rollscope.js",
    "rollscope.wasm",
    "rollscope-worker.js",
    "runs/healthy.jsonl.gz",
  ];
  expect(own.map((name) => SITE + name)).toEqual(expect.arrayContaining(server.requests.map(({ path }) => path)));
});

test("the page and the command line give one report", async ({ viewer }) => {
  await viewer.visit("?run=runs/hacked.jsonl.gz");
  const printed = execFileSync("target/release/rollscope", [
    "report",
    "--json",
    "examples/runs/hacked/rollouts.jsonl.gz",
  ]);
  const rounded = (text) =>
    JSON.parse(text, (_, value) => (typeof value === "number" ? Number(value.toPrecision(12)) : value));
  expect(rounded(JSON.stringify(await viewer.report()))).toEqual(rounded(printed));
});

test("four-questions reads as its reference does, and each mark explains itself", async ({ page, viewer }) => {
  await viewer.visit();
  await page.getByRole("button", { name: "four-questions" }).click();
  await expect(page.getByRole("heading", { name: "Real gain; flat after 15" })).toBeVisible();
  await expect(page).toHaveURL(/run=runs%2Ffour-questions\.json/);
  await expect(page.locator(".cell.mean")).toHaveText([
    "0.63",
    "0.75",
    "0.66",
    "0.91",
    "0.92",
    "0.50",
    "0.67",
    "0.54",
    "0.88",
    "0.90",
  ]);
  await expect(page.locator(".grid-body .reading")).toHaveText([
    "Learning, levels off after 15",
    "Learning",
    "One bad sample at 10",
    "Ceiling: says nothing",
  ]);
  await expect(
    page.getByRole("columnheader", { name: "Step 15: the checkpoint to keep. It was saved." }),
  ).toBeVisible();
  await page.locator(".cell.dip").hover();
  await expect(page.getByRole("tooltip")).toContainText(/0\.32.*0\.94/s);
  await page.mouse.move(0, 0);
  await page.getByRole("grid").focus();
  for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
  await expect(page.getByRole("tooltip")).toContainText(/Step 0: 1\.00.*\n.+/s);
});

test("the grid filters by reading, searches and sorts by gain", async ({ page, viewer }) => {
  await viewer.visit(FOUR);
  const questions = page.locator(".grid-body .label");
  await page.getByRole("button", { name: "Learning 2" }).click();
  await expect(questions).toHaveText([/slides/, /guests/]);
  await page.getByRole("button", { name: "Learning 2" }).click();
  await page.getByLabel("Sort questions").selectOption("Least gain first");
  await expect(questions).toHaveText([/password/, /importer/, /guests/, /slides/]);
  await page.getByLabel("Search questions").fill("PASSWORD");
  await expect(questions).toHaveText([/password/]);
});

test("a missing cell and an unscored cell are not zeros", async ({ page, viewer }) => {
  await viewer.show([check(0, "a", 0), check(0, "b", null), check(5, "a", 1)]);
  await expect(page.locator(".grid-body .cell")).toHaveText(["0.00", "1.00", "n/a", "–"]);
  await expect(page.locator(".cell.mean")).toHaveText(["0.00", "1.00"]);
});

test("a cell leads to a transcript, which survives reload and Back", async ({ page, viewer }) => {
  await viewer.visit();
  await page.locator("#cell-0-1").click();
  await expect(page.locator(".answer")).toHaveCount(8);
  await page.locator(".answer").first().click();
  const side = page.getByRole("complementary");
  await expect(side.locator(".sum")).toHaveText("0.60 (correct) + 0.25 (concise) + 0.15 (format) = 1.00");
  await page.reload();
  await expect(side.locator(".turn .text")).toHaveText([
    /brief assistant/,
    /Colosseum\?/,
    /country of Italy/,
    "The Colosseum is in Italy.",
  ]);
  await page.goBack();
  await expect(side.getByRole("heading", { name: "Answers at step 0" })).toBeVisible();
  await side.getByRole("button", { name: "Timeline" }).click();
  await expect(side.locator(".checks > li")).toHaveCount(19);
  await expect(side.locator(".reference")).toContainText("The Colosseum is in Italy.");
});

test("a large grid draws only what is in view, under heads that stick", async ({ page, viewer }) => {
  const cells = Array.from({ length: 400 * 100 }, (_, at) =>
    check(Math.floor(at / 400), `Question ${at % 400}`, (at % 400) / 400),
  );
  await viewer.show(cells);
  await page.getByRole("grid").focus();
  await page.keyboard.press("Control+End");
  await expect(page.getByRole("rowheader", { name: "Question 399" })).toBeInViewport();
  await expect(page.getByRole("columnheader", { name: "Step 99" })).toBeInViewport();
  await expect(page.getByRole("rowheader", { name: "Validation reward (mean)" })).toBeInViewport();
  expect(await page.locator(".cell").count()).toBeLessThan(2000);
});

test("a finding is marked on the chart and leads to its rollouts", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/hacked.jsonl.gz");
  await expect(page.locator(".verdict svg .note").first()).toHaveText("overfitting");
  await page.getByRole("button", { name: /^More/ }).click();
  await page.getByRole("button", { name: "Read the longest answers" }).click();
  await expect(page.getByRole("button", { name: "Step 60 ×" })).toBeVisible();
  await expect(page.locator("button.list-row").first()).toContainText("80 tokens");
});

test("with no validation, the page opens on Training and claims no gain", async ({ page, viewer }) => {
  await viewer.show([row(1, "a", 0.2), row(2, "a", 0.9)]);
  await expect(page.getByRole("tab", { name: "Training" })).toHaveAttribute("aria-selected", "true");
  await viewer.tab("Validation");
  await expect(page.locator(".verdict")).toContainText(/training reward alone/i);
  await expect(page.getByRole("heading", { name: "No validation answers" })).toBeVisible();
});

test("each validation set gets a verdict, and narrows the grid", async ({ page, viewer }) => {
  const set = (name, gain) =>
    [0, 10].flatMap((step) =>
      Array.from({ length: 12 }, (_, at) =>
        check(step, `${name} ${at}`, 0.3 + (step ? gain + (at % 2 ? 0.02 : -0.02) : 0), {
          tags: { validation_set: name },
        }),
      ),
    );
  await viewer.show([...set("algebra", 0.4), ...set("poetry", 0)]);
  await expect(page.locator(".sets .pill")).toHaveText(["No clear gain", "Real gain"]);
  await page.getByRole("button", { name: "poetry", exact: true }).click();
  await expect(page.locator(".grid-body .label")).toHaveText(Array(12).fill(/poetry/));
});

test("healthy beats the baseline, question by question", async ({ page, viewer }) => {
  await viewer.visit();
  await viewer.tab("Compare");
  await page.getByRole("button", { name: "Example: baseline" }).click();
  await expect(page.locator(".advice")).toHaveText(
    "At step 90, healthy scores 0.80 against 0.64 for baseline, over 40 matched questions.",
  );
  await expect(page.getByRole("row", { name: /eval_samples 8 1/ })).toBeVisible();
  await page.getByLabel("Step of this run").selectOption("at step 0");
  await page.locator("button.list-row").first().click();
  await page.reload();
  await expect(page.locator(".advice")).toContainText("At step 0, healthy scores 0.47");
  await expect(page.locator(".beside .turn.model")).toHaveCount(2);
});

test("a comparison points out a best check that wins where the final one does not", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/high-lr.jsonl.gz&against=runs/baseline.jsonl.gz#tab=compare");
  await page.getByRole("button", { name: "Compare step 25" }).click();
  await expect(page.getByRole("heading", { name: "Better than baseline" })).toBeVisible();
});
