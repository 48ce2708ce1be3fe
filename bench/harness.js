// A page with a file input and a viewer, and the instruments that the parts share.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";

import { chromium } from "@playwright/test";

import { chromiumOptions } from "../tests/browser/support/browsers.js";
import { DIST } from "../tests/browser/support/download.js";
import { serve } from "../tests/browser/support/server.js";

const DATA = process.env.ROLLSCOPE_BENCH_DATA ?? "target/bench";
export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** A file or a folder that is made once, and kept. */
export function kept(name, write) {
  const [path, draft] = [join(DATA, name), join(DATA, `draft-${name}`)];
  if (!existsSync(path)) {
    mkdirSync(DATA, { recursive: true });
    write(draft);
    renameSync(draft, path);
  }
  return path;
}

export const simulated = (thousands, ending = "jsonl") =>
  kept(`${thousands}k.${ending}`, (path) =>
    execFileSync("python3", ["tools/make_run.py", String(thousands * 1000), path]),
  );

const CACHE = process.env.ROLLSCOPE_CACHE ?? join(homedir(), ".cache/rollscope");

/** The rows of `simulated`, as one of the trainers of `tools/convert_run.py` writes them. */
export const converted = (kind, thousands, name) =>
  kept(`${thousands}k-${name}`, (path) =>
    execFileSync(join(CACHE, "bench/bin/python"), ["tools/convert_run.py", kind, simulated(thousands), path]),
  );

/** Runs in the page. */
function instruments() {
  window.timed = async (action) => {
    const start = performance.now();
    await action();
    return performance.now() - start;
  };
  window.picked = () => document.querySelector("body > input").files[0];
  window.pickedFolder = () => [...document.querySelector("#folder").files];
  window.within = (selector) => window.view.shadowRoot.querySelector(selector);
  window.frame = () => new Promise(requestAnimationFrame);
  /** Until a change to the viewer makes `isDone` true. */
  window.until = (isDone) =>
    new Promise((resolve) => {
      const look = () => isDone() && (observer.disconnect(), resolve());
      const observer = new MutationObserver(look);
      observer.observe(window.view.shadowRoot, {
        subtree: true,
        childList: true,
        characterData: true,
        attributes: true,
      });
      look();
    });
  /** A new viewer, whose engine has started. */
  window.fresh = async () => {
    window.view?.remove();
    window.view = document.body.appendChild(document.createElement("rollscope-view"));
    await window.view.report().catch(() => {});
  };
}

export async function withBrowser(part) {
  const server = await serve({ "/": DIST });
  server.file(
    "/bench.html",
    '<!doctype html><script type="module" src="rollscope.js"></script><body><input type="file" multiple>' +
      '<p><input id="folder" type="file" webkitdirectory>',
  );
  // A profile on disk, as users have. A private window keeps the origin's files in memory.
  const profile = mkdtempSync(join(tmpdir(), "rollscope-bench-"));
  const viewport = { width: 1440, height: 900 };
  const context = await chromium.launchPersistentContext(profile, { ...chromiumOptions, viewport });
  const browser = context.browser();
  const [page] = context.pages();
  const session = await browser.newBrowserCDPSession();
  const processes = async (...types) =>
    (await session.send("SystemInfo.getProcessInfo")).processInfo.filter(({ type }) => types.includes(type));
  /** Of the largest process of a type, workers included. It needs Linux. */
  const memoryMiB = async (type, field) => {
    const of = ({ id }) => new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${id}/status`, "utf8"))[1] / 1024;
    return Math.max(...(await processes(type)).map(of));
  };
  page.setDefaultTimeout(120_000);
  await page.addInitScript(instruments);
  await page.goto(`${server.origin}/bench.html`);
  try {
    return await part({
      page,
      server,
      pick: (path) => page.locator("body > input").setInputFiles(path),
      pickFolder: (path) => page.locator("#folder").setInputFiles(path),

      /** The longest task of the page's main thread while `action` runs: by the clock, and in processor time. */
      async longestTask(action) {
        await browser.startTracing(page, { categories: ["toplevel", "__metadata"] });
        await action();
        const events = JSON.parse(await browser.stopTracing()).traceEvents;
        const mains = events.filter(({ name, args }) => name === "thread_name" && args.name === "CrRendererMain");
        const onMain = events.filter(
          (event) => event.dur && mains.some(({ pid, tid }) => event.pid === pid && event.tid === tid),
        );
        const longest = (key) => onMain.reduce((most, event) => Math.max(most, (event[key] ?? 0) / 1000), 0);
        return {
          value: longest("dur"),
          unit: " ms",
          detail: `${Math.round(longest("tdur"))} ms of processor`,
          bar: 50,
          goal: 16,
        };
      },

      rendererPeakMiB: () => memoryMiB("renderer", "VmHWM"),
      rendererMiB: () => memoryMiB("renderer", "VmRSS"),

      /** The renderer's peak and that of the browser's own process, which holds blobs, added up. */
      async peakMemory() {
        const [renderer, own] = [await memoryMiB("renderer", "VmHWM"), await memoryMiB("browser", "VmHWM")];
        return {
          value: renderer + own,
          unit: " MiB",
          detail: `renderer ${Math.round(renderer)}, browser ${Math.round(own)}`,
        };
      },

      /** The processor time so far of the renderers and the browser's own process. */
      processorMs: async () =>
        (await processes("renderer", "browser")).reduce((sum, { cpuTime }) => sum + cpuTime * 1000, 0),
    });
  } finally {
    await context.close();
    rmSync(profile, { recursive: true, force: true });
    server.close();
  }
}
