// What is selected or linked to comes into view, and nothing else moves the page from where the user put it.

import { liveFile } from "./support/live.js";
import { simulatedGrid } from "./support/runs.js";
import { expect, lines, row, test } from "./support/test.js";

test.use({ viewport: { width: 1280, height: 800 } });

const selected = (page) => page.locator(".grid [aria-selected]");
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const scrollOf = (box) => box.evaluate(({ scrollTop, scrollLeft }) => ({ scrollTop, scrollLeft }));
/** Time for a scroll that should not come. */
const drawn = (page) => page.waitForTimeout(500);

test("the selected cell is in view after every zoom, and from a link to the zoomed grid", async ({ page, viewer }) => {
  await viewer.show(simulatedGrid(300, 120), "#rollout=eval:1100:1:q270");
  for (const zoom of ["Zoom in", "Fit to width", "Zoom in", "Fit to width", "Zoom in"]) {
    await page.getByRole("button", { name: zoom }).click();
    await expect(page.locator(".strip").first()).toBeVisible({ visible: zoom === "Fit to width" });
    await expect(selected(page)).toBeInViewport();
  }
  await page.reload();
  await expect(selected(page)).toHaveId("cell-270-111");
  await expect(selected(page)).toHaveCSS("font-size", "12px");
  await expect(selected(page)).toBeInViewport({ ratio: 0.9 });
});

test("a link to the grid's last row shows it, after the verdict has grown too", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/hacked.jsonl.gz#question=eval-capital-06&check=20");
  await expect(page.getByRole("button", { name: /to check by reading/ })).toBeAttached();
  await expect(selected(page)).toBeInViewport({ ratio: 0.9 });
  await viewer.show(simulatedGrid(200, 120), "#question=q199&check=1100");
  await expect(page.getByRole("group", { name: "All the questions, by reading" })).toBeAttached();
  await drawn(page);
  await expect(selected(page)).toBeInViewport({ ratio: 0.9 });
});

test("a search that keeps the selected question shows it, and so does clearing that", async ({ page, viewer }) => {
  await viewer.show(simulatedGrid(300, 8), "#question=q170&check=50");
  for (const [text, id] of [
    ["Q", "cell-170-6"],
    ["Question 170", "cell-0-6"],
    ["", "cell-170-6"],
  ]) {
    await page.getByLabel("Search questions").fill(text);
    await drawn(page);
    await expect(selected(page)).toHaveId(id);
    await expect(selected(page)).toBeInViewport({ ratio: 0.9 });
  }
});

test("a new check or a new size leaves the grid and the page where they were put", async ({ page, viewer, server }) => {
  const live = liveFile(server);
  for (let step = 0; step < 60; step++) live.check(step);
  await viewer.visit("?run=/live.jsonl&refresh=0.1#numbers=1&details=1");
  const [grid, content] = [page.getByRole("grid"), page.locator(".content")];
  await grid.evaluate((box) => (box.scrollLeft = box.scrollWidth));
  await page.locator("#cell-5-58").click();
  await drawn(page);
  await grid.evaluate((box) => (box.scrollLeft = 0));
  await content.evaluate((box) => (box.scrollTop = 0));
  live.check(60);
  await expect(grid).toHaveAttribute("aria-colcount", "63");
  await page.setViewportSize({ width: 1270, height: 760 });
  await drawn(page);
  expect([(await scrollOf(grid)).scrollLeft, (await scrollOf(content)).scrollTop]).toEqual([0, 0]);
});

test("closing the side panel does not scroll the verdict away", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/hacked.jsonl.gz");
  await page.locator("#cell-2-5").click();
  await drawn(page);
  await page.getByRole("complementary").getByRole("button", { name: "Close" }).click();
  await expect(page.getByRole("grid")).toBeFocused();
  await expect(page.getByRole("region", { name: "Verdict" })).toBeInViewport({ ratio: 1 });
});

/** The prompt `q` has 40 attempts at each of 200 steps, and is listed amid 300 others. */
const longRun = () => [
  ...times(150, (at) => row(0, `Other ${at}`, 0)),
  ...times(200, (step) => times(40, () => row(step, "Question", 1, { prompt_id: "q" }))).flat(),
  ...times(150, (at) => row(199, `Later ${at}`, 0)),
];

test("a link to a late attempt at a late step shows its cell, which stays as the list scrolls", async ({
  page,
  viewer,
}) => {
  await viewer.show(longRun(), "#tab=rollouts&prompt=train:q&rollout=train:190:38:q");
  const cell = page.getByRole("gridcell", { name: "Step 190, attempt 38:" });
  await expect(cell).toBeInViewport({ ratio: 0.9 });
  for (const byPx of [-400, 400]) {
    await page.locator(".list").evaluate((list, byPx) => (list.scrollTop += byPx), byPx);
    await drawn(page);
  }
  await expect(cell).toBeInViewport({ ratio: 0.9 });
});

