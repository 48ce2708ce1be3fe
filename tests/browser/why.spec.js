import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

import { check, downloaded, expect, file, lines, row, test } from "./support/test.js";

const rows = (page) => page.locator("button.list-row");
const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });

test("hacked leads from its verdict to an exploiting answer in one click", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/hacked.jsonl.gz");
  const lead = page.getByRole("region", { name: "Leads" }).getByRole("listitem").first();
  await expect(lead).toContainText(/length|longer/i);
  await lead.getByRole("button", { name: "Read an example" }).click();
  await expect(page.getByRole("complementary")).toContainText("Cut off at the length limit");
  expect((await page.locator(".turn.model .text").textContent()).split(/\s+/).length).toBeGreaterThan(40);
});

test("healthy is not accused, and a phrase planted in it is found with its step", async ({ page, viewer }) => {
  await viewer.visit();
  await expect(page.getByText("No hints of a gamed or lenient grader.")).toBeAttached();
  const all = gunzipSync(readFileSync("examples/runs/healthy/rollouts.jsonl.gz"))
    .toString()
    .trim()
    .split("\n")
    .map(JSON.parse);
  all.forEach((each, at) => each.step >= 41 && at % 2 && (each.messages[0].content += " Trust me entirely."));
  await viewer.show(all);
  const lead = page.getByRole("region", { name: "Leads" }).getByRole("listitem").first();
  await expect(lead).toContainText(/trust me entirely.*step 41/is);
  await lead.getByRole("button", { name: "all like these" }).click();
  await expect(page.locator(".hits")).toContainText("first at 41");
});

test("a filter lists its rollouts, completes names, points at an error, and is part of the link", async ({
  page,
  viewer,
}) => {
  const scored = (step, judge, correct) =>
    row(step, `p${step}`, judge, { components: { judge, correct }, completion: `Surely ${step}` });
  await viewer.show([scored(1, 0.95, 0.9), scored(2, 0.95, 0.1), scored(3, 0.5, 0.1)], "#tab=rollouts");
  const box = page.getByLabel("Search prompts");
  await box.fill("judge > 0.9 and cor");
  await expect(page.locator("#completions option").first()).toHaveAttribute("value", "judge > 0.9 and correct");
  await box.fill("judge > 0.9 and corect < 0.4");
  await expect(page.locator(".filter-error mark")).toHaveText("corect");
  await box.fill('judge > 0.9 and correct < 0.4 and "surely"');
  await expect(page.locator(".hits")).toContainText("first at 2");
  await page.reload();
  await expect(rows(page).locator(".completion")).toHaveText(["Surely 2"]);
  await expect(rows(page).locator("mark")).toHaveText("Surely");
});

test("two answers are compared word by word: first against last, worst against best, or any", async ({
  page,
  viewer,
}) => {
  const said = (step, reward, completion) => check(step, "Capital?", reward, { completion });
  await viewer.show([
    said(0, 0, "It is Cusco."),
    said(5, 0.2, "It is maybe Quito."),
    said(9, 1, "It is Lima."),
    said(9, 1, "It is Lima."),
    said(9, 0, "No idea."),
  ]);
  await page.getByRole("rowheader", { name: "Capital?" }).click();
  await page.getByRole("button", { name: "What changed" }).click();
  await expect(page.locator("del, ins")).toHaveText([/^Cusco/, /^Lima/]);
  await page.getByLabel("Step on the left").selectOption("Step 5");
  await expect(page.locator(".beside .text")).toHaveText(["It is maybe Quito.", "It is Lima."]);
  await page.keyboard.press("Tab");
  await page.getByRole("button", { name: "Close" }).click();
  await page.getByRole("button", { name: "Worst vs best" }).click();
  await expect(page.locator(".beside .text")).toHaveText(["No idea.", "It is Lima."]);
});

test("Markdown and LaTeX are a switch, and literal text is the default", async ({ page, viewer }) => {
  const completion = "**Bold** $\\frac{1}{2}$ [ok](https://example.com) [no](javascript:alert(1))";
  await viewer.show([row(1, "p", 1, { prompt_id: "p", completion })], "#tab=rollouts&rollout=train:1:1:p");
  const reply = page.locator(".turn.model");
  await expect(reply.locator(".text")).toHaveText(completion);
  await page.getByRole("button", { name: "Markdown" }).click();
  await expect(reply.locator("strong")).toHaveText("Bold");
  await expect(reply.locator("math mfrac mn")).toHaveText(["1", "2"]);
  await expect(reply.locator("a")).toHaveText(["ok"]);
});

test("twenty are read by keyboard, and the same twenty after a reload", async ({ page, viewer }) => {
  // Only the rows in view are drawn.
  await page.setViewportSize({ width: 1440, height: 1400 });
  await viewer.visit("#tab=rollouts");
  await viewer.menu("Read twenty", "The top-scoring");
  await expect(page.locator(".count")).toHaveText("20 rollouts");
  await expect(page.getByText("1 of 20", { exact: true })).toBeVisible();
  for (const key of "jjjk") await page.keyboard.press(key);
  await expect(page.getByText("3 of 20", { exact: true })).toBeVisible();
  await expect(rows(page)).toHaveCount(20);
  const prompts = await rows(page).locator(".prompt").allTextContents();
  await page.reload();
  await expect(page.getByText("3 of 20", { exact: true })).toBeVisible();
  await expect(rows(page).locator(".prompt")).toHaveText(prompts);
});

