// Holds text that cannot be read again where it came from: what was unpacked, downloaded or converted.
//
// The first of it goes into blobs, which the browser's own process holds in memory. The rest goes into a file of the
// origin's private file system, where the engine has one. A page from disk or on plain HTTP has none.

import { readBlob } from "./readers.js";
import { SpoolFile } from "./spool-file.js";

/** A run that spools less than this leaves nothing on disk. */
const IN_MEMORY_BYTES = 32 << 20;

/** @typedef {{read: (start: number, end: number) => import("./readers.js").Reader, release: () => void}} Segment */

export class Spool {
  #blobBytes = 0;
  /** @type {SpoolFile | undefined} */
  #file;
  #hasAskedForFile = false;
  /**
   * For each blob that is in use and not yet known to be whole: what reading it threw, if anything.
   * @type {Set<Promise<unknown>>}
   */
  #trials = new Set();
  /** @type {unknown} */
  #failure;

  /**
   * @param {Uint8Array<ArrayBuffer>} bytes They are copied.
   * @returns {Segment}
   */
  keep(bytes) {
    if (this.#failure) throw this.#takeFailure();
    if (this.#blobBytes + bytes.length > IN_MEMORY_BYTES) {
      if (!this.#hasAskedForFile) void SpoolFile.create().then((file) => (this.#file = file));
      this.#hasAskedForFile = true;
      const segment = this.#file?.keep(bytes);
      if (segment) return segment;
    }
    return this.#keepInBlob(bytes);
  }

  /** Rejects if the browser had no room for something that is kept. */
  async confirm() {
    await Promise.all(this.#trials);
    if (this.#failure) throw this.#takeFailure();
  }

  /** A failure ends the import that meets it. The next may fit. */
  #takeFailure() {
    const failure = this.#failure;
    this.#failure = undefined;
    return failure;
  }

  /**
   * @param {Uint8Array<ArrayBuffer>} bytes
   * @returns {Segment}
   */
  #keepInBlob(bytes) {
    const blob = new Blob([bytes]);
    let isInUse = true;
    /** @type {unknown} */
    let loss;
    this.#blobBytes += blob.size;
    // Making a blob never fails. One that did not fit fails only when it is read.
    const trial = blob
      .slice(-1)
      .arrayBuffer()
      .catch((/** @type {unknown} */ error) => {
        loss = error;
        if (isInUse) this.#failure = error;
      })
      .finally(() => this.#trials.delete(trial));
    this.#trials.add(trial);
    return {
      read: (start, end) => readBlob(blob, start, end),
      release: () => {
        isInUse = false;
        this.#blobBytes -= blob.size;
        if (this.#failure === loss) this.#failure = undefined;
      },
    };
  }
}
