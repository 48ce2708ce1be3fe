// The engine's end of the line to the page. It runs in a worker or, failing that, in the page.

import parquetGlue from "glue:parquet";
import glue from "glue:web";

import { fetchThroughPage } from "./host-fetch.js";
import { readBlob, readStream } from "./readers.js";

/** @typedef {import("./protocol.js").ToEngine} ToEngine */
/** @typedef {import("./protocol.js").ToPage} ToPage */

/**
 * @param {(message: ToPage) => void} post
 * @returns {(message: ToEngine) => Promise<void>}
 */
export function serveEngine(post) {
  /** @type {import("glue:web").EngineServer | undefined} */
  let server;
  /** @type {Map<number, {resolve: (value: any) => void, reject: (error: Error) => void}>} */
  const calls = new Map();
  /** @type {Map<number, Blob[]>} */
  const outputs = new Map();
  let lastCall = 0;

  /** @type {import("./protocol.js").CallPage} */
  const callPage = (method, ...args) =>
    new Promise((resolve, reject) => {
      calls.set(++lastCall, { resolve, reject });
      post({ type: "call", id: lastCall, method, args });
    });

  // What `src/web/platform/worker_bridge.rs` calls.
  const bridge = {
    now: () => performance.now(),
    readBlob,
    readStream,
    makeBlob: (/** @type {Uint8Array<ArrayBuffer>} */ bytes) => new Blob([bytes]),
    update: (/** @type {number} */ id, /** @type {Uint8Array} */ bytes) =>
      post({ type: "update", id, bytes: bytes.slice() }),
    output: (/** @type {number} */ id, /** @type {Uint8Array<ArrayBuffer>} */ bytes) =>
      outputs.get(id)?.push(new Blob([bytes])),
    died: (/** @type {string} */ cause) => post({ type: "died", cause }),
    /** @type {(url: string, headers: Headers, cache: RequestCache, signal: AbortSignal) => Promise<Response>} */
    hostFetch: (url, headers, cache, signal) =>
      fetchThroughPage(callPage, url, { headers: Object.fromEntries(headers), cache }, signal),
    async parquetRows(/** @type {Uint8Array} */ file) {
      // An instance for each file, so that a fault in one costs that file alone.
      const parquet = parquetGlue();
      await parquet({ module_or_path: await callPage("parquet") });
      return parquet.parquet_rows(file);
    },
  };

  return async (message) => {
    try {
      if (message.type === "start") {
        const bindings = glue();
        await bindings({ module_or_path: message.module });
        server = new bindings.EngineServer(bridge);
        post({ type: "ready" });
      } else if (message.type === "ask") {
        /** @type {Blob[]} */
        const output = [];
        outputs.set(message.id, output);
        const bytes = await server?.ask(message.id, message.request, message.files);
        outputs.delete(message.id);
        if (bytes) post({ type: "answer", id: message.id, bytes, blob: output.length ? new Blob(output) : undefined });
      } else if (message.type === "cancel") {
        server?.cancel(message.id);
      } else {
        const waiting = calls.get(message.id);
        calls.delete(message.id);
        const { error } = message;
        if (!error) waiting?.resolve(message.value);
        else waiting?.reject(error.isTypeError ? new TypeError(error.message) : new Error(error.message));
      }
    } catch (error) {
      post({ type: "died", cause: String(error) });
    }
  };
}
