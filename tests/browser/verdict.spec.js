import { readFileSync } from "node:fs";

import { check, expect, lines, test } from "./support/test.js";

const CASES = "?run=/tests/cases";
const headline = (page) => page.locator(".verdict h2");
const points = (values, every = 1) => values.map((value, at) => ({ step: at * every, value }));
const logged = (scalars, more = {}) => ({ format: "rollscope", version: 1, scalars, ...more });

test("a set that got worse is in the headline, and choosing it turns the whole tab to it", async ({ page, viewer }) => {
  await viewer.visit(`${CASES}/one-set-collapses/run.jsonl.gz`);
  await expect(headline(page)).toHaveText("Real gain; “safety” got worse");
  await expect(page.locator(".sets tbody th").first()).toHaveText("safety");
  await page.getByRole("button", { name: "Show that set" }).click();
  await expect(headline(page)).toHaveText("Worse than the baseline");
  const { sets } = await viewer.report();
  const { final } = sets.find(({ name }) => name === "safety").verdict;
  await expect(page.locator(".grid-row:not(.second) .cell.mean").last()).toHaveText(final.mean.toFixed(2));
  await expect(page.locator(".step.kept")).toHaveCount(0);
  await expect(page.locator(".verdict .legend")).toHaveText("safety");

  await page.locator(".cell.mean").first().click();
  await expect(page.getByRole("tab", { name: "Rollouts" })).toHaveAttribute("aria-selected", "true");
  expect(decodeURIComponent(page.url())).toMatch(/q=tags\.\w+ = "safety"/);
});

test("of nine logged sets, the weakest are drawn and each can be chosen", async ({ page, viewer }) => {
  const set = (at) => [
    `eval/set${at}`,
    {
      mean_reward: points(
        [0, 1, 2, 3, 4].map((check) => 0.1 + check * 0.02 * (9 - at)),
        10,
      ),
    },
  ];
  await viewer.show(logged(Object.fromEntries([0, 1, 2, 3, 4, 5, 6, 7, 8].map(set))));
  await expect(page.locator(".verdict")).toContainText("The 6 weakest of 9 sets are drawn.");
  await expect(page.locator(".sets tbody th").first()).toHaveText("set8");
  await page.getByRole("button", { name: "set0" }).click();
  await expect(page.locator(".verdict .legend")).toHaveText("set0");
  await page.getByRole("button", { name: "Only set0 ×" }).click();
  await expect(page.locator(".verdict .legend li")).toHaveCount(7);
});

test("one logged set is the validation line", async ({ page, viewer }) => {
  await viewer.show(logged({ "eval/gsm8k": { mean_reward: points([0.3, 0.4, 0.5, 0.6, 0.7], 10) } }));
  await expect(page.locator(".verdict .legend")).toHaveText("validation");
});

test("the metric can be switched, and the verdict, the grid, the link and the report follow", async ({
  page,
  viewer,
}) => {
  await viewer.visit("?run=runs/hacked.jsonl.gz#details=1");
  await expect(page.locator(".verdict .findings")).toContainText("The two graders disagree: “concise”");
  await page.getByLabel("Metric to judge").selectOption("Judged by correct");
  await expect(headline(page)).toHaveText(/^Real gain/);
  await expect(page.locator(".cell.mean").first()).toHaveText("0.21");
  await page.reload();
  await expect(page.locator(".tiles")).toContainText("validation “correct”");
  expect((await viewer.report()).verdict.metric).toBe("correct");

  await viewer.visit("?run=runs/four-questions.json#v=1&metric=nothing");
  await expect(page.locator(".verdict")).toContainText("This run has no metric “nothing”");
  await expect(headline(page)).toHaveText("Real gain; flat after 15");
});

test("the tile, the mean row and the star agree with the advice", async ({ page, viewer }) => {
  const rows = [];
  for (const [at, mean] of [0.2, 0.5, 0.8, 0.6, 0.4].entries()) {
    for (let question = 0; question < 20; question++) {
      const answers = Array(question === 0 ? 30 : 1).fill(mean + (question === 0 ? 0.19 : -0.01));
      rows.push(...answers.map((reward) => check(10 * at, `Question ${question}`, reward)));
    }
  }
  await viewer.show({ format: "rollscope", version: 1, rollouts: rows, checkpoints: [{ step: 30 }, { step: 40 }] });
  await expect(page.locator(".tiles dd").first()).toHaveText("0.20 → 0.40");
  await expect(page.locator(".cell.mean")).toHaveText(["0.20", "0.50", "0.80", "0.60", "0.40"]);
  await expect(page.locator(".advice")).toContainText("Keep the step-30 checkpoint: the checks favour step 20");
  await expect(page.locator(".step.kept")).toHaveText("★30");
});

test("a collapse is told in order, and marked on each chart of what was logged", async ({ page, viewer }) => {
  await viewer.visit(`${CASES}/training-collapse-without-validation/checkpoint-120/trainer_state.json`);
  await viewer.tab("Validation");
  await expect(headline(page)).toHaveText("Training reward collapsed from step 91; no validation");
  await expect(page.locator(".verdict .findings")).toContainText(
    "stopped being a number at step 91; reward fell from step 91",
  );
  await page.getByRole("button", { name: "See the curves" }).click();
  const signals = page.getByRole("region", { name: "Signals" });
  await expect(signals.getByRole("heading")).toHaveText(["KL to the reference", "Gradient norm"]);
  await expect(signals.locator("svg .note", { hasText: "91" })).toHaveCount(2);
  await expect(page.getByRole("region", { name: "How training went" })).toContainText("Training reward collapsed");
  await expect(page.getByRole("heading", { name: "Max reward" })).toBeHidden();
});

test("a failed run shows its error wherever its files put it", async ({ page, viewer }) => {
  const run = JSON.parse(readFileSync("examples/runs/four-questions/run.json"));
  const error = { message: "Out of memory", traceback: "Traceback: train.py" };
  for (const failed of [
    { ...run, logs: [], run: { status: "failed", error: error.message, traceback: error.traceback } },
    { ...run, logs: [{ message: "starting" }, error], run: { status: "crashed" } },
    [check(0, "Why?", 1), { run: { status: "failed" }, logs: [{ level: "ERROR", ...error }] }],
  ]) {
    await page.goto("about:blank");
    await viewer.show(failed);
    await expect(page.getByRole("region", { name: "Last error" })).toContainText(/Out of memory.*train\.py/s);
  }
});

test("a comparison of rewards gives the difference in the declared metric too", async ({ page, viewer, server }) => {
  const run = (name, reward, acc) => [
    { run: { name, validation_metric: "acc" } },
    ...Array.from({ length: 20 }, (_, at) => check(0, `Question ${at}`, reward, { components: { acc } })),
  ];
  server.file("/other.jsonl", lines(run("plain", 0.5, 0.75)));
  await viewer.show(run("shaped", 0.9, 0.25), "&against=/other.jsonl#tab=compare");
  await expect(page.getByRole("heading", { name: "Better than plain" })).toBeVisible();
  await expect(page.locator(".verdict .findings")).toContainText("In “acc” the difference is −0.50");
});