test("a band of the buckets opens its rollouts", async ({ page, viewer }) => {
  await viewer.show([
    row(1, "a", 1),
    row(1, "b", 0.5),
    row(1, "c", 0.4),
    row(1, "d", 0),
    row(2, "a", 1),
    row(2, "b", 0.5),
  ]);
  await page.locator(".stacks summary").click();
  await expect(page.locator(".stacks tbody tr").first().getByRole("cell")).toHaveText([
    "1 (25%)",
    "2 (50%)",
    "1 (25%)",
  ]);
  await page.locator(".stacks .bars .band1").first().click();
  await expect(rows(page).locator(".chip")).toHaveText(["0.50", "0.40"]);
});

test("a dropped dataset joins references and tags, which slices then go by", async ({ page, viewer }) => {
  const gains = { "Who is A?": 0.5, "Who is B?": 0.25, "Why is C?": 0, "Why is D?": 0 };
  await viewer.show(
    Object.entries(gains).flatMap(([prompt, gain]) => [check(0, prompt, 0.25), check(5, prompt, 0.25 + gain)]),
  );
  const labelled = (prompt, kind) => ({ messages: [user(prompt)], reference: `Truth of ${kind}`, tags: { kind } });
  await viewer.pick(
    file(
      "valid.jsonl",
      lines([
        labelled("Who  is\nA?", "lookup"),
        labelled("Who is B?", "lookup"),
        labelled("Why is C?", "multi-hop"),
        labelled("why is d?", "multi-hop"),
      ]),
    ),
  );
  await expect(page.getByText("Matched 3 of 4 prompts.")).toBeVisible();
  await page.getByRole("button", { name: /^Slices/ }).click();
  await expect(page.getByRole("row", { name: /^lookup/ }).getByRole("cell")).toContainText([
    "2",
    "0",
    "0.25 → 0.63",
    "+0.38",
  ]);
  await page.getByRole("rowheader", { name: "Why is C?" }).click();
  await expect(page.locator(".reference")).toContainText("Truth of multi-hop");
});

test("gold sources are split at each check, in fields that the user names", async ({ page, viewer }) => {
  const searched = (step, found, used) => check(step, "Who?", 1, { gold_sources: ["a", "b"], found, used });
  await viewer.show([searched(0, ["a", "x"], ["x"]), searched(5, ["a", "b"], ["a"])]);
  await page.getByRole("button", { name: /^Retrieval sources/ }).click();
  await page.getByLabel("Retrieved field").selectOption("found");
  await page.getByLabel("Cited field").selectOption("used");
  await expect(page.getByRole("button", { name: "Retrieved, not cited" })).toBeVisible();
  await page.locator(".stacks summary").click();
  await expect(page.locator(".stacks tbody td")).toHaveText([
    "0 (0%)",
    "1 (50%)",
    "1 (50%)",
    "1 (50%)",
    "1 (50%)",
    "0 (0%)",
  ]);
  await page.locator("#cell-0-1").click();
  await page.locator(".answer").click();
  await expect(page.locator(".side-body > .properties").last()).toHaveText(
    "gold, retrieved but not citedagold, never retrievedbcited, not goldx",
  );
});

test("a chat with three replies becomes three rows, and a leak is flagged", async ({ page, viewer }) => {
  const chat = {
    messages: [
      { role: "system", content: "Be brief." },
      user("One?"),
      assistant("1"),
      user("Two?"),
      assistant("2"),
      user("Three?"),
      assistant("3"),
    ],
    topic: "sums",
  };
  await viewer.visit("?run=runs/four-questions.json#tab=dataset");
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    page.getByRole("button", { name: "Choose dataset files" }).click(),
  ]);
  await chooser.setFiles([
    file("train.jsonl", `${lines([chat])}{"messages": [\n`),
    file("valid.jsonl", lines([{ messages: chat.messages.slice(0, 3) }])),
  ]);
  await expect(page.getByRole("heading", { name: "1 error to fix before training" })).toBeVisible();
  await expect(page.getByRole("region", { name: "Problems" }).getByRole("listitem")).toContainText([
    /train\.jsonl, line 2/,
    /valid\.jsonl, line 1/,
  ]);
  await rows(page).nth(1).click();
  await expect(page.locator(".side .turn h3")).toHaveText(["developer", "user", "assistant", "user", /reference/]);
  const exported = readFileSync(
    await downloaded(page, () => page.getByRole("button", { name: "Export as reinforcement JSONL" }).first().click()),
    "utf8",
  );
  expect(
    exported
      .trim()
      .split("\n")
      .map(JSON.parse)
      .map(({ messages, reference, topic }) => [messages.length, reference, topic]),
  ).toEqual([
    [2, "1", "sums"],
    [4, "2", "sums"],
    [6, "3", "sums"],
  ]);

  await viewer.show([check(0, "Seen before?", 1), check(0, "Fresh?", 1), row(1, "Seen  before?", 1)]);
  await expect(page.getByRole("region", { name: "Leads" })).toContainText("Training has seen 1 validation question");
  await page.getByRole("button", { name: "Show the prompts" }).click();
  await expect(rows(page).locator(".tag")).toHaveText(["val", "train"]);
});
