// The viewer's own files, fetched through whichever of a page's widgets answers first.
//
// The element is defined once for the page, and asks for some files long after that. By then the widget that
// defined it may be closed, or its kernel may be busy or gone.

/** @typedef {import("./assets.js").AssetName} AssetName */
/** @typedef {import("./kernel-channel.js").KernelChannel} KernelChannel */

/** @type {Record<AssetName, string>} */
const FILES = {
  wasm: "rollscope.wasm",
  parquet: "rollscope-parquet.wasm",
  markdown: "rollscope-markdown.wasm",
  worker: "rollscope-worker.js",
  offline: "rollscope-offline.js",
};

class KernelAssets {
  workerUrl = null;
  /** @type {Set<KernelChannel>} */
  #channels = new Set();
  /** @type {Map<AssetName, Promise<Blob>>} */
  #files = new Map();
  /** @type {Set<(channel: KernelChannel) => void>} A function that asks, for each file that has not come yet. */
  #wanted = new Set();

  /** @param {KernelChannel} channel */
  add(channel) {
    this.#channels.add(channel);
    for (const ask of this.#wanted) ask(channel);
  }

  /** @param {KernelChannel} channel */
  remove(channel) {
    this.#channels.delete(channel);
  }

  /** @param {AssetName} name */
  async fetch(name) {
    let file = this.#files.get(name);
    if (!file) {
      file = this.#download(FILES[name]);
      this.#files.set(name, file);
      file.catch(() => this.#files.delete(name));
    }
    return new Response(await file);
  }

  /**
   * @param {string} path
   * @returns {Promise<Blob>}
   */
  #download(path) {
    return new Promise((resolve, reject) => {
      let unanswered = 0;
      const ask = async (/** @type {KernelChannel} */ channel) => {
        unanswered++;
        try {
          const response = await channel.get(path);
          if (!response.ok) throw new Error(`${path} is missing (HTTP ${response.status})`);
          resolve(await response.blob());
        } catch (error) {
          if (--unanswered > 0) return;
          reject(error);
        }
        this.#wanted.delete(ask);
      };
      this.#wanted.add(ask);
      for (const channel of this.#channels) void ask(channel);
    });
  }
}

/**
 * Each widget loads a copy of this module, so the one for the page is kept outside it.
 * @returns {KernelAssets}
 */
export function pageAssets() {
  const key = Symbol.for("rollscope.kernel-assets");
  if (!Reflect.has(globalThis, key)) Reflect.set(globalThis, key, new KernelAssets());
  return Reflect.get(globalThis, key);
}
