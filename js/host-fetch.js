// Carries a request from the engine to the host's `fetcher`, which lives in the page, and its response back.
// Which requests go this way, and with which headers, is decided in `src/engine/http.rs`.

/** @typedef {(url: string, init: RequestInit) => Promise<Response>} Fetcher */
/** @typedef {{headers: Record<string, string>, cache: RequestCache}} RequestOptions */
/** @typedef {{status: number, headers: [string, string][], url: string, redirected: boolean}} ResponseHead */

/** A response with one of these may not be given a body. */
const STATUSES_WITHOUT_BODY = [204, 205, 304];

/** The page's end. */
export class HostRequests {
  #fetcher;
  /** @type {Map<number, {abort: AbortController, reader?: ReadableStreamDefaultReader<Uint8Array>}>} */
  #open = new Map();

  /** @param {Fetcher} fetcher */
  constructor(fetcher) {
    this.#fetcher = fetcher;
  }

  /**
   * @param {number} id
   * @param {string} url
   * @param {RequestOptions} options
   * @returns {Promise<ResponseHead>}
   */
  async request(id, url, options) {
    const abort = new AbortController();
    this.#open.set(id, { abort });
    try {
      const response = await this.#fetcher(url, { ...options, signal: abort.signal });
      if (this.#open.has(id)) this.#open.set(id, { abort, reader: response.body?.getReader() });
      const { status, url: finalUrl, redirected } = response;
      return { status, headers: [...response.headers], url: finalUrl, redirected };
    } catch (error) {
      this.#open.delete(id);
      throw error;
    }
  }

  /**
   * @param {number} id
   * @returns {Promise<Uint8Array | undefined>} A chunk in a buffer of its own, which may be transferred.
   */
  async next(id) {
    const chunk = await this.#open.get(id)?.reader?.read();
    if (!chunk?.value) this.#open.delete(id);
    return chunk?.value?.slice();
  }

  /** @param {number} id */
  async close(id) {
    this.#open.get(id)?.abort.abort();
    this.#open.delete(id);
  }

  closeAll() {
    for (const id of [...this.#open.keys()]) void this.close(id);
  }
}

let lastRequestId = 0;

/**
 * The engine's end, which behaves as `fetch` does.
 * @param {import("./protocol.js").CallPage} callPage
 * @param {string} url
 * @param {RequestOptions} options
 * @param {AbortSignal} signal
 * @returns {Promise<Response>}
 */
export async function fetchThroughPage(callPage, url, options, signal) {
  const id = ++lastRequestId;
  const close = () => void callPage("close", id);
  signal.addEventListener("abort", close);
  /** @type {ResponseHead} */
  const head = await callPage("request", id, url, options);
  if (STATUSES_WITHOUT_BODY.includes(head.status)) {
    close();
    return responseOf(head, null);
  }
  const body = new ReadableStream({
    async pull(controller) {
      const chunk = await callPage("next", id);
      if (chunk) controller.enqueue(chunk);
      else controller.close();
    },
    cancel: close,
  });
  return responseOf(head, body);
}

/**
 * @param {ResponseHead} head
 * @param {ReadableStream | null} body
 */
function responseOf(head, body) {
  // The constructor takes no address.
  return Object.defineProperties(new Response(body, head), {
    url: { value: head.url },
    redirected: { value: head.redirected },
  });
}
