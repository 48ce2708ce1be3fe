// Runs the Parquet decoder, which is a WebAssembly module of its own.

import glue from "glue:parquet";

import { takeTurns } from "./readers.js";

/** WebAssembly never gives memory back, so an instance that has grown past this serves no further file. */
const REUSED_UP_TO_BYTES = 64 << 20;

/** @typedef {{bindings: ReturnType<typeof glue>, memory: WebAssembly.Memory}} Instance */

export class ParquetDecoders {
  #fetchModule;
  /** @type {Instance | undefined} */
  #idle;

  /** @param {() => Promise<WebAssembly.Module>} fetchModule */
  constructor(fetchModule) {
    this.#fetchModule = fetchModule;
  }

  /**
   * A file has an instance to itself while it is read, so that a fault in one costs that file alone.
   * @param {number} sizeBytes
   */
  async open(sizeBytes) {
    const idle = this.#idle;
    this.#idle = undefined;
    const instance = idle ?? (await this.#instantiate());
    const decoder = new instance.bindings.Decoder(sizeBytes);
    let isSound = true;
    /**
     * @template T
     * @param {() => T} call
     */
    const guarded = (call) => {
      try {
        return call();
      } catch (error) {
        isSound = false;
        throw error instanceof WebAssembly.RuntimeError ? "the Parquet data is cut off or damaged" : error;
      }
    };
    return {
      wanted: () => decoder.wanted(),
      push: (/** @type {Uint8Array} */ bytes) => guarded(() => decoder.push(bytes)),
      nextLines: async () => takeTurns(guarded(() => decoder.next_lines())),
      close: () => {
        if (!isSound) return;
        decoder.free();
        if (instance.memory.buffer.byteLength <= REUSED_UP_TO_BYTES) this.#idle = instance;
      },
    };
  }

  async #instantiate() {
    const bindings = glue();
    const { memory } = await bindings({ module_or_path: await this.#fetchModule() });
    return { bindings, memory };
  }
}
