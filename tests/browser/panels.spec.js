// Panels that share a run, and how the element sits in a host's page.

import { expect, host, test } from "./support/test.js";

const RUN = "/examples/runs/four-questions/run.json";
const GRID = `<rollscope-view id="run" src="${RUN}" panel="grid" inspector="off"></rollscope-view>`;
const DEEPDIVE = '<rollscope-view id="dive" shares="run" panel="deepdive"></rollscope-view>';

for (const [order, body] of [
  ["after", GRID + DEEPDIVE],
  ["before", DEEPDIVE + GRID],
]) {
  test(`a deepdive ${order} its grid shares one fetch, one worker and the selection`, async ({ page, server }) => {
    await host(page, server, body);
    const [grid, deepdive] = [page.locator("#run"), page.locator("#dive")];
    await grid.locator("#cell-2-3").click();
    await expect(deepdive.getByRole("heading", { name: "Answers at step 10" })).toBeVisible();
    await deepdive.locator(".answer").click();
    await deepdive.getByRole("button", { name: "Later step" }).click();
    await expect(grid.locator("[aria-selected]")).toHaveId("cell-2-4");

    // A claim's rollouts are listed in the deepdive, and the grid stays a grid.
    await grid.locator(".cell.mean").first().click();
    await deepdive.locator("button.list-row").first().click();
    await expect(grid.locator("[aria-selected]")).toHaveId("cell-0-1");
    await expect(grid.locator(".side")).toHaveCount(0);
    expect(server.requests.filter(({ path }) => path === RUN)).toHaveLength(1);
    expect(page.workers()).toHaveLength(1);
    expect(await deepdive.evaluate(async (view) => (await view.report()).verdict.flat_after)).toBe(15);
  });
}

test("a sharing panel outlives its holder, follows the next, and can itself be removed", async ({ page, server }) => {
  await host(page, server, GRID + DEEPDIVE);
  const deepdive = page.locator("#dive");
  await expect(deepdive.locator("button.list-row")).toHaveCount(4);
  await page.locator("#run").evaluate((view) => view.remove());
  await expect(deepdive).toContainText("No viewer here has the id “run”.");
  await expect.poll(() => page.workers().length).toBe(0);

  await page.evaluate((grid) => document.body.insertAdjacentHTML("afterbegin", grid), GRID);
  await deepdive.evaluate((view) => (view.panel = "inspector"));
  await page.locator("#cell-0-1").click();
  await deepdive.locator(".answer").click();
  await deepdive.evaluate((view) => view.remove());
  await page.locator("#cell-1-2").click();
  await expect(page.locator("[aria-selected]")).toHaveId("cell-1-2");
});

test("a run chosen in the Runs panel is the one that a sharing verdict tells of", async ({ page, server }) => {
  await host(
    page,
    server,
    `<rollscope-view id="run" src="/some/folder/runs/sweep.json" panel="runs" inspector="off"></rollscope-view>
    <rollscope-view id="verdict" shares="run" panel="verdict"></rollscope-view>`,
  );
  await page.locator(".run-table").getByRole("button", { name: "hacked", exact: true }).click();
  await expect(page.locator("#verdict .verdict h2")).toHaveText("Peaked at 10, then lost the gain");
  await expect(page.locator(".run-table")).toBeVisible();
});

test("with a height of auto, each panel fits its content, side by side too", async ({ page, server }) => {
  const panels = ["verdict", "grid"].map((panel) => `<rollscope-view shares="run" panel="${panel}"></rollscope-view>`);
  await host(
    page,
    server,
    `<style>rollscope-view { height: auto } div { display: grid; grid-template-columns: 1fr 1fr }</style>
    <div>${panels.join("")}</div><rollscope-view id="run" src="/some/folder/runs/healthy.jsonl.gz" state="tab=rollouts&flat=1"></rollscope-view>`,
  );
  await expect(page.locator("#run button.list-row").nth(8)).toBeVisible();
  expect(await page.locator("#run button.list-row").count()).toBeLessThan(100);
  await page.locator("#run").evaluate((view, run) => view.open(run), RUN);
  const unseenPx = () =>
    page
      .locator(".content, .grid")
      .evaluateAll((boxes) => Math.max(...boxes.map((box) => box.scrollHeight - box.clientHeight)));
  await expect.poll(unseenPx).toBeLessThan(2);
  const { height } = await page.locator("rollscope-view").first().boundingBox();
  expect([height > 200, height < 600]).toEqual([true, true]);
});

