// The packages as a user gets them: installed outside the checkout, in a Vite and React app or a Python environment.

import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { serve } from "./support/server.js";
import { expect, test } from "./support/test.js";
import { startView } from "./support/view.js";

// Builds in a clone share this checkout's compiled dependencies.
const env = { ...process.env, CARGO_TARGET_DIR: resolve("target") };
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
let app;

/** Cargo takes what it built from the last commit for this checkout's own, unless a file here is newer. */
function markUncommittedFilesNew() {
  const changed = run(".", "git", "diff", "--name-only", "--diff-filter=d", "HEAD").split("\n").filter(Boolean);
  for (const path of changed) utimesSync(path, new Date(), new Date());
}

test.describe.configure({ timeout: 1_800_000 });
test.beforeEach(() => {
  app = mkdtempSync(join(tmpdir(), "rollscope-app-"));
  cpSync("examples/react", app, { recursive: true });
  cpSync("examples/runs/four-questions/run.json", join(app, "public/run.json"));
});
test.afterEach(() => {
  rmSync(app, { recursive: true });
  if (test.info().tags.includes("@slow")) markUncommittedFilesNew();
});

/** The heading is the React app's own, unless another is given. */
async function expectRun(page, origin, heading = "Deploy step 15") {
  await page.goto(origin);
  await expect(page.getByRole("heading", { name: heading })).toBeVisible();
  await expect(page.locator(".grid-body .label")).toHaveCount(4);
  await expect(page.locator("[data-engine]")).toHaveAttribute("data-engine", "worker");
}

async function expectBuiltApp(page) {
  run(app, "npm", "run", "build");
  const server = await serve({ "/": join(app, "dist") });
  await expectRun(page, server.origin);
  await page.locator("#cell-0-1").click();
  await expect(page.locator("[panel=deepdive] .answer .chip")).toHaveText("0.25");
  server.close();
}

test("from npm pack, it type-checks and shows a run, built and in development", async ({ page }) => {
  const tarball = run(".", "npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", app).split("\n").at(-1);
  run(app, "npm", "install", "--no-audit", "--no-fund", `./${tarball}`);
  await expectBuiltApp(page);

  const vite = spawn("node", ["node_modules/vite/bin/vite.js", "--host", "127.0.0.1"], {
    cwd: app,
    env: { ...env, NO_COLOR: "1", FORCE_COLOR: "0" },
  });
  try {
    let printed = "";
    vite.stdout.on("data", (text) => (printed += text));
    await expect.poll(() => printed).toMatch(/127\.0\.0\.1:\d+/);
    await expectRun(page, /http:\/\/127\.0\.0\.1:\d+/.exec(printed)[0]);
  } finally {
    vite.kill();
  }
});

/** Installs into a new environment, and uses that with nothing else on the path. */
async function expectPythonPackage(page, ...pipArguments) {
  run(app, "python3", "-m", "venv", "venv");
  run(app, "venv/bin/pip", "install", ...pipArguments);
  const bare = { PATH: join(app, "venv/bin") };
  const script = "import rollscope; print(rollscope.open('public/run.json').report()['verdict']['headline'])";
  expect(String(execFileSync("python", ["-c", script], { cwd: app, env: bare }))).toContain("Real gain; flat after 15");
  const view = await startView([join(app, "public/run.json")], { program: "rollscope", env: bare });
  await expectRun(page, view.address, "Real gain; flat after 15").finally(() => view.child.kill());
}

test("from the wheel, Python and `rollscope view` need no Rust and no other package", async ({ page }) => {
  const [wheel] = readdirSync("target/wheels");
  await expectPythonPackage(page, "--no-index", resolve("target/wheels", wheel));
});

test("from a git URL, pip builds the program with the viewer in it @slow", async ({ page }) => {
  await expectPythonPackage(page, `git+file://${resolve(".")}`);
});

test("from a git URL, npm builds the viewer and cargo the command line @slow", async ({ page }) => {
  const url = `file://${resolve(".")}`;
  run(app, "npm", "install", "--no-audit", "--no-fund", `git+${url}`);
  await expectBuiltApp(page);
  run(app, "cargo", "install", "--locked", "--debug", "--git", url, "--root", app, "rollscope");
  expect(run(app, "bin/rollscope", "report", "public/run.json")).toContain("Real gain; flat after 15");
  expect(() => run(app, "bin/rollscope", "view")).toThrow("built without the viewer");
});
