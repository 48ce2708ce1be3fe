// One engine's spool on disk: a file of equal blocks, in the origin's private file system.
//
// An open file is locked, and cannot be removed. So removing all that can be removed clears what ended engines left.

import { takeTurns } from "./readers.js";

const FOLDER = "rollscope-spool";
const BLOCK_BYTES = 1 << 18;
/** A worker that was ended holds its lock for a moment more. */
const CLEAR_AFTER_MS = [200, 3000];

/**
 * What only a worker has.
 * @typedef {object} SyncAccess
 * @property {(into: Uint8Array, options: {at: number}) => number} read
 * @property {(bytes: Uint8Array, options: {at: number}) => number} write
 * @property {(sizeBytes: number) => void} truncate
 */

export class SpoolFile {
  #access;
  #blockCount = 0;
  /** @type {number[]} */
  #freeBlocks = [];

  /** @param {SyncAccess} access */
  constructor(access) {
    this.#access = access;
  }

  /** Undefined where the browser gives no such file. */
  static async create() {
    try {
      const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle(FOLDER, { create: true });
      const file = /** @type {FileSystemFileHandle & {createSyncAccessHandle(): Promise<SyncAccess>}} */ (
        await folder.getFileHandle(crypto.randomUUID(), { create: true })
      );
      return new SpoolFile(await file.createSyncAccessHandle());
    } catch {
      return undefined;
    }
  }

  /**
   * @param {Uint8Array} bytes
   * @returns {import("./spool.js").Segment | undefined} Undefined when the origin's quota or the disk is full.
   */
  keep(bytes) {
    /** @type {number[]} */
    const blocks = [];
    for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
      const block = this.#freeBlocks.pop() ?? this.#blockCount++;
      blocks.push(block);
      if (!this.#write(bytes.subarray(start, start + BLOCK_BYTES), block)) {
        this.#release(blocks);
        return undefined;
      }
    }
    return { read: (start, end) => this.#reader(blocks, start, end), release: () => this.#release(blocks) };
  }

  /**
   * @param {Uint8Array} bytes
   * @param {number} block
   */
  #write(bytes, block) {
    try {
      return this.#access.write(bytes, { at: block * BLOCK_BYTES }) === bytes.length;
    } catch {
      return false;
    }
  }

  /**
   * @param {number[]} blocks
   * @param {number} start
   * @param {number} end
   * @returns {import("./readers.js").Reader}
   */
  #reader(blocks, start, end) {
    const buffer = new Uint8Array(Math.max(0, Math.min(end - start, BLOCK_BYTES)));
    return {
      next: async () => {
        const block = blocks[Math.floor(start / BLOCK_BYTES)];
        if (start >= end || block === undefined) return undefined;
        const inBlock = start % BLOCK_BYTES;
        const piece = buffer.subarray(0, Math.min(end - start, BLOCK_BYTES - inBlock));
        if (this.#access.read(piece, { at: block * BLOCK_BYTES + inBlock }) < piece.length) {
          throw new Error("its file on disk was cut short");
        }
        start += piece.length;
        return takeTurns(piece);
      },
      close() {},
    };
  }

  /** @param {number[]} blocks */
  #release(blocks) {
    for (const block of blocks) this.#freeBlocks.push(block);
    if (this.#freeBlocks.length < this.#blockCount) return;
    this.#freeBlocks = [];
    this.#blockCount = 0;
    try {
      this.#access.truncate(0);
    } catch {
      // The user has cleared the site's data, and the file with it.
    }
  }
}

/** Removes the files of engines that have ended, in this tab or any other. */
export async function clearEndedSpools() {
  try {
    const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle(FOLDER);
    for await (const name of folder.keys()) await folder.removeEntry(name).catch(() => {});
  } catch {
    // No engine has spooled to disk here.
  }
}

export function clearEndedSpoolsSoon() {
  for (const delayMs of CLEAR_AFTER_MS) setTimeout(() => void clearEndedSpools(), delayMs);
}
