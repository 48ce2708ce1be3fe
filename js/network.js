// The engine's requests. They are made here, in the page, so that a host's `fetcher` can add credentials.

/** @typedef {(url: string, init: RequestInit) => Promise<Response>} Fetcher */

export class Network {
  #fetcher;
  /** @type {Map<number, {abort: AbortController, reader?: ReadableStreamDefaultReader<Uint8Array>}>} */
  #open = new Map();

  /** @param {(url: URL) => Fetcher} fetcher */
  constructor(fetcher) {
    this.#fetcher = fetcher;
  }

  /**
   * @param {number} id
   * @param {string} address
   * @param {string[]} flatHeaders Names and values in turn.
   * @returns {Promise<string[]>} The status, then names and values in turn.
   */
  async request(id, address, flatHeaders) {
    const url = new URL(address, document.baseURI);
    const exchange = { abort: new AbortController() };
    this.#open.set(id, exchange);
    /** @type {Record<string, string>} */
    const headers = {};
    for (let at = 0; at < flatHeaders.length; at += 2) headers[String(flatHeaders[at])] = String(flatHeaders[at + 1]);
    const isElsewhere = url.origin !== location.origin;
    // A conditional header would need a preflight, which few hosts answer. Left out, the browser's
    // cache sends the same condition without one.
    if (isElsewhere) for (const name of ["If-None-Match", "If-Modified-Since"]) delete headers[name];
    const isOwnCondition = Object.keys(headers).some((name) => /^(If-|Range)/.test(name));
    const send = this.#fetcher(url);
    const init = { headers, signal: exchange.abort.signal, cache: isOwnCondition ? "no-store" : "no-cache" };
    const response = await Promise.resolve(send(url.href, /** @type {RequestInit} */ (init))).catch(
      (/** @type {unknown} */ error) => {
        if (!(error instanceof TypeError)) throw error;
        throw new Error(
          isElsewhere
            ? `the server cannot be reached, or does not allow this page to read it (CORS). It must send Access-Control-Allow-Origin for ${location.origin}.`
            : "the server cannot be reached.",
        );
      },
    );
    if (this.#open.has(id)) this.#open.set(id, { ...exchange, reader: response.body?.getReader() });
    return [String(response.status), ...[...response.headers].flat()];
  }

  /**
   * @param {number} id
   * @returns {Promise<Uint8Array | undefined>} A piece in a buffer of its own, which may be transferred.
   */
  async next(id) {
    const piece = await this.#open.get(id)?.reader?.read();
    if (piece?.done) this.#open.delete(id);
    return piece?.value?.slice();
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
