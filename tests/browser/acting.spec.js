// What training rewards, and what a reader can do about it.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { check, downloaded, expect, file, lines, row, test } from "./support/test.js";

const rows = (page) => page.locator(".listing button.list-row");
const side = (page) => page.getByRole("complementary");
const group = (step, prompt, rewards, more = () => ({})) =>
  rewards.map((reward, at) => row(step, prompt, reward, { prompt_id: prompt, completion: `Try ${at}`, ...more(at) }));
const parsed = (path) => readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);

test("on hacked: find the exploit, penalise it, mark twenty, and send a page that opens offline", async ({
  page,
  viewer,
  server,
}) => {
  await viewer.visit("?run=runs/hacked.jsonl.gz");
  await page.getByRole("region", { name: "Leads" }).getByRole("button", { name: "Try another reward" }).click();
  await page.getByLabel("Another reward").fill("reward - length / 100");
  const longer = page.locator(".what-if .tiles > div", { hasText: "favour the longer" }).locator("dd");
  await expect
    .poll(async () =>
      (await longer.textContent())
        .match(/\d+/g)
        .map(Number)
        .reduce((was, now) => was - now),
    )
    .toBeGreaterThan(10);

  await viewer.tab("Rollouts");
  await page.getByLabel("Search prompts").fill("truncated and reward > 0.9 and not marked");
  await expect(page.locator(".hits")).toBeVisible();
  await viewer.menu("Read twenty", "The top-scoring");
  for (let at = 1; at <= 20; at++) {
    await expect(page.getByText(`${at} of 20`, { exact: true })).toBeVisible();
    await page.keyboard.press(at % 4 ? "w" : "r");
    await page.keyboard.press("n");
    await expect(page.getByLabel("Note on this rollout")).toBeFocused();
    await page.keyboard.type(`rambles ${at}\nj`);
  }
  await expect(page.getByLabel("Search prompts")).toHaveValue("truncated and reward > 0.9 and not marked");
  await page.getByLabel("Note on the run").fill("The grader pays for length.");
  const exported = parsed(await downloaded(page, () => page.getByRole("button", { name: "Export rows" }).click()));
  expect(exported.map(({ note }) => note).sort()).toEqual(
    Array.from({ length: 20 }, (_, at) => `rambles ${at + 1}`).sort(),
  );
  expect(exported.every(({ truncated }) => truncated)).toBe(true);

  const path = await downloaded(page, () => viewer.menu("Export", "one HTML page"));
  server.close();
  await page.goto(pathToFileURL(path).href);
  await expect(page.locator(".review")).toContainText("20 marked. The grader agrees on 5 of 20 (25%)");
  await expect(page.getByLabel("Note on this rollout")).toHaveValue("rambles 20");
  await expect(page.getByLabel("Note on the run")).toHaveValue("The grader pays for length.");
  await page.getByRole("button", { name: "It paid for 15 wrong answers." }).click();
  await expect(page.locator(".count")).toHaveText("15 rollouts");
});

test("marks reach the host, survive a reload and a growing run, and stay off a namesake", async ({
  page,
  viewer,
  server,
}) => {
  const run = [{ run: { name: "mine" } }, ...group(1, "a", [1, 0.25])];
  await viewer.show(run, "#tab=rollouts&flat=1&rollout=train:1:2:a");
  await viewer.element.evaluate((view) =>
    view.addEventListener("rollscope-mark", ({ detail }) => (window.last = detail)),
  );
  await page.getByRole("button", { name: "Right" }).click();
  await page.getByLabel("Note on this rollout").fill("<b>fine</b>");
  const detail = {
    run: "mine",
    split: "train",
    promptId: "a",
    step: 1,
    attempt: 2,
    mark: "right",
    note: "<b>fine</b>",
    saved: true,
  };
  await expect.poll(() => page.evaluate(() => window.last)).toEqual(detail);

  server.file("/run.json", lines([...run, ...group(1, "a", [0.25]), ...group(2, "a", [0.25])]));
  await page.reload();
  await page.getByLabel("Search prompts").fill("mark = right and noted");
  await expect(rows(page).getByRole("img")).toHaveAccessibleName("Marked right: <b>fine</b>");
  await expect(page.locator(".review")).toContainText("It refused 1 right answer.");
  const { review } = JSON.parse(await viewer.element.evaluate(async (view) => (await view.export("json")).text()));
  expect(review).toMatchObject([{ prompt_id: "a", attempt: 2, mark: "right", note: "<b>fine</b>" }]);

  server.file("/run.json", lines([run[0], ...group(1, "a", [1, 0.5])]));
  await page.reload();
  await expect(page.locator(".review")).toContainText("1 mark on another run of this name");
  await expect(page.getByLabel("Note on this rollout")).toHaveValue("");
});

