// `rollscope view`: what it shows, how little it sends, and whom it refuses.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";

import { test as base, check, expect, lines } from "./support/test.js";
import { PROGRAM, startView } from "./support/view.js";

const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  view: async ({}, use) => {
    const started = [];
    await use(async (...args) => started[started.push(await startView(...args)) - 1]);
    for (const { child } of started) child.kill();
  },
});

const at = (...path) => test.info().outputPath(...path);

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** One of verl's dumps, in which every answer scores a hundredth of the step. */
function dump(folder, step, { answers = 8, text = (number) => `Answer ${number} at step ${step}.` } = {}) {
  const record = (_, number) => ({ input: `Question ${number}`, output: text(number), score: step / 100, step });
  write(join(folder, `${step}.jsonl`), lines(Array.from({ length: answers }, record)));
}

function verlRun(folder, steps) {
  for (const step of steps) {
    dump(join(folder, "validation"), step);
    dump(join(folder, "rollouts"), step + 1);
  }
  return folder;
}

const listing = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => [name, statSync(join(folder, name)).mtimeMs]);

/** A proxy that puts the server under a path of its own. It returns a count of the bytes that it has passed on. */
function proxy(server, { port }, rewrite, host) {
  const passed = { bytes: 0 };
  server.route("*", (incoming, outgoing) => {
    const headers = { ...incoming.headers, ...(host && { host }) };
    const forward = (response) => {
      response.on("data", (chunk) => (passed.bytes += chunk.length));
      response.pipe(outgoing.writeHead(response.statusCode, response.headers));
    };
    request({ host: "127.0.0.1", port, path: rewrite(incoming.url), headers }, forward)
      .on("error", () => outgoing.destroy())
      .end();
  });
  return passed;
}

test("it follows a growing verl folder, and then a second run beside it", async ({ page, view }) => {
  const first = verlRun(at("runs/first"), [0, 10]);
  await page.goto((await view([at("runs")])).address);
  const means = page.locator(".cell.mean");
  await expect(means).toHaveText(["0.00", "0.10"]);
  await expect(page.locator(".freshness")).toContainText("Following");

  verlRun(first, [20]);
  await expect(means).toHaveText(["0.00", "0.10", "0.20"]);
  await page.locator("#cell-0-3").click();
  await expect(page.locator(".answer")).toContainText("Answer 0 at step 20.");
  appendFileSync(
    join(first, "validation/20.jsonl"),
    lines([{ input: "Question 8", output: "Late", score: 1, step: 20 }]),
  );
  await expect(means.last()).toHaveText("0.29");

  verlRun(at("runs/second"), [0, 5]);
  await page.getByRole("tab", { name: "Runs" }).click();
  await expect(page.getByRole("tabpanel")).toContainText("second");
  await expect(page.getByRole("tabpanel")).toContainText("first");
});

test("it waits for a first run, and says when its folder can no longer be read", async ({ page, view }) => {
  mkdirSync(at("runs"), { recursive: true });
  const served = await view([at("runs")]);
  await page.goto(served.address);
  expect(served.said).toContain("There is no run yet");
  verlRun(at("runs"), [0, 10]);
  await expect(page.locator(".cell.mean")).toHaveCount(2);

  rmSync(at("runs"), { recursive: true });
  await expect(page.getByText(/It says: Cannot open.*last good data/)).toBeVisible();
  await expect.poll(() => served.said).toContain("Cannot open");
  verlRun(at("runs"), [0, 10, 20]);
  await expect(page.locator(".cell.mean")).toHaveCount(3, { timeout: 40_000 });
  await expect(page.getByText(/last good data/)).toHaveCount(0, { timeout: 40_000 });
});

