// The manual's examples run as they are written, and a link of version 1 still opens.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

import { PYTHON } from "./support/jupyter.js";
import { expect, test } from "./support/test.js";
import { PROGRAM, startView } from "./support/view.js";

const PAGES = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const blocks = (path, language) =>
  [...readFileSync(path, "utf8").matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(
    ([, code]) => code,
  );

function folderWithExamples() {
  const cwd = test.info().outputPath("shell");
  mkdirSync(cwd, { recursive: true });
  symlinkSync(resolve("examples"), join(cwd, "examples"));
  return cwd;
}

test("the Python in the manual runs", () => {
  const cwd = folderWithExamples();
  const env = { PYTHONPATH: resolve("python"), ROLLSCOPE_PROGRAM: PROGRAM };
  const printed = blocks("docs/clusters.md", "python").map((code) =>
    execFileSync(PYTHON, ["-W", "error", "-c", code], { cwd, env }),
  );
  expect(String(printed)).toMatch(/\w/);
  expect(String(execFileSync(PROGRAM, ["report", "run.jsonl"], { cwd }))).toContain("my-run · complete");
});

test("every `view` in the manual shows a run", async ({ page }) => {
  const commands = PAGES.flatMap((path) => blocks(path, "sh")).flatMap(
    (code) => code.match(/^rollscope view .*/gm) ?? [],
  );
  expect(commands.length).toBeGreaterThan(1);
  for (const command of commands) {
    const view = await startView(command.split(" ").slice(2));
    await page.goto(view.address);
    await expect(page.getByRole("tabpanel")).toContainText(/hacked|Validation timeline/);
    await page.goto("about:blank");
    view.child.kill();
  }
});

test("every other command in the manual succeeds", () => {
  const cwd = folderWithExamples();
  const commands = PAGES.flatMap((path) => blocks(path, "sh"))
    .flatMap((code) => code.split("\n"))
    .filter((line) => line.startsWith("rollscope ") && !line.startsWith("rollscope view"));
  expect(commands.length).toBeGreaterThan(4);
  for (const command of commands)
    execFileSync("sh", ["-c", command], {
      cwd,
      env: { PATH: `${resolve("target/release")}:${process.env.PATH}` },
      stdio: "pipe",
    });
});

test("every link in the manual leads to a file", () => {
  const links = (path) =>
    [
      ...readFileSync(path, "utf8")
        .replace(/^```.*?^```/gms, "")
        .matchAll(/\]\((?!https?:)([^)#]+)/g),
    ].map(([, target]) => join(dirname(path), target));
  expect(PAGES.flatMap(links).filter((target) => !existsSync(target))).toEqual([]);
});

for (const path of ["README.md", "docs/embedding.md"]) {
  test(`the page in ${path} shows a run`, async ({ page, server }) => {
    const scripts = blocks(path, "js").map((code) => `<script type="module">${code}</script>`);
    server.file("/manual.html", `<!doctype html>${blocks(path, "html").join("")}${scripts.join("")}`);
    await page.goto(`${server.origin}/manual.html`);
    await page.locator("#cell-0-1").click();
    await expect(page.locator(".answer .chip")).toHaveText("0.25");
    await expect(page).toHaveURL(scripts.length ? /#v=1&question=q1&check=0$/ : /html$/);
  });
}

test("a version-1 link opens at its view", async ({ page, viewer }) => {
  const link = readFileSync("tests/compatibility/link-1.txt", "utf8").trim();
  await viewer.visit(`?run=runs/four-questions.json#${link}`);
  await expect(page.locator("button.list-row .chip")).toHaveText(["0.25", "0.32", "0.38"]);
  await expect(page.locator(".sum")).toHaveText("Reward 0.32");
  await expect(page.getByRole("button", { name: "Markdown", pressed: true })).toBeVisible();
  await viewer.tab("Training");
  await expect(page.getByRole("button", { name: "Steps 5 to 15" })).toBeVisible();
  await expect(page.getByLabel("Smoothing")).toHaveValue("0.5");
});
