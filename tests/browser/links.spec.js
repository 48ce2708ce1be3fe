// A link or a saved page reopens to the same view, or says beforehand what it cannot carry.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { simulatedGrid } from "./support/runs.js";
import { SITE, check, downloaded, expect, file, host, lines, row, test } from "./support/test.js";
import { PROGRAM } from "./support/view.js";

test.use({ permissions: ["clipboard-read", "clipboard-write"] });

const heading = (page) => page.getByRole("heading", { level: 1 });
const press = (page, name) => page.getByRole("button", { name }).first().click();

async function copiedLink(page) {
  await press(page, "Copy link");
  await expect(page.locator(".toast")).toHaveText("Link copied");
  return page.evaluate(() => navigator.clipboard.readText());
}

/** The text of the tab, once it has stopped changing. */
async function settledText(page) {
  const read = () => page.locator("#workspace").innerText();
  for (let [before, text] = [undefined, await read()]; ; [before, text] = [text, await read()]) {
    if (text === before) return text;
    await page.waitForTimeout(1500);
  }
}

/** Each is reached by its clicks, so that what a click changes outside the view's state is caught. */
const VIEWS = {
  "the whole verdict, a filter and a cell": async (page) => {
    for (const name of [/^More/, /^Learning/]) await press(page, name);
    await page.locator("#cell-0-2").click();
  },
  "a question's timeline and a diff": async (page) => {
    await page.locator("#cell-1-0").click();
    await press(page, /^What changed/);
  },
  "a rollout's JSON": async (page) => {
    await page.locator("#cell-0-2").click();
    await page.locator(".answer").first().click();
    await press(page, "Raw JSON");
  },
  "Training, with sections and a table open": async (page, viewer) => {
    await viewer.tab("Training");
    await viewer.menu("Options for the chart", "Show as a table");
    for (const name of [/^Answer quality/, /^Training health/, /^correct reward component/]) await press(page, name);
    await page.getByLabel("Solve threshold of this component").fill("0.7");
    await page.keyboard.press("Enter");
  },
  "a heatmap and a group": async (page, viewer) => {
    await viewer.tab("Rollouts");
    await page.locator("button.list-row").first().click();
    await page.locator(".heatmap .grid-body .cell").first().click();
    await press(page, "Whole group");
  },
  "the prompt table": async (page, viewer) => {
    await viewer.tab("Rollouts");
    await press(page, "Prompt table");
  },
  "a comparison, losses first, and an attempt of a pair": async (page, viewer) => {
    await viewer.tab("Compare");
    await press(page, "Example: baseline");
    await press(page, /losses first/i);
    await expect(page.locator("button.list-row").first()).toContainText("−");
    await page.locator("button.list-row").first().click();
    await press(page, /^Attempt 8/);
  },
  Logs: (_, viewer) => viewer.tab("Logs"),
};

for (const [name, reach] of Object.entries(VIEWS)) {
  test(`a link and a saved page reopen to: ${name}`, async ({ page, viewer }) => {
    await viewer.visit();
    await reach(page, viewer);
    await settledText(page);
    const cards = page.locator("#workspace :is(.card:not(.timeline), .timeline .card-head, .grid [aria-selected])");
    // A saved record has its fields in another order.
    const shown = async () => (await cards.allInnerTexts()).map((text) => text.split(/,?\n/).sort());
    const texts = await shown();
    const link = await copiedLink(page);
    const saved = await downloaded(page, () => viewer.menu("Export", "one HTML page"));
    for (const address of [link, pathToFileURL(saved).href]) {
      await page.goto("about:blank");
      await page.goto(address);
      await expect.poll(shown, { message: address }).toEqual(texts);
    }
  });
}

test("a dataset is in its saved page, in the splits chosen, and a link says that it lacks it", async ({
  page,
  viewer,
}) => {
  const chats = (...questions) =>
    lines(questions.map((content) => ({ messages: [{ role: "user", content }], reference: "So." })));
  await viewer.visit("?run=runs/four-questions.json");
  await viewer.tab("Dataset");
  for (const added of [file("z.jsonl", chats("Why?", "How?")), file("a.jsonl", chats("Why?"))]) {
    await page.locator("input[type=file]").nth(1).setInputFiles(added);
    await expect(page.getByLabel(`Split of ${added.name}`)).toBeVisible();
  }
  await page.getByLabel("Split of a.jsonl").selectOption("validation");
  await page.locator("button.list-row").nth(1).click();
  const text = await settledText(page);
  await press(page, "Copy link");
  await expect(page.getByRole("dialog")).toContainText("The dataset that you opened");
  await page.goto(pathToFileURL(await downloaded(page, () => press(page, "Save this view as a page"))).href);
  await expect.poll(() => page.locator("#workspace").innerText()).toBe(text);
});

