import { pathToFileURL } from "node:url";

import axe from "axe-core";

import { downloaded, expect, file, test } from "./support/test.js";

const curve = (length, every, value) =>
  Array.from({ length }, (_, at) => ({ step: at * every, value: value(at * every) + 0.004 * (at % 2) }));

/** A logged run that climbs to `score` at step 60, unless it collapses at step 30. */
function run(lr, seed, score, { collapses = false, steps = 60 } = {}) {
  const level = (step) => (collapses && step >= 30 ? 0.05 : 0.5 + ((score - 0.5) * step) / 60);
  const scalars = {
    train: { mean_reward: curve(steps + 1, 1, level) },
    eval: { mean_reward: curve(Math.floor(steps / 10) + 1, 10, level) },
  };
  const details = { name: `qwen_7b_grpo_math_long_name_lr${lr}_seed${seed}`, config: { lr: Number(lr), seed } };
  return JSON.stringify({ format: "rollscope", version: 1, run: details, scalars });
}

const RUNS = [
  run("1e-6", 0, 0.7),
  run("1e-6", 1, 0.72),
  run("3e-6", 0, 0.9),
  run("3e-6", 1, 0.91),
  run("3e-6", 2, 0.9, { steps: 2 }),
  run("1e-5", 0, 0.8, { collapses: true }),
];

test("other local runs start from a fresh address", async ({ page, viewer }) => {
  await viewer.visit();
  const pick = (runs) => viewer.pick(runs.map((text, at) => file(`${at}.json`, text)));
  await pick(RUNS);
  await page.getByLabel("Filter the runs").fill("seed=1");
  await expect(page).toHaveURL(/runs=seed/);
  await pick(RUNS.slice(0, 4));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("4 runs");
  await expect(page).not.toHaveURL(/runs=/);
});

test("a folder of runs says which setting won and why one collapsed, and saves as one page", async ({
  page,
  viewer,
}) => {
  await viewer.visit("?run=runs/four-questions.json");
  await viewer.pick(RUNS.map((text, at) => file(`${at}.json`, text)));
  const headline = page.getByRole("heading", { name: "lr3e-6 beats the other two" });
  await expect(headline).toBeVisible();
  await expect(page.locator(".findings li")).toHaveText([/Collapsed.*lr1e-5_seed0/, /Failed.*lr3e-6_seed2/]);

  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  expect(violations.filter(({ impact }) => ["serious", "critical"].includes(impact))).toEqual([]);

  const table = page.getByRole("region", { name: "Runs" });
  await table.getByRole("row", { name: /^lr1e-6_seed1/ }).hover();
  await expect(page.locator(".lit .line")).toHaveCount(1);
  await expect(page.locator(".ranking .pointed")).toContainText("lr1e-6");
  await table.getByRole("button", { name: "Score" }).click();
  await page.getByLabel("Filter the runs").fill("seed1");
  await expect(table.locator("tbody .link")).toHaveText(["lr3e-6_seed1", "lr1e-6_seed1"]);

  await page.getByRole("button", { name: "See why" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("lr1e-5_seed0");
  await expect(page.getByRole("region", { name: "How training went" })).toContainText("collapse");
  await viewer.tab("Runs");
  await viewer.menu("Group by", "Names");
  await expect(page.locator(".grouping")).toContainText("grouped by their names");

  await page.goto(pathToFileURL(await downloaded(page, () => viewer.menu("Export", "one HTML page"))).href);
  await expect(headline).toBeVisible();
  await expect(table.locator("tbody .link")).toHaveText(["lr3e-6_seed1", "lr1e-6_seed1"]);
  await table.getByRole("button", { name: "Compare" }).first().click();
  await table.getByRole("button", { name: "With this" }).click();
  await expect(page.getByRole("heading", { name: "Better than lr1e-6_seed1" })).toBeVisible();
  await expect(page.locator(".caveats")).toContainText("leaves out the luck of a seed");
});

test("an index is followed in a panel, and a run that is missing costs only itself", async ({
  page,
  viewer,
  server,
}) => {
  RUNS.forEach((text, at) => server.file(`/${at}.json`, text));
  const list = (...names) => {
    const runs = names.map((name) => ({ name: `run ${name}`, url: `${name}.json` }));
    server.file("/index.json", JSON.stringify({ format: "rollscope-index", version: 1, runs }));
  };
  list(0, 2, "gone");
  await viewer.visit("?run=/index.json&panel=runs&refresh=0.2");
  await expect(page.getByRole("heading", { name: /ranks first, but luck cannot be told from effect/ })).toBeVisible();
  await expect(page.locator(".findings")).toContainText("there is nothing at that address");
  await expect(page.getByRole("tab")).toHaveCount(0);

  list(0, 1, 2, 3);
  await expect(page.getByRole("heading", { name: "lr 3e-6 beats lr 1e-6" })).toBeVisible();
  await page.setViewportSize({ width: 380, height: 740 });
  await expect.poll(() => page.locator(".content").evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  await page.getByRole("button", { name: "run 3" }).click();
  await expect(page.getByRole("region", { name: "Verdict" })).toContainText("0.91");
  await page.getByRole("button", { name: "Back from run 3" }).click();
  await expect(page.getByRole("region", { name: "Settings" })).toBeVisible();
});
