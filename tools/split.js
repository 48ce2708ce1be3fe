// The last steps for the WebAssembly: parting the viewer into what the first grid needs and the rest
// (see `src/later.rs`), and then optimising each file.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

import { behindGates, withoutRelocations } from "./code_graph.js";

const run = promisify(execFile);
/** `rollscope::later::gate`, as Rust spells it in a symbol. */
const GATE = "9rollscope5later4gate";
const EMPTY_MODULE = Buffer.from("\0asm\x01\0\0\0", "latin1");
const FEATURES = "simd bulk-memory nontrapping-float-to-int reference-types multivalue"
  .split(" ")
  .map((feature) => `--enable-${feature}`);

/**
 * Writes the site's three modules from wasm-bindgen's two. Unless `isRelease`, the rest is empty.
 * @param {string} site
 * @param {boolean} isRelease
 */
export async function writeModules(site, isRelease) {
  const path = (/** @type {string} */ name) => join(site, `rollscope${name}.wasm`);
  const [first, rest, extras] = [path(""), path("-rest"), path("-extras")];
  for (const [from, to] of Object.entries({ [path("-web_bg")]: first, [path("-extras_bg")]: extras })) {
    await writeFile(to, withoutRelocations(await readFile(from)));
    await rm(from);
  }
  await writeFile(rest, EMPTY_MODULE);
  if (!isRelease) return;
  await split(first, rest);
  await Promise.all([first, rest, extras].map((file) => run("wasm-opt", [file, ...FEATURES, "-Oz", "-o", file])));
}

/**
 * @param {string} first
 * @param {string} rest
 */
async function split(first, rest) {
  // wasm-bindgen renumbers the functions and keeps their names, so the graph comes from Cargo's own output.
  const { stdout } = await run("cargo", ["metadata", "--no-deps", "--format-version", "1"]);
  const linked = await readFile(
    join(JSON.parse(stdout).target_directory, "wasm32-unknown-unknown/web/rollscope-web.wasm"),
  );
  const list = `${rest}.txt`;
  await writeFile(list, behindGates(linked, GATE).join("\n"));
  // The prefix keeps files of two builds from linking with each other.
  const build = createHash("sha256").update(linked).digest("base64url").slice(0, 5);
  const options = ["--quiet", "--no-placeholders", `--export-prefix=${build}`, `--split-funcs=@${list}`];
  await run("wasm-split", [first, ...FEATURES, ...options, "-o1", first, "-o2", rest])
    .catch((/** @type {NodeJS.ErrnoException} */ error) => {
      if (error.code !== "ENOENT") throw error;
      console.warn("Binaryen's wasm-split is not installed, so all the code loads before the first grid.");
    })
    .finally(() => rm(list));
}
