// The page's end of the line to the engine.

import { compile } from "./assets.js";
import { serveEngine } from "./engine-server.js";
import { HostRequests } from "./host-fetch.js";
import { nextTurn } from "./readers.js";
import { clearEndedSpoolsSoon } from "./spool-file.js";

/** A blocked worker may neither start nor fail. */
const START_TIMEOUT_MS = 10_000;
const FILES_IN_BATCH = 64;

/** @typedef {import("./protocol.js").ToEngine} ToEngine */
/** @typedef {import("./protocol.js").ToPage} ToPage */
/** @typedef {"worker" | "blob-worker" | "page"} Way */
/** @typedef {{way: Way, post: (message: ToEngine, transfer?: Transferable[]) => void, stop: () => void}} Line */
/** @typedef {{bytes: Uint8Array, blob?: Blob}} Reply */

export class EngineLink {
  #assets;
  #hostRequests;
  #onDeath;
  /** @type {Promise<Line> | undefined} */
  #line;
  /** @type {Map<number, {resolve: (reply: Reply) => void, reject: (error: unknown) => void, update?: (bytes: Uint8Array) => void}>} */
  #waiting = new Map();
  #isClosed = false;

  /**
   * @param {import("./assets.js").Assets} assets
   * @param {import("./host-fetch.js").Fetcher} fetcher
   * @param {(cause: string) => void} onDeath
   */
  constructor(assets, fetcher, onDeath) {
    this.#assets = assets;
    this.#hostRequests = new HostRequests(fetcher);
    this.#onDeath = onDeath;
  }

  /** Starts the engine unless it is running. After a death, this starts a fresh one. */
  start() {
    return (this.#line ??= this.#startAnyWay());
  }

  /**
   * @param {number} id
   * @param {Uint8Array} request
   * @param {Blob[]} files
   * @param {(bytes: Uint8Array) => void} [update]
   * @returns {Promise<Reply>}
   */
  ask(id, request, files, update) {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) return;
      this.#waiting.set(id, { resolve, reject, update });
      this.start()
        .then((line) => this.#post(line, id, request, files))
        .catch(reject);
    });
  }

  /**
   * Posting a file takes the page about a tenth of a millisecond, so thousands go ahead in batches.
   * @param {Line} line
   * @param {number} id
   * @param {Uint8Array} request
   * @param {Blob[]} files
   */
  async #post(line, id, request, files) {
    let posted = 0;
    for (; files.length - posted > FILES_IN_BATCH; posted += FILES_IN_BATCH) {
      await nextTurn();
      if (!this.#waiting.has(id)) return;
      line.post({ type: "files", id, files: files.slice(posted, posted + FILES_IN_BATCH) });
    }
    line.post({ type: "ask", id, request, files: files.slice(posted) });
  }

  /** @param {number} id */
  cancel(id) {
    const waiting = this.#waiting.get(id);
    if (!waiting) return;
    this.#waiting.delete(id);
    waiting.reject(new Error("Cancelled."));
    this.#line?.then(
      (line) => line.post({ type: "cancel", id }),
      () => {},
    );
  }

  /** Ends the engine. Nothing that was asked is answered. */
  close() {
    this.#isClosed = true;
    this.#stop();
  }

  #stop() {
    this.#line?.then(
      (line) => line.stop(),
      () => {},
    );
    this.#line = undefined;
    this.#waiting.clear();
    this.#hostRequests.closeAll();
  }

  /** A worker from its URL where that is allowed, then from a blob, then the page itself. */
  async #startAnyWay() {
    const { workerUrl } = this.#assets;
    const module = compile(this.#assets, "wasm");
    await module;
    if (workerUrl?.origin === location.origin) {
      const line = await this.#startWorker("worker", workerUrl, await module).catch(() => undefined);
      if (line) return line;
    }
    try {
      const source = await (await this.#assets.fetch("worker")).text();
      const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
      return await this.#startWorker("blob-worker", url, await module).finally(() => URL.revokeObjectURL(url));
    } catch {
      return this.#connect("page", await module, (deliver) => {
        const receive = serveEngine((message) => queueMicrotask(() => deliver(message)));
        return { post: (message) => queueMicrotask(() => void receive(message)), stop() {} };
      });
    }
  }

  /**
   * @param {Way} way
   * @param {URL | string} url
   * @param {WebAssembly.Module} module
   */
  #startWorker(way, url, module) {
    return this.#connect(way, module, (deliver) => {
      const worker = new Worker(url, { name: "rollscope" });
      worker.onmessage = (event) => deliver(event.data);
      worker.onerror = (event) => {
        event.preventDefault();
        deliver({ type: "died", cause: event.message || "the worker did not start" });
      };
      return {
        post: (message, transfer) => worker.postMessage(message, transfer ?? []),
        stop() {
          worker.terminate();
          clearEndedSpoolsSoon();
        },
      };
    });
  }

  /**
   * @param {Way} way
   * @param {WebAssembly.Module} module
   * @param {(deliver: (message: ToPage) => void) => Omit<Line, "way">} create
   * @returns {Promise<Line>}
   */
  #connect(way, module, create) {
    return new Promise((resolve, reject) => {
      /** @type {"starting" | "ready" | "dead"} */
      let state = "starting";
      const deliver = (/** @type {ToPage} */ message) => {
        if (state === "ready" && !this.#isClosed) {
          if (message.type === "died") state = "dead";
          this.#receive(line, message);
        } else if (state === "starting") {
          clearTimeout(timer);
          state = message.type === "ready" ? "ready" : "dead";
          if (message.type !== "died") return resolve(line);
          line.stop();
          reject(new Error(message.cause));
        }
      };
      const line = { way, ...create(deliver) };
      const timer = setTimeout(() => deliver({ type: "died", cause: "it did not start" }), START_TIMEOUT_MS);
      line.post({ type: "start", module });
    });
  }

  /**
   * @param {Line} line
   * @param {ToPage} message
   */
  #receive(line, message) {
    if (message.type === "update") {
      this.#waiting.get(message.id)?.update?.(message.bytes);
    } else if (message.type === "answer") {
      this.#waiting.get(message.id)?.resolve(message);
      this.#waiting.delete(message.id);
    } else if (message.type === "call") {
      const { id, method } = message;
      const args = /** @type {[number, string, import("./host-fetch.js").RequestOptions]} */ (message.args);
      const outcome = method === "parquet" ? compile(this.#assets, method) : this.#hostRequests[method](...args);
      outcome.then(
        (value) => line.post({ type: "return", id, value }, value instanceof Uint8Array ? [value.buffer] : []),
        (/** @type {unknown} */ error) =>
          line.post({
            type: "return",
            id,
            error: {
              message: error instanceof Error ? error.message : String(error),
              isTypeError: error instanceof TypeError,
            },
          }),
      );
    } else if (message.type === "died") {
      const waiting = [...this.#waiting.values()];
      this.#stop();
      this.#onDeath(message.cause);
      for (const { reject } of waiting) reject(new Error("The engine stopped."));
    }
  }
}
