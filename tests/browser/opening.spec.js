import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

import { serve } from "./support/server.js";
import { SITE, check, expect, file, lines, row, test } from "./support/test.js";

const FOUR = "?run=runs/four-questions.json";
const title = (page) => page.getByRole("heading", { level: 1 });
const named = (name, ...rows) => lines([{ run: { name } }, ...rows]);

async function drop(page, files) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", { type, x: 600, y: 400, data });
}

function written(name, text) {
  const path = test.info().outputPath(name);
  mkdirSync(path.replace(/\/[^/]*$/, ""), { recursive: true });
  writeFileSync(path, text);
  return path;
}

test("a run opens from the picker, gzipped too, from a drop, and from an object", async ({ page, viewer }) => {
  await viewer.visit(FOUR);
  await viewer.pick(file("a.gz", gzipSync(named("picked", row(1, "a", 1)))));
  await expect(title(page)).toHaveText("picked");
  await drop(page, [written("b.jsonl", named("dropped", row(1, "a", 1)))]);
  await expect(title(page)).toHaveText("dropped");
  await viewer.element.evaluate((view) => view.open({ format: "rollscope", version: 1, run: { name: "object" } }));
  expect(await title(page).textContent()).toBe("object");
});

test("each failure has its own message, and leaves the open run as it was", async ({ page, viewer, server }) => {
  const elsewhere = await serve({});
  elsewhere.file("/run.json", named("unreachable"));
  await viewer.visit(`${FOUR}#v=1&question=q1`);
  const failures = {
    "/nowhere.json": /nothing at that address \(HTTP 404\)/,
    [`${elsewhere.origin}/run.json`]: /CORS/,
    "/tests/cases/web-page/run.json": /web page/,
    "/tests/cases/empty/run.jsonl": /empty/,
    "/tests/cases/newer-version/run.json": /version 999/,
    "/other.json": /not recognised.*colour/,
  };
  server.file("/other.json", '{"colour": {"shade": []}}');
  for (const [url, message] of Object.entries(failures)) {
    expect(await viewer.element.evaluate((view, url) => view.open(url).catch((error) => error.message), url)).toMatch(
      message,
    );
    await expect(page.getByRole("alert")).toContainText(message);
    await expect(page.getByRole("heading", { name: "Timeline", exact: true })).toBeVisible();
    expect((await viewer.report()).counts.rollouts).toBe(20);
  }
  elsewhere.close();
});

test("one bad row costs one row, and the summary gives its line", async ({ page, viewer }) => {
  await viewer.visit("?run=/tests/cases/half-written-line/run.jsonl");
  await page.getByRole("button", { name: "1 record skipped" }).click();
  await expect(page.getByRole("dialog")).toContainText(/run\.jsonl, line 2 Skipped/);
  expect((await viewer.report()).counts.rollouts).toBe(2);
});

test("a slow file shows its progress and its grid so far, and Cancel brings the old run back", async ({
  page,
  viewer,
  server,
}) => {
  let isClosed = false;
  server.route("/slow.jsonl", (_, response) => {
    let step = 0;
    response.write(named("slow"));
    const timer = setInterval(
      () => response.write(lines(Array(200).fill(check(step++, "Slow question", 1, { completion: "x".repeat(400) })))),
      100,
    );
    response.on("close", () => (clearInterval(timer), (isClosed = true)));
  });
  await viewer.visit(`${FOUR}#v=1&find=password`);
  await viewer.element.evaluate((view) => void view.open("/slow.jsonl").catch(() => {}));
  await expect(page.locator(".loading")).toContainText(/Reading .*slow\.jsonl.* rollouts/);
  await expect(page.locator(".grid-body .label")).toHaveText("Slow question");
  await expect(page.getByRole("heading", { name: "Still reading…" })).toBeVisible();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.locator(".grid-body .label")).toHaveText(/password/);
  await expect.poll(() => isClosed).toBe(true);
});

for (const name of ["trl-folder", "verl-folder", "inspect-eval"]) {
  test(`${name} opens with no conversion, down to a transcript`, async ({ page, viewer }) => {
    const expected = JSON.parse(readFileSync(`tests/formats/${name}/expected.json`));
    await viewer.visit(FOUR);
    await viewer.pickFolder(`tests/formats/${name}`);
    await expect(title(page)).not.toHaveText(/Four/);
    const { counts, curves } = await viewer.report();
    expect(counts.rollouts).toBe(expected.rollouts);
    for (const [split, means] of Object.entries(expected.mean_reward)) {
      for (const [step, mean] of Object.entries(means))
        expect(curves[split].find((point) => point.step === Number(step)).mean_reward).toBeCloseTo(mean, 5);
    }
    await viewer.tab("Rollouts");
    await page.locator("button.list-row").first().click();
    await page.locator(".heatmap .grid .cell").first().click();
    await expect(page.locator(".turn.model .text").last()).not.toBeEmpty();
  });
}

