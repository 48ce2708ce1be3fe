// One HTML file that holds the viewer and a run, or a sweep of them: how it is written, and how it reads itself back.
//
// Everything from the run is gzipped and in base64, so no text of it can be taken for markup. The command line
// writes the same file, in `src/cli/saved_page.rs`.

import head from "./saved-page.html";

/** @typedef {import("./assets.js").Assets} Assets */

/** A multiple of three, so that pieces encode without padding. One string for a whole run could be too long. */
const PIECE_BYTES = 3 << 20;

/**
 * @param {Assets} assets
 * @param {Blob[]} runs A run document each.
 * @param {string} state The view to open at.
 * @param {[name: string, content: Blob | string][]} extras What else that view needs.
 * @returns {Promise<Blob>}
 */
export async function writeSavedPage(assets, runs, state, extras) {
  const script = await (await assets.fetch("offline")).text();
  const asset = async (/** @type {import("./assets.js").AssetName} */ name) =>
    pieces(name, await (await assets.fetch(name)).blob());
  const data = await Promise.all([
    asset("wasm"),
    asset("parquet"),
    asset("markdown"),
    asset("worker"),
    pieces("state", new Blob([state])),
  ]);
  for (const [at, run] of runs.entries()) data.push(await pieces(runs.length > 1 ? `run-${at + 1}` : "run", run));
  for (const [name, content] of extras) data.push(await pieces(name, new Blob([content])));
  // Split, so that this source can itself stand inside a script element.
  const [open, close] = ["<" + "script", "</" + "script>\n"];
  const tags = data.flat().flatMap(([name, text]) => [`${open} type="text/plain" data-name="${name}">`, text, close]);
  return new Blob([head, ...tags, `${open} id="offline">`, script, close], { type: "text/html" });
}

/**
 * @param {string} name
 * @param {Blob} blob
 * @returns {Promise<[string, Blob][]>}
 */
async function pieces(name, blob) {
  const packed = await new Response(blob.stream().pipeThrough(new CompressionStream("gzip"))).blob();
  /** @type {[string, Blob][]} */
  const all = [];
  for (let at = 0; at < packed.size; at += PIECE_BYTES) {
    const reader = new FileReader();
    await new Promise((resolve, reject) => {
      reader.onload = resolve;
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(packed.slice(at, at + PIECE_BYTES));
    });
    all.push([name, new Blob([String(reader.result).replace(/^[^,]*,/, "")])]);
  }
  return all;
}

/**
 * What this page holds under a name, still gzipped.
 * @param {string} name
 */
function held(name) {
  const decode = (/** @type {Element} */ piece) => {
    const binary = atob(piece.textContent);
    const bytes = new Uint8Array(binary.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
    return bytes;
  };
  return new Blob([...document.querySelectorAll(`script[data-name="${name}"]`)].map(decode));
}

/** @param {string} name */
export const holds = (name) => document.querySelector(`script[data-name="${name}"]`) !== null;

/** The run documents that this page holds. */
export function heldRuns() {
  const pieces = [...document.querySelectorAll(`script[data-name^="run"]`)];
  const names = new Set(pieces.map((piece) => piece.getAttribute("data-name") ?? ""));
  return [...names].map((name) => new File([held(name)], `${name}.json.gz`));
}

/** @param {string} name */
export const unpacked = (name) => new Response(held(name).stream().pipeThrough(new DecompressionStream("gzip")));

/** @type {Assets} */
export const heldAssets = {
  workerUrl: null,
  fetch: async (name) =>
    name === "offline" ? new Response(document.getElementById("offline")?.textContent) : unpacked(name),
};
