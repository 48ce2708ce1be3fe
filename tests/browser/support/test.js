// What every browser test starts with: a server, and a page on which any error or outside request fails the test.

import { mkdirSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";

import { test as base, expect } from "@playwright/test";

import { firefoxDownloads } from "./browsers.js";
import { DIST } from "./download.js";
import { serve } from "./server.js";

export { expect };
/** The site is under a sub-path, as it may be on any host. */
export const SITE = "/some/folder/";

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  server: async ({}, use) => {
    const server = await serve({ [SITE]: DIST, "/": "." });
    await use(server);
    server.close();
  },
  page: async ({ page }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => message.text().includes("panicked") && faults.push(message.text()));
    page.on(
      "request",
      (request) => /^(http:\/\/127\.0\.0\.1:|blob:|data:|file:)/.test(request.url()) || faults.push(request.url()),
    );
    await use(page);
    expect(faults).toEqual([]);
  },
  viewer: async ({ page, server }, use) => {
    const element = page.locator("rollscope-view").first();
    await use({
      element,
      /** Opens the full page, and waits for its run. */
      async visit(address = "") {
        await page.goto(`${server.origin}${SITE}${address}`);
        await element.evaluate((view) => view.report().catch(() => {}));
      },
      /** Shows a run document, or a list of rows. */
      async show(run, hash = "") {
        server.file("/run.json", Array.isArray(run) ? lines(run) : JSON.stringify(run));
        await this.visit(`?run=/run.json${hash}`);
      },
      tab: (name) => page.getByRole("tab", { name }).click(),
      report: () => element.evaluate((view) => view.report()),
      pick: (files) => page.locator("input[type=file]").first().setInputFiles(files),
      pickFolder: (folder) => page.locator("input[type=file]").last().setInputFiles(folder),
      async menu(name, item) {
        await page.getByRole("button", { name }).first().click();
        await page.locator(".menu-list").getByRole("button", { name: item }).click();
      },
    });
  },
});

/** A page of a host's own, with the element's script. */
export async function host(page, server, body, script = `${SITE}rollscope.js`, headers = {}) {
  server.file(
    "/host.html",
    `<!doctype html><title>Host</title><script type="module" src="${script}"></script>${body}`,
    headers,
  );
  await page.goto(`${server.origin}/host.html`);
}

export const lines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
export const file = (name, text) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(text) });
export const row = (step, prompt, reward, more = {}) => ({
  step,
  prompt,
  completion: `Answer to ${prompt}`,
  reward,
  ...more,
});
export const check = (step, prompt, reward, more = {}) => row(step, prompt, reward, { split: "eval", ...more });

async function downloadedByFirefox(action) {
  mkdirSync(firefoxDownloads, { recursive: true });
  await action();
  // Until it is whole, a download is an empty file beside a `.part`.
  const finished = () => {
    const names = readdirSync(firefoxDownloads);
    const isWhole = names.length === 1 && !names[0].endsWith(".part");
    return isWhole && statSync(join(firefoxDownloads, names[0])).size > 0 && names[0];
  };
  await expect.poll(finished).toBeTruthy();
  const path = test.info().outputPath(finished());
  renameSync(join(firefoxDownloads, finished()), path);
  return path;
}

export async function downloaded(page, action) {
  if (test.info().project.name === "firefox") return downloadedByFirefox(action);
  const [download] = await Promise.all([page.waitForEvent("download"), action()]);
  const path = test.info().outputPath(download.suggestedFilename());
  await download.saveAs(path);
  return path;
}