function serveIndex(server, ...names) {
  const runs = names.map((name) => ({ name, url: `/${name}.jsonl` }));
  server.file("/index.json", JSON.stringify({ format: "rollscope-index", version: 1, runs }));
}
const serveRun = (server, name) =>
  server.file(`/${name}.jsonl`, lines([check(0, "Why?", 1, { prompt_id: "q", completion: `Said by ${name}` })]));

test("a link names its run, even an index's only one, and never shows another", async ({ page, viewer, server }) => {
  for (const name of ["first", "newer"]) serveRun(server, name);
  serveIndex(server, "first");
  await viewer.visit("?run=/index.json");
  await page.locator("#cell-0-1").click();
  const link = await copiedLink(page);
  const reopen = () => page.goto("about:blank").then(() => page.goto(link));

  serveIndex(server, "newer", "first");
  await reopen();
  await expect(page.locator(".answer")).toContainText("Said by first");

  server.route("/first.jsonl", (_, response) => response.writeHead(500).end());
  await reopen();
  await expect(page.getByRole("alert")).toContainText(/“first” cannot be shown.*HTTP 500/);
  await expect(heading(page)).toHaveText("first");
  await expect(page.locator(".answer")).toHaveCount(0);
  await expect(viewer.report()).rejects.toThrow("HTTP 500");
  serveRun(server, "first");
  await press(page, "Try again");
  await expect(page.locator(".answer")).toContainText("Said by first");

  serveIndex(server, "newer");
  await reopen();
  await expect(page.getByRole("alert")).toContainText("No run here is called “first”.");
  await press(page, "Show the run that is here");
  await expect(heading(page)).toHaveText("newer");
});

test("a switch of runs shows its progress, and the title and banners follow", async ({ page, viewer, server }) => {
  server.file("/failed.jsonl", lines([{ run: { status: "failed" } }, check(0, "Why?", 1)]));
  let release;
  server.route("/slow.jsonl", (_, response) => (release = () => response.end(lines([check(0, "How?", 1)]))));
  serveIndex(server, "failed", "slow");
  await viewer.visit("?run=/index.json#name=failed");
  await expect(page.getByRole("region", { name: "Last error" })).toBeVisible();
  await page.evaluate(() => (location.hash = "name=slow"));
  await expect(page.getByText("Opening slow…")).toBeVisible();
  await expect(page.locator(".banner.failed, .grid")).toHaveCount(0);
  await expect.poll(() => release).toBeDefined();
  release();
  await expect(page.locator(".grid-body .label")).toHaveText("How?");
  await expect(page).toHaveTitle("slow · Rollscope");
});

const rivalRows = (reward) => lines([0, 1, 2, 3].map((at) => check(0, `Question ${at}`, reward)));

test("two rivals of one name are told apart, and a link to the first opens it", async ({ page, viewer, server }) => {
  await viewer.show(simulatedGrid(4, 3), "#tab=compare");
  for (const [folder, reward] of [
    ["small", 0.25],
    ["large", 0.5],
  ]) {
    server.file(`/${folder}/rival.jsonl`, rivalRows(reward));
    if (folder === "large") await press(page, "Compare with another…");
    await press(page, "An address…");
    await page.getByLabel("Address", { exact: true }).fill(`/${folder}/rival.jsonl`);
    await page.keyboard.press("Enter");
    await expect(page.locator(".advice")).toContainText(`against ${reward.toFixed(2)}`);
  }
  await expect(page.getByLabel("Run to compare with").locator("option")).toHaveText([
    "rival.jsonl (large)",
    "rival.jsonl (small)",
  ]);
  await page.getByLabel("Run to compare with").selectOption("rival.jsonl (small)");
  const link = await copiedLink(page);
  await page.goBack();
  await expect(page.locator(".advice")).toContainText("against 0.50");
  await page.goBack();
  await expect(page.locator(".advice")).toContainText("against 0.25");
  await page.goto("about:blank");
  await page.goto(link);
  await expect(page.locator(".advice")).toContainText("against 0.25");
});

