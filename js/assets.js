// Where the viewer's own files come from: beside the module, or inside a saved page.

/** @typedef {"wasm" | "parquet" | "markdown" | "worker" | "offline"} AssetName */

/**
 * @typedef {object} Assets
 * @property {(name: AssetName) => Promise<Response>} fetch
 * @property {URL | null} workerUrl
 */

/**
 * @param {Record<AssetName, URL>} urls
 * @returns {Assets}
 */
export function assetsAt(urls) {
  return {
    workerUrl: urls.worker,
    async fetch(name) {
      const response = await fetch(urls[name]);
      if (!response.ok) throw new Error(`${urls[name].pathname} is missing (HTTP ${response.status})`);
      return response;
    },
  };
}

/** @type {Map<AssetName, Promise<WebAssembly.Module>>} */
const modules = new Map();

/**
 * Compiles a module once, for every viewer on the page and their workers.
 * @param {Assets} assets
 * @param {"wasm" | "parquet" | "markdown"} name
 * @returns {Promise<WebAssembly.Module>}
 */
export function compile(assets, name) {
  let module = modules.get(name);
  if (!module) {
    module = assets.fetch(name).then(async (response) =>
      // A plain file server may not know the type that streaming compilation insists on.
      response.headers.get("content-type") === "application/wasm"
        ? WebAssembly.compileStreaming(response)
        : WebAssembly.compile(await response.arrayBuffer()),
    );
    modules.set(name, module);
    module.catch(() => modules.delete(name));
  }
  return module;
}
