// The engine's end of the line to the page. It runs in a worker or, failing that, in the page.

import glue from "glue:web";

import { FileBatches } from "./file-batches.js";
import { fetchThroughPage } from "./host-fetch.js";
import { ParquetDecoders } from "./parquet.js";
import { isTurnOver, nextTurn, readStream } from "./readers.js";
import { clearEndedSpools } from "./spool-file.js";
import { Spool } from "./spool.js";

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
  /** @type {Map<number, Blob[]>} Those that came ahead of their query. */
  const earlyFiles = new Map();
  let lastCall = 0;

  /** @type {import("./protocol.js").CallPage} */
  const callPage = (method, ...args) =>
    new Promise((resolve, reject) => {
      calls.set(++lastCall, { resolve, reject });
      post({ type: "call", id: lastCall, method, args });
    });

  const files = new FileBatches();
  const spool = new Spool();
  const parquet = new ParquetDecoders(() => callPage("parquet"));

  // What `src/web/platform/worker_bridge.rs` calls.
  const bridge = {
    now: () => performance.now(),
    readFile: files.read.bind(files),
    expectRead: files.expect.bind(files),
    readStream,
    spool: (/** @type {Uint8Array<ArrayBuffer>} */ bytes) => spool.keep(bytes),
    confirmSpool: () => spool.confirm(),
    isTurnOver,
    nextTurn,
    update: (/** @type {number} */ id, /** @type {Uint8Array} */ bytes) =>
      post({ type: "update", id, bytes: bytes.slice() }),
    output: (/** @type {number} */ id, /** @type {Uint8Array<ArrayBuffer>} */ bytes) =>
      outputs.get(id)?.push(new Blob([bytes])),
    died: (/** @type {string} */ cause) => post({ type: "died", cause }),
    /** @type {(url: string, headers: Headers, cache: RequestCache, signal: AbortSignal) => Promise<Response>} */
    hostFetch: (url, headers, cache, signal) =>
      fetchThroughPage(callPage, url, { headers: Object.fromEntries(headers), cache }, signal),
    openParquet: (/** @type {number} */ sizeBytes) => parquet.open(sizeBytes),
  };

  return async (message) => {
    try {
      if (message.type === "start") {
        const bindings = glue();
        await bindings({ module_or_path: message.module });
        server = new bindings.EngineServer(bridge);
        post({ type: "ready" });
        void clearEndedSpools();
      } else if (message.type === "files") {
        if (!earlyFiles.has(message.id)) earlyFiles.set(message.id, []);
        earlyFiles.get(message.id)?.push(...message.files);
      } else if (message.type === "ask") {
        const allFiles = [...(earlyFiles.get(message.id) ?? []), ...message.files];
        earlyFiles.delete(message.id);
        /** @type {Blob[]} */
        const output = [];
        outputs.set(message.id, output);
        const bytes = await server?.ask(message.id, message.request, allFiles);
        outputs.delete(message.id);
        if (bytes) post({ type: "answer", id: message.id, bytes, blob: output.length ? new Blob(output) : undefined });
      } else if (message.type === "cancel") {
        earlyFiles.delete(message.id);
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