test("a key that is held walks the list of rollouts, and the focus stays with it", async ({ page, viewer }) => {
  await viewer.show(longRun(), "#tab=rollouts&flat=1&rollout=train:100:40:q");
  const current = page.locator(".list-row[aria-current]");
  await current.click();
  for (let repeat = 0; repeat < 80; repeat++) await page.keyboard.down("ArrowUp");
  await page.keyboard.up("ArrowUp");
  await expect(page.getByRole("heading", { name: "Step 98 · attempt 40" })).toBeVisible();
  await expect(current).toBeFocused();
  await expect(current).toBeInViewport();
});

const episode = (step) => {
  const turns = (at) => [
    { role: "assistant", content: `Turn ${at}. ${"words ".repeat(40)}` },
    { role: "tool", content: `Result${at}.` },
  ];
  return { step, prompt_id: "p", prompt: "Go.", reward: 1, messages: times(150, turns).flat() };
};

test("a long episode keeps its place while its run grows", async ({ page, viewer, server }) => {
  const live = liveFile(server);
  live.add(episode(1));
  await viewer.visit("?run=/live.jsonl&refresh=0.1#tab=rollouts&flat=1&rollout=train:1:1:p");
  await page.locator(".outline .list").evaluate((list) => (list.scrollTop = list.scrollHeight));
  await page.locator(".outline").getByRole("button", { name: /^149 / }).click();
  const turn = page.locator(".turn", { hasText: "Turn 148." });
  await expect(turn).toBeInViewport();
  live.add(row(2, "Another", 1), episode(3));
  await expect(page.getByRole("button", { name: "Later step" })).toBeEnabled();
  await expect(turn).toBeInViewport();
});

test("a search's hit is in view on a phone, below turns that are rendered as Markdown", async ({ page, viewer }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  await viewer.show([episode(1)], "#tab=rollouts&flat=1&q=Result120.&rollout=train:1:1:p&markdown=1");
  await expect(page.locator(".markdown").first()).toContainText("Go.");
  await drawn(page);
  await expect(page.getByRole("complementary").getByText("Result120.")).toBeInViewport({ ratio: 1 });
});

test("a log keeps its place as it grows and as earlier entries are shown", async ({ page, viewer, server }) => {
  const write = (count) => {
    const logs = times(count, (at) => ({ level: at % 2 ? "INFO" : "WARNING", message: `Entry ${at}.` }));
    const run = { format: "rollscope", version: 1, run: { status: "active" }, rollouts: [row(1, "a", 1)], logs };
    server.file("/logged.json", JSON.stringify(run));
  };
  const entry = (at) => page.getByText(`Entry ${at}.`);
  write(900);
  await viewer.visit("?run=/logged.json&refresh=0.1#tab=logs");
  await expect(entry(899)).toBeInViewport();
  await page.locator(".log-scroller").evaluate((log) => (log.scrollTop = -log.scrollHeight));
  await expect(entry(700)).toBeInViewport();
  write(950);
  await expect(entry(949)).toBeAttached();
  await expect(entry(700)).toBeInViewport();
  await page.getByRole("button", { name: "Show earlier entries (700 left)" }).click();
  await expect(entry(500)).toBeAttached();
  await expect(entry(700)).toBeInViewport();
  await page.getByRole("button", { name: /^WARNING/ }).click();
  await expect(entry(948)).toBeInViewport();
  await expect(page.locator(".log-scroller li")).toHaveCount(200);
});

test("a link to a row of a dataset or of a comparison opens it, and shows it in its list", async ({
  page,
  viewer,
  server,
}) => {
  server.file("/dataset.jsonl", lines(times(600, (at) => ({ messages: [{ role: "user", content: `Ask ${at}` }] }))));
  await viewer.visit("?run=/dataset.jsonl#tab=dataset&row=450");
  await expect(page.getByRole("heading", { name: "Row 451" })).toBeVisible();
  await expect(page.locator(".dataset-rows [aria-current]")).toContainText("Ask 450");
  await expect(page.locator(".dataset-rows [aria-current]")).toBeInViewport({ ratio: 0.9 });

  server.file("/ours.jsonl", lines(simulatedGrid(200, 8)));
  server.file("/theirs.jsonl", lines(simulatedGrid(200, 2)));
  await viewer.visit("?run=/ours.jsonl&against=/theirs.jsonl#tab=compare&pair=q148");
  await expect(page.locator(".matched [aria-current]")).toContainText("Question 148");
  await expect(page.locator(".matched [aria-current]")).toBeInViewport({ ratio: 0.9 });
});
