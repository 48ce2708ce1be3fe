import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { startJupyter } from "./support/jupyter.js";
import { test as base, check, expect, lines } from "./support/test.js";

const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  jupyter: async ({}, use) => {
    const jupyter = await startJupyter();
    await use(jupyter);
    await jupyter.stop();
  },
  // The page ends first, or JupyterLab would report its lost server as an error.
  page: async ({ jupyter, page }, use) => {
    await use(page);
    if (jupyter) await page.close();
  },
});
test.describe.configure({ timeout: 150_000 });

const checkAt = (step) =>
  ["Peru", "Chad", "Laos"].map((country) =>
    check(step, `Capital of ${country}?`, step / 100, { prompt_id: country, completion: `**${country} City**` }),
  );

function writeRun(jupyter, name) {
  const file = join(jupyter.folder, `${name}.jsonl`);
  writeFileSync(file, lines([{ run: { name, status: "active" } }, ...checkAt(0), ...checkAt(10)]));
  return file;
}

test("a notebook shows a growing run over the widget's channel, and Python gets the selection", async ({
  page,
  jupyter,
}) => {
  const file = writeRun(jupyter, "capitals");
  const origins = new Set();
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  let carried = "";
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => (carried += payload)));
  const notebook = await jupyter.open(page, [
    `import rollscope
viewer = rollscope.open("capitals.jsonl").show()
seen = []
viewer.observe(lambda change: seen.append(change.new["prompt_id"]), "selection")
viewer`,
  ]);
  await notebook.run(0);
  const view = page.locator("rollscope-view");
  await expect(view.locator(".cell.mean")).toHaveText(["0.00", "0.10"]);
  await expect(view.locator(".frame")).toHaveAttribute("data-engine", "blob-worker");
  expect(await notebook.evaluate("viewer.selection")).toBe("None");

  await view.locator("#cell-1-2").click();
  await expect
    .poll(() => notebook.evaluate("list(viewer.selection.values())"))
    .toBe("['capitals', 'eval', 'Chad', 10, None]");
  expect(await notebook.evaluate("seen")).toBe("['Chad']");
  await expect(view.getByText("**Chad City**").first()).toBeVisible();

  appendFileSync(file, lines(checkAt(20)));
  await expect(view.locator(".cell.mean")).toHaveText(["0.00", "0.10", "0.20"], { timeout: 30_000 });

  const waiting = page.getByText("Waiting for the kernel");
  const busy = notebook.evaluate(`__import__("time").sleep(100)`);
  await expect(waiting).toBeVisible({ timeout: 30_000 });
  await notebook.command("notebook:interrupt-kernel");
  await busy;
  await expect(waiting).toHaveCount(0);

  // To the notebook these keys would delete the cell, and make it a heading.
  await view.locator("#cell-1-2").click();
  for (const key of "dd2") await page.keyboard.press(key);
  await expect(view.getByRole("tab").nth(1)).toHaveAttribute("aria-selected", "true");
  await expect(page.locator(".jp-CodeCell rollscope-view")).toHaveCount(1);

  await expect(view).toHaveAttribute("theme", "light");
  await notebook.command("apputils:change-theme", { theme: "JupyterLab Dark" });
  await expect(view).toHaveAttribute("theme", "dark");

  const saved = await notebook.saved();
  const sent = carried;
  const token = (await notebook.evaluate("viewer._server._prefix")).replaceAll(/['/]/g, "");
  expect(token).toMatch(/^[\w-]{16,}$/);
  expect(saved).toContain("_esm");
  expect([saved.includes(token), sent.includes(token)]).toEqual([false, false]);
  origins.delete("null");
  expect([...origins]).toEqual([new URL(page.url()).origin]);
});

test("widgets outlive one another, a second run of their cell and a reload of the page", async ({ page, jupyter }) => {
  for (const name of ["first", "second"]) writeRun(jupyter, name);
  await page.setViewportSize({ width: 1440, height: 1800 });
  const notebook = await jupyter.open(page, [
    `import rollscope\nfirst = rollscope.open("first.jsonl").show()\nprocess = first._server._process\nfirst`,
    `rollscope.open(["first.jsonl", "second.jsonl"], run="second").show()`,
  ]);
  const views = page.locator("rollscope-view");
  const names = () => views.evaluateAll((all) => Promise.all(all.map(async (view) => (await view.report()).run.name)));
  await notebook.run(0);
  await expect(views.locator(".cell.mean")).toHaveCount(2);
  await notebook.run(1);
  await expect(views.locator(".cell.mean")).toHaveCount(4);
  await expect.poll(names).toEqual(["first", "second"]);

  await notebook.evaluate("first.close()");
  await expect(views).toHaveCount(1);
  expect(await notebook.evaluate("process.poll() is not None")).toBe("True");
  // Markdown's module is fetched only now, when the widget that defined the element is gone.
  await views.evaluate((view) => (view.state = "v=1&name=second&tab=rollouts&rollout=eval:10:1:Peru"));
  await views.getByRole("button", { name: "Markdown" }).click();
  await expect(views.locator(".turn.model strong")).toHaveText("Peru City");

  await notebook.run(1);
  await expect(views.locator(".cell.mean")).toHaveCount(2);
  await notebook.saved();
  await page.reload();
  await expect(views.locator(".cell.mean")).toHaveCount(2, { timeout: 60_000 });
});