test("a rival's guesses and skipped rows are shown, and changing columns drops no run", async ({ page, viewer }) => {
  const table = (...scores) =>
    `step,split,prompt,reward,score\n${[0, 1, 2, 3].map((at) => `0,eval,Question ${at},${scores}\n`).join("")}`;
  await viewer.visit("?run=runs/four-questions.json");
  await viewer.pick(file("own.csv", table(1, 0)));
  await expect(heading(page)).toHaveText("own.csv");
  await viewer.tab("Compare");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Files…")]);
  await chooser.setFiles(file("rival.csv", `${table(0.25, 0.75)}soon,eval,Question 4,1,1\n`));
  await expect(page.locator(".advice")).toContainText("scores 1.00 against 0.25");

  for (const [pill, sentence] of [
    [/^The other run: .*1 record skipped/, "scores 1.00 against 0.75"],
    [/^1 file read/, "scores 0.00 against 0.75"],
  ]) {
    await press(page, pill);
    await press(page, "Change columns");
    await page.getByLabel("What reward holds").selectOption("Not used");
    await page.getByLabel("What score holds").selectOption("Reward");
    await press(page, "Open with these columns");
    await expect(page.locator(".advice")).toContainText(sentence);
  }
  await expect(page.getByLabel("Run to compare with").locator("option")).toHaveCount(1);
  await press(page, "Copy link");
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText([/^The run, /, /compared with/, /choices/]);
});

test("the address of a local run asks for its files, and then opens at its view", async ({ page, viewer }) => {
  const [one, two] = ["one", "two"].map((name) => file(`${name}.jsonl`, lines(simulatedGrid(4, 3))));
  await viewer.visit("?run=runs/four-questions.json");
  await viewer.pick(one);
  await expect(heading(page)).toHaveText("one.jsonl");
  await expect(page.getByRole("group", { name: "Example runs" })).toHaveCount(0);
  await page.locator("#cell-1-2").click();
  await page.reload();
  await expect(page.getByRole("heading", { name: "Open “one.jsonl” again" })).toBeVisible();
  await viewer.pick(one);
  await expect(page.getByRole("heading", { name: "Answers at step 10" })).toBeVisible();

  await viewer.pick(two);
  await expect(page).toHaveURL(/\?local=two\.jsonl$/);
  await page.goBack();
  await expect(page.getByRole("heading", { name: "Open “one.jsonl” again" })).toBeVisible();
  await viewer.pick(two);
  await expect(page).toHaveURL(/\?local=two\.jsonl$/);
  await expect(page.locator(".side")).toHaveCount(0);
});

test("a refused piece of a pack is an error event with its status", async ({ page, server }) => {
  const pack = test.info().outputPath("pack");
  execFileSync(PROGRAM, ["pack", "examples/runs/healthy", "-o", pack], { stdio: "pipe" });
  let isRefusing = false;
  const view = `<rollscope-view src="/pack/run.json"></rollscope-view>`;
  server.route("*", (request, response) => {
    const path = new URL(request.url, server.origin).pathname;
    if (isRefusing && path.startsWith("/pack/")) return response.writeHead(401).end();
    const source = path.startsWith("/pack/") ? pack + path.slice("/pack".length) : path.replace(SITE, "dist/");
    response.setHeader("content-type", path.endsWith(".js") ? "text/javascript" : "application/octet-stream");
    response.end(path === "/favicon.ico" ? "" : readFileSync(source));
  });
  await page.addInitScript(() => {
    window.errors = [];
    addEventListener("rollscope-error", ({ detail }) => window.errors.push(detail.status));
  });
  await host(page, server, view);
  await expect(page.locator("#cell-0-1")).toBeVisible();
  isRefusing = true;
  await page.locator("rollscope-view").evaluate((view) => (view.state = "rollout=train:19:1:train-fact-37"));
  await expect(page.locator(".side .failure")).toContainText("HTTP 401");
  expect(await page.evaluate(() => window.errors)).toEqual([401]);
});

test("a chart's table has a row for every step", async ({ page, viewer }) => {
  await viewer.show(Array.from({ length: 5000 }, (_, at) => row(at + 1, "a", (at % 7) / 7)));
  await viewer.menu("Options for the chart", "Show as a table");
  await expect(page.locator(".chart-table tbody tr")).toHaveCount(5000);
});
