// Requests to a notebook's kernel, over a widget's own messages. The other end is `python/rollscope/_widget.py`.

/**
 * The part of anywidget's model that is used.
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(content: object) => void} send
 * @property {(event: string, listener: (...args: any[]) => void) => void} on
 * @property {(event: string, listener: (...args: any[]) => void) => void} off
 */

/** @typedef {{id: string, status?: number, headers?: Record<string, string>, error?: string}} Answer */

const SLOW_MS = 4000;

export class KernelChannel {
  #model;
  #onSlow;
  /** Every view of a widget hears every answer, in other browser tabs too. */
  #name = Math.random().toString(36).slice(2);
  #lastId = 0;
  /** @type {Map<string, (answer: Answer, body?: DataView<ArrayBuffer>) => void>} */
  #waiting = new Map();

  /**
   * @param {Model} model
   * @param {(isSlow: boolean) => void} onSlow Told when an answer is overdue, and when one comes.
   */
  constructor(model, onSlow) {
    this.#model = model;
    this.#onSlow = onSlow;
    model.on("msg:custom", this.#receive);
  }

  /** @type {(answer: Answer, buffers?: DataView<ArrayBuffer>[]) => void} */
  #receive = (answer, buffers) => this.#waiting.get(answer.id)?.(answer, buffers?.[0]);

  /**
   * @param {string} path Relative to the address of the kernel's server.
   * @param {AbortSignal | null} [signal]
   * @returns {Promise<Response>}
   */
  async get(path, signal) {
    signal?.throwIfAborted();
    const id = `${this.#name}-${++this.#lastId}`;
    try {
      this.#model.send({ id, path });
    } catch (cause) {
      throw new Error("the notebook has lost its kernel. Run the cell again.", { cause });
    }
    const timer = setTimeout(() => this.#onSlow(true), SLOW_MS);
    return new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason), { once: true });
      this.#waiting.set(id, (answer, body) => {
        this.#waiting.delete(id);
        clearTimeout(timer);
        this.#onSlow(false);
        if (answer.error) reject(new Error(answer.error));
        else resolve(responseOf(answer, body));
      });
    });
  }

  /** Nothing that was asked is answered. */
  close() {
    this.#model.off("msg:custom", this.#receive);
    this.#waiting.clear();
  }
}

/**
 * @param {Answer} answer
 * @param {DataView<ArrayBuffer>} [body]
 */
function responseOf({ status, headers: { "content-encoding": encoding, ...headers } = {} }, body) {
  if (!body?.byteLength) return new Response(null, { status, headers });
  const stream = new Blob([body]).stream();
  const unpacked = encoding === "gzip" ? stream.pipeThrough(new DecompressionStream("gzip")) : stream;
  return new Response(unpacked, { status, headers });
}
