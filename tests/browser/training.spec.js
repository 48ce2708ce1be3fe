import { check, expect, row, test } from "./support/test.js";

const chart = (page, title) => page.locator(".chart", { has: page.getByRole("heading", { name: title, exact: true }) });

test("charts share a crosshair and a zoom, and a click lists the step's rollouts", async ({ page, viewer }) => {
  await viewer.visit("#tab=training");
  const plot = chart(page, "Average reward").locator(".plot");
  await expect(plot.locator(".line").first()).toBeAttached();
  const { x, y, width } = await plot.boundingBox();
  const at = (step) => x + 44 + (step / 90) * (width - 58);
  await page.mouse.move(at(23), y + 60);
  await expect(page.locator(".readout strong")).toHaveText(Array(4).fill("Step 23"));
  await page.mouse.click(at(23), y + 60);
  await expect(page.locator(".count")).toHaveText("128 rollouts");
  await page.goBack();
  await expect(plot.locator(".line").first()).toBeAttached();
  await page.mouse.move(at(20), y + 60);
  await page.mouse.down();
  await page.mouse.move(at(40), y + 60);
  await page.mouse.up();
  await expect(chart(page, "Max reward").locator(".tick.middle").last()).toHaveText("40");
  await page.getByRole("button", { name: "Steps 20 to 40 · reset zoom" }).click();
  await expect(chart(page, "Max reward").locator(".tick.middle").last()).toHaveText("90");
});

test("smoothing leaves the raw line in view", async ({ page, viewer }) => {
  await viewer.visit("#tab=training");
  await page.getByLabel("Smoothing").fill("0.8");
  for (const line of [".line.training.raw", ".line.training.smooth"])
    await expect(chart(page, "Average reward").locator(line)).toHaveAttribute("d", /L/);
});

test("solve rate follows the threshold, and the component that the verdict offers", async ({ page, viewer }) => {
  await viewer.show([row(1, "a", 0.8), row(1, "a", 0), row(1, "b", 0.3), row(1, "c", 0), row(1, "d", 0)]);
  await expect(chart(page, "Solve rate").locator("dd")).toHaveText("50%");
  await page.getByLabel("Solve threshold").fill("0,5");
  await page.keyboard.press("Enter");
  await expect(chart(page, "Solve rate").locator("dd")).toHaveText("25%");

  await viewer.visit();
  await page.getByRole("button", { name: /^More/ }).click();
  await page.getByRole("button", { name: "Use “correct” instead" }).click();
  await expect(chart(page, "Solve rate")).toContainText("“correct” above 0");
  await expect(chart(page, "correct: max").locator(".line.main").first()).toHaveAttribute("d", /L/);
});

test("logged scalars are charted by mode, and a differing recomputed mean stands beside the logged one", async ({
  page,
  viewer,
}) => {
  const series = (value) => [1, 2].map((step) => ({ step, value }));
  const scalars = { train: { mean_reward: series(0.5), loss: series(0.01) }, system: { seconds: series(9) } };
  await viewer.show({ format: "rollscope", version: 1, scalars, rollouts: [row(1, "a", 0.25), row(2, "a", 0.25)] });
  await expect(chart(page, "Average reward").locator(".legend li")).toHaveText(["training", "training rollouts"]);
  for (const mode of ["train", "system"]) await page.getByRole("button", { name: `Logged scalars: ${mode}` }).click();
  await expect(chart(page, "loss").locator(".line:not(.smooth)")).toHaveClass("line training");
  for (const name of ["loss", "seconds"]) await expect(chart(page, name).locator(".plot")).toBeVisible();
});

test("training health gives idle groups and unbiased pass@k", async ({ page, viewer }) => {
  const rewards = { a: [1, 0, 0, 0], b: [0, 0, 0, 0] };
  await viewer.show(
    Object.entries(rewards).flatMap(([prompt, all]) => all.map((reward) => check(0, prompt, reward))),
    "#tab=training",
  );
  await page.getByRole("button", { name: "Training health" }).click();
  await expect(chart(page, "Groups that teach nothing").locator("dd")).toHaveText("50%");
  await expect(chart(page, "pass@k").locator("dd").first()).toHaveText("13%");
  await expect(chart(page, "pass@k").locator("dd").last()).toHaveText("50%");
});

test("a failed run leads with its last error, and its log filters by level", async ({ page, viewer }) => {
  const logs = [
    { level: "INFO", message: "started" },
    { level: "ERROR", message: "out of memory", traceback: "File train.py, line 7" },
  ];
  await viewer.show({
    format: "rollscope",
    version: 1,
    run: { status: "failed", total_steps: 10, team: "search" },
    logs,
    rollouts: [row(4, "a", 1)],
  });
  await expect(page.getByRole("region", { name: "Last error" })).toContainText("out of memory");
  await expect(page.locator("header")).toContainText("step 4 of 10");
  await viewer.tab("Logs");
  await page.getByRole("button", { name: "ERROR 1" }).click();
  const log = page.locator(".content .log > li");
  await expect(log).toHaveCount(1);
  await log.getByText("Traceback").click();
  await expect(log.getByText("File train.py, line 7")).toBeVisible();
  await expect(page.locator(".properties")).toContainText("teamsearch");
});
