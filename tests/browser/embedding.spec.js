import { readFileSync } from "node:fs";

import { DIST } from "./support/download.js";
import { serve } from "./support/server.js";
import { SITE, check, expect, host, lines, test } from "./support/test.js";

const RUN = "/examples/runs/four-questions/run.json";
const VERDICT = "Real gain; flat after 15";

const strictPolicy = (origin, workers) =>
  `default-src 'none'; script-src ${origin} 'wasm-unsafe-eval'; connect-src 'self' ${origin}; style-src 'self'; worker-src ${workers}`;

test("the engine starts in a worker from its URL on the same origin", async ({ page, server }) => {
  await host(page, server, `<rollscope-view src="${RUN}"></rollscope-view>`);
  await expect(page.getByRole("heading", { name: VERDICT })).toBeVisible();
  expect(page.workers().map((worker) => worker.url())).toEqual([`${server.origin}${SITE}rollscope-worker.js`]);
});

for (const [way, workers, count] of [
  ["blob-worker", "blob:", 2],
  ["page", "'none'", 0],
]) {
  test(`two viewers from another origin, under a strict policy, with the engine in: ${way}`, async ({
    page,
    server,
  }) => {
    const cdn = await serve({ "/": DIST }, { "access-control-allow-origin": "*" });
    await page.addInitScript(() => {
      window.violations = [];
      addEventListener("securitypolicyviolation", (event) => window.violations.push(event.effectiveDirective));
    });
    const body = `<rollscope-view src="${RUN}"></rollscope-view><rollscope-view src="${cdn.origin}/runs/healthy.jsonl.gz"></rollscope-view>`;
    await host(page, server, body, `${cdn.origin}/rollscope.js`, {
      "content-security-policy": strictPolicy(cdn.origin, workers),
    });
    await expect(page.locator(".verdict h2")).toHaveText([VERDICT, "Real gain"]);
    await expect(page.locator(`[data-engine="${way}"]`)).toHaveCount(2);
    await page.locator("#cell-0-1").last().click();
    await expect(page.locator(".answer")).toHaveCount(8);
    expect((await page.locator("#cell-0-1").first().boundingBox()).width).toBeGreaterThan(40);
    expect(page.workers()).toHaveLength(count);
    expect((await page.evaluate(() => window.violations)).filter((directive) => directive !== "worker-src")).toEqual(
      [],
    );
    expect(cdn.requests.filter(({ path }) => path === "/rollscope.wasm")).toHaveLength(1);
    expect(cdn.requests.find(({ path }) => path.endsWith(".gz")).headers.referer).toBe(`${server.origin}/`);
    cdn.close();
  });
}

test("the host's styles, keys and address are its own, and the viewer takes a theme", async ({ page, server }) => {
  const style =
    "<style>* { color: red; font-size: 40px; text-transform: uppercase } rollscope-view { --rollscope-surface: rgb(1, 2, 3); width: 380px }</style>";
  await host(page, server, `${style}<input><rollscope-view src="${RUN}" theme="dark"></rollscope-view>`);
  const advice = page.locator(".advice");
  await expect(advice).toHaveCSS("font-size", "13px");
  await expect(advice).toHaveCSS("text-transform", "none");
  await expect(page.locator(".verdict")).toHaveCSS("background-color", "rgb(1, 2, 3)");
  await page.locator("body > input").pressSequentially("2?/");
  await expect(page.locator("body > input")).toHaveValue("2?/");
  await expect(page.getByRole("dialog")).toHaveCount(0);
  await page.getByRole("tab", { name: "Logs" }).click();
  expect(page.url()).toBe(`${server.origin}/host.html`);
  expect(
    await page.evaluate(() => [document.styleSheets.length, document.adoptedStyleSheets.length, document.title]),
  ).toEqual([1, 0, "Host"]);
});

test("a panel stands alone, and the view state is the host's to read and set", async ({ page, server }) => {
  await host(
    page,
    server,
    `<rollscope-view src="${RUN}" panel="grid"></rollscope-view><rollscope-view src="${RUN}" panel="deepdive"></rollscope-view>`,
  );
  await page.evaluate(() => {
    window.heard = {};
    for (const name of ["state", "select"])
      addEventListener(`rollscope-${name}`, ({ detail }) => (window.heard[name] = detail));
  });
  await page.locator("#cell-2-3").click();
  await expect(page.locator("header, .verdict")).toHaveCount(0);
  expect(await page.evaluate(() => window.heard)).toEqual({
    state: { state: "v=1&question=q3&check=10", replace: false },
    select: { split: "eval", promptId: "q3", step: 10, attempt: null },
  });
  const deepdive = page.locator("rollscope-view").last();
  await deepdive.evaluate((view) => (view.state = "v=1&rollout=eval:10:1:q3"));
  await expect(deepdive.locator(".sum")).toHaveText("Reward 0.32");
});

test("a move keeps the run; fifty mounts and removals leave no worker and no instance", async ({ page, server }) => {
  await host(page, server, `<rollscope-view src="${RUN}" view="rollouts"></rollscope-view><main></main>`);
  await expect(page.locator("button.list-row")).toHaveCount(4);
  await page.evaluate(() => document.querySelector("main").append(document.querySelector("rollscope-view")));
  await expect(page.locator("main button.list-row")).toHaveCount(4);
  expect(server.requests.filter(({ path }) => path === RUN)).toHaveLength(1);

  await page.evaluate(async (run) => {
    document.querySelector("rollscope-view").remove();
    const instantiate = WebAssembly.instantiate;
    window.memories = [];
    WebAssembly.instantiate = async (...args) => {
      const instance = await instantiate(...args);
      window.memories.push(new WeakRef(instance.exports.memory));
      return instance;
    };
    for (let round = 0; round < 50; round++) {
      const view = document.body.appendChild(document.createElement("rollscope-view"));
      const opened = view.open(run).catch(() => {});
      // Every third is removed while it is still starting or loading.
      await (round % 3 ? opened : new Promise((resolve) => setTimeout(resolve, round)));
      view.remove();
    }
  }, RUN);
  await expect.poll(() => page.workers().length).toBe(0);
  const alive = async () => (
    await page.requestGC(),
    page.evaluate(() => window.memories.filter((memory) => memory.deref()).length)
  );
  await expect.poll(alive).toBe(0);
  expect(await page.evaluate(() => window.memories.length)).toBeGreaterThan(30);
});

