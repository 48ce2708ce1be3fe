// The grid shows the whole run, under a short verdict.

import { simulatedGrid } from "./support/runs.js";
import { check, expect, row, test } from "./support/test.js";

test.use({ viewport: { width: 1280, height: 800 } });

const overflowPx = (page) => page.getByRole("grid").evaluate((grid) => grid.scrollWidth - grid.clientWidth);
const selected = (page) => page.locator(".grid [aria-selected]");

test("every check of high-lr is in view, with a panel open too, and so is the selected cell", async ({
  page,
  viewer,
}) => {
  await viewer.visit("?run=runs/high-lr.jsonl.gz");
  const last = page.locator("#cell-1-21");
  await expect(last).toBeInViewport({ ratio: 1 });
  await expect(last).toHaveCSS("font-size", "12px");
  await last.click();
  await expect(page.getByRole("heading", { name: "Answers at step 100" })).toBeVisible();
  await expect(last).toHaveCSS("font-size", "0px");
  for (const cell of [page.locator("#cell-1-1"), selected(page)]) await expect(cell).toBeInViewport({ ratio: 0.9 });
  expect(await overflowPx(page)).toBe(0);

  await page.getByRole("button", { name: "Zoom in" }).click();
  await expect(selected(page)).toHaveCSS("font-size", "12px");
  await expect(selected(page)).toBeInViewport({ ratio: 0.9 });
  expect(await overflowPx(page)).toBeGreaterThan(0);
  await page.getByRole("button", { name: "Fit to width" }).click();
  await expect.poll(() => overflowPx(page)).toBe(0);
});

test("a link to a cell far down brings it into view, and the user may then scroll away", async ({ page, viewer }) => {
  await viewer.show(simulatedGrid(300, 8), "#rollout=eval:50:1:q270");
  await expect(selected(page)).toHaveId("cell-270-6");
  await expect(selected(page)).toBeInViewport();
  await page.getByRole("grid").evaluate((grid) => (grid.scrollTop = 0));
  await expect(page.getByRole("rowheader", { name: "Question 0", exact: true })).toBeVisible();
});

test("hundreds of checks fit as strips, whose cells are still pointed at, clicked and walked", async ({
  page,
  viewer,
}) => {
  await viewer.show(simulatedGrid(8, 301));
  const strip = page.locator(".strip").nth(2);
  await expect(strip).toBeVisible();
  await expect.poll(() => overflowPx(page)).toBe(0);
  await strip.click();
  await expect(page.getByRole("heading", { name: "Answers at step 1500" })).toBeVisible();
  await expect(selected(page)).toHaveId("cell-2-151");
  await page.getByRole("grid").focus();
  await page.keyboard.press("ArrowRight");
  await expect(page.getByRole("tooltip")).toHaveText("Step 1510: 1.00 from 1 answer.");
});

test("a thousand questions get an overview, whose bands list their questions", async ({ page, viewer }) => {
  await viewer.show(simulatedGrid(1000, 12));
  const bands = page.getByRole("group", { name: "All the questions, by reading" }).getByRole("button");
  await expect(bands).toHaveText(["Ceiling 25%", "Learning 50%", "Flat 25%"]);
  await expect(bands.last()).toBeInViewport({ ratio: 1 });
  await bands.last().click();
  await expect(page.locator(".grid-body .label").nth(1)).toHaveText("Question 4");
  await expect(bands).toHaveCount(3);
});

test("a zero is further from the page's colour than any middling score", async ({ page, viewer }) => {
  await viewer.show([0, 0.2, 0.3, 0.4, 0.5, 0.6].map((reward, step) => check(step, "a", reward)));
  await expect(page.locator(".grid-body .cell")).toHaveCount(6);
  const [zero, ...others] = await page.locator(".grid-body .cell").evaluateAll((cells) =>
    cells.map((cell) => {
      const canvas = new OffscreenCanvas(1, 1).getContext("2d");
      canvas.fillStyle = getComputedStyle(cell).backgroundColor;
      canvas.fillRect(0, 0, 1, 1);
      return Math.hypot(...canvas.getImageData(0, 0, 1, 1).data.map((channel) => 255 - channel));
    }),
  );
  expect(zero).toBeGreaterThan(1.3 * Math.max(...others));
});