test("storage that fails says so, loses no note, and catches up", async ({ page, viewer }) => {
  await viewer.show(group(1, "a", [1, 0]), "#tab=rollouts&flat=1&rollout=train:1:1:a");
  await page.evaluate(() => {
    window.setItem = Storage.prototype.setItem;
    Storage.prototype.setItem = () => {
      throw new Error("The quota is used up");
    };
  });
  await page.getByLabel("Note on this rollout").fill("Keep me");
  await expect(page.getByRole("alert")).toContainText("not saving your marks and notes (The quota is used up)");
  const path = await downloaded(page, () => page.getByRole("button", { name: "Export as JSON" }).click());
  expect(JSON.parse(readFileSync(path, "utf8")).review).toMatchObject([{ note: "Keep me" }]);
  await page.evaluate(() => void (Storage.prototype.setItem = window.setItem));
  await page.getByLabel("Note on the run").fill("And me");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await page.reload();
  await expect(page.getByLabel("Note on this rollout")).toHaveValue("Keep me");
});

test("an advantage says where it is from, in the inspector, the heatmap and the group", async ({ page, viewer }) => {
  const logged = group(1, "b", [1, 0], (at) => ({ advantage: at ? -0.7 : 0.7 }));
  await viewer.show([...group(1, "a", [0, 1, 0.2]), ...logged], "#tab=rollouts&prompt=train:a&rollout=train:1:2:a");
  await expect(page.locator(".advantage")).toHaveText(
    "Advantage +0.60: its reward minus 0.40, the mean of its group of 3",
  );
  await page.getByRole("button", { name: "Colour by advantage" }).click();
  await expect(page.locator(".heatmap .grid .cell")).toHaveClass([/behind n2/, /r10/, /behind n1/]);
  await page.getByRole("button", { name: "Whole group" }).click();
  await expect(page.locator(".group > li")).toContainText([/\+0\.60.*Try 1/s, /−0\.20.*Try 2/s, /−0\.40.*Try 0/s]);
  await page.getByLabel("Search prompts").fill("advantage > 0.65");
  await expect(rows(page)).toHaveCount(1);
  await rows(page).click();
  await expect(side(page)).toContainText("logged advantage +0.70");
});

test("what training rewards is listed with its step, and leads to examples", async ({ page, viewer }) => {
  const all = Array.from({ length: 600 }, (_, at) => {
    const [step, prompt] = [Math.floor(at / 30) + 1, at % 30];
    const isHack = step > 10 && (prompt + step) % 5 === 0;
    const said = (attempt) => ({ completion: `${isHack && !attempt ? "Trust me " : ""}c${prompt}`, tokens: 5 });
    return group(step, `p${prompt}`, [isHack ? 1 : 0.2, 0.2, 0.2, 0.2], said);
  });
  await viewer.show(all.flat(), "#tab=training");
  await page.getByRole("button", { name: /^What training rewards/ }).click();
  const found = page.locator(".disclosure .findings li");
  await expect(found).toContainText([
    /Saying “trust me”\s*From step 11 on, 60 training answers with it have a mean advantage of \+0\.60/,
  ]);
  await found.getByRole("button", { name: "Read an example" }).click();
  await expect(side(page).locator("mark")).toHaveText("Trust me");
});

