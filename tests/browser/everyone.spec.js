// Text stays text, and the viewer works for every user.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import axe from "axe-core";

import { simulatedGrid } from "./support/runs.js";
import { check, downloaded, expect, file, lines, test } from "./support/test.js";

const TABS = ["Validation", "Training", "Rollouts", "Compare", "Dataset", "Logs"];
const DATASET = lines([
  {
    messages: [
      { role: "system", content: "Hi" },
      { role: "user", content: "Why?" },
    ],
  },
]);
/** Views of healthy that between them show every panel. */
const VIEWS = [
  "tab=validation&question=eval-fact-15",
  "tab=validation&rollout=eval:90:1:eval-fact-15&before=eval:0:1:eval-fact-15",
  "tab=training&by=correct&what_if=correct-length%2F100",
  "tab=rollouts&table=1",
  "tab=rollouts&prompt=train:train-fact-37&advantage=1&rollout=train:19:1:train-fact-37&attempts=1",
  "tab=rollouts&q=correct%20%3C%200.3&flat=1",
  "tab=rollouts&prompt=train:train-fact-37&rollout=train:19:1:train-fact-37",
  "tab=compare&pair=eval-fact-15",
  "tab=dataset&row=0",
  "tab=logs",
];

async function eachView(page, viewer, look) {
  await viewer.visit("?against=runs/baseline.jsonl.gz");
  await expect.poll(() => viewer.element.evaluate((view) => view.shadowRoot.querySelector(".loading"))).toBeNull();
  await viewer.pick(file("train.jsonl", DATASET));
  await expect(page.getByRole("region", { name: "Dataset" })).toBeVisible();
  for (const state of VIEWS) {
    await viewer.element.evaluate((view, state) => (view.state = state), state);
    await page.waitForTimeout(700);
    await look(state);
  }
  for (const run of ["four-questions.json", "hacked.jsonl.gz"]) {
    await viewer.visit(`?run=runs/${run}`);
    await expect(page.getByText(/^Leads|^No hints/)).toBeAttached();
    await look(run);
  }
  await page.getByRole("button", { name: /^More/ }).click();
  await look("the whole verdict");
  for (const [questions, checks] of [
    [120, 150],
    [30, 1],
  ]) {
    await viewer.show(simulatedGrid(questions, checks));
    await expect(page.locator(".overview, .distribution")).toBeVisible();
    await look(`${questions} questions at ${checks} checks`);
    await page.goto("about:blank");
  }
  await viewer.visit("?run=runs/sweep.json#name=gone");
  await look("a run that is gone");
  await viewer.visit("?run=runs/four-questions.json");
}

test("markup in every field runs nothing and fetches nothing, in the page or in an export", async ({
  page,
  viewer,
  server,
}) => {
  const bad = (field) =>
    `<img src=/seen-${field} onerror=alert(1)></script><script>alert(1)</script>![x](/seen)${field}`;
  const log = { level: bad("level"), message: bad("log"), time: bad("time"), traceback: bad("traceback") };
  const messages = [
    {
      role: "assistant",
      reasoning_content: bad("thought"),
      content: [
        { type: "text", text: bad("reply") },
        { type: "image_url", image_url: { url: "/seen" } },
      ],
      tool_calls: [{ function: { name: bad("tool"), arguments: bad("arguments") } }],
    },
    { role: bad("role"), content: bad("result") },
  ];
  const rollout = (step, at) => ({
    split: "eval",
    step,
    prompt_id: bad(`id${at}`),
    prompt: bad(`prompt${at}`),
    reference: bad("reference"),
    messages,
    error: bad("error"),
    logs: [log],
    components: { [bad("component")]: step / 9 },
    metrics: { [bad("metric")]: 1 },
    tags: { [bad("tag")]: bad(`value${at}`), validation_set: bad(`set${at}`) },
    [bad("extra")]: bad("extra"),
  });
  const run = {
    format: "rollscope",
    version: 1,
    run: { name: bad("name"), model: bad("model"), status: bad("status"), config: { [bad("setting")]: bad("config") } },
    rollouts: [rollout(0, 0), rollout(0, 1), rollout(9, 0), rollout(9, 1), { step: bad("step"), reward: 1 }],
    logs: [log],
    checkpoints: [{ step: 9, id: bad("checkpoint") }],
    scalars: { [bad("mode")]: { [bad("scalar")]: [{ step: 1, value: 1 }] } },
    baselines: [{ name: bad("baseline"), rollouts: [rollout(0, 0), rollout(0, 1)] }],
  };
  page.on("dialog", (dialog) => expect.soft(dialog.message(), "a script ran").toBeUndefined());
  const seen = [];
  const look = async () => {
    const closed = page.locator(".disclosure > h2 > [aria-expanded=false]");
    await page.waitForTimeout(400);
    while (await closed.count()) await closed.first().click();
    await page.waitForTimeout(400);
    await expect(viewer.element.locator("img, script, iframe, a")).toHaveCount(0);
    seen.push(await page.locator(".root").textContent());
  };
  await viewer.visit("?run=runs/four-questions.json");
  await viewer.pick(file("<img src=seen onerror=alert(1)>.json", JSON.stringify(run)));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(bad("name"));
  for (const tab of TABS) await viewer.tab(tab).then(look);
  await viewer.tab("Validation");
  await page.locator("#cell-0-1").click();
  await page.locator(".answer").click().then(look);
  await page.getByRole("button", { name: "Markdown" }).click().then(look);
  await page.getByRole("button", { name: /1 file read/ }).click();
  seen.push(await page.getByRole("dialog").textContent());
  await page.keyboard.press("Escape");
  const fields =
    "name model status config prompt0 reference reply thought tool arguments role result error log traceback component metric tag value0 set0 extra mode scalar baseline checkpoint";
  for (const field of fields.split(" "))
    expect(
      seen.some((text) => text.includes(bad(field))),
      field,
    ).toBe(true);
  expect(seen.at(-1)).toContain("<img src=seen onerror=alert(1)>.json");

  await viewer.tab("Training").then(look);
  const picture = await downloaded(page, () => viewer.menu(/Options for the chart .*component: average/, "SVG"));
  expect(readFileSync(picture, "utf8")).toContain("&lt;img");
  await page.goto(pathToFileURL(await downloaded(page, () => viewer.menu("Export", "HTML page"))).href);
  await expect(page.getByRole("heading", { level: 1 }))
    .toHaveText(bad("name"))
    .then(look);
  await page.goto(pathToFileURL(picture).href);
  await expect(page.locator("img, script")).toHaveCount(0);
  expect(server.requests.filter(({ path }) => path.includes("seen"))).toEqual([]);
});

