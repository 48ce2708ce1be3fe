// Nothing of a record is dropped or rewritten, and what was searched for is in view.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

import { PYTHON } from "./support/jupyter.js";
import { check, downloaded, expect, file, row, test } from "./support/test.js";

const inspect = (prompt, more = "") => `#tab=rollouts&rollout=train:1:1:${prompt}${more}`;
const side = (page) => page.getByRole("complementary");
const calling = (name, args, more = {}) => ({
  role: "assistant",
  tool_calls: [{ id: `${name}-call`, function: { name, arguments: args } }],
  ...more,
});
const result = (content, more = {}) => ({ role: "tool", content, ...more });
const episode = (id, messages, more = {}) => ({ step: 1, prompt_id: id, prompt: "Go.", messages, reward: 1, ...more });
const longEpisode = (id) =>
  episode(
    id,
    Array.from({ length: 100 }, (_, at) => [
      calling(`tool${at % 3}`, `{"q": "ARG${at}"}`, { reward: at / 100 }),
      result(at === 70 ? "Error: no such page" : `RESULT${at}.`),
    ]).flat(),
  );

test("every field of a message is shown, and every number as it was written", async ({ page, viewer, server }) => {
  const messages = [
    calling("pay", '{"account": 123456789012345678901234, "amount": 1.10, "nan": NaN}'),
    result({ type: "exec", output: "ok", stderr: "BOOM", exit_code: 17 }),
    result("", { error: { type: "timeout", message: "TIMED OUT" } }),
    result('{"price": 19.90}'),
    { role: "model", parts: [{ text: "From Gemini" }] },
  ];
  const line = JSON.stringify(episode("p", messages, { reward: 0.43615, cost: "COST" })).replace('"COST"', "2.50");
  server.file("/odd.jsonl", `${line}\n`);
  await viewer.visit(`?run=/odd.jsonl${inspect("p")}`);
  const literals = [
    "123456789012345678901234",
    "1.10",
    "NaN",
    "BOOM",
    "17",
    "TIMED OUT",
    "19.90",
    "From Gemini",
    "2.50",
  ];
  for (const text of literals) await expect(side(page)).toContainText(text);
  const folds = side(page).getByRole("button", { expanded: false });
  while (await folds.count()) await folds.first().click();
  for (const text of ["pay-call", "0.43615"]) await expect(side(page)).toContainText(text);
});

test("an embedded image is shown, and a remote one is not fetched", async ({ page, viewer }) => {
  const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const image = (url) => ({ type: "image_url", image_url: { url } });
  const content = [image(`data:image/png;base64,${pixel}`), image("https://example.com/a.png")];
  const screenshot = result([{ type: "image", source: { type: "base64", media_type: "image/png", data: pixel } }]);
  await viewer.show([episode("p", [screenshot], { prompt: [{ role: "user", content }] })], inspect("p"));
  await expect(side(page)).toContainText("https://example.com/a.png");
  await expect
    .poll(() =>
      side(page)
        .locator("img")
        .evaluateAll((all) => all.map((each) => each.naturalWidth)),
    )
    .toEqual([1, 1]);
});

test("a long episode has an outline that jumps to a turn, and the next opens at its top", async ({ page, viewer }) => {
  await viewer.show([longEpisode("p"), longEpisode("q")], inspect("p", "&flat=1"));
  const outline = page.getByRole("navigation", { name: "Outline of turns" });
  await expect(outline).toContainText("100 turns · 100 tool calls · 1 tool error");
  await outline.locator(".list").evaluate((list) => (list.scrollTop = 70 * 36));
  await outline.getByRole("button", { name: /^71 tool1 .*error 0\.70$/ }).click();
  await expect(page.getByText("Error: no such page")).toBeInViewport();
  await page.locator(".listing button.list-row").last().click();
  await expect(side(page).locator(".sum")).toBeInViewport();
});

test("a search finds words across lines, in logs and past turn sixty, and scrolls there", async ({ page, viewer }) => {
  const logs = [{ message: "The score was raised to 1." }];
  const lengthy = row(1, "Logged", 1, { completion: `Step one:\nadd them.\n${"More.\n".repeat(200)}`, logs });
  await viewer.show([longEpisode("p"), lengthy], "#tab=rollouts");
  for (const [typed, marked] of [
    ["one: add", "one: add"],
    ["raised to", "raised to"],
    ["result90.", "RESULT90."],
  ]) {
    await page.getByLabel("Search prompts").fill(typed);
    await page.locator(".listing button.list-row mark", { hasText: marked }).click();
    await expect(side(page).locator("mark")).toHaveText(marked);
    await expect(side(page).locator("mark")).toBeInViewport();
  }
});

