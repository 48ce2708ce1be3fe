// The engine's end of the line to the page. It runs in a worker or, failing that, in the page.

import parquetGlue from "glue:parquet";
import glue from "glue:web";

/** A range up to this size is read in one piece; a stream costs more to set up than it saves. */
const ONE_PIECE_BYTES = 1 << 21;
/** A long read stops this often, to let other queries (or the page) run. */
const TURN_MS = 10;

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

  /** @type {(method: import("./protocol.js").Method, ...args: unknown[]) => Promise<any>} */
  const call = (method, ...args) =>
    new Promise((resolve, reject) => {
      calls.set(++lastCall, { resolve, reject });
      post({ type: "call", id: lastCall, method, args });
    });

  const platform = {
    now: () => performance.now(),
    read: readBlob,
    keep: (/** @type {Uint8Array<ArrayBuffer>} */ bytes) => new Blob([bytes]),
    update: (/** @type {number} */ id, /** @type {Uint8Array} */ bytes) =>
      post({ type: "update", id, bytes: bytes.slice() }),
    output: (/** @type {number} */ id, /** @type {Uint8Array<ArrayBuffer>} */ bytes) =>
      outputs.get(id)?.push(new Blob([bytes])),
    died: (/** @type {string} */ cause) => post({ type: "died", cause }),
    /** @type {(url: string, headers: string[]) => object} */
    fetch(url, headers) {
      const id = ++lastCall;
      return {
        head: () => call("request", id, url, headers),
        next: async () => takeTurns(await call("next", id)),
        close: () => void call("close", id),
      };
    },
    async parquetRows(/** @type {Uint8Array} */ file) {
      // An instance for each file, so that a fault in one costs that file alone.
      const parquet = parquetGlue();
      await parquet({ module_or_path: await call("parquet") });
      return parquet.parquet_rows(file);
    },
  };

  return async (message) => {
    try {
      if (message.type === "start") {
        const bindings = glue();
        await bindings({ module_or_path: message.module });
        server = new bindings.EngineServer(platform);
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
        if (message.error === undefined) waiting?.resolve(message.value);
        else waiting?.reject(new Error(message.error));
      }
    } catch (error) {
      post({ type: "died", cause: String(error) });
    }
  };
}

/**
 * @param {Blob} blob
 * @param {number} start
 * @param {number} end
 * @returns {{next: () => Promise<Uint8Array | undefined>, close: () => void}}
 */
function readBlob(blob, start, end) {
  /** @type {Blob | undefined} */
  let rest = blob.slice(start, end);
  if (rest.size > ONE_PIECE_BYTES) {
    const { read, reader } = pieces(rest.stream());
    return {
      async next() {
        // A stream reports a changed file as a network error; a plain read names the cause.
        const value = await read().catch(async (/** @type {unknown} */ error) => {
          await blob.slice(start, start + 1).arrayBuffer();
          throw error;
        });
        return takeTurns(value);
      },
      close: () => void reader.cancel().catch(() => {}),
    };
  }
  return {
    async next() {
      const piece = rest;
      rest = undefined;
      return piece?.size ? new Uint8Array(await piece.arrayBuffer()) : undefined;
    },
    close() {},
  };
}

/**
 * Where the browser can, each piece lands in the buffer of the one before, which saves allocating it.
 * @param {ReadableStream<Uint8Array>} stream
 */
function pieces(stream) {
  try {
    const reader = stream.getReader({ mode: "byob" });
    let buffer = new ArrayBuffer(ONE_PIECE_BYTES);
    const read = async () => {
      const { value, done } = await reader.read(new Uint8Array(buffer));
      if (done) return undefined;
      buffer = value.buffer;
      return value;
    };
    return { reader, read };
  } catch {
    const reader = stream.getReader();
    return { reader, read: async () => (await reader.read()).value };
  }
}

let turnStartMs = 0;

/**
 * @template T
 * @param {T} value
 * @returns {Promise<T>}
 */
async function takeTurns(value) {
  if (performance.now() - turnStartMs > TURN_MS) {
    // A message, because a timer is slowed down in a hidden tab.
    const { port1, port2 } = new MessageChannel();
    await new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
    port1.close();
    turnStartMs = performance.now();
  }
  return value;
}