test("a single evaluation is a distribution and a list, with no chart of one dot", async ({ page, viewer }) => {
  await viewer.show([0, 0, 0.5, 1, 1, 1].map((reward, at) => check(0, `Question ${at}`, reward)));
  await expect(page.locator(".grid-body .reading")).toHaveText(Array(6).fill("1 answer"));
  await expect(page.locator(".plot")).toHaveCount(0);
  await page.getByRole("button", { name: "3 questions scored 1.00" }).click();
  await expect(page.locator(".grid-body .label")).toHaveText(["Question 3", "Question 4", "Question 5"]);
  await viewer.tab("Training");
  await expect(page.locator(".chart").first()).toContainText("0.58validation at step 0");
  await expect(page.locator(".plot")).toHaveCount(0);
});

test("with two checks, each row gives its change", async ({ page, viewer }) => {
  await viewer.show([check(0, "a", 0), check(0, "b", 1), check(5, "a", 0.5), check(5, "b", 1)]);
  await expect(page.locator(".grid-body .reading")).toHaveText(["+0.50", "No change"]);
});

test("a chosen reading keeps its pill through a search, and Back undoes the search alone", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/four-questions.json");
  await page.getByRole("button", { name: "Learning 2" }).click();
  await page.getByLabel("Search questions").fill("password");
  await expect(page.getByRole("button", { name: "Learning 0", pressed: true })).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("button", { name: "Learning 2", pressed: true })).toBeVisible();
});

test("the verdict on hacked is short, with rows of the grid under it and the rest a click away", async ({
  page,
  viewer,
}) => {
  await viewer.visit("?run=runs/hacked.jsonl.gz");
  const findings = page.locator(".verdict .findings .pill");
  await expect(findings).toHaveText(["Overfitting"]);
  await expect(page.locator("#cell-7-1")).toBeInViewport({ ratio: 1 });
  await page.getByRole("button", { name: /^More: 5 findings/ }).click();
  await expect(findings).toHaveCount(6);
  await page.getByRole("button", { name: /leads? to check/ }).click();
  await expect(page.getByRole("region", { name: "Leads" })).toBeInViewport();
});

test("the short verdict still says that part of the run was skipped", async ({ page, viewer }) => {
  await viewer.show([...simulatedGrid(8, 5), { step: "soon", reward: 1 }]);
  await expect(page.locator(".verdict .caveats")).toContainText("1 record");
});

test("the saving follows the cost per hour, and asks for the hours where the files lack them", async ({
  page,
  viewer,
}) => {
  await viewer.visit("?run=runs/hacked.jsonl.gz#details=1");
  const saving = page.locator(".verdict .tiles > div").last();
  await page.getByLabel("Cost per hour").pressSequentially("4");
  await page.keyboard.press("Tab");
  await expect(page.locator(".cost")).toContainText("do not say how long it ran");
  await page.getByLabel("Hours the run took").pressSequentially("6");
  await page.keyboard.press("Enter");
  await expect(saving).toHaveText("83%of the steps were not needed (50 steps, 5 h, costing 20)");
  await expect(page.getByLabel("Hours the run took")).toBeFocused();
});

test("a logged time per step gives the hours", async ({ page, viewer }) => {
  const pace = Array.from({ length: 110 }, (_, at) => ({ step: at + 1, scalars: { step_seconds: 360 } }));
  await viewer.show([...simulatedGrid(40, 12), row(1, "a", 1), ...pace], "#details=1&cost=2");
  const { steps, hours } = (await viewer.report()).verdict.savings;
  expect(hours).toBeCloseTo(steps / 10);
  await expect(page.locator(".verdict .tiles")).toContainText(`costing ${steps / 5})`);
});
