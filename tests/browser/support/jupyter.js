// A real JupyterLab with this checkout's Python module, in a folder of its own.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const CACHE = process.env.ROLLSCOPE_CACHE ?? join(homedir(), ".cache/rollscope");
export const PYTHON = join(CACHE, "python/bin/python");
const START_TIMEOUT_MS = 60_000;

const OPTIONS = [
  "--no-browser",
  "--allow-root",
  "--ip=127.0.0.1",
  "--port=0",
  "--expose-app-in-browser",
  // Each of these would make a request off the machine.
  "--LabApp.news_url=None",
  "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
  "--LabApp.extension_manager=readonly",
];
const SETTINGS = {
  "@jupyterlab/apputils-extension/notification": { fetchNews: "false", checkForUpdates: false },
  // So that a test can look into a saved notebook for all that a widget holds.
  "@jupyter-widgets/jupyterlab-manager/plugin": { saveState: true },
};

export async function startJupyter() {
  const home = mkdtempSync(join(tmpdir(), "rollscope-jupyter-"));
  const folder = join(home, "notebooks");
  mkdirSync(folder);
  for (const [plugin, settings] of Object.entries(SETTINGS)) {
    const path = join(home, "config/lab/user-settings", `${plugin}.jupyterlab-settings`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, JSON.stringify(settings));
  }
  const token = randomUUID();
  const lab = spawn(PYTHON, ["-m", "jupyterlab", ...OPTIONS], {
    cwd: folder,
    stdio: ["ignore", "ignore", "pipe"],
    env: {
      ...process.env,
      PYTHONPATH: resolve("python"),
      ROLLSCOPE_PROGRAM: resolve(process.env.ROLLSCOPE_PROGRAM ?? "target/release/rollscope"),
      JUPYTER_TOKEN: token,
      JUPYTER_CONFIG_DIR: join(home, "config"),
      JUPYTER_DATA_DIR: join(home, "data"),
      JUPYTER_RUNTIME_DIR: join(home, "runtime"),
      IPYTHONDIR: join(home, "ipython"),
    },
  });
  await once(lab, "spawn");
  const exited = once(lab, "exit");
  let messages = "";
  lab.stderr.on("data", (text) => (messages += text));

  async function stop() {
    lab.kill();
    await exited;
    rmSync(home, { recursive: true, force: true });
  }

  const address = () => /http:\/\/127\.0\.0\.1:[1-9]\d*/.exec(messages)?.[0];
  for (const deadline = Date.now() + START_TIMEOUT_MS; !address(); await sleep(100)) {
    if (lab.exitCode === null && Date.now() < deadline) continue;
    await stop();
    throw new Error(`JupyterLab did not start:\n${messages}`);
  }
  return { folder, stop, open: (page, sources) => openNotebook(page, `${address()}/lab`, token, folder, sources) };
}

/** Opens a new notebook with a cell for each source, and waits for its kernel. */
async function openNotebook(page, address, token, folder, sources) {
  const file = join(folder, "test.ipynb");
  const cell = (source, at) => ({
    id: `cell-${at}`,
    cell_type: "code",
    source,
    metadata: {},
    outputs: [],
    execution_count: null,
  });
  const metadata = { kernelspec: { name: "python3", display_name: "Python 3" } };
  writeFileSync(file, JSON.stringify({ nbformat: 4, nbformat_minor: 5, metadata, cells: sources.map(cell) }));
  await page.goto(`${address}/tree/test.ipynb?token=${token}`);
  await page.waitForFunction(
    () => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === "idle",
    null,
    { timeout: START_TIMEOUT_MS },
  );

  const command = (id, args) =>
    page.evaluate(async ([id, args]) => void (await window.jupyterapp.commands.execute(id, args)), [id, args]);
  return {
    command,
    async run(index) {
      await page.evaluate((index) => (window.jupyterapp.shell.currentWidget.content.activeCellIndex = index), index);
      await command("notebook:run-cell");
    },
    /** The text of a Python expression, evaluated in the kernel and outside any cell. */
    evaluate: (expression) =>
      page.evaluate(async (expression) => {
        const { kernel } = window.jupyterapp.shell.currentWidget.sessionContext.session;
        const request = { code: "", silent: true, user_expressions: { value: expression } };
        const { content } = await kernel.requestExecute(request).done;
        const value = content.user_expressions?.value ?? content;
        return value.data?.["text/plain"] ?? `${value.ename}: ${value.evalue}`;
      }, expression),
    async saved() {
      await command("docmanager:save");
      return readFileSync(file, "utf8");
    },
  };
}