test("it dates a run by its files, and follows one that failed and is resumed", async ({ page, view }) => {
  const step = (at) => ({ split: "eval", step: at, prompt: "Why?", completion: "So.", reward: at / 10 });
  const path = at("runs/run.jsonl");
  write(path, lines([{ run: { name: "job", status: "active" } }, step(0)]));
  const threeDaysAgo = new Date(Date.now() - 73 * 3600_000);
  utimesSync(path, threeDaysAgo, threeDaysAgo);
  await page.goto((await view([at("runs")])).address);
  await expect(page.locator(".freshness")).toContainText("changed 3 days ago");
  await expect(page.getByText("stopped reporting: nothing new for 3 days")).toBeVisible();
  await expect(page.getByRole("button", { name: "hacked" })).toHaveCount(0);

  appendFileSync(path, lines([{ run: { status: "failed" } }]));
  await expect(page.locator(".freshness")).toContainText("Not followed");
  appendFileSync(path, lines([{ run: { status: "active" } }, step(1)]));
  await expect(page.locator(".cell.mean")).toHaveText(["0.00", "0.10"]);
  await expect(page.locator(".freshness")).toContainText("Following");
});

test("the first grid of a 200 MB folder takes under 2% of its bytes, code included", async ({ page, view, server }) => {
  const folder = verlRun(at("run"), [0, 100]);
  const text = () => randomBytes(3000).toString("base64");
  for (let step = 1; step <= 100; step++) dump(join(folder, "rollouts"), step, { answers: 500, text });
  const served = await view([folder]);
  const passed = proxy(server, served, (url) => url);
  await page.goto(`${server.origin}/${served.token}/`);
  await expect(page.locator(".cell.mean")).toHaveCount(2);
  expect(passed.bytes).toBeLessThan(0.02 * 200e6);

  await expect(page.locator("header")).toContainText("50,024 rollouts");
  passed.bytes = 0;
  dump(join(folder, "rollouts"), 102, { answers: 500, text });
  await expect(page.locator("header")).toContainText("50,524 rollouts");
  expect(passed.bytes).toBeLessThan(0.02 * 200e6);
  rmSync(folder, { recursive: true });
});

for (const [kind, rewrite] of [
  ["strips", (url) => url.replace("/user/me/proxy/1", "")],
  ["keeps", (url) => url],
]) {
  test(`it works behind a proxy that ${kind} its own path`, async ({ page, view, server }) => {
    const served = await view([verlRun(at("run"), [0, 10]), "--allow-host", "hub.example.org"]);
    proxy(server, served, rewrite, "hub.example.org");
    await page.goto(`${server.origin}/user/me/proxy/1/${served.token}`);
    await page.locator("#cell-0-1").click();
    await expect(page.locator(".answer")).toContainText("Answer 0 at step 0.");
  });
}

test("with no path it shows the examples", async ({ page, view }) => {
  await page.goto((await view([])).address);
  await expect(page).toHaveTitle("healthy · Rollscope");
});

test("it refuses a request without the token, for a foreign host, or to write", async ({ view }) => {
  const { ask, token, port } = await view([verlRun(at("run"), [0])]);
  const status = async (...args) => (await ask(...args)).status;
  const wrong = token.replace(/.$/, (last) => (last === "0" ? "1" : "0"));
  for (const path of ["/", "/runs.json", "/packs/1/run.json", `/${wrong}/runs.json`])
    expect(await status(path)).toBe(403);

  const index = `/${token}/runs.json`;
  for (const host of ["example.org", `example.org:${port}`, "localhost.example.org:80"])
    expect(await status(index, { headers: { host } })).toBe(403);
  for (const host of ["localhost:1", `127.0.0.1:${port}`]) expect(await status(index, { headers: { host } })).toBe(200);
  for (const method of ["POST", "PUT", "DELETE", "PATCH"]) expect(await status(index, { method })).toBe(405);
});

test("it listens on loopback alone, and leaves the run's folder as it was", async ({ page, view }) => {
  const folder = verlRun(at("run"), [0, 10]);
  const before = listing(folder);
  const { address, port, child, exited } = await view([folder]);
  await page.goto(address);
  await page.locator("#cell-0-1").click();
  await expect(page.locator(".answer")).toBeVisible();
  expect(new URL(address).hostname).toBe("127.0.0.1");
  if (existsSync("/proc/net/tcp")) {
    const listening = new RegExp(
      `(\\w+):${Number(port).toString(16).toUpperCase().padStart(4, "0")} \\w+:0000 0A`,
      "g",
    );
    const sockets = [...readFileSync("/proc/net/tcp", "utf8").matchAll(listening)].map(([, host]) => host);
    expect(sockets).toEqual(["0100007F"]);
  }
  child.kill("SIGINT");
  expect(await exited).toEqual([0, null]);
  expect(listing(folder)).toEqual(before);
});

