import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

import { expect, row, test } from "./support/test.js";

const rows = (page) => page.locator("button.list-row");
const inspect = (prompt, step = 1) => `#tab=rollouts&rollout=train:${step}:1:${prompt}`;

test("the heatmap leads to a transcript, and arrow keys walk on from it", async ({ page, viewer, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await viewer.visit("#tab=rollouts");
  await page.getByLabel("Search prompts").fill("capital of peru?");
  await expect(page.getByRole("button", { name: "Rollouts", pressed: true })).toBeVisible();
  await page.getByRole("button", { name: "Prompts", exact: true }).click();
  await rows(page).filter({ hasText: "capital of Peru" }).click();
  await page.getByRole("gridcell", { name: "Step 23, attempt 1:" }).click();
  const side = page.getByRole("complementary");
  await expect(side.locator(".turn.model .text")).toHaveText("The capital of Peru is Lima.");
  await expect(side.locator(".log li").first()).toContainText("correct: found 1 of 1 expected facts");
  await side.getByRole("button", { name: "Copy", exact: true }).click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toContain("assistant:\nThe capital of Peru is Lima.");
  for (const key of ["ArrowDown", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
  await expect(side.getByRole("heading", { name: "Step 27 · attempt 3" })).toBeVisible();
  await expect(page.getByRole("gridcell", { selected: true })).toHaveAccessibleName(/Step 27, attempt 3/);
  await side.getByRole("button", { name: "Raw JSON" }).click();
  await expect(side.locator(".code")).toContainText('"step": 27');
});

test("search() counts what a plain scan of the file counts", async ({ page, viewer }) => {
  const all = gunzipSync(readFileSync("examples/runs/healthy/rollouts.jsonl.gz"))
    .toString()
    .trim()
    .split("\n")
    .slice(1)
    .map(JSON.parse);
  await viewer.visit();
  for (const text of ["lima", '"', "assistant", "content"]) {
    const holds = ({ content }) => content.toLowerCase().includes(text);
    const count = all.filter(({ prompt, messages }) => [...prompt, ...messages].some(holds)).length;
    expect(await viewer.element.evaluate((view, text) => view.search(text), text)).toEqual({ count });
  }
  await viewer.element.evaluate((view) => view.search("LIMA"));
  await expect(rows(page).first().locator("mark").first()).toHaveText(/lima/i);
});

test("the list filters by reward and sorts", async ({ page, viewer }) => {
  await viewer.show([row(1, "a", 0.2), row(1, "b", 0.9), row(1, "c", 0.5), row(1, "d", null)], "#tab=rollouts");
  await page.getByLabel("Sort", { exact: true }).selectOption("Highest reward");
  await expect(rows(page).locator(".chip")).toHaveText(["0.90", "0.50", "0.20", "n/a"]);
  await page.getByLabel("Highest reward", { exact: true }).fill("0.5");
  await page.keyboard.press("Enter");
  await expect(rows(page).locator(".chip")).toHaveText(["0.50", "0.20"]);
});

test("negative, unscored, errored and redone rollouts have marks of their own", async ({ page, viewer }) => {
  const first = [
    row(1, "a", -1),
    row(1, "a", null),
    row(1, "a", 0, { error: "grader timed out" }),
    row(1, "a", 1, { superseded: true }),
  ];
  await viewer.show(first, "#tab=rollouts");
  await rows(page).click();
  await expect(page.locator(".heatmap .grid .cell")).toHaveClass([/negative/, /unscored/, /errored/, /superseded/]);
  await page.getByRole("gridcell", { name: "with an error" }).click();
  await expect(page.locator(".turn.error")).toContainText("grader timed out");
});

test("an equation is shown only when it is true as shown", async ({ page, viewer }) => {
  const cases = {
    sum: [{ quality: 0.84, brevity: 0.3, rhyme: 0.17 }, 1.31, "0.84 (quality) + 0.30 (brevity) + 0.17 (rhyme) = 1.31"],
    rounding: [{ a: 0.125, b: 0.125 }, 0.25, "0.125 (a) + 0.125 (b) = 0.250"],
    penalty: [{ a: 1, b: -0.25 }, 0.75, "1.00 (a) − 0.25 (b) = 0.75"],
    weighted: [{ a: 1, b: 1 }, 0.7, "Reward 0.70"],
  };
  await viewer.show(
    Object.entries(cases).map(([id, [components, reward]]) => row(1, id, reward, { prompt_id: id, components })),
  );
  for (const [id, [, , text]] of Object.entries(cases)) {
    await viewer.element.evaluate((view, state) => (view.state = state), inspect(id));
    await expect(page.locator(".sum")).toHaveText(text);
  }
  await expect(page.getByRole("complementary")).toContainText("The parts add up to 2.00, not to the reward.");
});

test("reasoning, tool calls and their results are shown as such", async ({ page, viewer }) => {
  const messages = [
    {
      role: "assistant",
      reasoning_content: "I should look.",
      tool_calls: [{ id: "c", function: { name: "search", arguments: '{"query":"Peru"}' } }],
    },
    { role: "tool", tool_call_id: "c", content: "Lima is the capital." },
    { role: "assistant", content: "Lima." },
  ];
  await viewer.show([{ step: 1, prompt_id: "p", prompt: "Capital?", messages, reward: 1, seed: 7 }], inspect("p"));
  await expect(page.locator(".inset")).toHaveText([
    /reasoning\s*I should look/,
    /calls search\s*query\s*Peru/,
    /result of search\s*Lima is/,
  ]);
  await expect(page.locator(".side-body > .properties")).toContainText("seed7");
});

test("a very long transcript shows its start and its end, and the rest on request", async ({ page, viewer }) => {
  const completion = `START ${"filler words\n".repeat(20_000)}MIDDLE ${"filler words\n".repeat(20_000)}END`;
  await viewer.show([row(1, "p", 1, { prompt_id: "p", completion })], inspect("p"));
  const reply = page.locator(".turn.model");
  await expect(reply).toContainText(/START.*END/s);
  await expect(reply).not.toContainText("MIDDLE");
  await reply.getByRole("button", { name: "Show all" }).click();
  await expect.poll(() => reply.locator(".text").textContent()).toBe(completion);
});

test("a long list is virtual, and its last row can be reached", async ({ page, viewer }) => {
  await viewer.show(
    Array.from({ length: 250_000 }, (_, at) => ({ step: at, prompt_id: "p", reward: 1 })),
    "#tab=rollouts&flat=1",
  );
  await rows(page).first().focus();
  await page.keyboard.press("End");
  await expect(rows(page).filter({ hasText: "249999" })).toBeInViewport();
  await expect(rows(page).filter({ hasText: "249999" })).toBeFocused();
  expect(await rows(page).count()).toBeLessThan(60);
});
