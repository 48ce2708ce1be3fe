// Reads a folder's small files many at a time. Beginning a read takes a browser as long as reading megabytes.

import { readBlob, takeTurns } from "./readers.js";

const MAX_FILE_BYTES = 2 << 20;
const BATCH_BYTES = 8 << 20;
const BATCH_FILES = 256;
/** After this, a file is read from disk again, and so is found if it has changed. */
const KEPT_MS = 200;

/** @typedef {{files: Blob[], sizeBytes: number, bytes?: Promise<Uint8Array | undefined>, next?: Batch}} Batch */

export class FileBatches {
  /** @type {WeakMap<Blob, {batch: Batch, offset: number}>} */
  #places = new WeakMap();
  /** @type {Batch | undefined} The one that files are added to. */
  #filling;
  /** @type {Batch | undefined} The one whose bytes are held, with those of the next. */
  #held;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {Blob} file It will be read whole, after those that were expected before it. */
  expect(file) {
    if (file.size > MAX_FILE_BYTES) return;
    let batch = (this.#filling ??= { files: [], sizeBytes: 0 });
    if (batch.sizeBytes >= BATCH_BYTES || batch.files.length >= BATCH_FILES) {
      batch = this.#filling = batch.next = { files: [], sizeBytes: 0 };
    }
    this.#places.set(file, { batch, offset: batch.sizeBytes });
    batch.files.push(file);
    batch.sizeBytes += file.size;
  }

  /**
   * @param {Blob} file
   * @param {number} start
   * @param {number} end
   * @returns {import("./readers.js").Reader}
   */
  read(file, start, end) {
    this.#filling = undefined;
    const place = this.#places.get(file);
    if (!place || place.batch.files.length < 2) return readBlob(file, start, end);
    const { batch, offset } = place;
    const whole = this.#hold(batch);
    /** @type {import("./readers.js").Reader | undefined} */
    let alone;
    let isRead = start >= Math.min(end, file.size);
    return {
      next: async () => {
        const bytes = await whole;
        // One file that has changed fails them all. Read alone, only that one does, and says why.
        if (!bytes) return (alone ??= readBlob(file, start, end)).next();
        if (this.#held === batch) this.#releaseSoon();
        if (isRead) return undefined;
        isRead = true;
        return takeTurns(bytes.subarray(offset + start, offset + Math.min(end, file.size)));
      },
      close: () => alone?.close(),
    };
  }

  /** @param {Batch} batch */
  #hold(batch) {
    if (this.#held !== batch) this.#release(batch);
    this.#held = batch;
    const bytes = startReading(batch);
    // The disk is busy with the next while the engine is with this one.
    if (batch.next) void startReading(batch.next);
    return bytes;
  }

  #releaseSoon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#release(), KEPT_MS);
  }

  /** @param {Batch} [kept] */
  #release(kept) {
    clearTimeout(this.#timer);
    const held = this.#held;
    this.#held = undefined;
    if (!held) return;
    for (const file of held.files) this.#places.delete(file);
    delete held.bytes;
    if (held.next && held.next !== kept) delete held.next.bytes;
  }
}

/** @param {Batch} batch */
function startReading(batch) {
  return (batch.bytes ??= new Blob(batch.files).arrayBuffer().then(
    (buffer) => (buffer.byteLength === batch.sizeBytes ? new Uint8Array(buffer) : undefined),
    () => undefined,
  ));
}