test("a host fills the loading, error and empty states, and styles the parts", async ({ page, server }) => {
  const answered = {};
  server.route("/slow.json", (_, response) => (answered.now = () => response.writeHead(404).end()));
  const slots = ["loading", "error", "empty"].map((name) => `<p slot="${name}">Our ${name}</p>`).join("");
  const style = "<style>rollscope-view::part(grid) { border-color: rgb(1, 2, 3) }</style>";
  await host(page, server, `${style}<rollscope-view>${slots}</rollscope-view>`);
  const shown = page.locator("rollscope-view > p:visible");
  await expect(shown).toHaveText("Our empty");
  await page.locator("rollscope-view").evaluate((view) => (view.src = "/slow.json"));
  await expect(shown).toHaveText("Our loading");
  await expect.poll(() => answered.now).toBeDefined();
  answered.now();
  await expect(shown).toHaveText("Our error");
  await page.locator("rollscope-view").evaluate((view, run) => view.open(run), RUN);
  await expect(shown).toHaveCount(0);
  await expect(page.locator(".timeline")).toHaveCSS("border-top-color", "rgb(1, 2, 3)");
});

test("a run that gives 404 says so and can be tried again, and nobody is asked for a folder", async ({
  page,
  server,
}) => {
  await page.addInitScript(() =>
    addEventListener("rollscope-error", ({ detail }) => (window.status404 = detail.status)),
  );
  await host(page, server, '<rollscope-view src="/late.jsonl"></rollscope-view>');
  await expect(page.getByRole("alert")).toContainText("there is nothing at that address");
  await expect(page.locator(".root")).not.toContainText(/Drop|folder/);
  expect(await page.evaluate(() => window.status404)).toBe(404);
  server.file("/late.jsonl", '{"split": "eval", "step": 0, "prompt": "Why?", "reward": 1}\n');
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.locator(".grid-body .label")).toHaveText("Why?");
});

test("a run does not stay on screen under a src that fails", async ({ page, server }) => {
  await host(page, server, GRID + DEEPDIVE);
  await page.locator("#cell-0-1").click();
  const grid = page.locator("#run");
  await grid.evaluate((view) => (view.src = "/missing.json"));
  for (const panel of [grid, page.locator("#dive")])
    await expect(panel.getByRole("alert")).toContainText("missing.json");
  await expect(page.locator(".cell")).toHaveCount(0);
  await expect(grid.evaluate((view) => view.report())).rejects.toThrow("No run is open");
  await grid.evaluate((view, run) => (view.src = run), RUN);
  await expect(page.locator("#cell-0-1")).toBeVisible();
  await expect(grid.locator("[aria-selected]")).toHaveCount(0);
});

test("a panel may share with one that shares, and a circle says that it has no run", async ({ page, server }) => {
  const sharing = (id, other) => `<rollscope-view id="${id}" shares="${other}" panel="verdict"></rollscope-view>`;
  await host(page, server, GRID + DEEPDIVE + sharing("third", "dive") + sharing("a", "b") + sharing("b", "a"));
  await expect(page.locator("#third .verdict h2")).toHaveText("Real gain; flat after 15");
  await expect(page.locator("#a")).toContainText("No viewer here");
});

test("state and src may be set in either order", async ({ page, server }) => {
  await host(page, server, `<rollscope-view src="${RUN}"></rollscope-view>`);
  await expect(page.locator("#cell-0-1")).toBeVisible();
  for (const [run, order] of [
    ["healthy", ["state", "src"]],
    ["hacked", ["src", "state"]],
  ]) {
    const values = { state: `v=1&find=${run}`, src: `/some/folder/runs/${run}.jsonl.gz` };
    await page
      .locator("rollscope-view")
      .evaluate((view, [values, order]) => order.forEach((name) => (view[name] = values[name])), [values, order]);
    await expect(page.getByRole("heading", { level: 1 })).toHaveText(run);
    await expect(page.getByLabel("Search questions")).toHaveValue(run);
  }
});

test("the plain HTML example links its panels", async ({ page, server }) => {
  await page.goto(`${server.origin}/examples/html/`);
  await page.locator("#cell-0-1").click();
  await expect(page.locator("[panel=deepdive] .answer .chip")).toHaveText("0.25");
});