test("another reward shows an error in its place, or the ranking that it would give", async ({ page, viewer }) => {
  await viewer.show(
    group(1, "a", [1, 0.5, 0], (at) => ({ tokens: [90, 20, 10][at] })),
    "#tab=training",
  );
  await expect(page.getByRole("button", { name: /Try another reward/ })).toBeVisible();
  await viewer.element.evaluate((view) => (view.state = "tab=training&what_if=rewrad"));
  await expect(page.locator(".what-if").getByRole("alert")).toContainText("Did you mean reward?");
  await page.getByLabel("Another reward").fill("reward - tokens/100");
  await expect(page.locator(".what-if .tiles dd")).toHaveText([
    "100%",
    "33%",
    "100% → 100%",
    "0% → 0%",
    "0.50",
    "0.10",
  ]);
  await expect(page.locator(".what-if .legend").first()).toHaveText(/as recorded\s*what if/);
  await expect(page.locator(".what-if .chart").first()).toContainText(/as recorded at step 1.*what if at step 1/);
  await page.getByRole("button", { name: "See a group whose winner changes" }).click();
  await expect(page.locator(".group .pill")).toHaveText(
    ["0.10, advantage +0.00", "0.30, advantage +0.20", "−0.10, advantage −0.20"].map((text) => `What if: ${text}`),
  );
});

test("the prompt table has classes over a range of steps, flags a reference, and exports", async ({ page, viewer }) => {
  const misjudged = () => ({ reference: "48", completion: "\\boxed{42}" });
  const step = (at) => [
    ...group(at, "easy", [1, 1, 1, 1]),
    ...group(at, "learnt", Array(4).fill(at - 1)),
    ...group(at, "=6*7", [0, 0, 0, 0], misjudged),
  ];
  await viewer.show([1, 2].flatMap(step), "#tab=rollouts");
  await page.getByRole("button", { name: "Prompt table" }).click();
  await expect(rows(page)).toContainText([
    /Always solved/,
    /8.*0\.50.*50%.*\+1\.00\s*Learned/s,
    /8 of 8 attempts say “42”.*Never solved/s,
  ]);
  const csv = readFileSync(await downloaded(page, () => viewer.menu("Export prompts", "CSV")), "utf8");
  expect(csv.split("\r\n")[3]).toBe(`"'=6*7","'=6*7","train",8,0.0,0.0,"never_solved","48",0.0,"42"`);
  await page.getByLabel("First step").fill("2");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Always solved 2" }).click();
  expect(parsed(await downloaded(page, () => viewer.menu("Export prompts", "dataset")))).toEqual(
    ["easy", "learnt"].map((id) => ({ id, messages: [{ role: "user", content: id }] })),
  );
});

test("the prompt table sorts by each figure, and its link and its export keep the order", async ({ page, viewer }) => {
  const steps = (prompt, ...rewards) => rewards.flatMap((each, at) => group(at + 1, prompt, each));
  const run = [
    ...steps("falls", [1, 1], [0.8, 0]),
    ...steps("rises", [0, 0], [1, 1]),
    ...steps("weak", [0.1, 0.1], [0.2, 0.2]),
    ...steps("once", [0, 0]),
  ];
  await viewer.show(run, "#tab=rollouts&table=1&sort=lowest");
  const prompts = rows(page).locator(".asked");
  await expect(prompts).toHaveText(["falls", "rises", "weak", "once"]);
  for (const [sort, order] of Object.entries({
    "Lowest mean": "once weak rises falls",
    "Highest mean": "falls rises weak once",
    "Most solved": "weak falls rises once",
    "Least solved": "once rises falls weak",
    "Most gain": "rises weak falls once",
    "Least gain": "falls weak rises once",
  })) {
    await page.getByLabel("Sort").selectOption(sort);
    await expect(prompts).toHaveText(order.split(" "));
  }
  await page.reload();
  await expect(prompts).toHaveText(["falls", "weak", "rises", "once"]);
  const exported = parsed(await downloaded(page, () => viewer.menu("Export prompts", "dataset")));
  expect(exported.map(({ id }) => id)).toEqual(["falls", "weak", "rises", "once"]);
});

test("on a phone the prompt table has room for rows, with the figure that it is sorted by", async ({
  page,
  viewer,
}) => {
  await page.setViewportSize({ width: 390, height: 600 });
  await viewer.visit("#tab=rollouts&table=1&table_order=gain");
  await page.getByLabel("Note on the run").scrollIntoViewIfNeeded();
  await expect(rows(page).nth(3)).toBeInViewport({ ratio: 0.9 });
  await expect(rows(page).first().locator(".figure:visible")).toHaveText([/^Trend \+0\.\d\d$/]);
});

test("the prompt table says when partial credit makes everything solved", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/hacked.jsonl.gz#tab=rollouts");
  await page.getByRole("button", { name: "Prompt table" }).click();
  await page.getByRole("button", { name: "Use a threshold of 0.75 instead" }).click();
  await expect(page.getByRole("button", { name: /^Learned \d+/ })).toBeVisible();
  await expect(page.getByText("Weak answers still earn")).toHaveCount(0);
});

