// What trainers leave on disk, opened in the page as it is.

import { expect, file, lines, test } from "./support/test.js";

const FOUR = "?run=runs/four-questions.json";
const title = (page) => page.getByRole("heading", { level: 1 });
const means = (points) => points.map(({ step, mean_reward }) => [step, mean_reward]);

test("a terminal log gives a verdict, its crash and its warnings", async ({ page, viewer }) => {
  await viewer.visit(FOUR);
  await viewer.pick("tests/formats/terminal-verl/train.log");
  await expect(title(page)).toHaveText("sums");
  await expect(page.locator(".verdict h2")).toContainText("Real gain");
  await expect(page.getByRole("region", { name: "Last error" })).toContainText("CUDA out of memory");
  await viewer.tab("Logs");
  await expect(page.locator(".content .log > li")).toHaveText([/requests were preempted/, /OutOfMemoryError/]);
});

test("a resumed W&B folder is one run, with its config and its tables", async ({ page, viewer }) => {
  await viewer.visit(FOUR);
  await viewer.pickFolder("tests/formats/wandb-folder");
  await expect(title(page)).toHaveText("sums");
  await expect(page.locator("header")).toContainText("4 rollouts");
  expect(means((await viewer.report()).curves.eval)).toEqual([
    [0, 0.25],
    [4, 0.5],
    [8, 0.75],
  ]);
  await viewer.tab("Logs");
  await expect(page.locator(".properties")).toContainText("lora.r");
});

test("evaluations of checkpoints are one timeline, until the user parts them", async ({ page, viewer }) => {
  const steps = async () => (await viewer.report()).curves.eval.map(({ step }) => step);
  await viewer.visit(FOUR);
  await viewer.pickFolder("tests/formats/lm-eval");
  await expect(page.locator("header")).toContainText("8 rollouts");
  expect(await steps()).toEqual([50, 100]);

  await page.getByRole("button", { name: /files read/ }).click();
  await page.getByLabel(/^Joined files of/).selectOption("separate runs");
  await expect(page.getByRole("dialog")).toContainText("You chose this.");
  await expect.poll(async () => (await steps()).length).toBe(1);
  await page.getByRole("dialog").getByRole("button", { name: "Undo" }).click();
  await expect.poll(steps).toEqual([50, 100]);
});

test("a database and a zstd Parquet file open in the page", async ({ page, viewer }) => {
  await viewer.visit(FOUR);
  for (const [folder, format] of [
    ["mlflow-database", /MLflow/],
    ["art", /ART/],
  ]) {
    await viewer.pickFolder(`tests/formats/${folder}`);
    await expect(async () => {
      await page.keyboard.press("Escape");
      await page.getByRole("button", { name: /files? read/ }).click();
      await expect(page.locator(".files")).toContainText(format, { timeout: 1000 });
    }).toPass();
    await page.keyboard.press("Escape");
  }
});

test("a long log opens at its end", async ({ page, viewer }) => {
  const logs = Array.from({ length: 500 }, (_, at) => ({ level: "INFO", message: `Entry ${at}` }));
  await viewer.show(
    { format: "rollscope", version: 1, rollouts: [{ step: 1, prompt: "a", reward: 1 }], logs },
    "#tab=logs",
  );
  await expect(page.getByText("Entry 499")).toBeInViewport();
});

test("more files than are read at once each give their own rollout", async ({ viewer }) => {
  const dump = (step) =>
    file(`${step}.jsonl`, lines([{ input: "p", output: `Said at ${step}.`, score: step / 1000, step }]));
  const steps = Array.from({ length: 600 }, (_, at) => at + 1);
  await viewer.visit(FOUR);
  await viewer.pick(steps.map(dump));
  await expect.poll(async () => (await viewer.report()).counts.rollouts).toBe(600);
  expect(means((await viewer.report()).curves.train)).toEqual(steps.map((step) => [step, step / 1000]));
  expect(await viewer.element.evaluate((view) => view.search("Said at 513."))).toEqual({ count: 1 });
});