for (const colorScheme of ["light", "dark"]) {
  test(`axe finds nothing serious on any tab: ${colorScheme}`, async ({ page, viewer }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    const audit = async (view) => {
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run());
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      expect
        .soft(
          serious.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 120)} ${nodes[0].failureSummary}`),
          view,
        )
        .toEqual([]);
    };
    await eachView(page, viewer, audit);
    await page.getByRole("button", { name: /1 file read/ }).click();
    await audit("the import summary");
  });
}

test("nothing overflows at 380 px", async ({ page, viewer }) => {
  await page.setViewportSize({ width: 380, height: 740 });
  await eachView(page, viewer, async (view) => {
    const wide = await page
      .locator(".root, header, .content, .listing, .side-body")
      .evaluateAll((boxes) =>
        boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className || box.tagName),
      );
    expect.soft(wide, view).toEqual([]);
  });
});

test("the keyboard alone leads from the grid to a transcript and back", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/four-questions.json");
  const tabTo = async (target) => {
    for (let presses = 0; presses < 40 && !(await target.evaluate((node) => node.matches(":focus"))); presses++)
      await page.keyboard.press("Tab");
    await expect(target).toHaveCSS("outline-style", "solid");
  };
  await tabTo(page.getByRole("grid"));
  for (const key of ["ArrowDown", "ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expect(page.getByRole("heading", { name: "Answers at step 5" })).toBeVisible();
  await tabTo(page.locator(".answer"));
  await page.keyboard.press("Enter");
  await expect(page.locator(".side-body")).toBeFocused();
  await expect(page.locator(".sum")).toHaveText("Reward 0.69");
  await page.keyboard.press("ArrowRight");
  await expect(page.locator(".sum")).toHaveText("Reward 0.75");
  await page.keyboard.press("Escape");
  await expect(page.locator(".side-body:has(.answer)")).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("grid")).toBeFocused();
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("grid")).toBeFocused();
  await page.keyboard.press("2");
  await tabTo(page.locator(".plot").first());
  for (const key of ["ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await expect(page.getByRole("button", { name: "Step 5 ×" })).toBeVisible();
});

test("right-to-left text runs right to left, and CJK text is searched and kept whole", async ({ page, viewer }) => {
  await viewer.show(
    [
      check(0, "ما هي عاصمة مصر؟", 1, { prompt_id: "ar", completion: "القاهرة." }),
      check(0, "日本の首都は？", 1, { completion: "東京です。" }),
    ],
    "#rollout=eval:0:1:ar",
  );
  await expect(page.locator(".turn.model .text")).toHaveCSS("direction", "rtl");
  await expect(page.locator(".grid-body .label span").first()).toHaveCSS("direction", "rtl");
  expect(await viewer.element.evaluate((view) => view.search("東京"))).toEqual({ count: 1 });
  await expect(page.locator("mark")).toHaveText("東京");
});

test("a printed page has every row of the grid", async ({ page, viewer }) => {
  await viewer.visit();
  await page.emulateMedia({ media: "print" });
  await expect(page.locator(".grid-body .grid-row .label")).toHaveCount(40);
  await expect(page.getByRole("button", { name: "Export" })).toBeHidden();
});