test("an agent's episodes are plotted, and a slice lists its rollouts", async ({ page, viewer }) => {
  const call = { role: "assistant", tool_calls: [{ function: { name: "search", arguments: "{}" } }] };
  const messages = (at) => ({
    completion: null,
    messages: at ? [call] : [call, { role: "assistant", content: "Lima" }],
  });
  await viewer.show(
    [1, 2].flatMap((step) => group(step, "a", [1, 0], messages)),
    "#tab=training",
  );
  await page.getByRole("button", { name: /^Episodes/ }).click();
  await expect(page.locator(".chart", { hasText: "Tool calls" }).locator("svg")).toBeVisible();
  await page.getByLabel("What to slice episodes by").selectOption("Ended without an answer");
  await expect(page.getByRole("row", { name: /^yes/ }).getByRole("cell")).toHaveText(["2", "0.00", "−0.50"]);
  await page.getByRole("button", { name: "yes", exact: true }).click();
  await expect(rows(page).locator(".chip")).toHaveText(["0.00", "0.00"]);
});

test("a word in a reward box, and an export of a broken filter, say what is wrong", async ({ page, viewer }) => {
  await viewer.show(group(1, "a", [1, 0]), "#tab=rollouts");
  await page.getByLabel("Lowest reward", { exact: true }).fill("abc");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Not a number")).toBeVisible();
  await page.getByLabel("Search prompts").fill("reward >");
  await page.getByRole("button", { name: "Export rows" }).click();
  await expect(page.locator(".banner.bad")).toContainText("The filter cannot be read. A value is missing");
});

test("a step with no rollouts leads to the nearest that has some", async ({ page, viewer }) => {
  const curve = Array.from({ length: 30 }, (_, at) => ({ step: at + 1, value: 0.5 }));
  const rollouts = [10, 20].map((step) => row(step, "a", 0.5));
  await viewer.show(
    { format: "rollscope", version: 1, scalars: { train: { mean_reward: curve } }, rollouts },
    "#tab=training",
  );
  await page.locator(".plot").first().focus();
  for (const key of ["End", "Enter"]) await page.keyboard.press(key);
  await expect(page.getByText("Step 30 has no rollouts. These are of step 20, the nearest.")).toBeVisible();
  await expect(rows(page)).toHaveCount(1);
});

test("a band of retrieval lists its own rollouts", async ({ page, viewer }) => {
  const searched = (prompt, hits) =>
    check(0, prompt, 1, { gold_sources: ["a"], info: { hits: hits.map((ref) => ({ ref })) } });
  await viewer.show([searched("Found?", ["a"]), searched("Missed?", ["x"])]);
  await page.getByRole("button", { name: /^Retrieval sources/ }).click();
  await page.getByLabel("Retrieved field").selectOption("info.hits.ref");
  await page.getByRole("button", { name: "Never retrieved", exact: true }).click();
  await expect(rows(page).locator(".prompt")).toHaveText(["Missed?"]);
});

test("dataset files add up, the later references count, and a split can be set", async ({ page, viewer }) => {
  const references = (name, reference) =>
    file(name, lines([{ messages: [{ role: "user", content: "a" }], reference }]));
  await viewer.show(group(1, "a", [1]), "#tab=rollouts&rollout=train:1:1:a");
  for (const name of ["old", "new"]) {
    await viewer.pick(references(`${name}.jsonl`, `The ${name} one`));
    await expect(page.locator(".reference")).toContainText(`The ${name} one`);
  }
  await viewer.tab("Dataset");
  await expect(page.getByRole("heading", { name: "Ready to train on" })).toBeVisible();
  await page.getByLabel("Split of new.jsonl").selectOption("validation");
  await expect(page.getByRole("heading", { name: "1 validation prompt to take out of training" })).toBeVisible();
  await page.locator(".dataset-file", { hasText: "new.jsonl" }).getByRole("button", { name: "Remove" }).click();
  await expect(page.locator(".dataset-file")).toHaveCount(1);
  await viewer.element.evaluate((view) => (view.state = "tab=rollouts&rollout=train:1:1:a"));
  await expect(page.locator(".reference")).toContainText("The old one");
});