test("it serves nothing outside its paths, by dots or by a link", async ({ view }) => {
  const folder = verlRun(at("run"), [0]);
  dump(at("private"), 50, { text: () => "SECRET" });
  symlinkSync(at("private/50.jsonl"), join(folder, "validation/50.jsonl"));
  symlinkSync(at("private"), join(folder, "more"));
  const { ask, token } = await view([folder]);
  for (const path of [
    "../private/50.jsonl",
    "packs/1/../../../private/50.jsonl",
    "%2e%2e/private/50.jsonl",
    at("private/50.jsonl"),
  ])
    expect((await ask(`/${token}/${path}`)).status).toBe(404);

  const { runs } = JSON.parse((await ask(`/${token}/runs.json`)).body);
  expect(runs.map((run) => run.last_step)).toEqual([1]);
  let everything = String((await ask(`/${token}/${runs[0].url}`)).body);
  for (let from = 0, found; (found = /pieces\/\w+\.gz/.exec(everything.slice(from))); from += found.index + 1)
    everything += gunzipSync((await ask(`/${token}/packs/1/${found[0]}`)).body);
  expect(everything).toContain("Answer 7 at step 0.");
  expect(everything).toContain("it is a link out of the paths that are served");
  expect(everything).not.toContain("SECRET");
});

test("a browser is opened by a private file, so the token is in no process's arguments", async ({ page, view }) => {
  writeFileSync(at("browser"), `#!/bin/sh\nprintf %s "$*" > "${at("arguments")}"\n`, { mode: 0o755 });
  const { token, child, exited } = await view([verlRun(at("run"), [0])], { env: { BROWSER: at("browser") } });
  await expect.poll(() => existsSync(at("arguments")) && readFileSync(at("arguments"), "utf8")).toMatch(/\.html$/);
  const file = readFileSync(at("arguments"), "utf8");
  expect(file + child.spawnargs).not.toContain(token);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await page.goto(pathToFileURL(file).href);
  await expect(page.locator(".cell.mean, .grid-body").first()).toBeVisible();
  child.kill();
  await exited;
  expect(existsSync(file)).toBe(false);
});

test("over ssh it prints one address, and the tunnel to it", async ({ view }) => {
  const served = await view([], { env: { SSH_CONNECTION: "192.0.2.1 50000 192.0.2.2 2222", USER: "me" } });
  await expect.poll(() => served.said).toContain(`ssh -L ${served.port}:127.0.0.1:${served.port} -N -p 2222 me@`);
  expect([served.printed.length, served.said.includes("http")]).toEqual([1, false]);
});

test("a path that is no run is refused before anything is served", async ({ view }) => {
  write(at("notes.txt"), "Nothing here.");
  await expect(view([at("notes.txt")])).rejects.toThrow(/Cannot open .*notes.txt/);
  await expect(view([at("missing")])).rejects.toThrow(/Cannot open .*missing/);
});

test("`export --to html` writes a page that opens offline, of one run or of several", async ({ page }) => {
  const run = (name) => lines([{ run: { name } }, check(0, "Why?", 0), check(5, "Why?", 1)]);
  write(at("runs/a.jsonl"), run("left"));
  execFileSync(PROGRAM, ["export", "--to", "html", at("runs"), "-o", at("saved.html")]);
  await page.goto(pathToFileURL(at("saved.html")).href);
  await page.locator("#cell-0-1").click();
  await expect(page.locator(".answer")).toContainText("Answer to Why?");

  write(at("runs/b.jsonl"), run("right"));
  execFileSync(PROGRAM, ["export", "--to", "html", at("runs"), "-o", at("saved.html")]);
  await page.reload();
  await expect(page.getByRole("tab", { name: "Runs", selected: true })).toBeVisible();
  await expect(page.getByRole("tabpanel")).toContainText("right");
});