test("a flattened chat is shown as turns, a click from its raw text; a guess can be overruled", async ({
  page,
  viewer,
}) => {
  const input = "system\nBe brief.\nuser\nWhy?\nassistant\n";
  await viewer.visit(FOUR);
  await viewer.pick(file("3.jsonl", lines([{ input, output: "Because.", score: 1, step: 3 }])));
  await expect(page.locator("header")).toContainText("1 rollout");
  await viewer.tab("Rollouts");
  await page.locator("button.list-row").click();
  await page.locator(".heatmap .grid .cell").click();
  await expect(page.locator(".turn .text")).toHaveText(["Be brief.", "Why?", "Because."]);
  await page.getByRole("button", { name: "Raw text" }).click();
  await expect(page.locator(".turn .text")).toHaveText([input, "Because."]);

  await page.getByRole("button", { name: /1 file read/ }).click();
  await page.getByLabel(/^Split of/).selectOption("eval");
  await expect(page.getByRole("dialog")).toContainText("You chose this.");
  expect((await viewer.report()).curves).toMatchObject({ train: [], eval: [{ step: 3 }] });
});

test("an ambiguous table asks for its columns", async ({ page, viewer }) => {
  await viewer.visit(FOUR);
  await viewer.pick(file("scores.csv", "step,question,alpha,beta\n0,Why?,0.25,7\n5,Why?,0.75,9\n"));
  await expect(page.getByRole("dialog").getByRole("cell", { name: "0.75" })).toBeVisible();
  await page.getByLabel("What alpha holds").selectOption("Reward");
  await page.getByRole("button", { name: "Open with these columns" }).click();
  await expect(title(page)).toHaveText(/scores/);
  const { curves } = await viewer.report();
  expect([...curves.train, ...curves.eval].map((point) => point.mean_reward)).toEqual([0.25, 0.75]);
});

test("a dropped folder of several runs gives a table, from which any two are compared", async ({ page, viewer }) => {
  const run = (name, reward) =>
    named(name, ...["a", "b"].flatMap((prompt) => [check(0, prompt, 0), check(5, prompt, reward)]));
  written("sweep/one/run.jsonl", run("one", 0.5));
  written("sweep/two/run.jsonl", run("two", 1));
  await viewer.visit(FOUR);
  await drop(page, [test.info().outputPath("sweep")]);
  await page.getByRole("button", { name: "two", exact: true }).click();
  await expect(title(page)).toHaveText("two");
  await viewer.tab("Compare");
  await expect(page.locator(".advice")).toContainText("two scores 1.00 against 0.50 for one");
});

test("a picked file that has grown is asked for again, with the view kept", async ({ page, viewer }) => {
  const path = written("live.jsonl", named("local", check(0, "Why?", 0.25)));
  await viewer.visit(FOUR);
  await viewer.pick(path);
  await expect(title(page)).toHaveText("local");
  await page.waitForTimeout(1100); // File times may have whole seconds only.
  appendFileSync(path, lines([check(5, "Why?", 0.75)]));
  await page.locator(".grid-body .label").click();
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    page.getByRole("button", { name: "Choose it again" }).click(),
  ]);
  await chooser.setFiles(path);
  await expect(page.locator(".answer .chip")).toHaveText(["0.25", "0.75"]);
});

test("a dropped file that grows is reloaded in place", async ({ page, viewer }) => {
  const path = written("live.jsonl", named("local", check(0, "Why?", 0.25)));
  await viewer.visit(`${FOUR}&refresh=0.2`);
  await drop(page, [path]);
  await page.getByRole("rowheader", { name: "Why?" }).click();
  await expect(page.locator(".answer")).toHaveCount(1);
  appendFileSync(path, lines([check(5, "Why?", 0.75)]));
  await expect(page.locator(".answer .chip")).toHaveText(["0.25", "0.75"]);
});

test("a folder is followed where the browser can", async ({ page, viewer }) => {
  await viewer.visit(`${FOUR}&refresh=0.2`);
  // The browser's own private folder stands in for one that the user picks.
  const write = (name, text) =>
    page.evaluate(
      async ([name, text]) => {
        const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("val", { create: true });
        window.showDirectoryPicker = async () => folder;
        const writer = await (await folder.getFileHandle(name, { create: true })).createWritable();
        await writer.write(text);
        await writer.close();
      },
      [name, text],
    );
  const dump = (step, score) => write(`${step}.jsonl`, lines([{ input: "Why?", output: "Because.", score, step }]));
  await dump(0, 0.25);
  await viewer.menu("Open…", "A folder, followed");
  await expect(page.locator(".cell.mean")).toHaveText(["0.25"]);
  await dump(5, 0.75);
  await expect(page.locator(".cell.mean")).toHaveText(["0.25", "0.75"]);
});

test("each format gives the page the report of the command line", async ({ page, viewer, server }) => {
  test.slow();
  server.file(
    "/empty.html",
    `<!doctype html><script type="module" src="${SITE}rollscope.js"></script><rollscope-view>`,
  );
  const formats = readdirSync("tests/formats").filter(
    (name) => ![".gitattributes", "dataset", "table-ambiguous"].includes(name),
  );
  for (const folder of formats.map((name) => `tests/formats/${name}`)) {
    await page.goto(`${server.origin}/empty.html`);
    await viewer.pickFolder(folder);
    await expect(page.locator("header")).toContainText(/files? read|skipped|\d runs/);
    const { counts, curves, verdict } = JSON.parse(
      execFileSync("target/release/rollscope", ["report", "--json", folder]),
    );
    expect(await viewer.report(), folder).toMatchObject({ counts, curves, verdict: { outcome: verdict.outcome } });
  }
});