test("a changed src cancels the old load", async ({ page, server }) => {
  let state = "not asked";
  server.route("/endless.jsonl", (_, response) => {
    state = "open";
    response.write(lines([check(0, "a", 1)]));
    response.on("close", () => (state = "closed"));
  });
  await host(page, server, '<rollscope-view src="/endless.jsonl"></rollscope-view>');
  await expect.poll(() => state).toBe("open");
  await page.locator("rollscope-view").evaluate((view, run) => (view.src = run), RUN);
  await expect(page.getByRole("heading", { name: VERDICT })).toBeVisible();
  await expect.poll(() => state).toBe("closed");
});

test("the host's fetcher carries its credentials to its own origin and to no other", async ({ page, server }) => {
  const other = await serve({ "/": "." }, { "access-control-allow-origin": "*" });
  server.route("/private.json", (request, response) =>
    request.headers.authorization === "Bearer secret"
      ? response.end(readFileSync(`.${RUN}`))
      : response.writeHead(401).end(),
  );
  await host(page, server, "<rollscope-view></rollscope-view>");
  await page.locator("rollscope-view").evaluate((view) => {
    view.fetcher = (url, init) => fetch(url, { ...init, headers: { ...init.headers, authorization: "Bearer secret" } });
    return view.open("/private.json");
  });
  await page.getByRole("button", { name: "Open…" }).click();
  await page.getByRole("button", { name: "An address…" }).click();
  await page.getByLabel("Address", { exact: true }).fill(`${other.origin}/tests/cases/four-curves/run.jsonl`);
  await page.keyboard.press("Enter");
  await expect(page.locator("header")).toContainText("4 rollouts");
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);

  // An element that is put back reopens the user's address, which does not make it the host's.
  await page.locator("rollscope-view").evaluate(async (view) => {
    view.remove();
    await new Promise((resolve) => setTimeout(resolve, 10));
    document.body.append(view);
  });
  await expect(page.locator("header")).toContainText("4 rollouts");
  expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  other.close();
});

test("without a fetcher the worker makes the request, with the address as it was given", async ({ page, server }) => {
  await host(page, server, "<rollscope-view></rollscope-view>");
  const signed = `${RUN}?signature=a%2Bb&empty=`;
  const fetchedByPage = await page.locator("rollscope-view").evaluate(async (view, url) => {
    await view.open(url);
    return performance.getEntriesByType("resource").map(({ name }) => name);
  }, signed);
  expect(server.requests.map(({ url }) => url)).toContain(signed);
  expect(fetchedByPage.filter((url) => url.includes(RUN))).toEqual([]);
});

test("a fetcher that fails or throws gives its cause, and the next open works", async ({ page, server }) => {
  await host(page, server, "<rollscope-view></rollscope-view>");
  const messages = await page.locator("rollscope-view").evaluate(async (view, url) => {
    const fetchers = [
      () => Promise.reject(new TypeError("Failed to fetch")),
      () => {
        throw new Error("The session has expired.");
      },
      (address, init) => fetch(address, init),
    ];
    const outcomes = [];
    for (view.fetcher of fetchers) outcomes.push(await view.open(url).catch((error) => error.message));
    return outcomes;
  }, RUN);
  expect(messages).toEqual([
    expect.stringContaining("cannot be reached"),
    expect.stringContaining("has expired"),
    undefined,
  ]);
});

test("Stop is the host's to offer, and asks first", async ({ page, server }) => {
  server.file("/live.jsonl", lines([{ run: { id: "r1", name: "live", status: "active" } }, check(7, "a", 1)]));
  await host(page, server, '<rollscope-view src="/live.jsonl"></rollscope-view>');
  await expect(page.getByRole("heading", { name: "live" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Stop run" })).toHaveCount(0);
  await page.locator("rollscope-view").evaluate((view) => {
    window.requests = [];
    view.stoppable = true;
    view.addEventListener("rollscope-stop-request", ({ detail }) => window.requests.push(detail));
  });
  for (const choice of ["Keep training", "Stop the run"]) {
    await page.getByRole("button", { name: "Stop run" }).click();
    await page.getByRole("button", { name: choice }).click();
  }
  expect(await page.evaluate(() => window.requests)).toEqual([{ id: "r1", name: "live", step: 7 }]);
});

test("when the engine dies, the page says so and reopens the run at the same view", async ({ page, viewer }) => {
  await viewer.visit("?run=runs/four-questions.json#v=1&find=password");
  await page.workers()[0].evaluate(
    () =>
      void setTimeout(() => {
        throw new WebAssembly.RuntimeError("unreachable");
      }),
  );
  await expect(page.getByRole("alert")).toContainText("The engine stopped");
  await page.getByRole("button", { name: "Reopen the run" }).click();
  await expect(page.locator(".grid-body .label")).toHaveText(/password/);
  expect(page.workers()).toHaveLength(1);
});

test("the iframe example shows its run", async ({ page, server }) => {
  await page.goto(`${server.origin}/examples/iframe/`);
  await expect(page.frameLocator("iframe").locator(".grid-body .label")).toHaveCount(4);
});
