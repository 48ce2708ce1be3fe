// Trunk's last step: turns its output and `js/` into the files of `dist/`.
//
// wasm-bindgen's glue holds one instance in its own variables. It is wrapped in a function here,
// so that each element and each worker gets an instance, and a memory, of its own.

import { execFile } from "node:child_process";
import { copyFile, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

import { build } from "esbuild";

const site = process.env["TRUNK_STAGING_DIR"] ?? "dist";
const minify = process.env["TRUNK_PROFILE"] === "release";

/** @type {import("esbuild").Plugin} */
const wrapGlue = {
  name: "glue",
  setup(bundler) {
    bundler.onResolve({ filter: /^glue:/ }, ({ path }) => ({ path: path.slice("glue:".length), namespace: "glue" }));
    bundler.onLoad({ filter: /./, namespace: "glue" }, async ({ path }) => {
      const glue = await readFile(join(site, `rollscope-${path}.js`), "utf8");
      return { contents: `export default function () {\n${glue}\nreturn wasm_bindgen;\n}` };
    });
    bundler.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { outputFiles } = await build({ entryPoints: [path], bundle: true, minify, write: false });
      return { contents: outputFiles[0]?.text, loader: "text" };
    });
  },
};

/** @type {import("esbuild").BuildOptions} */
const shared = {
  bundle: true,
  minify,
  target: "es2022",
  outdir: site,
  loader: { ".html": "text" },
  plugins: [wrapGlue],
};
await build({
  ...shared,
  format: "esm",
  entryPoints: { rollscope: "js/rollscope.js", page: "js/page.js", "rollscope-notebook": "js/notebook.js" },
});
await build({
  ...shared,
  format: "iife",
  entryPoints: { "rollscope-worker": "js/worker.js", "rollscope-offline": "js/offline.js" },
});

const FEATURES = ["simd", "bulk-memory", "nontrapping-float-to-int", "reference-types", "multivalue"];

/**
 * Gives a WebAssembly module its final name and, in a release, optimises it.
 * @param {string} program The name of its Cargo binary.
 * @param {string} name
 */
async function finishModule(program, name) {
  const file = join(site, name);
  await rm(join(site, `${program}.js`));
  await rename(join(site, `${program}_bg.wasm`), file);
  // It takes a minute, and saves only download time.
  if (!minify || process.env["ROLLSCOPE_FOR_LOOPBACK"]) return;
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  // In order of name, the copies of a generic function lie side by side, where gzip finds them.
  await promisify(execFile)("wasm-opt", [file, ...features, "-Oz", "--reorder-functions-by-name", "-o", file]);
}

await Promise.all([
  finishModule("rollscope-web", "rollscope.wasm"),
  finishModule("rollscope-parquet", "rollscope-parquet.wasm"),
  finishModule("rollscope-markdown", "rollscope-markdown.wasm"),
]);
await copyFile("js/types.d.ts", join(site, "rollscope.d.ts"));
await copyFile("js/rollscope-report.d.ts", join(site, "rollscope-report.d.ts"));

await mkdir(join(site, "runs"), { recursive: true });
await copyFile("examples/runs/four-questions/run.json", join(site, "runs/four-questions.json"));
for (const run of ["healthy", "hacked", "high-lr", "baseline"]) {
  await copyFile(`examples/runs/${run}/rollouts.jsonl.gz`, join(site, `runs/${run}.jsonl.gz`));
}
const swept = ["healthy", "hacked", "high-lr"].map((name) => ({ name, url: `${name}.jsonl.gz` }));
await writeFile(join(site, "runs/sweep.json"), JSON.stringify({ format: "rollscope-index", version: 1, runs: swept }));