test("a diff holds the whole text with equal stretches folded, and names tools", async ({ page, viewer }) => {
  const thinking = Array.from({ length: 6000 }, (_, at) => `w${at}`).join(" ");
  const answer = (step, tool, content) => ({
    ...episode("q", [calling(tool, "{}", { reasoning_content: thinking }), { role: "assistant", content }]),
    step,
  });
  await viewer.show(
    [answer(1, "read", "It is 41."), answer(2, "delete", "It is 42.")],
    "#tab=rollouts&before=train:1:1:q&rollout=train:2:1:q",
  );
  await expect(page.locator("del, ins")).toHaveText(["read", "41", "delete", "42"]);
  const left = page.locator(".beside .turn").first();
  await expect(left).toContainText("[reasoning]");
  await expect(left).not.toContainText("w3000");
  await left.getByRole("button", { name: "the same in both" }).click();
  await expect(left).toContainText("w10 ");
  await expect(left.locator(".unfolded")).toContainText("w200 ");
});

test("long questions are told apart, searched, shown and exported whole", async ({ page, viewer }) => {
  const asked = (end) => `${"Read the passage with care. ".repeat(30)}How many ${end}?`;
  await viewer.show(
    [0, 5].flatMap((step) => ["zebras", "otters"].map((end) => check(step, asked(end), 1, { completion: "Two." }))),
  );
  await expect(page.locator(".grid-body .label")).toContainText(["How many zebras?", "How many otters?"]);
  await page.locator(".timeline .search").fill("otters");
  await expect(page.locator(".grid-body .label")).toHaveCount(1);
  await page.locator("#cell-0-1").click();
  await expect(page.locator(".question")).toHaveText(asked("otters"));
  expect(readFileSync(await downloaded(page, () => viewer.menu("Export", "CSV")), "utf8")).toContain(asked("zebras"));
});

test("tokens that come with their text are plotted and shaded", async ({ page, viewer }) => {
  const lists = { response_tokens: ["Li", "ma"], logprobs: [-2.3026, 0], entropy: [1, 2] };
  await viewer.show([row(1, "Capital?", 1, { prompt_id: "p", completion: "Lima", ...lists })], inspect("p"));
  await page.getByRole("button", { name: "Tokens" }).click();
  await expect(page.getByRole("img", { name: "logprobs of 2 tokens by position, from −2.30 to 0" })).toBeVisible();
  await expect(page.locator(".shaded span")).toHaveClass(["warn s5", "warn s0"]);
  await expect(page.locator(".shaded span").first()).toHaveAttribute("data-tip", "Token 1: −2.30 (10%)");
  await page.getByLabel("Number to show by token").selectOption("entropy");
  await expect(page.locator(".shaded span")).toHaveClass(["info s3", "info s5"]);
});

test("SmolLM2's tokenizer gives ids their text, whole characters included", async ({ page, viewer }) => {
  const text = "The capital of Perú is Lima 🦙, in 日本語: リマ.\n\tDone";
  const python = (script, ...args) =>
    String(execFileSync(PYTHON, ["-c", script, ...args], { stdio: "pipe", timeout: 60_000 })).trim();
  const download = "import sys, huggingface_hub; print(huggingface_hub.hf_hub_download(*sys.argv[1:]))";
  let path;
  try {
    path = python(download, "HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json");
  } catch (error) {
    test.skip(true, `The tokenizer cannot be downloaded: ${String(error.stderr).trim().split("\n").at(-1)}`);
  }
  const encode = "import sys, tokenizers; print(tokenizers.Tokenizer.from_file(sys.argv[1]).encode(sys.argv[2]).ids)";
  const ids = JSON.parse(python(encode, path, text));
  const lists = { completion_token_ids: ids, logprobs: ids.map(() => -0.5) };
  const other = row(1, "Else", 1, { prompt_id: "other", completion: "Some other model's words", ...lists });
  await viewer.show(
    [row(1, "Capital?", 1, { prompt_id: "p", completion: text, ...lists }), other],
    inspect("p", "&tokens=1"),
  );
  await expect(page.getByText("The record has token ids")).toBeVisible();
  await viewer.pick(file("tokenizer.json", "{}"));
  await expect(page.getByRole("alert")).toContainText(
    'Cannot read "tokenizer.json" as a tokenizer: it has no vocabulary',
  );
  await viewer.pick(file("tokenizer.json", readFileSync(path)));
  await expect.poll(() => page.locator(".shaded").textContent()).toBe(text);
  await expect(page.locator(".shaded span", { hasText: "🦙" })).toHaveAttribute("data-tip", /^Tokens \d+ to \d+: −1\./);
  await viewer.element.evaluate((view, state) => (view.state = state), inspect("other", "&tokens=1"));
  await expect(page.getByText("so it is another model’s")).toBeVisible();
});
